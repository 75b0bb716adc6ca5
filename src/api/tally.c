#include "api/tally.h"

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

bool tally_add(Tally *tally, const Snapshot *whole, Snapshot *part)
{
    if (!tally->run.depth)
        return false;
    tree_select(&tally->tree, whole, part);
    secrets_mask_snapshot(part);
    if (!stretch_add(&tally->run, part))
        return false;
    ARRAY_EACH (phase, tally->phases)
        stretch_add(phase->stretch, part);
    usage_window_add(&tally->window, part, tally->visible);
    explain_blindness(&tally->blindness, part);
    return true;
}

Stretch *tally_find_phase(const Tally *tally, const char *name)
{
    ARRAY_EACH (phase, tally->phases)
        if (text_equal(phase->name, name))
            return phase->stretch;
    return NULL;
}

Stretch *tally_add_phase(Tally *tally, const char *name, Error *error)
{
    if (tally->phases.count >= TALLY_MOST_PHASES) {
        error_set(error, ERROR_FAILURE,
                  "phases past the first %d names are not measured; reuse the names",
                  TALLY_MOST_PHASES);
        return NULL;
    }
    Phase phase = {strdup(name), calloc(1, sizeof(Stretch))};
    if (phase.name && phase.stretch && ARRAY_ADD(tally->phases, phase)) {
        phase.stretch->summary.subject = tally->run.summary.subject;
        return phase.stretch;
    }
    free(phase.name);
    free(phase.stretch);
    error_out_of_memory(error);
    return NULL;
}

void tally_end(Tally *tally, double now)
{
    ARRAY_EACH (phase, tally->phases)
        while (phase->stretch->depth)
            stretch_end(phase->stretch, now);
    if (tally->run.depth)
        stretch_end(&tally->run, now);
}

void tally_free(Tally *tally)
{
    ARRAY_EACH (phase, tally->phases) {
        summary_free(&phase->stretch->summary);
        free(phase->stretch);
        free(phase->name);
    }
    ARRAY_FREE(tally->phases);
    summary_free(&tally->run.summary);
    tree_free(&tally->tree);
    free(tally->visible);
}
