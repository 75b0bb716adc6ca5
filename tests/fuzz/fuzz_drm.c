/* The files of AMD's and Intel's drivers, and the lists of their products' names. */
#include "fuzz.h"
#include "probe/gpu/drm/amd_metrics.h"
#include "probe/gpu/drm/amd_ras.h"
#include "probe/gpu/drm/fdinfo.h"
#include "probe/gpu/drm/kfd_topology.h"
#include "probe/gpu/drm/levels.h"
#include "probe/gpu/drm/product_name.h"

static bool is_sane(Value value)
{
    return !value_known(value) || (isfinite(value.number) && value.number >= 0);
}

static void try_fdinfo(const char *text)
{
    Fdinfo info = fdinfo_parse(text);
    REQUIRE(is_sane(info.device_bytes) && is_sane(info.system_bytes));
    TABLE_EACH (engine, info.engines) {
        double percent = fdinfo_busy_percent((EngineTime){0}, *engine, 1);
        REQUIRE(isnan(percent) || (percent >= 0 && percent <= 100));
    }
}

static void try_metrics(Span bytes)
{
    AmdMetrics metrics = amd_metrics_parse(bytes);
    REQUIRE(is_sane(metrics.energy_joules) && is_sane(metrics.ticks));
    if (value_known(metrics.throttle_status))
        amd_throttle_reasons((uint64_t)metrics.throttle_status.number, true);
}

static void try_names(char *text, size_t size)
{
    FILE *list = size ? fmemopen(text, size, "r") : NULL;
    if (!list)
        return;
    product_name_in_amdgpu_ids(list, 0x73BF, size % 2 ? 0xC0 : -1);
    rewind(list);
    product_name_in_pci_ids(list, 0x1002, 0x73BF);
    fclose(list);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = fuzz_text(data, size);
    try_fdinfo(text);
    try_metrics((Span){(const char *)data, size});
    try_names(text, size);

    DrmCard card = {0};
    KfdNode node = {0};
    drm_card_parse(text, &card);
    drm_minor_of_path(text);
    if (kfd_node_parse(text, &node))
        kfd_node_is_on(&node, &card, &(DrmCards){&card, 1});

    PcieLink current;
    PcieLink best;
    levels_parse_links(text, &current, &best);
    REQUIRE(!(value_or_nan(current.width) > value_or_nan(best.width)));
    REQUIRE(is_sane(levels_highest_mhz(text)));
    RasCounts counts = amd_ras_parse_counts(text);
    REQUIRE(is_sane(counts.corrected) && is_sane(counts.uncorrected));
    amd_ras_has_pending_page(text);
    free(text);
    return 0;
}
