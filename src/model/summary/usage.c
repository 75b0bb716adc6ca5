#include "model/summary/usage.h"

#include "model/jobs/jobs.h"

const Gpu *usage_unlisted_gpu(const Snapshot *snapshot)
{
    ARRAY_EACH (gpu, snapshot->gpus)
        if (gpu_hides_processes(snapshot, gpu) && value_int(gpu->state) != GPU_DENIED)
            return gpu;
    return NULL;
}

bool usage_may_be_hidden(const Snapshot *snapshot)
{
    return usage_unlisted_gpu(snapshot) || value_int(snapshot->host.state) != HOST_OK ||
           value_int(snapshot->host.unresolved_count) > 0;
}

Usage usage_of(const Snapshot *snapshot)
{
    Totals totals = {0};
    ARRAY_EACH (process, snapshot->processes)
        totals_add(&totals, process);
    Usage usage = {totals.gpus.count, totals_sm_percent(&totals), totals.gpu_memory_bytes};
    totals_free(&totals);

    if (!usage.gpu_count && !usage_may_be_hidden(snapshot))
        usage.sm_percent = usage.memory_bytes = value_number(0);
    else if (!usage.gpu_count)
        usage.sm_percent = usage.memory_bytes =
            value_unknown(snapshot_answers(snapshot) ? VALUE_DENIED : VALUE_STALE);
    return usage;
}

void usage_raise_peak(Value *peak, Value value)
{
    if (value_known(value) && !(value.number < value_or_nan(*peak)))
        *peak = value;
}

static void find_gpus_in_use(const Snapshot *snapshot, Devices *devices)
{
    ARRAY_EACH (process, snapshot->processes) {
        const Gpu *gpu = process_uses_gpu(process) ? snapshot_gpu(snapshot, process->gpu) : NULL;
        if (gpu && !devices_include(devices, gpu->index))
            ARRAY_ADD(*devices, (Device){gpu, snapshot_mig(snapshot, process->mig_uuid)});
    }
}

static WindowFigures figures_of(const Snapshot *snapshot, const Visibility *visible)
{
    Usage usage = usage_of(snapshot);
    WindowFigures figures = {.sm_percent = usage.sm_percent, .memory_bytes = usage.memory_bytes};
    Devices devices = {0};
    if (usage.gpu_count)
        find_gpus_in_use(snapshot, &devices);
    else if (visible)
        visible_resolve(snapshot, visible, &devices);

    Mean util = {0};
    ARRAY_EACH (device, devices) {
        value_accumulate(&figures.device_memory_total_bytes, device->mig
                                                                 ? device->mig->memory_total_bytes
                                                                 : device->gpu->memory_total_bytes);
        if (!usage.gpu_count && value_known(usage.memory_bytes))
            continue; /* the load there is known to be all others' */
        mean_add(&util, device->gpu->util_percent, 1);
        figures.device_util_percent = device->gpu->util_percent; /* for its status */
    }
    figures.device_util_percent = mean_or(util, figures.device_util_percent);
    ARRAY_FREE(devices);
    return figures;
}

void usage_window_add(UsageWindow *window, const Snapshot *snapshot, const Visibility *visible)
{
    double seconds = window->latest_uptime > 0 ? snapshot->uptime - window->latest_uptime : 0;
    window->latest = figures_of(snapshot, visible);
    window->latest_uptime = snapshot->uptime;
    mean_add(&window->sm, window->latest.sm_percent, seconds);
    mean_add(&window->device_util, window->latest.device_util_percent, seconds);
    usage_raise_peak(&window->peak, window->latest.memory_bytes);
    usage_raise_peak(&window->run_peak, window->latest.memory_bytes);
}

WindowFigures usage_window_close(UsageWindow *window)
{
    WindowFigures figures = window->latest;
    figures.sm_percent = mean_or(window->sm, figures.sm_percent);
    figures.device_util_percent = mean_or(window->device_util, figures.device_util_percent);
    figures.memory_peak_bytes = figures.memory_run_peak_bytes = figures.memory_bytes;
    usage_raise_peak(&figures.memory_peak_bytes, window->peak);
    usage_raise_peak(&figures.memory_run_peak_bytes, window->run_peak);
    window->sm = window->device_util = (Mean){0};
    window->peak = (Value){0};
    return figures;
}

void usage_window_forget_latest(UsageWindow *window)
{
    WindowFigures *latest = &window->latest;
    latest->sm_percent = latest->device_util_percent = latest->memory_bytes =
        latest->device_memory_total_bytes = value_unknown(VALUE_STALE);
}
