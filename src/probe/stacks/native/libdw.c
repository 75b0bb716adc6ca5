#include "probe/stacks/native/libdw.h"

#include <dlfcn.h>
#include <pthread.h>

#define LIBRARY "libdw.so.1"

Libdw libdw;
static const char *missing; /* the library or one of its functions */

static void *find(void *library, const char *name)
{
    void *function = dlsym(library, name);
    if (!function)
        missing = name;
    return function;
}

static void load(void)
{
    void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        missing = LIBRARY;
        return;
    }
#define FUNCTION(Result, name, ...) libdw.name = find(library, #name);
#include "probe/stacks/native/functions.def"
}

bool libdw_load(Error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (!missing)
        return true;
    error_set(error, ERROR_FAILURE, "native stacks need %s, which cannot be loaded", missing);
    error->cause = CAUSE_NO_LIBRARY;
    return error_add_cure(error, "Install libdw1 (Debian, Ubuntu) or elfutils-libs (Red Hat)");
}
