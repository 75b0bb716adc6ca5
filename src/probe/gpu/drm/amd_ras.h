/* The error counts of AMD's GPUs that have RAS: reliability, availability and serviceability. */
#pragma once

#include "model/schema/records.h"
#include "probe/system/procfs.h"

typedef struct {
    Value corrected, uncorrected;
} RasCounts;

/* Of one block's *_err_count. Deferred errors are uncorrected ones that nothing has read yet. */
RasCounts amd_ras_parse_counts(const char *text);

/* Whether gpu_vram_bad_pages lists a page that has not been taken out of use. */
bool amd_ras_has_pending_page(const char *text);

void amd_ras_read(const Procfs *device, Gpu *record);
