#include "model/snapshot/vendor.h"

#include "model/schema/unit.h"

#define UNLESS_MEANT "Unless that is meant, an administrator can raise it "
#define IF_IT_LASTS " in 'dmesg'. If it lasts, the GPU needs a reset or the machine a reboot"
#define MEANWHILE " in 'dmesg'. It needs a reset or a reboot; meanwhile use the other GPUs"

static const VendorWords words[VENDOR_COUNT] = {
    [VENDOR_NVIDIA] =
        {
            .title = "NVIDIA",
            .partition = "MIG",
            .splitting = "by MIG",
            .power_limit_cure = UNLESS_MEANT "with 'nvidia-smi -pl'",
        },
    [VENDOR_AMD] =
        {
            .title = "AMD",
            .partition = "partition",
            .splitting = "into partitions",
            .hang_cure = "Look for amdgpu's messages" IF_IT_LASTS,
            .loss_cure = "Look for amdgpu's messages" MEANWHILE,
            .reset_cure = "End its jobs, and reset it with 'amd-smi reset --gpureset'; or reboot",
            .power_limit_cure = UNLESS_MEANT "with 'amd-smi set --power-cap'",
        },
    [VENDOR_INTEL] =
        {
            .title = "Intel",
            .partition = "tile",
            .splitting = "into tiles",
            .hang_cure = "Look for its driver's messages" IF_IT_LASTS,
            .loss_cure = "Look for its driver's messages" MEANWHILE,
            .reset_cure = "End the machine's jobs, and reboot it",
            .power_limit_cure = UNLESS_MEANT "in the GPU's hwmon folder",
        },
};

static Vendors vendors_named(Span name)
{
    for (int vendor = 0; vendor < VENDOR_COUNT; vendor++)
        if (span_equal_any_case(name, span_of(unit_choice_name(UNIT_VENDOR, vendor))))
            return 1U << vendor;
    return span_equal_any_case(name, span_of("all")) ? VENDORS_ALL : 0;
}

bool vendors_parse(const char *list, const char *origin, Vendors *vendors, Error *error)
{
    *vendors = 0;
    for (Span name; list && text_next_token(&list, ", ", &name);) {
        if (!vendors_named(name))
            return error_set(error, ERROR_USAGE, "%s takes nvidia, amd, intel or all, not '%.*s'",
                             origin, (int)name.length, name.start);
        *vendors |= vendors_named(name);
    }
    return true;
}

const VendorWords *vendor_words(Vendor vendor)
{
    return &words[vendor];
}

Vendor gpu_vendor(const Gpu *gpu)
{
    int vendor = value_int(gpu->vendor);
    return vendor > 0 && vendor < VENDOR_COUNT ? (Vendor)vendor : VENDOR_NVIDIA;
}
