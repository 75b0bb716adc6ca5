#include "probe/gpu/drm/product_name.h"

#include "probe/gpu/pci.h"

#include <strings.h>

enum {
    LONGEST_LINE = 512
};

static ProductName name_in(const char *rest)
{
    ProductName name;
    rest += strspn(rest, " \t");
    text_copy_span(name.text, sizeof name.text, (Span){rest, strcspn(rest, "\r\n")});
    return name;
}

/* Lines are "73BF,\tC0,\tAMD Radeon RX 6900 XT". Without a revision, all must agree on the name. */
ProductName product_name_in_amdgpu_ids(FILE *list, unsigned device_id, long revision)
{
    char lead[16];
    text_format(lead, sizeof lead, "%04X,", device_id);
    ProductName found = {""};
    for (char line[LONGEST_LINE]; fgets(line, sizeof line, list);) {
        if (strncasecmp(line, lead, strlen(lead)) != 0)
            continue;
        char *rest;
        long listed = strtol(line + strlen(lead), &rest, 16);
        if (*rest != ',' || (revision >= 0 && listed != revision))
            continue;
        ProductName name = name_in(rest + 1);
        if (revision >= 0)
            return name;
        if (found.text[0] && !text_equal(found.text, name.text))
            return (ProductName){""};
        found = name;
    }
    return found;
}

/* A device's line is indented under its vendor's, and has its chip before the product's name:
 * "\t56a5  DG2 [Arc A380]". */
ProductName product_name_in_pci_ids(FILE *list, unsigned vendor_id, unsigned device_id)
{
    char vendor[16];
    char device[16];
    text_format(vendor, sizeof vendor, "%04x ", vendor_id);
    text_format(device, sizeof device, "\t%04x ", device_id);
    bool is_under_vendor = false;
    for (char line[LONGEST_LINE]; fgets(line, sizeof line, list);) {
        if (!strchr("\t#\n", line[0])) {
            if (is_under_vendor)
                break;
            is_under_vendor = text_starts_with(line, vendor);
        } else if (is_under_vendor && text_starts_with(line, device)) {
            char *opening = strchr(line, '[');
            if (opening)
                opening[strcspn(opening, "]")] = '\0';
            return name_in(opening ? opening + 1 : line + strlen(device));
        }
    }
    return (ProductName){""};
}

static FILE *open_first(const char *paths)
{
    FILE *list = NULL;
    for (Span entry; !list && text_next_token(&paths, ":", &entry);) {
        char path[64];
        text_copy_span(path, sizeof path, entry);
        list = fopen(path, "re");
    }
    return list;
}

ProductName product_name_find(const DrmCard *card, long revision)
{
    bool is_amd = card->vendor_id == PCI_VENDOR_AMD;
    ProductName name = {""};
    FILE *list = is_amd ? open_first("/opt/amdgpu/share/libdrm/amdgpu.ids:"
                                     "/usr/share/libdrm/amdgpu.ids")
                        : NULL;
    if (list) {
        name = product_name_in_amdgpu_ids(list, card->device_id, revision);
        fclose(list);
    }
    if (name.text[0])
        return name;

    ProductName model = {""};
    if ((list =
             open_first("/usr/share/hwdata/pci.ids:/usr/share/misc/pci.ids:/usr/share/pci.ids"))) {
        model = product_name_in_pci_ids(list, card->vendor_id, card->device_id);
        fclose(list);
    }
    if (!model.text[0])
        text_format(model.text, sizeof model.text, "GPU %04x:%04x", card->vendor_id,
                    card->device_id);
    text_format(name.text, sizeof name.text, "%s %s", is_amd ? "AMD" : "Intel", model.text);
    return name;
}
