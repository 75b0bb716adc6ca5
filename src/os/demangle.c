#include "os/demangle.h"

#include <dlfcn.h>
#include <pthread.h>

static char *(*cxa_demangle)(const char *symbol, char *room, size_t *size, int *status);

static void load(void)
{
    void *library = dlopen("libstdc++.so.6", RTLD_NOW | RTLD_LOCAL);
    cxa_demangle = library ? dlsym(library, "__cxa_demangle") : NULL;
}

bool demangle_is_available(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return cxa_demangle;
}

char *demangle(const char *symbol)
{
    return demangle_is_available() ? cxa_demangle(symbol, NULL, NULL, &(int){0}) : NULL;
}
