/* What never changes about a vendor's GPUs. Finding it out wakes none. */
#pragma once

#include "probe/gpu/drm/product_name.h"

typedef struct {
    DrmCard card;
    const DrmCards *all_cards; /* the machine's */
    char uuid[48], bus_id[32];
    ProductName name;
    long revision;
    bool is_integrated;
    int order;      /* as its vendor's runtime counts them; lowest first */
    int tile_count; /* 0 on AMD's */
} DrmIdentity;

typedef ARRAY(DrmIdentity) DrmIdentities;

/* In the order of ROCm, or of Level Zero. `cards` must outlast them. */
void drm_identify(const DrmCards *cards, Vendor vendor, DrmIdentities *identities);

void drm_identity_describe(const DrmIdentity *identity, Gpu *record);

/* MI100 or MI200, whose gpu_metrics has the version that Radeons' has. */
bool drm_card_is_early_instinct(const DrmCard *card);

/* Its memory is the machine's, but the driver counts all that it may use as VRAM. */
bool drm_card_is_mi300a(const DrmCard *card);
