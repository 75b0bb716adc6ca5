#include "probe/system/attribute.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    KERNEL_ENOTSUPP = 524 /* internal to the kernel, but amdgpu lets it out */
};

ValueStatus attribute_status(int failure)
{
    switch (failure) {
    case ENOENT:
    case EINVAL:
    case ENODATA:
    case EOPNOTSUPP:
    case KERNEL_ENOTSUPP:
    case EBADF: /* the folder is missing */
        return VALUE_UNSUPPORTED;
    case EACCES:
        return VALUE_DENIED;
    default: /* also EPERM, which is amdgpu's word for a GPU that sleeps or is being reset */
        return VALUE_STALE;
    }
}

Value attribute_number(Procfs *folder, const char *path, double scale, double most)
{
    const char *text = procfs_read(folder, path);
    if (!text)
        return value_unknown(attribute_status(errno));
    size_t digits = strspn(text, "0123456789");
    if (!digits || (text[digits] && text[digits] != '\n'))
        return value_unknown(VALUE_STALE);
    double number = (double)strtoull(text, NULL, 10) * scale;
    return number <= most ? value_number(number) : value_unknown(VALUE_STALE);
}

long attribute_hex(Procfs *folder, const char *path)
{
    const char *text = procfs_read(folder, path);
    char *end = NULL;
    long number = text ? strtol(text, &end, 16) : -1;
    return end == text ? -1 : number;
}

bool attribute_text(Procfs *folder, const char *path, char *text, size_t size)
{
    const char *contents = procfs_read(folder, path);
    Span line = {contents ? contents : "", contents ? strcspn(contents, "\n") : 0};
    while (line.length && line.start[line.length - 1] == ' ')
        line.length--;
    text_copy_span(text, size, line);
    return line.length;
}

bool attribute_is(Procfs *folder, const char *path, const char *word)
{
    char text[32];
    return attribute_text(folder, path, text, sizeof text) && text_equal(text, word);
}

bool attribute_exists(const Procfs *folder, const char *path)
{
    return faccessat(folder->root, path, F_OK, 0) == 0;
}
