#include "tracer/cupti_search.h"

#include "base/common.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

typedef struct {
    int major;
    const char *soname;
    int first_driver;
} Edition;

static const Edition editions[] = {
    {13, "libcupti.so.13", 580},
    {12, "libcupti.so.12", 525},
    {11, "libcupti.so.11.8", 0},
};

/* Where CUPTI lies beneath a folder, as patterns for glob. */
#define BESIDE "/"
#define IN_PACKAGES "/nvidia/{cuda_cupti,cu13}/lib/"
#define IN_PREFIX                                                                                  \
    "{/{lib,lib64,local/lib}/python3*/{site,dist}-packages" IN_PACKAGES                            \
    ",/{lib64,lib,extras/CUPTI/lib64,targets/*/lib}/}"

typedef struct {
    char *places[64]; /* patterns that end in a slash, or "" for the loader's own search path */
    size_t place_count;
    char *loaded_cupti;
    int runtime_major, driver; /* 0 if unknown */
    char *complaint;
    size_t complaint_size;
} Search;

static void add_place(Search *search, const char *folder, size_t length, const char *layout)
{
    char *place = malloc(2 * length + strlen(layout) + 1);
    if (!place)
        return;
    char *end = place;
    for (size_t i = 0; i < length; i++) {
        if (strchr("\\*?[]{},", folder[i]))
            *end++ = '\\';
        *end++ = folder[i];
    }
    memcpy(end, layout, strlen(layout) + 1);

    bool is_wanted = search->place_count < COUNT_OF(search->places);
    for (size_t i = 0; is_wanted && i < search->place_count; i++)
        is_wanted = strcmp(search->places[i], place) != 0;
    if (is_wanted)
        search->places[search->place_count++] = place;
    else
        free(place);
}

static const char *find_last(const char *text, const char *part)
{
    const char *last = NULL;
    for (const char *found = strstr(text, part); found; found = strstr(found + 1, part))
        last = found;
    return last;
}

/* Adds the folder that holds the last `part` of the path. */
static void add_above(Search *search, const char *path, const char *part, const char *layout)
{
    const char *end = path ? find_last(path, part) : NULL;
    if (end)
        add_place(search, path, end - path, layout);
}

static void add_prefix(Search *search, const char *prefix)
{
    if (prefix && *prefix)
        add_place(search, prefix, strlen(prefix), IN_PREFIX);
}

static bool is_library(const char *path, const char *stem)
{
    const char *name = basename(path);
    size_t length = strlen(stem);
    /* A wheel's own copy is named like libcudart-d0da41ae.so.12. */
    return strncmp(name, stem, length) == 0 && (name[length] == '.' || name[length] == '-');
}

/* The first number in the name of the file behind any links, such as libcuda.so.535.183.01. */
static int release_of(const char *path)
{
    char *real = realpath(path, NULL);
    const char *suffix = strstr(basename(real ? real : path), ".so.");
    int release = suffix ? (int)strtol(suffix + strlen(".so."), NULL, 10) : 0;
    free(real);
    return release;
}

static int note_cuda_library(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    Search *search = data;
    const char *path = object->dlpi_name;
    if (is_library(path, "libcupti") && !search->loaded_cupti) {
        search->loaded_cupti = strdup(path);
    } else if (is_library(path, "libcuda")) {
        int release = release_of(path);
        search->driver = release > 1 ? release : 0; /* 1 is only its soname's */
    } else if (is_library(path, "libcudart") && !search->runtime_major) {
        search->runtime_major = release_of(path);
        add_above(search, path, "/", BESIDE);
        add_above(search, path, "/nvidia/", IN_PACKAGES);
        add_above(search, path, "/targets/", IN_PREFIX);
        add_above(search, path, "/lib64/libcudart", IN_PREFIX);
        add_above(search, path, "/lib/libcudart", IN_PREFIX);
    }
    return 0;
}

/* Any of Python's modules shows where pip has put NVIDIA's wheels. */
static int note_package(struct dl_phdr_info *object, size_t size, void *search)
{
    (void)size;
    const char *path = object->dlpi_name;
    const char *packages = find_last(path, "-packages/");
    if (packages)
        add_place(search, path, packages + strlen("-packages") - path, IN_PACKAGES);
    add_above(search, path, "/nvidia/", IN_PACKAGES);
    return 0;
}

static void add_environments(Search *search)
{
    dl_iterate_phdr(note_package, search);

    /* A virtual environment's python is a link, so the name that it was run by comes first. */
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    add_above(search, (const char *)getauxval(AT_EXECFN), "/bin/", IN_PREFIX);
    add_prefix(search, secure_getenv("VIRTUAL_ENV"));
    add_prefix(search, secure_getenv("CONDA_PREFIX"));
    char *program = realpath("/proc/self/exe", NULL);
    add_above(search, program, "/bin/", IN_PREFIX);
    free(program);
}

static void list_places(Search *search)
{
    /* What is loaded here will serve a later `import torch` too, which needs its own edition. */
    bool is_python = dlsym(RTLD_DEFAULT, "Py_Initialize");
    if (is_python)
        add_environments(search);
    dl_iterate_phdr(note_cuda_library, search);
    add_place(search, "", 0, "");
    if (!is_python)
        add_environments(search);
    add_prefix(search, secure_getenv("CUDA_HOME"));
    add_prefix(search, secure_getenv("CUDA_PATH"));
    add_prefix(search, "/usr/local/cuda");
}

/* A missing symbol must fail now, and not kill the program at the first call. */
static void *load(const char *path)
{
    return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

static void *load_file(Search *search, const char *path)
{
    void *library = load(path);
    if (!library)
        snprintf(search->complaint, search->complaint_size, "%s", dlerror());
    return library;
}

static void *load_from(Search *search, const char *place, const char *soname)
{
    if (!*place)
        return load(soname);
    char *pattern;
    if (asprintf(&pattern, "%s%s", place, soname) < 0)
        return NULL;
    void *library = NULL;
    glob_t found = {0};
    if (glob(pattern, GLOB_BRACE, NULL, &found) == 0)
        for (size_t i = 0; !library && i < found.gl_pathc; i++)
            library = load_file(search, found.gl_pathv[i]);
    globfree(&found);
    free(pattern);
    return library;
}

typedef enum {
    FIT_PROGRAM, /* of the same CUDA as its runtime, unless that is linked statically */
    FIT_DRIVER,
    FIT_NEITHER, /* it will fail, which says more than that there is none */
} Fit;

static Fit fit_of(const Search *search, const Edition *edition)
{
    if (edition->major == search->runtime_major)
        return FIT_PROGRAM;
    return search->driver && search->driver < edition->first_driver ? FIT_NEITHER : FIT_DRIVER;
}

static void *load_best(Search *search)
{
    for (Fit fit = FIT_PROGRAM; fit <= FIT_NEITHER; fit++) {
        for (size_t i = 0; i < search->place_count; i++) {
            TABLE_EACH (edition, editions) {
                if (fit_of(search, edition) != fit)
                    continue;
                void *library = load_from(search, search->places[i], edition->soname);
                if (library)
                    return library;
            }
        }
    }
    return NULL;
}

/* Whatever its version: two copies in one process would compete for the driver. */
static void *find_loaded(const Search *search)
{
    TABLE_EACH (edition, editions) {
        void *library = dlopen(edition->soname, RTLD_LAZY | RTLD_NOLOAD);
        if (library)
            return library;
    }
    return search->loaded_cupti ? dlopen(search->loaded_cupti, RTLD_LAZY | RTLD_NOLOAD) : NULL;
}

void *cupti_search(char *complaint, size_t size)
{
    Search search = {.complaint = complaint, .complaint_size = size};
    const char *chosen = secure_getenv("WARPTOP_CUPTI");
    if (chosen && *chosen)
        return load_file(&search, chosen);

    list_places(&search);
    void *library = find_loaded(&search);
    if (!library)
        library = load_best(&search);
    for (size_t i = 0; i < search.place_count; i++)
        free(search.places[i]);
    free(search.loaded_cupti);
    return library;
}
