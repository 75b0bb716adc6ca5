#include "model/snapshot/product.h"

#include "base/text.h"
#include "model/snapshot/vendor.h"

#include <ctype.h>

/* `words` has blanks between them. */
static bool name_has_any(const char *name, const char *words)
{
    for (Span word; text_next_token(&words, " ", &word);) {
        const char *cursor = name;
        for (Span part; text_next_token(&cursor, " ()", &part);)
            if (span_equal(part, word))
                return true;
    }
    return false;
}

/* As in Radeon RX 7600S, RX 6800M and Arc A770M. Of "RX 6600/6600M" the first counts. */
static bool has_mobile_suffix(const char *name)
{
    for (Span word; text_next_token(&name, " /", &word);)
        if (word.length > 3 && isdigit((unsigned char)word.start[word.length - 2]))
            return strchr("MS", word.start[word.length - 1]);
    return false;
}

bool gpu_is_integrated_graphics(const Gpu *gpu)
{
    return gpu_vendor(gpu) != VENDOR_NVIDIA && value_true(gpu->unified_memory) &&
           !name_has_any(value_text_or(gpu->name, ""), "Instinct");
}

bool gpu_is_in_laptop(const Gpu *gpu)
{
    const char *name = value_text_or(gpu->name, "");
    if (gpu_vendor(gpu) != VENDOR_NVIDIA)
        return gpu_is_integrated_graphics(gpu) || has_mobile_suffix(name);
    return name_has_any(name, "Laptop Max-Q Mobile") ? !name_has_any(name, "Workstation")
                                                     : strstr(name, "GeForce MX") != NULL;
}

bool gpu_is_desktop_card(const Gpu *gpu)
{
    return name_has_any(value_text_or(gpu->name, ""), "GeForce Quadro RTX TITAN Radeon Arc");
}

bool gpu_is_superchip(const Gpu *gpu)
{
    return name_has_any(value_text_or(gpu->name, ""), "GH200 GB200 GB300");
}

bool product_is_integrated(const char *name)
{
    return name_has_any(name, "GB10 Orin Thor");
}
