/* One file of tracer/trace_file.h, read and checked. Anything may have written it. */
#pragma once

#include "base/buffer.h"
#include "base/text.h"
#include "tracer/trace_file.h"

/* Starts zeroed. Each read replaces what it holds. */
typedef struct {
    Buffer bytes;
    TraceHeader header; /* its texts end in NULs; zeroed unless the file is sound */
    const TraceDevice *devices;
    TraceKernel *kernels;
    const char *names;
    unsigned owner;
} TraceContents;

/* Returns 0, EBADMSG for a file that is no trace, or another errno value. */
int trace_contents_read(TraceContents *contents, int folder, const char *name);

/* The same for what is in `bytes`. */
int trace_contents_parse(TraceContents *contents);

Span trace_contents_name(const TraceContents *contents, const TraceKernel *kernel);
