#include "model/summary/summary_fields.h"

static Value time_at(const Summary *summary, double seconds)
{
    return summary->start_time > 0 ? value_number(summary->start_time + seconds) : (Value){0};
}

static Fields of_totals(const Summary *summary)
{
    const Coverage *coverage = &summary->coverage;
    return (Fields){{
        {"schema", UNIT_ID, value_number(SNAPSHOT_SCHEMA)},
        {"demo", UNIT_BOOLEAN, value_number(summary->is_demo)},
        {"command", UNIT_TEXT, value_text_if_any(summary->subject.command, VALUE_NONE)},
        {"exit_code", UNIT_ID, summary->subject.exit_code},
        {"start_time", UNIT_TIME, time_at(summary, 0)},
        {"seconds", UNIT_SECONDS, value_number(summary_seconds(summary))},
        {"gap_seconds", UNIT_SECONDS, value_number(summary->gap_seconds)},
        {"samples", UNIT_COUNT, value_number((double)summary->samples)},
        {"gpu_memory_peak_bytes", UNIT_BYTES, summary->memory_peak_bytes},
        {"gpu_memory_peak_per_gpu_bytes", UNIT_BYTES, summary->memory_peak_per_gpu_bytes},
        {"sm_percent_mean", UNIT_PERCENT, summary_sm_mean(summary)},
        {"sm_percent_p95", UNIT_PERCENT, summary_sm_p95(summary)},
        {"idle_percent", UNIT_PERCENT, summary_idle_percent(summary)},
        {"energy_joules", UNIT_JOULES, summary_energy(summary)},
        {"energy_shared", UNIT_BOOLEAN, summary_energy_shared(summary)},
        {"processes_left_out", UNIT_COUNT, value_number((double)summary->processes_left_out)},
        {"gpu_memory_unknown_percent", UNIT_PERCENT,
         coverage_unknown_percent(coverage, MEASURE_MEMORY)},
        {"sm_unknown_percent", UNIT_PERCENT, coverage_unknown_percent(coverage, MEASURE_SM)},
        {"energy_unknown_percent", UNIT_PERCENT,
         coverage_unknown_percent(coverage, MEASURE_ENERGY)},
    }};
}

static Fields of_gpu(const GpuSummary *gpu)
{
    return (Fields){{
        {"host", UNIT_TEXT, value_text_if_any(gpu->host, VALUE_NONE)},
        {"index", UNIT_ID, value_number(gpu->index)},
        {"uuid", UNIT_TEXT, value_text_if_any(gpu->uuid, VALUE_NONE)},
        {"name", UNIT_TEXT, value_text_if_any(gpu->name, VALUE_NONE)},
        {"util_percent_mean", UNIT_PERCENT, timeline_mean(&gpu->util)},
        {"memory_used_peak_bytes", UNIT_BYTES, timeline_peak(&gpu->memory)},
        {"memory_total_bytes", UNIT_BYTES, gpu->memory_total_bytes},
        {"power_watts_mean", UNIT_WATTS, timeline_mean(&gpu->power)},
        {"power_watts_peak", UNIT_WATTS, timeline_peak(&gpu->power)},
        {"energy_joules", UNIT_JOULES, gpu->energy_joules},
        {"shared", UNIT_BOOLEAN, gpu_summary_shared(gpu)},
    }};
}

static Fields of_process(const ProcessSummary *process)
{
    return (Fields){{
        {"host", UNIT_TEXT, value_text_if_any(process->host, VALUE_NONE)},
        {"gpu", UNIT_ID, value_number(process->gpu_index)},
        {"gpu_uuid", UNIT_TEXT, value_text_if_any(process->gpu->uuid, VALUE_NONE)},
        {"pid", UNIT_ID, value_number(process->key.pid)},
        {"rank", UNIT_ID, process->rank},
        {"user", UNIT_TEXT, value_text_if_any(process->user, VALUE_NONE)},
        {"job_id", UNIT_TEXT, value_text_if_any(process->job, VALUE_NONE)},
        {"command", UNIT_TEXT, value_text_if_any(process->command, VALUE_NONE)},
        {"name", UNIT_TEXT, value_text_if_any(process->name, VALUE_NONE)},
        {"seconds", UNIT_SECONDS, value_number(process->seconds)},
        {"gpu_memory_peak_bytes", UNIT_BYTES, timeline_peak(&process->memory)},
        {"sm_percent_mean", UNIT_PERCENT, timeline_mean(&process->sm)},
    }};
}

static Fields of_finding(const Summary *summary, const FindingSummary *finding)
{
    return (Fields){{
        {"kind", UNIT_FINDING_KIND, value_number(finding->kind)},
        {"message", UNIT_TEXT, value_text_if_any(finding->message, VALUE_NONE)},
        {"host", UNIT_TEXT, value_text_if_any(finding->host, VALUE_NONE)},
        {"gpu", UNIT_ID, finding->gpu},
        {"gpu_uuid", UNIT_TEXT, value_text_if_any(finding->gpu_uuid, VALUE_NONE)},
        {"pid", UNIT_ID, finding->pid},
        {"job_id", UNIT_TEXT, value_text_if_any(finding->job, VALUE_NONE)},
        {"rank", UNIT_ID, finding->rank},
        {"first_time", UNIT_TIME, value_number(summary->start_time + finding->first_at)},
        {"seconds", UNIT_SECONDS, value_number(finding->seconds)},
        {"id", UNIT_TEXT, value_text_if_any(finding->id, VALUE_NONE)},
        {"severity", UNIT_SEVERITY, value_number(finding->severity)},
        {"since", UNIT_TIME,
         value_known(finding->since) ? finding->since : time_at(summary, finding->first_at)},
        {"cure", UNIT_TEXT, value_text_if_any(finding->cure, VALUE_NONE)},
    }};
}

static Fields of_step(const Summary *summary, size_t step)
{
    Bucket sm = summary->sm.buckets[step];
    Bucket memory = summary->memory.buckets[step];
    Value unknown = value_unknown(VALUE_STALE);
    double end = MIN((double)(step + 1) * summary->bucket_seconds, summary->seconds);
    return (Fields){{
        {"time", UNIT_TIME, time_at(summary, end)},
        {"seconds", UNIT_SECONDS, value_number(end)},
        {"sm_percent", UNIT_PERCENT, sm.seconds > 0 ? value_number(sm.mean) : unknown},
        {"gpu_memory_bytes", UNIT_BYTES, memory.seconds > 0 ? value_number(memory.high) : unknown},
    }};
}

static Value in_hours(Value seconds)
{
    seconds.number /= 3600;
    return seconds;
}

Fields account_fields(const Account *account, AccountKind kind)
{
    Fields fields = {0};
    Field *next = fields.items;
    const char *name_keys[] = {"user", "id", "account"};
    *next++ = (Field){name_keys[kind], UNIT_TEXT, value_text(account->name)};
    if (kind == ACCOUNT_OF_JOB) {
        *next++ = (Field){"name", UNIT_TEXT, value_text_if_any(account->title, VALUE_NONE)};
        *next++ = (Field){"user", UNIT_TEXT, value_text_if_any(account->user, VALUE_NONE)};
        *next++ = (Field){"account", UNIT_TEXT, value_text_if_any(account->project, VALUE_NONE)};
        *next++ = (Field){"host", UNIT_TEXT,
                          value_text_if_any(account->shares_name ? account->host : "", VALUE_NONE)};
    }
    *next++ = (Field){"allocated_gpu_hours", UNIT_HOURS, in_hours(account->allocated_seconds)};
    *next++ =
        (Field){"allocated_idle_hours", UNIT_HOURS, in_hours(account->allocated_idle_seconds)};
    *next++ = (Field){"gpu_hours", UNIT_HOURS, in_hours(value_number(account->gpu_seconds))};
    *next++ = (Field){"share_gpu_hours", UNIT_HOURS, in_hours(account->share_seconds)};
    *next++ = (Field){"idle_hours", UNIT_HOURS, in_hours(account->idle_seconds)};
    *next = (Field){"energy_joules", UNIT_JOULES, account->energy_joules};
    return fields;
}

size_t summary_row_count(const Summary *summary, SummaryTable table)
{
    const size_t counts[] = {
        [SUMMARY_TOTALS] = 1,
        [SUMMARY_GPUS] = summary->gpus.count,
        [SUMMARY_PROCESSES] = summary->processes.count,
        [SUMMARY_FINDINGS] = summary->findings.count,
        [SUMMARY_STEPS] = summary_bucket_count(summary),
    };
    return counts[table];
}

Fields summary_fields(const Summary *summary, SummaryTable table, size_t row)
{
    switch (table) {
    case SUMMARY_GPUS:
        return of_gpu(summary->gpus.items[row]);
    case SUMMARY_PROCESSES:
        return of_process(summary->processes.items[row]);
    case SUMMARY_FINDINGS:
        return of_finding(summary, &summary->findings.items[row]);
    case SUMMARY_STEPS:
        return of_step(summary, row);
    case SUMMARY_TOTALS:
        break;
    }
    return of_totals(summary);
}
