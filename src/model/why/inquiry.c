#include "model/why/inquiry.h"

#include "model/findings/kinds.h"
#include "model/jobs/job_name.h"
#include "model/snapshot/lookup.h"

/* An inquiry that outlasts its window is about the present, so its past fades by this factor in
 * each period. */
#define FADING 0.25
#define LEAST_PERIOD 5.0 /* seconds */

typedef struct {
    Inquiry *inquiry;
    Lookup lookup;
    Index roots, positions;
} Round;

static bool is_asked_about(Round *round, const Launch *launch)
{
    const Inquiry *inquiry = round->inquiry;
    EACH_RANK (rank, launch)
        if (!inquiry->pids ||
            ((!inquiry->host || inquiry->host == key_value(rank->process->host)) &&
             lookup_descends_from(&round->lookup, rank->process, &round->roots)))
            return true;
    return false;
}

static Followed *find_followed(Round *round, const Launch *launch)
{
    Inquiry *inquiry = round->inquiry;
    Key subject = launch_key(launch);
    size_t position = index_find(&round->positions, subject);
    if (position != INDEX_NONE)
        return &inquiry->followed.items[position];
    return is_asked_about(round, launch) && ARRAY_ADD(inquiry->followed, (Followed){subject})
               ? &inquiry->followed.items[inquiry->followed.count - 1]
               : NULL;
}

static void observe(void *context, const Launch *launch, Stall stall)
{
    Round *round = context;
    Followed *followed = find_followed(round, launch);
    if (!followed)
        return;
    const Process *first = launch->ranks->process;
    if (value_known(first->job_id))
        text_copy(followed->id, sizeof followed->id, first->job_id.text);
    else
        text_format(followed->id, sizeof followed->id, LONE_JOB_PREFIX "%d", value_int(first->pid));

    double seconds = MAX(round->inquiry->detector.interval, 1e-3);
    followed->stall = stall;
    if (stall != STALL_UNKNOWN)
        mean_add(&followed->working, value_number(stall == STALL_NONE ? 100 : 0), seconds);
    EACH_RANK (rank, launch) {
        ARRAY_ADD(followed->ranks, *rank);
        mean_add(&followed->gpu_busy, rank->gpu ? rank->gpu->util_percent : (Value){0}, seconds);
        mean_add(&followed->sm, gpu_sm_share(rank->gpu, rank->process->sm_percent), seconds);
    }
}

/* Leaves the findings and the texts its own, and makes all else the snapshot's. */
static void borrow_rows(Snapshot *judged, const Snapshot *snapshot)
{
    FindingList findings = judged->findings;
    arena_free(&judged->text);
    *judged = *snapshot;
    judged->findings = findings;
    judged->text = (Arena){0};
    judged->groups &= ~GROUP_HEALTH; /* so that the GPUs' health is left alone */
}

static void fade_past(Inquiry *inquiry)
{
    places_fade(&inquiry->places, FADING);
    trace_window_advance(&inquiry->traces);
    ARRAY_EACH (followed, inquiry->followed) {
        Mean *means[] = {&followed->sm, &followed->gpu_busy, &followed->working};
        TABLE_EACH (mean, means)
            **mean = (Mean){(*mean)->sum * FADING, (*mean)->seconds * FADING};
        if (!followed->ranks.count)
            ARRAY_FREE(followed->ranks);
    }
    if (!inquiry->pids)
        ARRAY_KEEP(followed, inquiry->followed, followed->ranks.count);
    inquiry->faded_at = inquiry->seconds;
}

void inquiry_add(Inquiry *inquiry, const Snapshot *snapshot)
{
    Detector *detector = &inquiry->detector;
    Snapshot *judged = &inquiry->judged;
    borrow_rows(judged, snapshot);
    if (inquiry->seconds - inquiry->faded_at > MAX(inquiry->window, LEAST_PERIOD) + 1)
        fade_past(inquiry);
    places_add(&inquiry->places, snapshot);

    Round round = {inquiry, {judged}};
    if (inquiry->pids)
        INDEX_ARRAY(&round.roots, pid, *inquiry->pids, KEY(*pid));
    INDEX_ARRAY(&round.positions, followed, inquiry->followed, followed->subject);
    ARRAY_EACH (followed, inquiry->followed)
        followed->ranks.count = 0;
    detector->window = inquiry->window;
    detector->observer = observe;
    detector->observer_context = &round;
    detector_examine_progress(detector, judged);
    inquiry->seconds += detector->interval;
    trace_window_add(&inquiry->traces, snapshot, inquiry->seconds);

    /* The watch's own findings may rest on a longer time, so they win. */
    FindingList own = {0};
    SWAP(own, judged->findings);
    ARRAY_EACH (finding, snapshot->findings)
        ARRAY_ADD(judged->findings, *finding);
    findings_add_missing(&judged->findings, &own);
    ARRAY_KEEP(finding, judged->findings,
               !kinds_include(inquiry->ignored, value_int(finding->kind)));
    findings_settle(judged);

    ARRAY_FREE(own);
    lookup_free(&round.lookup);
    index_free(&round.roots);
    index_free(&round.positions);
}

void inquiry_list_pids(const Inquiry *inquiry, uint64_t host, PidList *pids)
{
    Index listed = {0};
    ARRAY_EACH (followed, inquiry->followed)
        ARRAY_EACH (rank, followed->ranks)
            if (key_value(rank->process->host) == host &&
                ARRAY_ADD(*pids, value_int(rank->process->pid)))
                index_add(&listed, pid_key(rank->process->host, rank->process->pid), 0);
    ARRAY_EACH (absent, inquiry->judged.absent_ranks)
        if (value_true(absent->running) &&
            index_has(&listed, pid_key(absent->host, absent->peer_pid)))
            ARRAY_ADD(*pids, value_int(absent->pid));
    if (!inquiry->followed.count && inquiry->pids && !host)
        ARRAY_EACH (pid, *inquiry->pids)
            ARRAY_ADD(*pids, *pid);
    index_free(&listed);
}

void inquiry_free(Inquiry *inquiry)
{
    ARRAY_EACH (followed, inquiry->followed)
        ARRAY_FREE(followed->ranks);
    ARRAY_FREE(inquiry->followed);
    ARRAY_FREE(inquiry->judged.findings);
    arena_free(&inquiry->judged.text);
    detector_free(&inquiry->detector);
    places_free(&inquiry->places);
    trace_window_free(&inquiry->traces);
}
