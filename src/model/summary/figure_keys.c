#include "model/summary/figure_keys.h"

const FigureKey figure_keys[] = {
    {"seconds", UNIT_SECONDS, "Time", true},
    {"sm_percent_mean", UNIT_PERCENT, "Mean SM", true, "sm_unknown_percent"},
    {"sm_percent_p95", UNIT_PERCENT, "p95 SM", false, "sm_unknown_percent"},
    {"idle_percent", UNIT_PERCENT, "Idle", true, "sm_unknown_percent"},
    {"gpu_memory_peak_per_gpu_bytes", UNIT_BYTES, "Peak memory on one GPU", true,
     "gpu_memory_unknown_percent"},
    {"gpu_memory_peak_bytes", UNIT_BYTES, "Peak memory on all", false,
     "gpu_memory_unknown_percent"},
    {"energy_joules", UNIT_JOULES, "Energy", true, "energy_unknown_percent"},
    {"kernel_seconds", UNIT_SECONDS, "In kernels"},
    {"communication_seconds", UNIT_SECONDS, "In NCCL's kernels"},
    {"copied_to_device_bytes", UNIT_BYTES, "Copied to the GPU"},
    {"copied_to_host_bytes", UNIT_BYTES, "Copied from the GPU"},
    {"kernel_records_dropped", UNIT_COUNT},
    {"exit_code", UNIT_COUNT},
    {"gap_seconds", UNIT_SECONDS},
    {"samples", UNIT_COUNT},
    {"processes_left_out", UNIT_COUNT},
    {0},
};

const FigureKey *figure_key_find(Span key)
{
    EACH_FIGURE_KEY (figure)
        if (span_is(key, figure->key))
            return figure;
    return NULL;
}

Value figure_change(Value before, Value after)
{
    return value_known(before) && value_known(after) ? value_number(after.number - before.number)
                                                     : (Value){0};
}

Value figure_change_percent(Value before, Value after)
{
    Value change = figure_change(before, after);
    if (value_true(change))
        change.number = 100 * change.number / before.number;
    return change;
}
