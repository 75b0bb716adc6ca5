/* Loads CUPTI, and switches its activity records on and off. */
#pragma once

#include "base/common.h"
#include "tracer/cupti_abi.h"
#include "tracer/trace_file.h"

typedef struct {
#define MEMBER(name, symbol, parameters) int(*name) parameters;
    ACTIVITY_FUNCTIONS(MEMBER)
#undef MEMBER
    uint32_t version;
    char path[sizeof((TraceHeader){0}.cupti_path)];
} Cupti;

/* As in TraceHeader. */
typedef struct {
    TraceFault kind;
    int code;
    char detail[sizeof((TraceHeader){0}.detail)];
} Fault;

/* These two return false with the fault filled in. */
bool cupti_load(Cupti *cupti, Fault *fault);
bool cupti_start(const Cupti *cupti, ActivityBufferRequested *requested,
                 ActivityBufferCompleted *completed, Fault *fault);

void cupti_stop(const Cupti *cupti);
