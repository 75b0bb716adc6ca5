#include "model/events/event_finder.h"

#include "model/events/job_sightings.h"
#include "model/events/sight.h"
#include "model/findings/kinds.h"
#include "model/summary/keep.h"

/* In seconds. */
#define INTERRUPTION 30.0   /* without a sight of a finding, after which its rule starts afresh */
#define FINDING_AGAIN 600.0 /* which that rule is then given */

static void tell(const EventFinder *finder, Event event)
{
    finder->handler.handle(finder->handler.context, &event);
}

static Episode *find(const EventFinder *finder, Key key)
{
    size_t position = index_find(&finder->index, key);
    return position == INDEX_NONE ? NULL : &finder->current.items[position];
}

/* NULL if the snapshot lacks it. Among several hosts, a restart may have moved it. */
static const Gpu *gpu_of(const Episode *episode, const Snapshot *snapshot)
{
    const Gpu *likely = snapshot_gpu(snapshot, episode->gpu_row);
    if (!likely || key_equal(KEY(gpu_place(snapshot, likely)), KEY(episode->gpu_place)))
        return likely;
    ARRAY_EACH (gpu, snapshot->gpus)
        if (key_equal(KEY(gpu_place(snapshot, gpu)), KEY(episode->gpu_place)))
            return gpu;
    return NULL;
}

static int monitor_pid_of(const Gpu *gpu, const Snapshot *snapshot)
{
    return value_int(gpu && value_known(gpu->monitor_pid) ? gpu->monitor_pid
                                                          : snapshot->host.monitor_pid);
}

static void note_seen(const EventFinder *finder, Episode *episode, const Snapshot *snapshot)
{
    const Gpu *gpu = snapshot_gpu(snapshot, episode->gpu_row);
    episode->gpu_place = gpu ? gpu_place(snapshot, gpu) : (GpuKey){0};
    episode->monitor_pid = monitor_pid_of(gpu, snapshot);
    episode->last_seen = snapshot->time;
    episode->last_uptime = snapshot->uptime;
    episode->seen_in = finder->samples;
}

static Episode *begin(EventFinder *finder, const Episode *fresh, const Snapshot *snapshot)
{
    if (!ARRAY_ADD(finder->current, *fresh))
        return NULL;
    index_add(&finder->index, fresh->key, finder->current.count - 1);
    Episode *episode = &finder->current.items[finder->current.count - 1];
    episode->is_demo = snapshot->origin == ORIGIN_DEMO;
    episode->from_outset = finder->samples == 1;
    episode->first_seen = snapshot->time;
    episode->start_uptime = snapshot->uptime - (snapshot->time - episode_start(episode));
    note_seen(finder, episode, snapshot);
    return episode;
}

/* A job that has only its allocation left keeps what it last held. */
static void renew_job(const EventFinder *finder, Episode *known, const Episode *sighting,
                      const Snapshot *snapshot)
{
    if (sighting->job.witness.pid >= 0 || known->job.witness.pid < 0)
        known->job = sighting->job;
    known->gpu_row = sighting->gpu_row;
    if (!(known->since <= sighting->since) && !isnan(sighting->since))
        known->since = sighting->since;
    note_seen(finder, known, snapshot);
}

/* The same job gets another key when a lone process turns out to lead a launch, or a launch to span
 * hosts. A Ray worker that takes on a new trial is in a new job. */
static void follow_renamed_jobs(EventFinder *finder, Episodes *fresh, const Snapshot *snapshot)
{
    Index witnesses = {0};
    INDEX_ARRAY(&witnesses, job, *fresh, KEY(job->job.witness));
    ARRAY_EACH (known, finder->current) {
        bool is_missing = known->is_job && known->seen_in != finder->samples;
        size_t position = is_missing && known->job.witness.pid >= 0
                              ? index_find(&witnesses, KEY(known->job.witness))
                              : INDEX_NONE;
        Episode *sighting = position < fresh->count ? &fresh->items[position] : NULL;
        if (!sighting || !(known->job.is_lone || known->key.words[2] != sighting->key.words[2]))
            continue;
        index_remove(&finder->index, known->key);
        known->key = sighting->key;
        index_add(&finder->index, known->key, (size_t)(known - finder->current.items));
        renew_job(finder, known, sighting, snapshot);
    }
    index_free(&witnesses);
}

/* What a finding is about: its job's work, and its GPU's hardware or use. */
static size_t list_subjects(const Episode *episode, Key subjects[2])
{
    FindingTopic topic = kind_facts(episode->finding.kind)->topic;
    JobId job = episode_job_id(episode);
    bool is_about_memory = episode->finding.kind == FINDING_MEMORY_GROWING ||
                           episode->finding.kind == FINDING_MEMORY_NEARLY_FULL;
    size_t count = 0;
    if (topic == ABOUT_USE && job.text[0])
        subjects[count++] = (Key){{key_text(job.text)}};
    if ((topic == ABOUT_HARDWARE || is_about_memory) && value_known(episode->gpu_row))
        subjects[count++] = (Key){{0, topic, value_int(episode->gpu_row)}};
    return count;
}

static void describe_finding(Episode *episode, const Finding *finding, const Snapshot *snapshot)
{
    FindingFacts *facts = &episode->finding;
    KEEP_TEXT(episode->host, snapshot_host_of(snapshot, finding->host));
    episode->gpu_row = finding->gpu;
    facts->missed_since = NAN;
    facts->kind = (FindingKind)value_int(finding->kind);
    facts->gpu = snapshot_own_gpu_index(snapshot, finding->gpu);
    facts->pid = finding->pid;
    facts->rank = finding->rank;
    KEEP_TEXT(facts->id, finding->id);
    KEEP_TEXT(facts->gpu_uuid, finding->gpu_uuid);
    KEEP_TEXT(facts->job_id, finding->job_id);
    if (value_int(finding->severity) > (int)facts->severity)
        return;

    const char *message = value_text_or(finding->message, "");
    size_t host_length = strlen(episode->host);
    if (text_starts_with(message, episode->host) && text_starts_with(message + host_length, ": "))
        message += host_length + strlen(": ");
    facts->severity = (Severity)MAX(value_int(finding->severity), 0);
    KEEP_TEXT(facts->message, value_text(message));
    KEEP_TEXT(facts->cure, finding->cure);
}

static void add_finding(EventFinder *finder, const Finding *finding, const Snapshot *snapshot)
{
    Key key = KEY(finding_key(finding));
    Episode *episode = find(finder, key);
    bool is_new = !episode;
    if (is_new) {
        Episode fresh = {key, .since = value_or_nan(finding->since),
                         .finding.severity = SEVERITY_NOTICE};
        if (!(episode = begin(finder, &fresh, snapshot)))
            return;
    }
    Severity before = episode->finding.severity;
    describe_finding(episode, finding, snapshot);
    note_seen(finder, episode, snapshot);
    if (!is_new && episode->finding.severity == before)
        return;
    Key subjects[2];
    for (size_t i = list_subjects(episode, subjects); i-- > 0;) /* the gravest come first */
        index_add(&finder->begun, subjects[i], episode->finding.severity);
    tell(finder, (Event){EVENT_FINDING_BEGAN, snapshot->time, episode, !is_new});
}

/* What a new warptop cannot know of. In a container it has the old one's pid, but it still counts
 * Xids from its start. */
static bool is_forgotten(const Episode *episode, const Snapshot *snapshot, const Gpu *gpu)
{
    bool has_restarted = monitor_pid_of(gpu, snapshot) != episode->monitor_pid;
    if (!gpu || episode->is_job)
        return has_restarted && !gpu && value_known(episode->gpu_row);
    if (episode->finding.kind == FINDING_XID)
        return has_restarted || value_int(gpu->xid_count) == 0;
    return has_restarted && episode->finding.kind == FINDING_PCIE_DEGRADED;
}

static EndReason reason_for_end(const EventFinder *finder, const Episode *episode,
                                const Snapshot *snapshot, const Gpu *gpu)
{
    if (episode->is_job)
        return is_forgotten(episode, snapshot, gpu) ? END_RESTARTED : END_JOB_ENDED;
    if (index_has(&finder->ended, KEY(key_text(episode_job_id(episode).text))))
        return END_JOB_ENDED;
    Key subjects[2];
    for (size_t i = list_subjects(episode, subjects); i-- > 0;)
        if (index_find(&finder->begun, subjects[i]) <= episode->finding.severity)
            return END_REPLACED;
    return is_forgotten(episode, snapshot, gpu) ? END_RESTARTED : END_CLEARED;
}

/* The rules about use need a while's evidence, so after an interruption their silence at first
 * says nothing. */
static bool may_be_found_again(Episode *episode, const Snapshot *snapshot, const Gpu *gpu)
{
    FindingFacts *facts = &episode->finding;
    bool was_interrupted =
        monitor_pid_of(gpu, snapshot) != episode->monitor_pid ||
        snapshot->uptime - episode->last_uptime > INTERRUPTION + 2 * snapshot->interval;
    if (!was_interrupted || kind_facts(facts->kind)->topic != ABOUT_USE)
        return false;
    facts->missed_since = isnan(facts->missed_since) ? snapshot->uptime : facts->missed_since;
    return snapshot->uptime - facts->missed_since < FINDING_AGAIN;
}

static void end_missing(EventFinder *finder, bool jobs, const Snapshot *snapshot)
{
    ARRAY_EACH (episode, finder->current) {
        if (episode->is_job != jobs || episode->seen_in == finder->samples)
            continue;
        const Gpu *gpu = gpu_of(episode, snapshot);
        if (!sight_is_clear(sight_needed_for(episode), snapshot, gpu))
            continue;
        episode->end_reason = reason_for_end(finder, episode, snapshot, gpu);
        if (episode->end_reason == END_CLEARED && may_be_found_again(episode, snapshot, gpu))
            continue;
        episode->gone = MAX(snapshot->time, 1e-3); /* a log may have no times */
        episode->gone_uptime = snapshot->uptime;
        tell(finder,
             (Event){jobs ? EVENT_JOB_ENDED : EVENT_FINDING_CLEARED, snapshot->time, episode});
        if (jobs && episode->end_reason == END_JOB_ENDED)
            index_add(&finder->ended, KEY(key_text(episode->job.id)), 0);
    }
}

static int by_start(const void *first, const void *second)
{
    const Episode *a = first;
    const Episode *b = second;
    int order = COMPARE(MIN(a->since, INFINITY), MIN(b->since, INFINITY));
    return order ? order : strverscmp(a->job.id, b->job.id);
}

void event_finder_add(EventFinder *finder, const Snapshot *snapshot)
{
    finder->samples++;
    index_clear(&finder->ended);
    index_clear(&finder->begun);
    Episodes fresh = {0};
    job_sightings_find(&fresh, snapshot);
    ARRAY_EACH (sighting, fresh) {
        Episode *known = find(finder, sighting->key);
        if (known)
            renew_job(finder, known, sighting, snapshot);
    }
    ARRAY_KEEP(sighting, fresh, !find(finder, sighting->key));
    if (fresh.count)
        follow_renamed_jobs(finder, &fresh, snapshot);
    end_missing(finder, true, snapshot);

    ARRAY_SORT(fresh, by_start);
    ARRAY_EACH (sighting, fresh) {
        const Episode *job = find(finder, sighting->key) ? NULL : begin(finder, sighting, snapshot);
        if (job)
            tell(finder, (Event){EVENT_JOB_STARTED,
                                 job->from_outset ? episode_start(job) : snapshot->time, job});
    }
    ARRAY_FREE(fresh);

    ARRAY_EACH (finding, snapshot->findings)
        add_finding(finder, finding, snapshot);
    end_missing(finder, false, snapshot);
    ARRAY_KEEP(episode, finder->current, episode->gone == 0);
    if (finder->current.count != finder->index.count)
        INDEX_ARRAY(&finder->index, episode, finder->current, episode->key);
}

void event_finder_free(EventFinder *finder)
{
    ARRAY_FREE(finder->current);
    index_free(&finder->index);
    index_free(&finder->ended);
    index_free(&finder->begun);
}
