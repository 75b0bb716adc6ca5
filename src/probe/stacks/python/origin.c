#include "probe/stacks/python/origin.h"

#include "base/text.h"

static const char *const typed_by_user[] = {"<stdin", "<python-input-", "<ipython-input-",
                                            "<console>"};

static const char *const library_folders[] = {"/site-packages/", "/dist-packages/", "/lib/python3",
                                              "/lib64/python3", "/torchinductor_"};

/* TorchInductor's cache may be anywhere. Its files are like "xy/cxy...py", named by a long hash. */
static bool is_from_inductor(const char *file)
{
    enum {
        HASH_LENGTH = 52
    };
    const char *name = span_basename(span_of(file)).start;
    return name - file >= 3 && name[0] == 'c' &&
           strspn(name, "abcdefghijklmnopqrstuvwxyz234567") == HASH_LENGTH &&
           memcmp(name - 3, name + 1, 2) == 0;
}

Origin origin_of(const char *file)
{
    TABLE_EACH (prefix, typed_by_user)
        if (text_starts_with(file, *prefix))
            return ORIGIN_USER;
    if (file[0] == '<')
        return text_starts_with(file, "<frozen ") ? ORIGIN_LIBRARY : ORIGIN_GENERATED;
    TABLE_EACH (folder, library_folders)
        if (strstr(file, *folder))
            return ORIGIN_LIBRARY;
    return is_from_inductor(file) ? ORIGIN_LIBRARY : ORIGIN_USER;
}
