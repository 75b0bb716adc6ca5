/* A record as few bytes in memory, and a later one as its changes from that. Neither is for
 * storing. */
#pragma once

#include "base/buffer.h"
#include "model/schema/metric.h"

/* Each adds to `out`. Changed means, rates and durations keep seven digits. */
void packed_record_write(Buffer *out, const Scope *scope, const void *record);
void packed_record_write_changes(Buffer *out, const Scope *scope, const char *packed,
                                 const void *record);

/* The record's texts point into the bytes. */
void packed_record_read(const Scope *scope, const char *packed, Span changes, void *record);
