/* Decides whose checks a machine calls for. */
#include "doctor/diagnosis.h"
#include "probe/gpu/backend.h"

static bool shows_vendor(const Snapshot *snapshot, Vendor vendor)
{
    return snapshot && vendors_include(snapshot_vendors(snapshot), vendor);
}

static Vendors find_hardware(Vendors chosen)
{
    Vendors found = 0;
    EACH_BACKEND (backend)
        if (vendors_include(chosen, backend->vendor) && backend->is_present())
            found |= 1U << backend->vendor;
    return found;
}

bool diagnosis_is_for_nvidia(const Snapshot *snapshot, const Error *failure, Vendors chosen)
{
    if (!vendors_include(chosen, VENDOR_NVIDIA))
        return false;
    if (snapshot)
        return shows_vendor(snapshot, VENDOR_NVIDIA) || !snapshot->gpus.count;
    return failure->cause != CAUSE_NOT_BOUND;
}

bool diagnosis_misses_nvidia(const Snapshot *snapshot, Vendors chosen)
{
    if (!snapshot || !vendors_include(chosen, VENDOR_NVIDIA) || !snapshot->gpus.count ||
        shows_vendor(snapshot, VENDOR_NVIDIA) || !value_known(snapshot->host.driver_notice))
        return false;

    /* The notice may be about another vendor's hardware. If none lacks a driver, it is NVIDIA's. */
    Vendors missing = find_hardware(chosen) & ~snapshot_vendors(snapshot);
    return !missing || vendors_include(missing, VENDOR_NVIDIA);
}

/* An Intel GPU without a driver is nearly always a processor's own, left unused on purpose. */
void diagnose_other_vendors(Diagnosis *diagnosis, const Snapshot *snapshot, Vendors chosen)
{
    Vendors present = find_hardware(chosen);
    for (Vendor vendor = VENDOR_AMD; vendor < VENDOR_COUNT; vendor++) {
        if (shows_vendor(snapshot, vendor))
            diagnose_drm(diagnosis, snapshot, vendor);
        else if (snapshot && snapshot->gpus.count && vendors_include(present, vendor))
            diagnosis_add(
                diagnosis, "driver", vendor == VENDOR_INTEL ? VERDICT_NOTE : VERDICT_WARNING,
                "Nothing, if it is meant for a virtual machine or is not needed. Otherwise "
                "load its module with 'sudo modprobe', and see 'dmesg'",
                "%s has not taken this machine's %s GPU",
                vendor == VENDOR_AMD ? "amdgpu" : "i915 or xe", vendor_words(vendor)->title);
    }
}
