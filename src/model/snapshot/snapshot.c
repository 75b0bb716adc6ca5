#include "model/snapshot/snapshot.h"

#include "base/utf8.h"

#include <stdarg.h>
#include <stdio.h>

void snapshot_clear(Snapshot *snapshot)
{
    arena_free(&snapshot->text);
    snapshot->time = snapshot->uptime = snapshot->interval = 0;
    snapshot->origin = ORIGIN_LIVE;
    snapshot->groups = 0;
    snapshot->host = (Host){0};
    snapshot->rows = 0;
#define TABLE(id, member, ...) snapshot->member.count = 0;
#include "model/schema/tables.def"
}

void snapshot_free(Snapshot *snapshot)
{
    snapshot_clear(snapshot);
#define TABLE(id, member, ...) ARRAY_FREE(snapshot->member);
#include "model/schema/tables.def"
}

static Value keep_clean(Snapshot *snapshot, Span raw, char *room, size_t size)
{
    if (raw.length >= size || !utf8_is_plain(raw.start, raw.length))
        raw = (Span){room, utf8_clean(room, size, raw.start, raw.length)};
    const char *copy = arena_copy(&snapshot->text, raw.length ? raw.start : "", raw.length);
    return copy ? value_text(copy) : value_unknown(VALUE_STALE);
}

Value snapshot_text(Snapshot *snapshot, Span raw)
{
    char room[SNAPSHOT_TEXT_LIMIT];
    return keep_clean(snapshot, raw, room, sizeof room);
}

Value snapshot_long_text(Snapshot *snapshot, Span raw)
{
    char room[SNAPSHOT_LONG_TEXT_LIMIT];
    return keep_clean(snapshot, raw, room, sizeof room);
}

Value snapshot_printf(Snapshot *snapshot, const char *format, ...)
{
    char raw[SNAPSHOT_TEXT_LIMIT];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    return snapshot_text(snapshot, span_of(raw));
}

void snapshot_adopt_texts(Snapshot *snapshot, const Scope *scope, void *record)
{
    METRIC_EACH (metric, scope) {
        Value *value = (Value *)((char *)record + metric->offset);
        if (metric->unit == UNIT_TEXT && value_known(*value) &&
            !(value->text = arena_copy(&snapshot->text, value->text, strlen(value->text))))
            value->status = VALUE_STALE;
    }
}

Value snapshot_host_of(const Snapshot *snapshot, Value host)
{
    return value_known(host) ? host : snapshot->host.name;
}

static int compare_with_index(const void *index, const void *gpu)
{
    return COMPARE(*(const int *)index, value_int(((const Gpu *)gpu)->index));
}

const Gpu *snapshot_gpu(const Snapshot *snapshot, Value index)
{
    const GpuList *gpus = &snapshot->gpus;
    int wanted = value_int(index);
    if (wanted < 0 || !gpus->count)
        return NULL;
    if ((size_t)wanted < gpus->count && value_int(gpus->items[wanted].index) == wanted)
        return &gpus->items[wanted];

    /* A filter leaves gaps, and only a file that another program wrote is out of order. */
    const Gpu *found = bsearch(&wanted, gpus->items, gpus->count, sizeof(Gpu), compare_with_index);
    for (size_t i = 0; !found && i < gpus->count; i++)
        found = value_int(gpus->items[i].index) == wanted ? &gpus->items[i] : NULL;
    return found;
}

const MigInstance *snapshot_mig(const Snapshot *snapshot, Value uuid)
{
    ARRAY_EACH (mig, snapshot->migs)
        if (value_same_text(mig->uuid, uuid))
            return mig;
    return NULL;
}

const Process *snapshot_process(const Snapshot *snapshot, Value pid)
{
    EACH_PROCESS_ROW (process, snapshot)
        if (value_same_number(process->pid, pid) && value_true(process->resolved))
            return process;
    return NULL;
}

bool findings_include(const FindingList *findings, FindingKind kind, const Gpu *gpu)
{
    ARRAY_EACH (finding, *findings)
        if (value_int(finding->kind) == (int)kind &&
            (!gpu || value_same_number(finding->gpu, gpu->index)))
            return true;
    return false;
}

bool snapshot_has_finding(const Snapshot *snapshot, FindingKind kind, const Gpu *gpu)
{
    return findings_include(&snapshot->findings, kind, gpu);
}

bool snapshot_answers(const Snapshot *snapshot)
{
    ARRAY_EACH (gpu, snapshot->gpus)
        if (value_int(gpu->state) == GPU_STALE || value_int(gpu->state) == GPU_LOST)
            return false;
    return value_int(snapshot->host.state) == HOST_OK;
}

Vendors snapshot_vendors(const Snapshot *snapshot)
{
    Vendors present = 0;
    ARRAY_EACH (gpu, snapshot->gpus)
        present |= 1U << gpu_vendor(gpu);
    return present;
}

Vendor snapshot_main_vendor(const Snapshot *snapshot)
{
    return snapshot->gpus.count ? gpu_vendor(snapshot->gpus.items) : VENDOR_NVIDIA;
}

static void mark_process_stale(Process *process)
{
    process_forget_gpu_readings(process, VALUE_STALE);
    process->cpu_percent = process->cpu_seconds = process->run_seconds = process->rss_bytes =
        process->rss_percent = value_unknown(VALUE_STALE);
    METRIC_EACH (metric, &process_scope)
        if (metric->group == GROUP_ACTIVITY && value_known(metric_get(metric, process)))
            metric_set(metric, process, value_unknown(VALUE_STALE));
}

void snapshot_mark_stale(Snapshot *snapshot, const char *reason)
{
    Host *host = &snapshot->host;
    Value pid_notice = host->pid_notice;
    record_forget_readings(&host_scope, host, VALUE_STALE);
    host->pid_notice = pid_notice;
    host->state = value_number(HOST_STALE);
    host->error = snapshot_text(snapshot, span_of(reason));

    ARRAY_EACH (gpu, snapshot->gpus)
        gpu_mark_unreadable(gpu, GPU_STALE);
    ARRAY_EACH (mig, snapshot->migs) {
        record_forget_readings(&mig_scope, mig, VALUE_STALE);
        mig->processes_state = value_number(LIST_UNAVAILABLE);
    }
    EACH_PROCESS_ROW (process, snapshot)
        mark_process_stale(process);
    snapshot->stacks.count = snapshot->frames.count = 0;
}

const char *origin_name(Origin origin)
{
    static const char *const names[] = {
        [ORIGIN_LIVE] = "live",
        [ORIGIN_RECORDING] = "recording",
        [ORIGIN_DEMO] = "demo",
    };
    return names[origin];
}

void gpu_mark_unreadable(Gpu *gpu, GpuState state)
{
    ValueStatus status = state == GPU_DENIED ? VALUE_DENIED : VALUE_STALE;
    record_forget_readings(&gpu_scope, gpu, status);
    record_fill(&gpu_scope, gpu, status);
    gpu->state = value_number(state);
    gpu->processes_state = value_number(LIST_UNAVAILABLE);
}

bool list_is_given(Value processes_state)
{
    return value_int(processes_state) == LIST_OK || value_int(processes_state) == LIST_PARTIAL;
}

bool gpu_hides_processes(const Snapshot *snapshot, const Gpu *gpu)
{
    ARRAY_EACH (mig, snapshot->migs)
        if (value_same_number(mig->gpu, gpu->index) && list_is_given(mig->processes_state))
            return false;
    return !list_is_given(gpu->processes_state) && value_int(gpu->state) != GPU_ASLEEP;
}

bool gpu_lists_in_part(const Gpu *gpu)
{
    return value_int(gpu->processes_state) == LIST_PARTIAL;
}

bool gpu_accounts_for_all(const Gpu *gpu)
{
    return value_int(gpu->processes_state) == LIST_OK ||
           (gpu_lists_in_part(gpu) && value_or_nan(gpu->util_percent) == 0 &&
            value_or_nan(gpu->memory_used_bytes) < EMPTY_DEVICE_BYTES);
}

Value gpu_own_index(const Gpu *gpu)
{
    return value_known(gpu->host_index) ? gpu->host_index : gpu->index;
}

Value snapshot_own_gpu_index(const Snapshot *snapshot, Value index)
{
    const Gpu *gpu = snapshot_gpu(snapshot, index);
    return gpu ? gpu_own_index(gpu) : index;
}

size_t gpu_count_computing(const Snapshot *snapshot, const Gpu *gpu)
{
    size_t count = 0;
    ARRAY_EACH (process, snapshot->processes)
        count += process_computes(process) && value_same_number(process->gpu, gpu->index);
    return count;
}

uint64_t gpu_throttle_bits(const Gpu *gpu)
{
    return value_known(gpu->throttle_reasons) ? (uint64_t)gpu->throttle_reasons.number : 0;
}

bool finding_warns(const Finding *finding)
{
    return value_int(finding->severity) != SEVERITY_NOTICE;
}

bool finding_is_about_job(const Finding *finding)
{
    int kind = value_int(finding->kind);
    return kind == FINDING_RANK_MISSING || kind == FINDING_HANG || kind == FINDING_CPU_STARVED ||
           kind == FINDING_INPUT_BOUND || kind == FINDING_MEMORY_GROWING;
}

bool process_uses_gpu(const Process *process)
{
    return value_known(process->type) && value_int(process->type) != PROCESS_HOLDER;
}

bool process_computes(const Process *process)
{
    return process_uses_gpu(process) && value_int(process->type) != PROCESS_GRAPHICS;
}

void process_forget_gpu_readings(Process *process, ValueStatus status)
{
    if (value_known(process->type))
        process->gpu_memory_bytes = process->sm_percent = process->sm_source =
            process->memory_bus_percent = process->encoder_percent = process->decoder_percent =
                value_unknown(status);
}

Process process_off_gpu(const Process *process)
{
    Process bare = *process;
    process_forget_gpu_readings(&bare, VALUE_NONE);
    bare.gpu = bare.gpu_uuid = bare.mig_uuid = bare.type = (Value){0};
    return bare;
}

Process allocation_as_process(const Allocation *allocation)
{
    return (Process){
        .job_id = allocation->job_id,
        .cluster_job_id = allocation->job_id,
        .scheduler_job_id = allocation->scheduler_job_id,
        .job_name = allocation->job_name,
        .account = allocation->account,
        .user = allocation->user,
        .uid = allocation->uid,
        .start_time = allocation->start_time,
        .host = allocation->host,
    };
}

Value process_cpu_or_average(const Process *process)
{
    if (value_known(process->cpu_percent))
        return process->cpu_percent;
    return value_percent(process->cpu_seconds, process->run_seconds);
}

Value process_children_cpu_or_average(const Process *process)
{
    if (value_known(process->children_cpu_percent))
        return process->children_cpu_percent;
    return value_percent(process->children_cpu_seconds, process->run_seconds);
}
