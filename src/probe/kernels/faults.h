/* Why a process has no trace, or only part of one, in words and with the cure. */
#pragma once

#include "base/error.h"
#include "tracer/trace_file.h"

/* Leaves the error alone if the header has no fault. */
void trace_fault_of_header(Error *error, const TraceHeader *header);

/* These take errno values. */
void trace_fault_of_writing(Error *error, int code);
void trace_fault_of_reading(Error *error, int code);
