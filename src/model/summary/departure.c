#include "model/summary/departure.h"

#include "base/numbers.h"
#include "base/times.h"
#include "model/commands/command.h"
#include "model/summary/keep.h"

/* In seconds. */
#define SHORT_LIVED 60.0
#define EXACT_ENOUGH 5.0 /* between two samples, for the later one's time to stand for both */

enum {
    LONGEST_COMMAND = 40,
    MOST_GPUS_NAMED = 16
};

static bool run_same_program(const Stay *a, const Stay *b)
{
    const char *commands[] = {a->command, b->command};
    return span_equal(command_program(&commands[0]), command_program(&commands[1]));
}

/* A data loader's worker may outlive the rank that it inherited its number from. */
static bool rank_went_on(const Stay *stay, const Stays *stays)
{
    ARRAY_EACH (other, stays->list)
        if (value_same_number(other->rank, stay->rank) &&
            other->last_seen.seconds > stay->last_seen.seconds &&
            !(other->parent_pid == stay->key.pid && other->key.host == stay->key.host))
            return true;
    return false;
}

static bool had_peer(const Stay *stay, const Stays *stays)
{
    ARRAY_EACH (other, stays->list)
        if (!value_known(other->rank) && other->came.seconds <= stay->last_seen.seconds &&
            other->last_seen.seconds > stay->last_seen.seconds && run_same_program(stay, other))
            return true;
    return false;
}

/* Being outlasted is not enough, since ranks may hang for hours after one of them has died. */
static bool is_helper(const Stay *stay, const Stays *stays, double end)
{
    if (stay_seconds(stay) >= end - stay->last_seen.seconds)
        return false;
    if (value_known(stay->rank))
        return rank_went_on(stay, stays);
    return stay_seconds(stay) < SHORT_LIVED || !had_peer(stay, stays);
}

static int by_rank(const void *first, const void *second)
{
    const Stay *a = *(const Stay *const *)first;
    const Stay *b = *(const Stay *const *)second;
    int order = COMPARE((unsigned)value_int(a->rank), (unsigned)value_int(b->rank));
    return order ? order : COMPARE(a->key.pid, b->key.pid);
}

static void find_processes(Departure *departure, const Stays *stays)
{
    double end = 0;
    ARRAY_EACH (stay, stays->list)
        end = MAX(end, stay->last_seen.seconds);
    double first_gone = INFINITY;
    ARRAY_EACH (stay, stays->list) {
        if (is_helper(stay, stays, end))
            continue;
        ARRAY_ADD(departure->processes, stay);
        if (stay->state == STAY_ENDED)
            first_gone = MIN(first_gone, stay->gone.seconds);
    }

    /* Only one that was seen once the first had gone is known to have left later. */
    size_t count = departure->processes.count;
    ARRAY_KEEP(stay, departure->processes, (*stay)->last_seen.seconds < first_gone);
    departure->were_all = departure->processes.count == count;
    count = departure->processes.count;
    ARRAY_KEEP(stay, departure->processes, (*stay)->state == STAY_ENDED);
    departure->unseen_count = count - departure->processes.count;
    ARRAY_SORT(departure->processes, by_rank);
}

static void find_times(Departure *departure)
{
    departure->last_seen.seconds = INFINITY;
    ARRAY_EACH (stay, departure->processes) {
        if ((*stay)->last_seen.seconds < departure->last_seen.seconds)
            departure->last_seen = (*stay)->last_seen;
        if ((*stay)->gone.seconds > departure->gone.seconds)
            departure->gone = (*stay)->gone;
    }
}

/* Each host's GPUs are as its earliest sighting had them. */
static void find_gpus(Departure *departure, const Stays *stays)
{
    Index used = {0};
    ARRAY_EACH (stay, stays->list)
        ARRAY_EACH (gpu, stay->gpus)
            if (gpu->is_own)
                index_add(&used, KEY(gpu->key), 0);
    ARRAY_EACH (stay, departure->processes) {
        const Stay *earliest = *stay;
        ARRAY_EACH (other, departure->processes)
            if ((*other)->key.host == earliest->key.host &&
                (*other)->last_seen.seconds < earliest->last_seen.seconds)
                earliest = *other;
        ARRAY_EACH (gpu, earliest->gpus) {
            if (index_has(&used, KEY(gpu->key)))
                ARRAY_ADD(departure->gpus, (DepartureGpu){earliest->host, *gpu});
            index_remove(&used, KEY(gpu->key));
        }
    }
    index_free(&used);
}

static void add_command(Buffer *out, const char *command)
{
    Buffer whole = {0};
    char start[LONGEST_COMMAND + 1];
    command_shorten(&whole, command, LONGEST_COMMAND, NULL, 0);
    size_t length = utf8_clean(start, sizeof start, buffer_text(&whole), whole.length);
    buffer_printf(out, "%s%s%s", length ? ", " : "", start, length < whole.length ? "..." : "");
    buffer_free(&whole);
}

/* "rank 2 (pid 4312 on node1, train.py)", or "pid 4312 (on node1, train.py)". */
static void add_who(Buffer *out, const Departure *departure)
{
    const Stay *first = departure->processes.items[0];
    Numbers ranks = {0};
    Numbers pids = {0};
    bool spans_hosts = false;
    bool programs_differ = false;
    ARRAY_EACH (stay, departure->processes) {
        if (value_known((*stay)->rank))
            ARRAY_ADD(ranks, value_int((*stay)->rank));
        ARRAY_ADD(pids, (*stay)->key.pid);
        spans_hosts |= (*stay)->key.host != first->key.host;
        programs_differ |= !run_same_program(*stay, first);
    }
    numbers_settle(&ranks);
    numbers_settle(&pids);
    bool has_ranks = ranks.count;
    if (has_ranks) {
        numbers_word(out, "rank", &ranks);
        buffer_add_text(out, " (");
    }
    numbers_word(out, "pid", &pids);
    buffer_printf(out, " %son %s%s", has_ranks ? "" : "(", first->host,
                  spans_hosts ? " and elsewhere" : "");
    add_command(out, first->command);
    buffer_add_text(out, programs_differ ? " and others)" : ")");
    ARRAY_FREE(ranks);
    ARRAY_FREE(pids);
}

static void add_moment(Buffer *out, const char *word, Moment moment)
{
    buffer_printf(out, " %s %s (+%s)", word, time_format_local(TIME_OF_DAY " %Z", moment.time).text,
                  format_elapsed(moment.seconds).text);
}

static void add_message(Buffer *out, const Departure *departure)
{
    bool is_alone = departure->processes.count == 1;
    add_who(out, departure);
    buffer_printf(out, " left the GPU%s%s", departure->were_all ? "" : " first,",
                  is_alone ? "" : " together, in an unknown order,");
    if (departure->gone.seconds - departure->last_seen.seconds > EXACT_ENOUGH) {
        add_moment(out, "between", departure->last_seen);
        add_moment(out, "and", departure->gone);
    } else {
        add_moment(out, "at", departure->gone);
    }
    if (departure->unseen_count)
        buffer_printf(out, "; %zu more could not be seen by then, and may have left earlier",
                      departure->unseen_count);
}

static void add_memory_message(Buffer *out, const Departure *departure)
{
    buffer_add_text(out, "memory just before:");
    size_t named = MIN(departure->gpus.count, MOST_GPUS_NAMED);
    for (size_t i = 0; i < named; i++) {
        const DepartureGpu *gpu = &departure->gpus.items[i];
        Value used = gpu->memory.used_bytes;
        Value total = gpu->memory.total_bytes;
        buffer_add_text(out, i ? ", " : " ");
        if (i && gpu->memory.key.host != gpu[-1].memory.key.host)
            buffer_printf(out, "%s ", gpu->host);
        buffer_printf(out, "GPU %d %s", (int)gpu->memory.key.index,
                      !value_known(used)    ? "unknown"
                      : !value_known(total) ? format_bytes(used.number).text
                                            : format_bytes_of(used.number, total.number).text);
    }
    if (named < departure->gpus.count)
        buffer_printf(out, " and %zu more", departure->gpus.count - named);
}

void departure_find(Departure *departure, const Stays *stays)
{
    find_processes(departure, stays);
    if (!departure->processes.count)
        return;
    find_times(departure);
    find_gpus(departure, stays);

    Buffer text = {0};
    add_message(&text, departure);
    KEEP_TEXT(departure->message, value_text(buffer_text(&text)));
    buffer_clear(&text);
    add_memory_message(&text, departure);
    KEEP_TEXT(departure->memory_message, value_text(buffer_text(&text)));
    buffer_free(&text);
}

void departure_free(Departure *departure)
{
    ARRAY_FREE(departure->processes);
    ARRAY_FREE(departure->gpus);
}

int stay_gpu_index(const Stay *stay)
{
    ARRAY_EACH (gpu, stay->gpus)
        if (gpu->is_own)
            return (int)gpu->key.index;
    return -1;
}
