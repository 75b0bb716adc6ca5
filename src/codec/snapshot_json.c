#include "codec/snapshot_json.h"

#include "codec/json.h"
#include "model/jobs/jobs.h"
#include "model/snapshot/tables.h"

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

static void write_jobs(Buffer *out, const Snapshot *snapshot)
{
    JobMembers members = {0};
    job_members(snapshot, &members);
    size_t next = 0;
    ARRAY_EACH (job, snapshot->jobs) {
        json_open(out, '{');
        json_record(out, &job_scope, job, GROUP_JOBS);
        json_key(out, "members");
        json_open(out, '[');
        for (; next < members.count && process_is_in_job(members.items[next].lead, job); next++)
            write_member(out, snapshot, &members.items[next]);
        json_close(out, ']');
        json_close(out, '}');
    }
    ARRAY_FREE(members);
}

static void write_table(Buffer *out, const Snapshot *snapshot, const Table *table)
{
    json_key(out, table->name);
    json_open(out, '[');
    if (table->id == TABLE_GPUS) {
        ARRAY_EACH (gpu, snapshot->gpus)
            write_gpu(out, snapshot, gpu);
    } else if (table->id == TABLE_JOBS) {
        write_jobs(out, snapshot);
    } else if (table->id == TABLE_FINDINGS) {
        ARRAY_EACH (finding, snapshot->findings) {
            Finding own = *finding;
            own.gpu = snapshot_own_gpu_index(snapshot, finding->gpu);
            write_object(out, &finding_scope, &own, GROUP_CORE);
        }
    } else {
        for (size_t row = 0; row < table_count(table, snapshot); row++)
            write_object(out, table->scope, table_row(table, snapshot, row), snapshot->groups);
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

static bool is_listed(const Snapshot *snapshot, TableId table)
{
    switch (table) {
    case TABLE_HOST:
    case TABLE_MIGS: /* they stand within their GPUs */
        return false;
    case TABLE_ANCESTORS:
        return snapshot->rows & ROWS_ANCESTORS;
    case TABLE_ABSENT_RANKS:
    case TABLE_STACKS:
    case TABLE_FRAMES:
    case TABLE_TRACES:
    case TABLE_KERNELS:
    case TABLE_ALLOCATIONS:
    case TABLE_PHASES:
        return table_count(&snapshot_tables[table], snapshot);
    default:
        return true;
    }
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

    TABLE_EACH (table, snapshot_tables)
        if (is_listed(snapshot, table->id))
            write_table(out, snapshot, table);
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
    write_table(out, snapshot, &snapshot_tables[TABLE_JOBS]);
    write_table(out, snapshot, &snapshot_tables[TABLE_FINDINGS]);
    json_close(out, '}');
    buffer_add_char(out, '\n');
}
