#include "model/snapshot/product.h"

#include "base/text.h"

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

bool gpu_is_in_laptop(const Gpu *gpu)
{
    const char *name = value_text_or(gpu->name, "");
    return name_has_any(name, "Laptop Max-Q Mobile") ? !name_has_any(name, "Workstation")
                                                     : strstr(name, "GeForce MX") != NULL;
}

bool gpu_is_desktop_card(const Gpu *gpu)
{
    return name_has_any(value_text_or(gpu->name, ""), "GeForce Quadro RTX TITAN");
}

bool gpu_is_superchip(const Gpu *gpu)
{
    return name_has_any(value_text_or(gpu->name, ""), "GH200 GB200 GB300");
}

bool product_is_integrated(const char *name)
{
    return name_has_any(name, "GB10 Orin Thor");
}
