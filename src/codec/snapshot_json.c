#include "codec/snapshot_json.h"

#include "codec/json.h"
#include "model/jobs/jobs.h"

static void write_object(Buffer *out, const Scope *scope, const void *record, MetricGroups groups)
{
    json_open(out, '{');
    json_record(out, scope, record, groups);
    json_close(out, '}');
}

static void write_gpu(Buffer *out, const Snapshot *snapshot, const Gpu *gpu)
{
    json_open(out, '{');
    json_record(out, &gpu_scope, gpu, snapshot->groups);
    json_key(out, "mig");
    json_open(out, '[');
    ARRAY_EACH (mig, snapshot->migs)
        if (value_same_number(mig->gpu, gpu->index))
            write_object(out, &mig_scope, mig, snapshot->groups);
    json_close(out, ']');
    json_close(out, '}');
}

static void write_member(Buffer *out, const Snapshot *snapshot, const JobMember *member)
{
    const Metric *metrics[] = {
        PROCESS_METRIC(pid),        PROCESS_METRIC(rank),     PROCESS_METRIC(local_rank),
        PROCESS_METRIC(job_step),   PROCESS_METRIC(task),     PROCESS_METRIC(gpu),
        PROCESS_METRIC(gpu_uuid),   PROCESS_METRIC(mig_uuid), PROCESS_METRIC(gpu_memory_bytes),
        PROCESS_METRIC(sm_percent),
    };
    Process folded = *member->lead;
    folded.gpu_memory_bytes = member->gpu_memory_bytes;
    folded.sm_percent = member->sm_percent;
    folded.gpu = snapshot_own_gpu_index(snapshot, folded.gpu);

    json_open(out, '{');
    json_field(out, "host", UNIT_TEXT, snapshot_host_of(snapshot, folded.host));
    json_key(out, "process_count");
    json_number(out, member->process_count, 0);
    json_metrics(out, metrics, COUNT_OF(metrics), &folded);
    json_close(out, '}');
}

static void write_jobs_and_findings(Buffer *out, const Snapshot *snapshot)
{
    JobMembers members = {0};
    json_key(out, "jobs");
    json_open(out, '[');
    ARRAY_EACH (job, snapshot->jobs) {
        json_open(out, '{');
        json_record(out, &job_scope, job, GROUP_JOBS);
        json_key(out, "members");
        json_open(out, '[');
        job_members(snapshot, job, &members);
        ARRAY_EACH (member, members)
            write_member(out, snapshot, member);
        json_close(out, ']');
        json_close(out, '}');
    }
    json_close(out, ']');
    ARRAY_FREE(members);

    json_key(out, "findings");
    json_open(out, '[');
    ARRAY_EACH (finding, snapshot->findings) {
        Finding own = *finding;
        own.gpu = snapshot_own_gpu_index(snapshot, finding->gpu);
        write_object(out, &finding_scope, &own, GROUP_CORE);
    }
    json_close(out, ']');
}

static void write_preamble(Buffer *out, const Snapshot *snapshot)
{
    json_key(out, "schema");
    json_number(out, SNAPSHOT_SCHEMA, 0);
    json_field(out, "time", UNIT_TIME, value_number(snapshot->time));
    json_pair(out, "source", origin_name(snapshot->origin));
}

static void write_processes(Buffer *out, const char *key, const ProcessList *processes,
                            MetricGroups groups)
{
    json_key(out, key);
    json_open(out, '[');
    ARRAY_EACH (process, *processes)
        write_object(out, &process_scope, process, groups);
    json_close(out, ']');
}

static void write_snapshot(Buffer *out, const Snapshot *snapshot)
{
    json_open(out, '{');
    write_preamble(out, snapshot);
    if (snapshot->interval > 0) {
        json_key(out, "interval_seconds");
        json_number(out, snapshot->interval, 6);
    }
    json_key(out, "host");
    write_object(out, &host_scope, &snapshot->host, snapshot->groups);

    json_key(out, "gpus");
    json_open(out, '[');
    ARRAY_EACH (gpu, snapshot->gpus)
        write_gpu(out, snapshot, gpu);
    json_close(out, ']');

    write_processes(out, "processes", &snapshot->processes, snapshot->groups);
    if (snapshot->groups & GROUP_ANCESTORS)
        write_processes(out, "ancestors", &snapshot->ancestors, snapshot->groups);
    write_jobs_and_findings(out, snapshot);
    json_close(out, '}');
}

void snapshot_json_write(Buffer *out, const Snapshot *snapshot)
{
    write_snapshot(out, snapshot);
    buffer_add_char(out, '\n');
}

void snapshot_json_write_array(Buffer *out, const Snapshot *snapshots, size_t count)
{
    json_open(out, '[');
    for (size_t i = 0; i < count; i++)
        write_snapshot(out, &snapshots[i]);
    json_close(out, ']');
    buffer_add_char(out, '\n');
}

void snapshot_json_write_jobs(Buffer *out, const Snapshot *snapshot)
{
    json_open(out, '{');
    write_preamble(out, snapshot);
    write_jobs_and_findings(out, snapshot);
    json_close(out, '}');
    buffer_add_char(out, '\n');
}
