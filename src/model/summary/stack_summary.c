#include "model/summary/stack_summary.h"

#include "model/summary/keep.h"

enum {
    UNREAD_WORTH_MENTION = 3 /* snapshots; a process that is starting or ending fails in fewer */
};

/* Time counts until a process comes to a GPU, but not after it has left. */
static bool counts(const StackSummary *summary, const SampledProcess *process)
{
    const SampledProcess *owner = process->owner ? process->owner : process;
    return !process->is_left_out &&
           (owner->on_gpu || !last_places_was_on_gpu(&summary->last, owner));
}

static void add_idle_time(StackSummary *summary, const SampledProcesses *processes, double seconds)
{
    size_t owners = 0;
    ARRAY_EACH (process, *processes)
        owners += !process->owner && counts(summary, process) &&
                  (process->on_gpu || sampled_has_place(process->usual));

    ARRAY_EACH (process, *processes) {
        if (!counts(summary, process))
            continue;
        size_t sharers = MAX(owners, 1) * (process->owner ? process->owner->worker_count : 1);
        if (!process->owner && process->sm_is_unknown)
            summary->unknown_seconds += seconds / (double)sharers;
        bool may_be_launcher = !process->on_gpu && !process->owner && !process->has_users_code;
        summary->saw_users_code |= !process->owner && process->has_users_code;
        ARRAY_EACH (row, process->rows)
            if (sampled_row_is_idle(process, *row))
                idle_places_add(process->owner ? &summary->workers : &summary->own, *row,
                                seconds / (double)sharers, may_be_launcher);
    }
}

/* A GPU process's reason comes before that of any other, such as a shell. */
static void note_unread(StackSummary *summary, const SampledProcesses *processes)
{
    bool of_gpu_process = false;
    ARRAY_EACH (process, *processes) {
        const Stack *row = process->usual;
        summary->any_was_read |= sampled_has_place(process->usual) && !process->is_left_out;
        if (process->owner || process->is_left_out || !value_known(row->unread_reason))
            continue;
        of_gpu_process |= process->on_gpu != NULL;
        if (process->on_gpu || !(summary->unread_count || of_gpu_process)) {
            KEEP_TEXT(summary->unread_reason, row->unread_reason);
            KEEP_TEXT(summary->unread_cure, value_text(value_text_or(row->unread_cure, "")));
        }
    }
    summary->unread_count += of_gpu_process;
}

void stack_summary_add(StackSummary *summary, const Snapshot *snapshot, Moment now, double seconds)
{
    if (!snapshot->stacks.count)
        return;
    summary->were_sampled = true;
    SampledProcesses processes = {0};
    sampled_find(&processes, snapshot);
    add_idle_time(summary, &processes, seconds);
    note_unread(summary, &processes);
    last_places_add(&summary->last, &processes, now);
    sampled_free(&processes);
}

bool stack_summary_copy(StackSummary *copy, const StackSummary *summary)
{
    *copy = *summary;
    copy->own.list = copy->workers.list = (__typeof__(copy->own.list)){0};
    copy->own.index = copy->workers.index = (Index){0};
    copy->last = (LastPlaces){0};

    bool ok = true;
    ARRAY_EACH (idle, summary->own.list)
        ok = ok && ARRAY_ADD(copy->own.list, *idle);
    ARRAY_EACH (idle, summary->workers.list)
        ok = ok && ARRAY_ADD(copy->workers.list, *idle);
    ARRAY_EACH (last, summary->last.list)
        ok = ok && ARRAY_ADD(copy->last.list, *last);
    return ok;
}

void stack_summary_finish(StackSummary *summary)
{
    if (summary->saw_users_code)
        idle_places_leave_out_launchers(&summary->own);
    idle_places_finish(&summary->own);
    idle_places_finish(&summary->workers);
    last_groups_find(&summary->groups, &summary->last);
    if (!stack_summary_lacks_stacks(summary))
        summary->unread_reason[0] = summary->unread_cure[0] = '\0';
}

void stack_summary_free(StackSummary *summary)
{
    idle_places_free(&summary->own);
    idle_places_free(&summary->workers);
    last_places_free(&summary->last);
    last_groups_free(&summary->groups);
}

bool stack_summary_lacks_stacks(const StackSummary *summary)
{
    return summary->unread_reason[0] &&
           (!summary->any_was_read || summary->unread_count >= UNREAD_WORTH_MENTION);
}

bool stack_summary_ends_hung(const StackSummary *summary)
{
    ARRAY_EACH (group, summary->groups)
        if (group->at.was_hung)
            return true;
    return false;
}
