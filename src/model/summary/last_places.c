#include "model/summary/last_places.h"

/* Seconds that a job may take to end. For this long, a place in a hang is not replaced by the code
 * that handles being killed, nor any place by the empty stack of a process that is exiting. */
#define ENDING_SECONDS 30.0
#define WORKERS_LAG 5.0 /* seconds; they take turns at being sampled */

enum {
    MOST_KEPT = 4096
};

static Key key_of(Key owner, bool of_workers)
{
    owner.words[COUNT_OF(owner.words) - 1] = of_workers;
    return owner;
}

static LastPlace *find_known(const LastPlaces *places, Key owner, bool of_workers)
{
    size_t position = index_find(&places->index, key_of(owner, of_workers));
    return position == INDEX_NONE ? NULL : &places->list.items[position];
}

static int latest_first(const void *first, const void *second)
{
    return COMPARE(((const LastPlace *)second)->seen.seconds,
                   ((const LastPlace *)first)->seen.seconds);
}

static void add_new(LastPlaces *places, const LastPlace *last)
{
    if (places->list.count == MOST_KEPT) {
        ARRAY_SORT(places->list, latest_first);
        places->list.count /= 2;
        INDEX_ARRAY(&places->index, kept, places->list, key_of(kept->owner, kept->of_workers));
    }
    if (ARRAY_ADD(places->list, *last))
        index_add(&places->index, key_of(last->owner, last->of_workers), places->list.count - 1);
}

static bool replaces(const LastPlace *fresh, const LastPlace *known)
{
    if (known->is_confirmed && !fresh->is_confirmed)
        return false;
    if ((known->was_hung && !fresh->was_hung) ||
        (kept_place_is_known(&known->place) && !kept_place_is_known(&fresh->place)))
        return fresh->seen.seconds - known->seen.seconds > ENDING_SECONDS;
    return fresh->was_on_gpu || !known->was_on_gpu;
}

static void add_process(LastPlaces *places, const SampledProcess *process, Moment now)
{
    const SampledProcess *owner = process->owner ? process->owner : process;
    LastPlace fresh = {
        .owner = sampled_key(owner),
        .pid = value_int(owner->usual->pid),
        .rank = owner->on_gpu ? owner->on_gpu->rank : value_unknown(VALUE_NONE),
        .of_workers = process->owner,
        .was_on_gpu = owner->on_gpu,
        .was_hung = owner->is_hung,
        .place = kept_place_of(process->usual),
        .state = process->usual->state,
        .waits_for = process->usual->waits_for,
        .seen = now,
        .is_confirmed = process->usual_samples >= PLACE_LEAST_SAMPLES,
        .latest_place = stack_place(process->usual),
    };
    LastPlace *known = find_known(places, fresh.owner, fresh.of_workers);
    if (!known) {
        add_new(places, &fresh);
        return;
    }
    fresh.is_confirmed |= known->latest_place == fresh.latest_place;
    known->latest_place = fresh.latest_place;
    known->was_on_gpu |= fresh.was_on_gpu;
    if (replaces(&fresh, known))
        *known = fresh;
}

void last_places_add(LastPlaces *places, const SampledProcesses *processes, Moment now)
{
    ARRAY_EACH (process, *processes)
        if (!process->is_left_out && (!process->owner || process->is_idle))
            add_process(places, process, now);
}

bool last_places_was_on_gpu(const LastPlaces *places, const SampledProcess *process)
{
    const LastPlace *known = find_known(places, sampled_key(process), false);
    return known && known->was_on_gpu;
}

void last_places_free(LastPlaces *places)
{
    ARRAY_FREE(places->list);
    index_free(&places->index);
}

/* A rank that died early is part of the end; a helper or an earlier stage is not. */
static bool is_outlasted(const LastPlace *last, const LastPlace *other)
{
    double later_by = other->seen.seconds - last->seen.seconds;
    if (other->of_workers)
        return false;
    if (key_equal(last->owner, other->owner))
        return later_by > WORKERS_LAG;
    if (last->was_on_gpu != other->was_on_gpu)
        return other->was_on_gpu;
    if (value_known(last->rank))
        return value_same_number(last->rank, other->rank) && later_by > ENDING_SECONDS;
    return later_by > ENDING_SECONDS;
}

static bool was_there_at_end(const LastPlace *last, const LastPlaces *places)
{
    ARRAY_EACH (other, places->list)
        if (is_outlasted(last, other))
            return false;
    return true;
}

static bool is_same_group(const LastPlace *a, const LastPlace *b)
{
    return a->of_workers == b->of_workers && a->place.key == b->place.key &&
           value_known(a->rank) == value_known(b->rank) &&
           value_int(a->state) == value_int(b->state) &&
           value_int(a->waits_for) == value_int(b->waits_for);
}

static void join_group(LastGroups *groups, const LastPlace *last)
{
    LastGroup *group = NULL;
    ARRAY_EACH (known, *groups)
        if (is_same_group(&known->at, last))
            group = known;
    if (!group && !(group = ARRAY_PUSH(*groups)))
        return;
    if (last->seen.seconds >= group->at.seen.seconds)
        group->at = *last;
    if (value_known(last->rank))
        ARRAY_ADD(group->ranks, value_int(last->rank));
    ARRAY_ADD(group->pids, last->pid);
}

static int largest_first(const void *first, const void *second)
{
    const LastGroup *a = first;
    const LastGroup *b = second;
    int order = COMPARE(a->at.of_workers, b->at.of_workers);
    if (!order)
        order = COMPARE(b->pids.count, a->pids.count);
    if (!order)
        order = COMPARE(value_int(a->at.rank), value_int(b->at.rank));
    return order ? order : COMPARE(a->at.pid, b->at.pid);
}

void last_groups_find(LastGroups *groups, const LastPlaces *places)
{
    ARRAY_EACH (last, places->list)
        if (last->is_confirmed && was_there_at_end(last, places))
            join_group(groups, last);
    ARRAY_EACH (group, *groups) {
        numbers_settle(&group->ranks);
        numbers_settle(&group->pids);
    }
    ARRAY_SORT(*groups, largest_first);
}

void last_groups_free(LastGroups *groups)
{
    ARRAY_EACH (group, *groups) {
        ARRAY_FREE(group->ranks);
        ARRAY_FREE(group->pids);
    }
    ARRAY_FREE(*groups);
}

void last_group_add_name(Buffer *out, const LastGroup *group)
{
    if (group->at.of_workers)
        buffer_add_text(out, group->pids.count > 1 ? "workers of " : "a worker of ");
    if (group->ranks.count)
        numbers_word(out, "rank", &group->ranks);
    else
        numbers_word(out, "pid", &group->pids);
}

void last_group_add_state(Buffer *out, const LastGroup *group)
{
    if (value_known(group->at.state))
        buffer_add_text(out, unit_choice_name(UNIT_PROCESS_STATE, value_int(group->at.state)));
    if (value_int(group->at.waits_for) > WAIT_OTHER)
        buffer_printf(out, " (%s)", unit_choice_name(UNIT_WAIT, value_int(group->at.waits_for)));
}
