#include "probe/gpu/drm/identity.h"

#include "base/hash.h"
#include "os/names.h"
#include "probe/gpu/drm/hwmon.h"
#include "probe/gpu/drm/kfd_topology.h"

#include <limits.h>

enum {
    DEVICE_MI300A = 0x74A0,
    UNIQUE_ID_DIGITS = 16,
    MOST_TILES = 4
};

bool drm_card_is_mi300a(const DrmCard *card)
{
    return card->driver == DRM_AMDGPU && card->device_id == DEVICE_MI300A;
}

bool drm_card_is_early_instinct(const DrmCard *card)
{
    return (card->device_id >= 0x7388 && card->device_id <= 0x7390) ||
           (card->device_id >= 0x7408 && card->device_id <= 0x7410);
}

/* Many hosts have a GPU at the same address, and a UUID must tell them apart. */
static void make_up_uuid(DrmIdentity *identity)
{
    HostName host = names_own_host();
    text_format(identity->uuid, sizeof identity->uuid, "PCI-%s-%08x", identity->card.slot,
                (unsigned)hash_bytes(HASH_START, host.text, strlen(host.text)));
}

static void identify_amd(DrmIdentity *identity, Procfs *device)
{
    char id[UNIQUE_ID_DIGITS + 2];
    attribute_text(device, "unique_id", id, sizeof id);
    size_t digits = strspn(id, "0123456789abcdef");
    if (digits <= UNIQUE_ID_DIGITS && !id[digits] && strspn(id, "0") < digits)
        text_format(identity->uuid, sizeof identity->uuid, "GPU-%016llx", strtoull(id, NULL, 16));
    attribute_text(device, "product_name", identity->name.text, sizeof identity->name.text);

    Procfs hwmon;
    hwmon_open_folder(&hwmon, device);
    identity->is_integrated =
        attribute_is(&hwmon, "in1_label", "vddnb") || drm_card_is_mi300a(&identity->card);
    procfs_close(&hwmon);
}

/* i915 has a folder for each GT, of which a GPU of one tile may have a second for video. Only the
 * Max series has two tiles. */
static int count_tiles(const DrmCard *card, const Procfs *folder)
{
    bool is_max = card->device_id >> 4 == 0x0BD;
    int count = 1;
    for (char path[32]; count < MOST_TILES; count++) {
        text_format(path, sizeof path, card->driver == DRM_XE ? "device/tile%d" : "gt/gt%d", count);
        if ((card->driver != DRM_XE && !is_max) || !attribute_exists(folder, path))
            break;
    }
    return count;
}

static void identify_intel(DrmIdentity *identity, const Procfs *folder)
{
    const PciAddress *at = &identity->card.address;
    identity->is_integrated =
        at->bus == 0 && at->device == 2 && !attribute_exists(folder, "device/hwmon");
    identity->order = identity->is_integrated;
    identity->tile_count = count_tiles(&identity->card, folder);
}

static ProductName find_name(const DrmIdentities *earlier, const DrmIdentity *identity)
{
    ARRAY_EACH (twin, *earlier)
        if (twin->card.device_id == identity->card.device_id &&
            twin->revision == identity->revision)
            return twin->name;
    return product_name_find(&identity->card, identity->revision);
}

static DrmIdentity identify(const DrmCard *card, const DrmIdentities *earlier)
{
    DrmIdentity identity = {*card};
    const PciAddress *at = &card->address;
    text_format(identity.bus_id, sizeof identity.bus_id, "%08X:%02X:%02X.%X", at->domain, at->bus,
                at->device, at->function);
    Procfs folder;
    Procfs device;
    drm_card_open(card, &folder);
    procfs_open_under(&device, &folder, "device");
    identity.revision = attribute_hex(&device, "revision");
    if (drm_card_is_of(card, VENDOR_AMD))
        identify_amd(&identity, &device);
    else
        identify_intel(&identity, &folder);
    procfs_close(&device);
    procfs_close(&folder);
    if (!identity.name.text[0])
        identity.name = find_name(earlier, &identity);
    return identity;
}

/* Virtual functions share their GPU's id, which then names none of them. */
static void settle_uuids(DrmIdentities *identities)
{
    ARRAY_EACH (identity, *identities) {
        bool is_shared = false;
        for (DrmIdentity *later = identity + 1; later < identities->items + identities->count;
             later++) {
            if (text_equal(later->uuid, identity->uuid)) {
                is_shared = true;
                later->uuid[0] = '\0';
            }
        }
        if (is_shared || !identity->uuid[0])
            make_up_uuid(identity);
    }
}

static void take_kfd_order(DrmIdentities *identities, const DrmCards *cards)
{
    KfdTopology topology = {0};
    kfd_topology_update(&topology);
    ARRAY_EACH (identity, *identities) {
        identity->order = INT_MAX;
        ARRAY_EACH (node, topology.nodes)
            if (kfd_node_is_on(node, &identity->card, cards))
                identity->order = MIN(identity->order, node->rocm_index);
    }
    ARRAY_FREE(topology.nodes);
}

static int in_order(const void *first, const void *second)
{
    const DrmIdentity *a = first;
    const DrmIdentity *b = second;
    return a->order != b->order ? COMPARE(a->order, b->order) : strcmp(a->bus_id, b->bus_id);
}

void drm_identify(const DrmCards *cards, Vendor vendor, DrmIdentities *identities)
{
    ARRAY_EACH (card, *cards) {
        if (!drm_card_is_of(card, vendor))
            continue;
        DrmIdentity identity = identify(card, identities);
        identity.all_cards = cards;
        ARRAY_ADD(*identities, identity);
    }
    settle_uuids(identities);
    if (vendor == VENDOR_AMD && identities->count)
        take_kfd_order(identities, cards);
    ARRAY_SORT(*identities, in_order);
}

void drm_identity_describe(const DrmIdentity *identity, Gpu *record)
{
    const DrmCard *card = &identity->card;
    record->uuid = value_text(identity->uuid);
    record->name = value_text(identity->name.text);
    record->pci_bus_id = value_text(identity->bus_id);
    record->driver = value_text(drm_driver_name(card->driver));
    record->minor_number = card->render_minor >= 0 ? value_number(card->render_minor)
                                                   : value_unknown(VALUE_UNSUPPORTED);
    record->unified_memory = value_number(identity->is_integrated);
    record->pci_device_id = value_number(card->device_id << 16 | card->vendor_id);
    record->tile_count = value_number(identity->tile_count);
}
