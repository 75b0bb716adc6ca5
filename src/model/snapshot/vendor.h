/* Whose GPU it is, and what that vendor calls things. */
#pragma once

#include "base/error.h"
#include "model/schema/records.h"

#define VENDOR_VARIABLE "WARPTOP_VENDOR"

/* A set, with bit 1 << vendor for each. */
typedef unsigned Vendors;

enum {
    VENDORS_NVIDIA = 1U << VENDOR_NVIDIA,
    VENDORS_ALL = (1U << VENDOR_COUNT) - 1
};

static inline bool vendors_include(Vendors vendors, Vendor vendor)
{
    return vendors >> vendor & 1;
}

/* Reads "all", or names with commas between them. `origin` names the option or the variable. */
bool vendors_parse(const char *list, const char *origin, Vendors *vendors, Error *error);

typedef struct {
    const char *title;
    const char *partition; /* what a part of a split GPU is called before its number */
    const char *splitting; /* follows "split" */
    const char *hang_cure, *loss_cure, *reset_cure; /* NULL where the finding's own cure fits */
    const char *power_limit_cure;
} VendorWords;

const VendorWords *vendor_words(Vendor vendor);

/* Snapshots from before there were other vendors do not say, and are NVIDIA's. */
Vendor gpu_vendor(const Gpu *gpu);

static inline const VendorWords *gpu_words(const Gpu *gpu)
{
    return vendor_words(gpu_vendor(gpu));
}
