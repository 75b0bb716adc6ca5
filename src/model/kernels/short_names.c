#include "model/kernels/short_names.h"

#include "base/text.h"

void kernel_names_shorten(const char *const *names, size_t count, int width, Arena *texts,
                          const char **short_names)
{
    for (size_t i = 0; i < count; i++) {
        const char *name = names[i] + (text_starts_with(names[i], "void ") ? strlen("void ") : 0);
        const char *copy = arena_copy(texts, name, strnlen(name, (size_t)MAX(width, 1)));
        short_names[i] = copy ? copy : names[i];
    }
}
