#include "api/tracked_usage.h"

#include "model/commands/secrets.h"

static void explain_blindness(Error *blindness, const Snapshot *part)
{
    const Host *host = &part->host;
    const Gpu *unlisted = usage_unlisted_gpu(part);
    blindness->kind = ERROR_NONE;
    if (value_int(host->state) != HOST_OK)
        error_set(blindness, ERROR_NOT_ANSWERING, "GPU use is not measured for now: %s",
                  value_text_or(host->error, "the driver is not answering"));
    else if (snapshot_has_finding(part, FINDING_DRIVER_HUNG, NULL))
        error_set(blindness, ERROR_NOT_ANSWERING,
                  "the driver is not answering, so some GPU use is not measured");
    else if (!part->processes.count && value_int(host->unresolved_count) > 0 &&
             value_known(host->pid_notice))
        error_set(blindness, ERROR_FAILURE, "GPU use cannot be told from others'. %s",
                  host->pid_notice.text);
    else if (unlisted && !part->processes.count)
        error_set(blindness, ERROR_FAILURE,
                  "GPU use is not measured: the processes of GPU %d cannot be listed",
                  value_int(unlisted->index));
}

static bool is_followed(const TrackedUsage *tracked, Value pid)
{
    ARRAY_EACH (followed, tracked->followed)
        if (*followed == value_int(pid))
            return true;
    return false;
}

/* Other trackers' stacks are in the snapshot too. */
static void take_stacks(TrackedUsage *tracked, Snapshot *part)
{
    int root = tracked->tree.root == TREE_OF_MONITOR ? value_int(part->host.monitor_pid)
                                                     : tracked->tree.root;
    ARRAY_KEEP(row, part->stacks,
               tracked->followed.count &&
                   (value_int(row->owner_pid) == root || is_followed(tracked, row->owner_pid)));
    sampled_drop_unused(part);
    ARRAY_EACH (row, part->stacks)
        if (tracked->yama_cure && value_int(row->pid) == root && value_known(row->unread_cure))
            row->unread_cure = value_text(tracked->yama_cure);
    if (tracked->followed.count && root > 0) {
        tracked->followed.count = 0;
        sampled_choose(&tracked->followed, part, root);
    }
}

/* The marks let a recording's reader do the same. */
static void add_to_phases(TrackedUsage *tracked, Snapshot *part)
{
    PhaseMarkList marks = {0};
    ARRAY_EACH (phase, tracked->phases) {
        Period *period = phase->period;
        bool has_levels = !period->awaits_closing;
        bool has_means = period->has_opened;
        bool counted = period_add(period, part);
        double seconds = period_seconds(period, MAX(part->uptime, period->began_at));
        if (!counted && seconds == phase->marked_seconds)
            continue;
        phase->marked_seconds = seconds;
        ARRAY_ADD(marks, (PhaseMark){snapshot_text(part, span_of(phase->name)),
                                     snapshot_printf(part, "%.0f", tracked->run.began_at * 1e9),
                                     value_number(seconds), value_number(counted && has_levels),
                                     value_number(counted && has_means)});
    }
    SWAP(marks, part->phases);
    ARRAY_FREE(marks);
}

bool tracked_usage_add(TrackedUsage *tracked, const Snapshot *whole, Snapshot *part)
{
    if (!tracked->run.depth)
        return false;
    tree_select(&tracked->tree, whole, part);
    secrets_mask_snapshot(part);
    take_stacks(tracked, part);
    if (!period_add(&tracked->run, part))
        return false;
    add_to_phases(tracked, part);
    usage_window_add(&tracked->window, part,
                     tracked->tree.root == TREE_OF_MONITOR ? &tracked->visible : NULL);
    explain_blindness(&tracked->blindness, part);
    return true;
}

Period *tracked_usage_find_phase(const TrackedUsage *tracked, const char *name)
{
    ARRAY_EACH (phase, tracked->phases)
        if (text_equal(phase->name, name))
            return phase->period;
    return NULL;
}

Period *tracked_usage_add_phase(TrackedUsage *tracked, const char *name, Error *error)
{
    if (tracked->phases.count >= PHASES_MOST) {
        error_set(error, ERROR_FAILURE,
                  "phases past the first %d names are not measured; reuse the names", PHASES_MOST);
        return NULL;
    }
    Phase phase = {strdup(name), calloc(1, sizeof(Period))};
    if (phase.name && phase.period && ARRAY_ADD(tracked->phases, phase)) {
        phase.period->summary.subject = tracked->run.summary.subject;
        return phase.period;
    }
    free(phase.name);
    free(phase.period);
    error_out_of_memory(error);
    return NULL;
}

void tracked_usage_end(TrackedUsage *tracked, double now)
{
    ARRAY_EACH (phase, tracked->phases)
        while (phase->period->depth)
            period_end(phase->period, now);
    if (tracked->run.depth)
        period_end(&tracked->run, now);
}

void tracked_usage_free(TrackedUsage *tracked)
{
    ARRAY_EACH (phase, tracked->phases) {
        summary_free(&phase->period->summary);
        free(phase->period);
        free(phase->name);
    }
    ARRAY_FREE(tracked->phases);
    summary_free(&tracked->run.summary);
    tree_free(&tracked->tree);
    const Visibility *visible = &tracked->visible;
    const char *copies[] = {visible->cuda, visible->rocr, visible->hip, visible->ze_mask,
                            visible->ze_hierarchy};
    TABLE_EACH (copy, copies)
        free((char *)*copy);
    ARRAY_FREE(tracked->followed);
}
