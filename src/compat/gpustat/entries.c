#include "compat/gpustat/entries.h"

#include "model/commands/arguments.h"

const char *gpustat_name(const Gpu *gpu)
{
    int state = value_int(gpu->state);
    return state == GPU_OK     ? value_text_or(gpu->name, "??")
           : state == GPU_LOST ? "((GPU is lost))"
                               : "((Not answering))";
}

bool gpustat_lists(const Gpu *gpu, const Process *process)
{
    return value_same_number(process->gpu, gpu->index) && value_true(process->resolved);
}

Value gpustat_whole(const Metric *metric, const void *record)
{
    Value value = metric_get(metric, record);
    double unit = metric->unit == UNIT_BYTES ? MIB : 1;
    return value_known(value) ? value_number((double)(int64_t)(value.number / unit)) : value;
}

Value gpustat_process_mib(const Process *process)
{
    return value_true(process->gpu_memory_bytes)
               ? gpustat_whole(PROCESS_METRIC(gpu_memory_bytes), process)
               : (Value){0};
}

const char *gpustat_arguments(const Process *process)
{
    const char *arguments = arguments_of(process);
    const char *rest = arguments;
    Buffer first = {0};
    bool is_title = arguments_next(&rest, &first) && !rest && !strchr(buffer_text(&first), '\\');
    buffer_free(&first);
    return !arguments ? "?" : is_title ? value_text_or(process->command, arguments) : arguments;
}

const char *gpustat_program(Buffer *storage, const Process *process)
{
    const char *arguments = gpustat_arguments(process);
    arguments_next(&arguments, storage);
    return span_basename(span_of(buffer_text(storage))).start;
}
