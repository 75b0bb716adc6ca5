/* A GPU's name, from the lists of ids that distributions install. */
#pragma once

#include "probe/gpu/drm/cards.h"

#include <stdio.h>

typedef struct {
    char text[96];
} ProductName;

/* From amdgpu.ids, then pci.ids, and otherwise made of its ids. `revision` is negative if unknown.
 */
ProductName product_name_find(const DrmCard *card, long revision);

/* These give an empty name if the list has none. */
ProductName product_name_in_amdgpu_ids(FILE *list, unsigned device_id, long revision);
ProductName product_name_in_pci_ids(FILE *list, unsigned vendor_id, unsigned device_id);
