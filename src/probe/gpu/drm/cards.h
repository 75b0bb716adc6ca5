/* The GPUs under /sys/class/drm. Listing them reads only what the kernel has cached, so it wakes
 * none and waits for none. */
#pragma once

#include "base/array.h"
#include "model/schema/records.h"
#include "probe/system/procfs.h"

enum {
    DRM_MAJOR = 226
};

typedef enum {
    DRM_OTHER,
    DRM_AMDGPU,
    DRM_RADEON,
    DRM_I915,
    DRM_XE
} DrmDriver;

typedef struct {
    unsigned domain, bus, device, function;
} PciAddress;

typedef struct {
    DrmDriver driver;
    int minor, render_minor; /* of its device files; the second is negative if it has none */
    char slot[16];           /* its address as the kernel spells it; empty if it is not on PCI */
    PciAddress address;
    unsigned vendor_id, device_id;
} DrmCard;

typedef ARRAY(DrmCard) DrmCards;

/* Every driver's, in bus order. */
void drm_cards_list(DrmCards *cards);

/* Fills in what a device's `uevent` says, which may be NULL. */
void drm_card_parse(const char *uevent, DrmCard *card);

/* Opens the folder of the card's DRM device; "device" under it is the PCI device's. */
int drm_card_open(const DrmCard *card, Procfs *folder);

const char *drm_driver_name(DrmDriver driver);
bool drm_card_is_of(const DrmCard *card, Vendor vendor);

/* The minor number in a path under /dev/dri; negative for any other. */
int drm_minor_of_path(const char *path);
