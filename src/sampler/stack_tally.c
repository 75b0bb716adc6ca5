#include "sampler/stack_tally.h"

#include "base/hash.h"
#include "model/snapshot/keys.h"

#include <inttypes.h>

enum {
    MOST_ROWS = 256,   /* of one process between two snapshots; further stacks are not counted */
    MOST_FRAMES = 48,  /* that a snapshot has of one stack, from the innermost */
    LONGEST_NAME = 512 /* bytes */
};

static uint64_t hash_frames(const ChosenThread *thread)
{
    uint64_t hash = HASH_START;
    for (const ThreadFrame *frame = thread->frames; frame < thread->frames + thread->count;
         frame++) {
        hash = hash_bytes(hash, frame->function, strlen(frame->function) + 1);
        hash = hash_bytes(hash, frame->file, strlen(frame->file) + 1);
        hash = hash_bytes(hash, &frame->line, sizeof frame->line);
    }
    return hash;
}

static Value name_value(Snapshot *snapshot, const char *name)
{
    return *name ? snapshot_text(snapshot, (Span){name, MIN(strlen(name), LONGEST_NAME)})
                 : value_unknown(VALUE_UNSUPPORTED);
}

static StackFrame describe_frame(Snapshot *snapshot, const ThreadFrame *frame)
{
    return (StackFrame){
        .function = name_value(snapshot, frame->function),
        .file = name_value(snapshot, frame->file),
        .line = frame->line > 0 ? value_number(frame->line) : value_unknown(VALUE_UNSUPPORTED),
    };
}

static void describe_place(Snapshot *seen, const ChosenThread *thread, uint64_t hash, Stack *row)
{
    Place place = place_of(thread);
    row->stack_id = snapshot_printf(seen, "%016" PRIx64, hash);
    row->activity = value_number(place.activity);
    if (place.call && text_starts_with(place.call->function, "0x")) /* its object says more */
        row->call = snapshot_text(seen, span_basename(span_of(place.call->file)));
    else if (place.call)
        row->call = name_value(seen, place.call->function);
    if (place.own) {
        StackFrame own = describe_frame(seen, place.own);
        row->function = own.function;
        row->file = own.file;
        row->line = own.line;
    }
    for (size_t depth = 0; depth < MIN(thread->count, MOST_FRAMES); depth++) {
        StackFrame frame = describe_frame(seen, &thread->frames[depth]);
        frame.stack_id = row->stack_id;
        frame.depth = value_number((double)depth);
        ARRAY_ADD(seen->frames, frame);
    }
}

void stack_tally_add(StackTally *tally, const StackSample *sample)
{
    Snapshot *seen = &tally->seen;
    uint64_t hash = hash_frames(&sample->thread);
    Key key = {{hash, value_int(sample->state), value_int(sample->waits_for)}};
    size_t known = index_find(&tally->rows, key);
    tally->sample_count++;
    if (known != INDEX_NONE) {
        seen->stacks.items[known].sample_count.number++;
        return;
    }
    if (seen->stacks.count >= MOST_ROWS)
        return;

    Stack row = {
        .state = sample->state, .waits_for = sample->waits_for, .sample_count = value_number(1)};
    if (sample->thread.count) {
        describe_place(seen, &sample->thread, hash, &row);
    } else {
        row.activity = value_unknown(sample->failure->cause == CAUSE_DENIED ? VALUE_DENIED
                                                                            : VALUE_UNSUPPORTED);
        row.unread_reason = name_value(seen, sample->failure->problem);
        row.unread_cure =
            *sample->failure->cure ? name_value(seen, sample->failure->cure) : (Value){0};
    }
    if (ARRAY_ADD(seen->stacks, row))
        index_add(&tally->rows, key, seen->stacks.count - 1);
}

static void add_frames(const Snapshot *seen, Value stack_id, Snapshot *snapshot)
{
    /* Each row has a copy of the id, which its own frames share. */
    ARRAY_EACH (frame, seen->frames)
        if (frame->stack_id.text == stack_id.text && ARRAY_ADD(snapshot->frames, *frame))
            snapshot_adopt_texts(snapshot, &frame_scope,
                                 &snapshot->frames.items[snapshot->frames.count - 1]);
}

static int most_samples_first(const void *first, const void *second)
{
    return COMPARE(((const Stack *)second)->sample_count.number,
                   ((const Stack *)first)->sample_count.number);
}

void stack_tally_describe(StackTally *tally, Stack identity, Snapshot *snapshot, Index *framed)
{
    Snapshot *seen = &tally->seen;
    ARRAY_SORT(seen->stacks, most_samples_first);
    index_clear(&tally->rows); /* which now leads to the snapshot's rows */
    ARRAY_EACH (row, seen->stacks) {
        row->pid = identity.pid;
        row->owner_pid = identity.owner_pid;
        row->name = identity.name;
        row->share_percent = value_number(100 * row->sample_count.number / tally->sample_count);

        size_t known = index_find(&tally->rows, stack_key(row));
        if (known != INDEX_NONE) {
            value_accumulate(&snapshot->stacks.items[known].sample_count, row->sample_count);
            value_accumulate(&snapshot->stacks.items[known].share_percent, row->share_percent);
        } else if (ARRAY_ADD(snapshot->stacks, *row)) {
            size_t added = snapshot->stacks.count - 1;
            index_add(&tally->rows, stack_key(row), added);
            snapshot_adopt_texts(snapshot, &stack_scope, &snapshot->stacks.items[added]);
            if ((snapshot->groups & GROUP_FRAMES) && value_known(row->stack_id) &&
                index_add(framed, KEY(key_value(row->stack_id)), 0))
                add_frames(seen, row->stack_id, snapshot);
        }
    }
    snapshot_clear(seen);
    index_clear(&tally->rows);
    tally->sample_count = 0;
}

void stack_tally_free(StackTally *tally)
{
    snapshot_free(&tally->seen);
    index_free(&tally->rows);
}
