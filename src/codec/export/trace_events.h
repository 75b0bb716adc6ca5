/* Writes the events of Chrome's trace format, and keeps the groups that they belong to. */
#pragma once

#include "codec/export/export.h"

/* The item with this key. One that is new is given `title`, and a slice called `slice` begins on
 * its track. The pointer lasts until the next call, and is NULL when memory runs out. */
TraceItem *trace_item_of(Exporter *exporter, Buffer *out, const Snapshot *snapshot, Key key,
                         Value host, const char *title, const char *slice);

/* Ends the items that nothing has asked for since the last call. */
void trace_end_unseen(Exporter *exporter, Buffer *out);

/* Leaves the event's object open. */
void trace_begin_event(Buffer *out, const char *phase, const char *name, int track, double seconds,
                       bool is_first);

/* An unknown value adds nothing. */
void trace_add_counter(Buffer *out, const char *name, UnitId unit, Value value, int track,
                       double seconds);

void trace_end(Exporter *exporter, Buffer *out);
