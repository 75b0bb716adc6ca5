#include "codec/event_json.h"

#include "codec/json.h"

static void put_time(Buffer *out, const char *key, double time)
{
    json_field(out, key, UNIT_TIME, time >= 1 ? value_number(time) : (Value){0});
}

static void write_job(Buffer *out, const JobFacts *job)
{
    json_pair_if_any(out, "id", job->id);
    json_pair_if_any(out, "name", job->name);
    json_pair_if_any(out, "user", job->user);
    json_pair_if_any(out, "account", job->account);
    json_pair_if_any(out, "container", job->container);
    json_field(out, "pid", UNIT_ID,
               job->witness.pid >= 0 ? value_number(job->witness.pid) : (Value){0});
    json_pair_if_any(out, "gpus", job->gpus);
    json_field(out, "gpu_count", UNIT_COUNT, value_number((double)job->gpu_count));
    json_field(out, "gpu_memory_bytes", UNIT_BYTES, job->memory_bytes);
    json_field(out, "sm_percent", UNIT_PERCENT, job->sm_percent);
}

static void write_finding(Buffer *out, const FindingFacts *finding)
{
    json_field(out, "kind", UNIT_FINDING_KIND, value_number(finding->kind));
    json_pair_if_any(out, "id", finding->id);
    json_field(out, "severity", UNIT_SEVERITY, value_number(finding->severity));
    json_pair_if_any(out, "message", finding->message);
    json_pair_if_any(out, "cure", finding->cure);
    json_field(out, "gpu", UNIT_ID, finding->gpu);
    json_pair_if_any(out, "gpu_uuid", finding->gpu_uuid);
    json_field(out, "pid", UNIT_ID, finding->pid);
    json_pair_if_any(out, "job_id", finding->job_id);
    json_field(out, "rank", UNIT_ID, finding->rank);
}

void episode_json_write(Buffer *out, const Episode *episode)
{
    if (episode->is_job)
        write_job(out, &episode->job);
    else
        write_finding(out, &episode->finding);
    json_pair_if_any(out, "host", episode->host);
    put_time(out, episode->is_job ? "start_time" : "since", episode->since);
    put_time(out, "first_seen_time", episode->first_seen);
    put_time(out, "last_seen_time", episode->last_seen);
    put_time(out, "end_time", episode->gone);
}

void event_json_write(Buffer *out, const Event *event, const char *text)
{
    put_time(out, "time", event->time);
    json_pair(out, "event", event_name(event->kind));
    json_pair_if_any(out, "host", event->episode->host);
    json_pair(out, "text", text);
    if (event->kind == EVENT_FINDING_CLEARED || event->kind == EVENT_JOB_ENDED) {
        const char *reasons[] = {"cleared", "job_ended", "replaced", "restarted"};
        json_pair(out, "reason", reasons[event->episode->end_reason]);
    }
    json_key(out, event->episode->is_job ? "job" : "finding");
    json_open(out, '{');
    episode_json_write(out, event->episode);
    json_close(out, '}');
}
