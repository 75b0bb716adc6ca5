#include "model/events/episode.h"

#include "base/times.h"
#include "model/jobs/job_name.h"

/* In seconds. */
#define JUST_STARTED 5.0
#define EXACT_ENOUGH 60.0

bool episode_end_is_exact(const Episode *episode)
{
    return episode->gone - episode->last_seen <= EXACT_ENOUGH;
}

JobId episode_job_id(const Episode *episode)
{
    JobId id;
    text_copy(id.text, sizeof id.text, episode->is_job ? episode->job.id : episode->finding.job_id);
    if (!id.text[0] && !episode->is_job && value_known(episode->finding.pid))
        text_format(id.text, sizeof id.text, LONE_JOB_PREFIX "%d", value_int(episode->finding.pid));
    return id;
}

const char *event_name(EventKind kind)
{
    return (const char *[]){"job_started", "job_ended", "finding_began", "finding_cleared"}[kind];
}

static void add_job(Buffer *out, const JobFacts *job)
{
    const char *facts[] = {job->user, job->name, job->container};
    const char *separator = " (";
    buffer_add_text(out, job->id);
    TABLE_EACH (fact, facts) {
        if (**fact) {
            buffer_printf(out, "%s%s%s", separator, fact == &facts[2] ? "in " : "", *fact);
            separator = ", ";
        }
    }
    buffer_add_text(out, *separator == ',' ? ")" : "");
}

static void add_start(Buffer *out, const Episode *episode)
{
    const JobFacts *job = &episode->job;
    bool was_there = episode->from_outset && !(episode->first_seen - episode->since < JUST_STARTED);
    add_job(out, job);
    buffer_add_text(out, was_there && isnan(episode->since) ? " was already running" : " started");
    if (job->gpus[0])
        buffer_printf(out, " on GPU%s %s", text_plural(job->gpu_count), job->gpus);
    else
        buffer_printf(out, " on %zu GPU%s", job->gpu_count, text_plural(job->gpu_count));
    if (was_there && !isnan(episode->since))
        buffer_add_text(out, ", before warptop was watching");
}

static void add_length(Buffer *out, const Episode *episode)
{
    bool is_exact = episode_end_is_exact(episode);
    bool is_whole = is_exact && !(episode->from_outset && isnan(episode->since));
    double seconds =
        (is_exact ? episode->gone_uptime : episode->last_uptime) - episode->start_uptime;
    if (!is_exact)
        buffer_printf(out, " some time since %s,",
                      time_format_local(TIME_WITH_DAY " %Z", episode->last_seen).text);
    buffer_printf(out, " after %s%s", is_whole ? "" : "at least ",
                  format_elapsed_in_words(MAX(seconds, 0)).text);
}

static void add_end(Buffer *out, const Episode *episode)
{
    const JobFacts *job = &episode->job;
    add_job(out, job);
    if (episode->end_reason == END_RESTARTED) {
        buffer_add_text(out, " is no longer followed, as warptop has restarted without its GPU");
        return;
    }
    buffer_add_text(out, " ended");
    add_length(out, episode);
    if (value_known(job->memory_bytes))
        buffer_printf(out, ", last holding %s on %zu GPU%s",
                      format_bytes_in_words(job->memory_bytes.number).text, job->gpu_count,
                      text_plural(job->gpu_count));
}

static void add_clearing(Buffer *out, const Episode *episode)
{
    EndReason reason = episode->end_reason;
    if (reason == END_RESTARTED) {
        buffer_add_text(out, "no longer followed, as warptop has restarted");
    } else {
        buffer_add_text(out, reason == END_REPLACED ? "replaced by another finding" : "cleared");
        add_length(out, episode);
    }
    if (reason == END_JOB_ENDED)
        buffer_printf(out, ", as %s has ended", episode_job_id(episode).text);
    buffer_printf(out, ": %s", episode->finding.message);
}

void event_describe(Buffer *out, const Event *event)
{
    const Episode *episode = event->episode;
    const FindingFacts *finding = &episode->finding;
    buffer_printf(out, "%s%s%s", episode->is_demo ? "DEMO: " : "", episode->host,
                  episode->host[0] ? ": " : "");
    switch (event->kind) {
    case EVENT_JOB_STARTED:
        add_start(out, episode);
        break;
    case EVENT_JOB_ENDED:
        add_end(out, episode);
        break;
    case EVENT_FINDING_BEGAN:
        buffer_printf(out, "%s%s: %s", event->is_worsening ? "now " : "",
                      unit_choice_name(UNIT_SEVERITY, (int)finding->severity), finding->message);
        break;
    case EVENT_FINDING_CLEARED:
        add_clearing(out, episode);
        break;
    }
}
