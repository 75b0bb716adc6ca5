/* Navi, Vega, Instinct and Arc sit behind a switch of their own, so the GPU's own link is inside
 * the card and always reads the same. The one to the slot is the switch's upstream port's. */
#include "probe/gpu/drm/link.h"

#include "probe/gpu/drm/levels.h"
#include "probe/system/attribute.h"

#define SWITCH "../.."

enum {
    CLASS_PCI_BRIDGE = 0x0604,
    MOST_LANES = 32
};

typedef struct {
    char text[48];
} Path;

static Path path_of(const char *folder, const char *lead, const char *file)
{
    Path path;
    text_format(path.text, sizeof path.text, "%s/%s%s", folder, lead, file);
    return path;
}

/* `which` is "current" or "max". */
static PcieLink read_link(Procfs *device, const char *folder, const char *which)
{
    Value generation =
        pcie_generation_of(procfs_read(device, path_of(folder, which, "_link_speed").text));
    Value width =
        attribute_number(device, path_of(folder, which, "_link_width").text, 1, MOST_LANES);
    return (PcieLink){generation, value_unless_zero(width)};
}

static bool is_bridge_of(Procfs *device, const char *folder, unsigned vendor_id)
{
    return attribute_hex(device, path_of(folder, "", "vendor").text) == vendor_id &&
           attribute_hex(device, path_of(folder, "", "class").text) >> 8 == CLASS_PCI_BRIDGE;
}

static Value lesser(Value own, Value other)
{
    return value_or_nan(other) < value_or_nan(own) ? other : own;
}

static void read_port(Procfs *device, const char *port, PcieLink *current, PcieLink *best)
{
    *current = read_link(device, port, "current");
    *best = read_link(device, port, "max");
    PcieLink slot = read_link(device, path_of(port, "", "..").text, "max");
    *best = (PcieLink){lesser(best->generation, slot.generation), lesser(best->width, slot.width)};
}

void drm_link_read(const DrmCard *card, Procfs *device, Gpu *record)
{
    PcieLink current;
    PcieLink best;
    bool is_amd = drm_card_is_of(card, VENDOR_AMD);
    if (is_bridge_of(device, "..", card->vendor_id) &&
        is_bridge_of(device, SWITCH, card->vendor_id)) {
        read_port(device, SWITCH, &current, &best);
    } else { /* it has no switch, or a virtual machine hides it */
        levels_parse_links(is_amd ? procfs_read(device, "pp_dpm_pcie") : NULL, &current, &best);
        if (is_amd && !value_known(best.generation))
            read_port(device, ".", &current, &best);
    }
    record->pcie_generation = current.generation;
    record->pcie_width = current.width;
    record->pcie_generation_max = best.generation;
    record->pcie_width_max = best.width;
}
