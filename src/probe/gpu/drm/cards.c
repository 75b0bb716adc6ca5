#include "probe/gpu/drm/cards.h"

#include <limits.h>

static const char *const driver_names[] = {
    [DRM_OTHER] = "",    [DRM_AMDGPU] = "amdgpu", [DRM_RADEON] = "radeon",
    [DRM_I915] = "i915", [DRM_XE] = "xe",
};

const char *drm_driver_name(DrmDriver driver)
{
    return driver_names[driver];
}

bool drm_card_is_of(const DrmCard *card, Vendor vendor)
{
    bool is_amd = card->driver == DRM_AMDGPU || card->driver == DRM_RADEON;
    return card->driver != DRM_OTHER && card->slot[0] &&
           vendor == (is_amd ? VENDOR_AMD : VENDOR_INTEL);
}

static Span value_of(const char *uevent, const char *key)
{
    for (Span line; uevent && text_next_token(&uevent, "\n", &line);)
        if (span_starts_with(line, key))
            return (Span){line.start + strlen(key), line.length - strlen(key)};
    return span_of("");
}

/* Hexadecimal numbers with one character between each two, as in 0000:03:00.0. */
static bool scan_hex(Span text, unsigned *const *numbers, size_t count)
{
    const char *cursor = text.start;
    for (size_t i = 0; i < count; i++) {
        char *end;
        if (cursor >= text.start + text.length)
            return false;
        *numbers[i] = (unsigned)strtoul(cursor, &end, 16);
        if (end == cursor)
            return false;
        cursor = end + 1;
    }
    return true;
}

void drm_card_parse(const char *uevent, DrmCard *card)
{
    size_t driver =
        span_position(value_of(uevent, "DRIVER="), driver_names, COUNT_OF(driver_names));
    card->driver = driver < COUNT_OF(driver_names) ? (DrmDriver)driver : DRM_OTHER;
    scan_hex(value_of(uevent, "PCI_ID="), (unsigned *[]){&card->vendor_id, &card->device_id}, 2);

    PciAddress *at = &card->address;
    Span slot = value_of(uevent, "PCI_SLOT_NAME=");
    if (scan_hex(slot, (unsigned *[]){&at->domain, &at->bus, &at->device, &at->function}, 4))
        text_copy_span(card->slot, sizeof card->slot, slot);
}

static bool number_after(const char *name, const char *prefix, int *number)
{
    return text_starts_with(name, prefix) &&
           parse_index((Span){name + strlen(prefix), strcspn(name + strlen(prefix), " \n")},
                       number);
}

int drm_minor_of_path(const char *path)
{
    int minor;
    return number_after(path, "/dev/dri/card", &minor) ||
                   number_after(path, "/dev/dri/renderD", &minor)
               ? minor
               : -1;
}

static int in_bus_order(const void *first, const void *second)
{
    const DrmCard *a = first;
    const DrmCard *b = second;
    int order = COMPARE(a->address.domain, b->address.domain);
    return order ? order : strcmp(a->slot, b->slot);
}

void drm_cards_list(DrmCards *cards)
{
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s/class/drm", sysfs_path());
    Procfs drm;
    DIR *listing = procfs_open(&drm, path) ? NULL : procfs_list(&drm, ".");
    DrmCards render_nodes = {0};
    cards->count = 0;
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        DrmCard node = {.render_minor = -1};
        bool is_card = number_after(entry->d_name, "card", &node.minor);
        if (!is_card && !number_after(entry->d_name, "renderD", &node.minor))
            continue;
        text_format(path, sizeof path, "%s/device/uevent", entry->d_name);
        drm_card_parse(procfs_read(&drm, path), &node);
        ARRAY_ADD(*(is_card ? cards : &render_nodes), node);
    }
    ARRAY_EACH (card, *cards)
        ARRAY_EACH (node, render_nodes)
            if (card->slot[0] && text_equal(card->slot, node->slot))
                card->render_minor = node->minor;
    ARRAY_SORT(*cards, in_bus_order);
    ARRAY_FREE(render_nodes);
    if (listing)
        closedir(listing);
    procfs_close(&drm);
}

int drm_card_open(const DrmCard *card, Procfs *folder)
{
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s/class/drm/card%d", sysfs_path(), card->minor);
    return procfs_open(folder, path);
}
