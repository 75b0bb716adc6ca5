#include "codec/summary_json.h"

#include "codec/json.h"

static void put_text(Buffer *out, const char *key, const char *text)
{
    json_pair(out, key, *text ? text : NULL);
}

static void put_place(Buffer *out, const GpuSummary *gpu, const char *index_key,
                      const char *uuid_key)
{
    put_text(out, "host", gpu->host);
    json_field(out, index_key, UNIT_ID, value_number(gpu->index));
    put_text(out, uuid_key, gpu->uuid);
}

static void write_gpu(Buffer *out, const GpuSummary *gpu)
{
    json_open(out, '{');
    put_place(out, gpu, "index", "uuid");
    put_text(out, "name", gpu->name);
    json_field(out, "util_percent_mean", UNIT_PERCENT, timeline_mean(&gpu->util));
    json_field(out, "memory_used_peak_bytes", UNIT_BYTES, timeline_peak(&gpu->memory));
    json_field(out, "memory_total_bytes", UNIT_BYTES, gpu->memory_total_bytes);
    json_field(out, "power_watts_mean", UNIT_WATTS, timeline_mean(&gpu->power));
    json_field(out, "power_watts_peak", UNIT_WATTS, timeline_peak(&gpu->power));
    json_field(out, "energy_joules", UNIT_JOULES, gpu->energy_joules);
    json_field(out, "shared", UNIT_BOOLEAN, value_number(gpu->shared));
    json_close(out, '}');
}

static void write_process(Buffer *out, const ProcessSummary *process)
{
    json_open(out, '{');
    put_place(out, process->gpu, "gpu", "gpu_uuid");
    json_field(out, "pid", UNIT_ID, value_number(process->pid));
    json_field(out, "rank", UNIT_ID, process->rank);
    put_text(out, "user", process->user);
    put_text(out, "job_id", process->job);
    put_text(out, "command", process->command);
    json_field(out, "seconds", UNIT_SECONDS, value_number(process->seconds));
    json_field(out, "gpu_memory_peak_bytes", UNIT_BYTES, timeline_peak(&process->memory));
    json_field(out, "sm_percent_mean", UNIT_PERCENT, timeline_mean(&process->sm));
    json_close(out, '}');
}

static void write_finding(Buffer *out, const Summary *summary, const FindingSummary *finding)
{
    json_open(out, '{');
    json_pair(out, "kind", unit_choice_name(UNIT_FINDING_KIND, (int)finding->kind));
    put_text(out, "message", finding->message);
    put_text(out, "host", finding->host);
    json_field(out, "gpu", UNIT_ID, finding->gpu);
    put_text(out, "gpu_uuid", finding->gpu_uuid);
    json_field(out, "pid", UNIT_ID, finding->pid);
    put_text(out, "job_id", finding->job);
    json_field(out, "rank", UNIT_ID, finding->rank);
    json_field(out, "first_time", UNIT_TIME, value_number(summary->start_time + finding->first_at));
    json_field(out, "seconds", UNIT_SECONDS, value_number(finding->seconds));
    json_close(out, '}');
}

static void write_ledger(Buffer *out, const char *key, const Ledger *ledger, bool of_jobs)
{
    json_key(out, key);
    json_open(out, '[');
    ARRAY_EACH (account, ledger->accounts) {
        json_open(out, '{');
        if (of_jobs)
            put_text(out, "id", account->name);
        put_text(out, "user", of_jobs ? account->user : account->name);
        json_key(out, "gpu_hours");
        json_number(out, account->gpu_seconds / 3600, 6);
        json_key(out, "idle_hours");
        json_number(out, value_or_nan(account->idle_seconds) / 3600, 6);
        json_field(out, "energy_joules", UNIT_JOULES, account->energy_joules);
        json_close(out, '}');
    }
    json_close(out, ']');
}

static void write_totals(Buffer *out, const Summary *summary)
{
    json_field(out, "schema", UNIT_ID, value_number(SNAPSHOT_SCHEMA));
    json_field(out, "demo", UNIT_BOOLEAN, value_number(summary->is_demo));
    put_text(out, "command", summary->subject.command);
    json_field(out, "exit_code", UNIT_ID, summary->subject.exit_code);
    json_field(out, "start_time", UNIT_TIME,
               summary->start_time > 0 ? value_number(summary->start_time) : (Value){0});
    json_field(out, "seconds", UNIT_SECONDS, value_number(summary_seconds(summary)));
    json_field(out, "gap_seconds", UNIT_SECONDS, value_number(summary->gap_seconds));
    json_field(out, "samples", UNIT_COUNT, value_number((double)summary->samples));
    json_field(out, "gpu_memory_peak_bytes", UNIT_BYTES, summary->memory_peak_bytes);
    json_field(out, "sm_percent_mean", UNIT_PERCENT, summary_sm_mean(summary));
    json_field(out, "sm_percent_p95", UNIT_PERCENT, summary_sm_p95(summary));
    json_field(out, "idle_percent", UNIT_PERCENT, summary_idle_percent(summary));
    json_field(out, "energy_joules", UNIT_JOULES, summary_energy(summary));
    json_field(out, "energy_shared", UNIT_BOOLEAN, value_number(summary_energy_shared(summary)));
    json_field(out, "processes_left_out", UNIT_COUNT,
               value_number((double)summary->processes_left_out));
}

void summary_json_write(Buffer *out, const Summary *summary)
{
    json_open(out, '{');
    write_totals(out, summary);
    json_key(out, "gpus");
    json_open(out, '[');
    ARRAY_EACH (gpu, summary->gpus)
        write_gpu(out, *gpu);
    json_close(out, ']');
    json_key(out, "processes");
    json_open(out, '[');
    ARRAY_EACH (process, summary->processes)
        write_process(out, *process);
    json_close(out, ']');
    json_key(out, "findings");
    json_open(out, '[');
    ARRAY_EACH (finding, summary->findings)
        write_finding(out, summary, finding);
    json_close(out, ']');
    write_ledger(out, "users", &summary->users, false);
    write_ledger(out, "jobs", &summary->jobs, true);
    json_close(out, '}');
    buffer_add_char(out, '\n');
}
