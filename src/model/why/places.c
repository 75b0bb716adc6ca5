#include "model/why/places.h"

#include "model/snapshot/lookup.h"
#include "model/summary/kept_place.h"

#define LEAST_SHARE 0.25 /* of a place other than a process's most usual */

enum {
    MOST_ROWS = 1 << 16
};

static void add_frames(Places *places, const Snapshot *snapshot, size_t first)
{
    const StackFrameList *frames = &snapshot->frames;
    for (size_t i = first; i < frames->count && value_same_text(frames->items[i].stack_id,
                                                                frames->items[first].stack_id);
         i++) {
        StackFrame frame = frames->items[i];
        if (i > first && value_int(frame.depth) == 0)
            break; /* another host's copy */
        snapshot_adopt_texts(&places->seen, &frame_scope, &frame);
        ARRAY_ADD(places->seen.frames, frame);
    }
}

void places_add(Places *places, const Snapshot *snapshot)
{
    Snapshot *seen = &places->seen;
    Index frames = {0};
    INDEX_ARRAY(&frames, frame, snapshot->frames, KEY(key_value(frame->stack_id)));
    ARRAY_EACH (stack, snapshot->stacks) {
        size_t known = index_find(&places->rows, stack_key(stack));
        if (known < seen->stacks.count) {
            value_accumulate(&seen->stacks.items[known].sample_count, stack->sample_count);
            continue;
        }
        if (!(value_or_nan(stack->sample_count) > 0) || seen->stacks.count >= MOST_ROWS ||
            !ARRAY_ADD(seen->stacks, *stack))
            continue;
        index_add(&places->rows, stack_key(stack), seen->stacks.count - 1);
        snapshot_adopt_texts(seen, &stack_scope, &seen->stacks.items[seen->stacks.count - 1]);

        Key id = KEY(key_value(stack->stack_id));
        size_t first = index_find(&frames, id);
        if (first != INDEX_NONE && index_add(&places->frames, id, seen->frames.count))
            add_frames(places, snapshot, first);
    }
    index_free(&frames);
}

void places_fade(Places *places, double factor)
{
    Places faded = {0};
    ARRAY_EACH (stack, places->seen.stacks)
        stack->sample_count.number *= factor;
    ARRAY_KEEP(stack, places->seen.stacks, stack->sample_count.number >= 1);
    places_add(&faded, &places->seen);
    places_free(places);
    *places = faded;
}

void places_free(Places *places)
{
    snapshot_free(&places->seen);
    index_free(&places->rows);
    index_free(&places->frames);
}

/* Without a stack, all that tells two processes apart is their state. */
static uint64_t group_key(const Stack *stack)
{
    if (value_known(stack->activity))
        return stack_place(stack);
    return key_value(stack->unread_reason) ^ (uint8_t)value_int(stack->state) ^
           (uint64_t)(uint8_t)value_int(stack->waits_for) << 8;
}

/* One process at one place, in whatever state. */
typedef struct {
    Stack place; /* the row with most samples */
    double samples, share;
    bool is_usual;
} Stay;

typedef ARRAY(Stay) Stays;

static int by_owner_then_samples(const void *first, const void *second)
{
    const Stack *a = &((const Stay *)first)->place;
    const Stack *b = &((const Stay *)second)->place;
    int order = COMPARE(key_value(a->host), key_value(b->host));
    if (!order)
        order = COMPARE(value_int(a->owner_pid), value_int(b->owner_pid));
    if (!order)
        order = COMPARE(value_int(a->pid), value_int(b->pid));
    return order ? order : COMPARE(((const Stay *)second)->samples, ((const Stay *)first)->samples);
}

static bool is_same_process(const Stack *a, const Stack *b)
{
    return key_equal(pid_key(a->host, a->pid), pid_key(b->host, b->pid));
}

static void list_stays(const Places *places, Stays *stays)
{
    Index known = {0};
    ARRAY_EACH (row, places->seen.stacks) {
        Key key = {{key_value(row->host), value_int(row->pid), group_key(row)}};
        if (!index_has(&known, key) && ARRAY_ADD(*stays, (Stay){*row}))
            index_add(&known, key, stays->count - 1);
        size_t position = index_find(&known, key);
        if (position >= stays->count)
            continue;
        Stay *stay = &stays->items[position];
        stay->samples += row->sample_count.number;
        if (row->sample_count.number > stay->place.sample_count.number)
            stay->place = *row;
    }
    index_free(&known);

    ARRAY_SORT(*stays, by_owner_then_samples);
    for (size_t first = 0, end = 0; first < stays->count; first = end) {
        double total = 0;
        while (end < stays->count &&
               is_same_process(&stays->items[first].place, &stays->items[end].place))
            total += stays->items[end++].samples;
        stays->items[first].is_usual = true;
        for (size_t i = first; i < end; i++)
            stays->items[i].share = stays->items[i].samples / total;
    }
    ARRAY_KEEP(stay, *stays,
               stay->samples >= PLACE_LEAST_SAMPLES &&
                   (stay->is_usual || stay->share >= LEAST_SHARE));
}

static void find_frames(const Places *places, PlaceGroup *group)
{
    const StackFrameList *all = &places->seen.frames;
    size_t first = index_find(&places->frames, KEY(key_value(group->place.stack_id)));
    if (first >= all->count)
        return;
    group->frames = all->items + first;
    while (first + group->frame_count < all->count &&
           value_same_text(group->frames[group->frame_count].stack_id, group->place.stack_id))
        group->frame_count++;
}

/* NULL when memory runs out. The pointer lasts until the next call. */
static PlaceGroup *join(const Places *places, PlaceGroups *groups, const Stay *stay,
                        const Placed *owner)
{
    PlaceGroup *group = NULL;
    ARRAY_EACH (known, *groups)
        group = group_key(&known->place) == group_key(&stay->place) ? known : group;
    if (!group && (group = ARRAY_PUSH(*groups))) {
        *group = (PlaceGroup){stay->place, .spins = true};
        find_frames(places, group);
    }
    if (!group || !ARRAY_ADD(group->hosts, stay->place.host) ||
        !ARRAY_ADD(group->pids, value_int(stay->place.pid)))
        return NULL;

    int rank = value_int(owner->process->rank);
    if (rank >= 0)
        ARRAY_ADD(group->ranks, rank);
    if (stay->samples > 0)
        group->share = value_number(group->share.number + (stay->share - group->share.number) /
                                                              (double)group->pids.count);
    group->spins &= owner->spins && value_same_number(stay->place.pid, owner->process->pid);
    group->has_suspect |= owner->is_suspect;
    return group;
}

/* What the snapshot itself says of a process that was not sampled. */
static Stay stay_of(const Process *process)
{
    return (Stay){{.pid = process->pid,
                   .activity = value_unknown(VALUE_STALE),
                   .state = process->state,
                   .waits_for = process->waits_for,
                   .host = process->host,
                   .unread_reason = value_text("too few samples of it have come")}};
}

/* The stays are all those of the process and of its descendants. */
static void place_family(const Places *places, const Placed *placed, const Stay *stays,
                         size_t count, PlaceGroups *groups)
{
    const Process *process = placed->process;
    size_t usual = SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        const PlaceGroup *group = value_same_number(stays[i].place.pid, process->pid)
                                      ? join(places, groups, &stays[i], placed)
                                      : NULL;
        usual = group && usual == SIZE_MAX ? (size_t)(group - groups->items) : usual;
    }
    Stay unsampled = stay_of(process);
    PlaceGroup *group =
        usual == SIZE_MAX ? join(places, groups, &unsampled, placed) : &groups->items[usual];
    for (size_t i = 0; group && i < count; i++)
        if (!value_same_number(stays[i].place.pid, process->pid))
            join(places, &group->children, &stays[i], placed);
}

static bool loads(const PlaceGroup *group)
{
    return value_int(group->place.activity) == ACTIVITY_LOADING;
}

static int busiest_first(const void *first, const void *second)
{
    const PlaceGroup *a = first;
    const PlaceGroup *b = second;
    int order = COMPARE(place_group_is_idle(a), place_group_is_idle(b));
    if (!order)
        order = COMPARE(loads(b), loads(a));
    if (!order)
        order = COMPARE(value_known(b->place.file), value_known(a->place.file));
    return order ? order
                 : COMPARE(b->share.number * (double)b->pids.count,
                           a->share.number * (double)a->pids.count);
}

void places_group(const Places *places, const Placed *processes, size_t count, PlaceGroups *groups)
{
    Stays stays = {0};
    Index owners = {0};
    list_stays(places, &stays);
    INDEX_ARRAY(&owners, stay, stays, pid_key(stay->place.host, stay->place.owner_pid));
    for (const Placed *placed = processes; placed < processes + count; placed++) {
        Key key = pid_key(placed->process->host, placed->process->pid);
        size_t first = index_find(&owners, key);
        size_t end = first;
        while (
            end < stays.count &&
            key_equal(pid_key(stays.items[end].place.host, stays.items[end].place.owner_pid), key))
            end++;
        place_family(places, placed, end > first ? stays.items + first : NULL, end - first, groups);
    }
    ARRAY_EACH (group, *groups) {
        numbers_settle(&group->ranks);
        ARRAY_EACH (child, group->children)
            numbers_settle(&child->ranks);
        ARRAY_SORT(group->children, busiest_first);
    }
    index_free(&owners);
    ARRAY_FREE(stays);
}

static void free_lists(PlaceGroup *group)
{
    ARRAY_FREE(group->ranks);
    ARRAY_FREE(group->pids);
    ARRAY_FREE(group->hosts);
}

void place_groups_free(PlaceGroups *groups)
{
    ARRAY_EACH (group, *groups) {
        ARRAY_EACH (child, group->children)
            free_lists(child);
        ARRAY_FREE(group->children);
        free_lists(group);
    }
    ARRAY_FREE(*groups);
}

const char *place_group_state(const PlaceGroup *group)
{
    int state = value_int(group->place.state);
    return state == STATE_RUNNING && group->spins ? "spinning"
           : state < 0                            ? NULL
                                                  : unit_choice_name(UNIT_PROCESS_STATE, state);
}

const char *place_group_doing(const PlaceGroup *group)
{
    static const char *const words[] = {
        [WAIT_LOCK] = "waiting",
        [WAIT_PIPE] = "awaiting a pipe",
        [WAIT_POLL] = "awaiting input",
        [WAIT_SOCKET] = "awaiting a socket",
        [WAIT_CONNECTION] = "listening",
        [WAIT_TIMER] = "sleeping",
        [WAIT_CHILD] = "awaiting a child",
        [WAIT_STORAGE] = "awaiting storage",
        [WAIT_TERMINAL] = "awaiting a key",
    };
    size_t wait = (size_t)value_int(group->place.waits_for);
    const char *state = place_group_state(group);
    return wait < COUNT_OF(words) && words[wait] ? words[wait] : state ? state : "?";
}

bool place_group_is_idle(const PlaceGroup *group)
{
    const Stack *place = &group->place;
    return value_int(place->activity) == ACTIVITY_AWAITING_WORK ||
           (!value_known(place->file) && value_int(place->state) == STATE_SLEEPING &&
            !loads(group));
}
