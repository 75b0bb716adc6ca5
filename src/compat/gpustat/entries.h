/* The values that gpustat's lines and its JSON have in common. */
#pragma once

#include "base/buffer.h"
#include "model/snapshot/snapshot.h"

/* The product's name or, for a GPU without readings, the reason in double parentheses. */
const char *gpustat_name(const Gpu *gpu);

/* Whether gpustat would list it under this GPU: it leaves out those that it cannot look up. */
bool gpustat_lists(const Gpu *gpu, const Process *process);

/* Watts and bytes become whole watts and MiB, rounded down. */
Value gpustat_whole(const Metric *metric, const void *record);

/* Unknown for 0 too, which is what some drivers give when they do not know. */
Value gpustat_process_mib(const Process *process);

/* A cursor for arguments_next. A title, which is one argument with spaces, is split at them. */
const char *gpustat_arguments(const Process *process);

/* The first argument without its folders, which lives in `storage`. */
const char *gpustat_program(Buffer *storage, const Process *process);
