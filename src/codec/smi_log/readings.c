#include "codec/smi_log/readings.h"

static void keep_text(Snapshot *snapshot, Value *text)
{
    if (value_known(*text))
        *text = snapshot_text(snapshot, span_of(text->text));
}

static void add_process(Snapshot *snapshot, const Gpu *gpu, const Row *row, bool dash_is_idle)
{
    Process process = {.gpu = gpu->index, .gpu_uuid = gpu->uuid, .resolved = value_number(true)};
    row_fill(row, &process_scope, &process);
    if (!value_known(process.pid))
        return;
    if (!value_known(process.type))
        process.type = value_number(PROCESS_COMPUTE);
    if (dash_is_idle && process.sm_percent.status == VALUE_UNSUPPORTED)
        process.sm_percent = value_number(0);
    if (value_known(process.sm_percent))
        process.sm_source = value_number(SM_FROM_DRIVER);
    keep_text(snapshot, &process.command);
    if (value_known(process.command))
        process.name = snapshot_text(snapshot, span_basename(span_of(process.command.text)));
    ARRAY_ADD(snapshot->processes, process);
}

void log_readings_add(Snapshot *snapshot, Gpu *gpu, const Row *row, bool dash_is_idle)
{
    Value *texts[] = {&gpu->uuid, &gpu->name, &gpu->pci_bus_id, &gpu->serial};
    bool is_kept[COUNT_OF(texts)];
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        is_kept[i] = value_known(*texts[i]);
    row_fill(row, &gpu_scope, gpu);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (!is_kept[i])
            keep_text(snapshot, texts[i]);

    if (row->kind == ROW_LOSS)
        gpu->state = value_number(GPU_LOST);
    if (row->kind == ROW_PROCESS)
        add_process(snapshot, gpu, row, dash_is_idle);
}

void log_readings_count_new_errors(Gpu *gpu, Value *first)
{
    Value lifetime = gpu->ecc_uncorrected_lifetime_count;
    if (!value_known(*first))
        *first = lifetime;
    double new_errors = value_or_nan(lifetime) - value_or_nan(*first);
    if (!value_known(gpu->ecc_uncorrected_count) && new_errors > 0)
        gpu->ecc_uncorrected_count = value_number(new_errors);
}

static void stand_in(Value *missing, Value other)
{
    if (!value_known(*missing) && value_known(other))
        *missing = other;
}

void log_readings_finish(Snapshot *snapshot, bool lists_processes)
{
    ARRAY_EACH (gpu, snapshot->gpus) {
        Value errors = gpu->dram_uncorrected_count;
        value_accumulate(&errors, gpu->sram_uncorrected_count);
        if (value_or_nan(errors) > 0) /* a part that is 0 says nothing of the whole */
            stand_in(&gpu->ecc_uncorrected_count, errors);
        stand_in(&gpu->power_watts, gpu->power_average_watts);
        stand_in(&gpu->power_watts, gpu->power_instant_watts);
        stand_in(&gpu->power_limit_watts, gpu->power_limit_requested_watts);
        if (!value_known(gpu->sm_clock_mhz) && value_known(gpu->graphics_clock_max_mhz)) {
            gpu->sm_clock_mhz = gpu->graphics_clock_mhz;
            gpu->sm_clock_max_mhz = gpu->graphics_clock_max_mhz;
        }
        stand_in(&gpu->state, value_number(GPU_OK));
        gpu->processes_state = value_number(lists_processes ? LIST_OK : LIST_UNAVAILABLE);
        if (lists_processes)
            gpu->compute_process_count = value_number((double)gpu_count_computing(snapshot, gpu));
    }
}
