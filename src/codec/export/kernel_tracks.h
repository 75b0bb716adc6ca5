/* Traced kernels in a trace for Perfetto. A recording has their totals and not each launch, so they
 * are counters rather than slices. */
#pragma once

#include "codec/export/export.h"

void kernel_tracks_add(Exporter *exporter, Buffer *out, const Snapshot *snapshot);

/* Adds the totals of the whole run. */
void kernel_tracks_finish(Exporter *exporter, Buffer *out);
