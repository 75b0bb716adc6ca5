/* What the tests of the tracer's parts share. tests/program runs the whole library. */
#pragma once

#include "tracer/trace_totals.h"
#include "unit.h"

#include <string.h>

#define NOW (1700000000 * SECOND)
#define HOUR (3600 * SECOND)
#define NEW(Type) ((Type *)system_reserve(sizeof(Type)))

/* Writes the table into the image, and finds a name there. */
static inline TraceKernel listed(TraceImage *image, const NameTable *table, const char *name)
{
    const TraceKernel *kernels = (TraceKernel *)image->rest;
    name_table_write(table, &image->header, (TraceKernel *)image->rest);
    const char *names = (const char *)(kernels + image->header.kernel_count);
    for (size_t i = 0; i < image->header.kernel_count; i++)
        if (kernels[i].name_length == strlen(name) &&
            memcmp(names + kernels[i].name_offset, name, strlen(name)) == 0)
            return kernels[i];
    return (TraceKernel){0};
}
