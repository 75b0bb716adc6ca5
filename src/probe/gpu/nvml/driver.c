#include "probe/gpu/nvml/driver.h"

#include "probe/gpu/nvml/result.h"

#include "base/text.h"

#include "base/utf8.h"
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define LIBRARY "libnvidia-ml.so.1"

/* Tried after LD_LIBRARY_PATH when the loader's own choice does not work: WSL, GKE, distributions.
 */
#define USUAL_FOLDERS                                                                              \
    "/usr/lib/wsl/lib:/usr/local/nvidia/lib64:/usr/lib/x86_64-linux-gnu:"                          \
    "/usr/lib/aarch64-linux-gnu:/usr/lib64:/usr/lib"

enum {
    MOST_GPUS = 256,
    MOST_LIBRARIES = 16
};

static const struct {
    size_t offset;
    const char *names[3]; /* the first that exists is used */
} symbols[] = {
#define FUNCTION(member, Type, ...) {offsetof(Nvml, member), {__VA_ARGS__}},
#include "probe/gpu/nvml/functions.def"
};

/* The state of the hunt for a library that works. */
typedef struct {
    NvDriver *driver;
    Error *error;
    bool is_named;    /* by WARPTOP_NVML */
    int error_weight; /* of the most telling failure so far, which `error` holds */
    struct stat tried[MOST_LIBRARIES];
    size_t tried_count;
} Search;

static void bind_symbols(Nvml *api, void *library)
{
    TABLE_EACH (symbol, symbols) {
        void *address = NULL;
        for (const char *const *name = symbol->names; *name && !address; name++)
            address = dlsym(library, *name);
        memcpy((char *)api + symbol->offset, &address, sizeof address);
    }
}

#define CURE_VARIABLE "Set WARPTOP_NVML to the path of the driver's " LIBRARY ", or unset it"

/* `path` is NULL where the library has started already. */
static bool explain(NvResult result, const char *path, Error *error)
{
    static const struct {
        NvResult result;
        const char *problem, *cure;
    } reasons[] = {
        {NV_DRIVER_MISMATCH,
         "driver/library version mismatch: the NVIDIA library differs from the loaded kernel "
         "module, as happens after an upgrade",
         "Reboot, or reload the nvidia modules"},
        {NV_DRIVER_NOT_LOADED, "the NVIDIA driver is not loaded",
         "Try 'sudo modprobe nvidia'; in a container, start it with '--gpus all'"},
        {NV_NO_PERMISSION, "no permission to use the NVIDIA driver",
         "You need read and write access to /dev/nvidia*, often through the 'video' group"},
        {NV_BLOCKED_BY_OS, "a device cgroup blocks access to the GPUs",
         "Ask your scheduler or container runtime for a GPU"},
        {NV_NO_GPU, "the NVIDIA driver found no GPU",
         "In a job or container, ask for one ('--gres=gpu:1', '--gpus all')"},
        {NV_NO_FUNCTION, "this library is not NVIDIA's NVML driver library", ""},
        {NV_UNKNOWN, "the NVIDIA driver failed to start",
         "See 'dmesg'; a container that has lost its devices must be restarted"},
    };
    size_t i = 0;
    while (i + 1 < COUNT_OF(reasons) && reasons[i].result != result)
        i++;
    error_set(error, ERROR_NO_GPU, "%s", reasons[i].problem);
    error->cause = CAUSE_DRIVER;
    error->driver_code = (int)result;
    char raw[sizeof error->detail];
    text_format(raw, sizeof raw, "NVML code %d%s%s", result, path ? " from " : "",
                path ? path : "");
    utf8_clean(error->detail, sizeof error->detail, raw, strlen(raw));
    return error_add_cure(error, reasons[i].cure);
}

/* NVML writes CUDA's major version before its own: "12.535.309.01". */
static void add_library_version(const Nvml *api, Error *error)
{
    char version[NV_TEXT_SIZE] = "";
    nv_checked_word(NV_CALL(api->library_version, version, sizeof version - 1), version);
    const char *release = text_after(version, ".");
    if (!release)
        return;
    text_copy(error->library_version, sizeof error->library_version, release);
    size_t used = strlen(error->detail);
    text_format(error->detail + used, sizeof error->detail - used, ", release %s", release);
}

static void note_failure(Search *search, const char *path, NvResult result)
{
    /* The toolkit's stub answers "not loaded" too, but with a whole paragraph. */
    const Nvml *api = &search->driver->api;
    const char *text = api->error_text ? api->error_text(result) : NULL;
    bool stub = result == NV_DRIVER_NOT_LOADED && text && strchr(text, '\n');

    search->driver->is_installed |= !stub;
    int weight = stub ? 1 : result == NV_DRIVER_NOT_LOADED ? 2 : 3;
    if (weight <= search->error_weight)
        return;
    search->error_weight = weight;
    text_copy(search->driver->path, sizeof search->driver->path, path);
    Error *error = search->error;
    explain(result, path, error);
    if (result == NV_DRIVER_MISMATCH)
        add_library_version(api, error);
    if (stub) {
        text_copy(error->problem, sizeof error->problem,
                  "only the CUDA toolkit's stub library was found, not a driver");
        error_add_cure(error,
                       "Take its 'stubs' folder off LD_LIBRARY_PATH, or install the NVIDIA driver");
    }
    if (search->is_named && (stub || result == NV_NO_FUNCTION))
        error_add_cure(error, CURE_VARIABLE);
}

static bool is_new_file(Search *search, const char *path)
{
    struct stat file;
    if (stat(path, &file) != 0 || search->tried_count == MOST_LIBRARIES)
        return false;
    for (size_t i = 0; i < search->tried_count; i++)
        if (search->tried[i].st_dev == file.st_dev && search->tried[i].st_ino == file.st_ino)
            return false;
    search->tried[search->tried_count++] = file;
    return true;
}

/* A library that fails stays loaded: it may have started threads that run its code. */
static bool try_library(Search *search, const char *name)
{
    void *library = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
    struct link_map *loaded;
    if (!library || dlinfo(library, RTLD_DI_LINKMAP, &loaded) != 0 ||
        !is_new_file(search, loaded->l_name))
        return false;

    NvDriver *driver = search->driver;
    bind_symbols(&driver->api, library);
    NvResult result = driver->api.init ? driver->api.init() : NV_NO_FUNCTION;
    if (result == NV_OK)
        text_copy(driver->path, sizeof driver->path, loaded->l_name);
    else
        note_failure(search, loaded->l_name, result);
    return result == NV_OK;
}

static bool try_folders(Search *search, const char *folders)
{
    Span folder;
    while (folders && text_next_token(&folders, ":", &folder)) {
        char path[PATH_MAX];
        text_format(path, sizeof path, "%.*s/" LIBRARY, (int)folder.length, folder.start);
        if (try_library(search, path))
            return true;
    }
    return false;
}

static bool load(NvDriver *driver, Error *error)
{
    const char *chosen = getenv("WARPTOP_NVML");
    Search search = {driver, error, .is_named = chosen && *chosen};
    if (search.is_named) {
        driver->is_installed = true;
        if (try_library(&search, chosen))
            return true;
        if (!search.error_weight) {
            const char *cause = dlerror();
            error_set(error, ERROR_NO_GPU,
                      "cannot load the driver library that WARPTOP_NVML names: %s",
                      cause ? cause : chosen);
            error_add_cure(error, CURE_VARIABLE);
            error->cause = CAUSE_NO_LIBRARY;
        }
        return false;
    }

    error_set(error, ERROR_NO_GPU, "no NVIDIA driver: " LIBRARY " was not found");
    error_add_cure(error, "Install the driver; in a container, start it with '--gpus all'; or set "
                          "WARPTOP_NVML to the library's path");
    error->cause = CAUSE_NO_LIBRARY;
    return try_library(&search, LIBRARY) || try_folders(&search, getenv("LD_LIBRARY_PATH")) ||
           try_folders(&search, USUAL_FOLDERS);
}

bool nv_driver_start(NvDriver *driver, Error *error)
{
    if (!load(driver, error))
        return false;

    const Nvml *api = &driver->api;
    NvResult counted = NV_CALL(api->device_count, &driver->gpu_count);
    if (counted == NV_OK && (driver->gpu_count == 0 || driver->gpu_count > MOST_GPUS))
        counted = driver->gpu_count ? NV_UNKNOWN : NV_NO_GPU;
    if (counted != NV_OK)
        return explain(counted, NULL, error);

    nv_checked_word(NV_CALL(api->driver_version, driver->version, sizeof driver->version - 1),
                    driver->version);
    bool has_wide_entries =
        strverscmp(driver->version, "535") > 0 && strverscmp(driver->version, "535.98") < 0;
    driver->api.process_v3_size = has_wide_entries ? sizeof(NvWideProcess) : sizeof(NvProcess);

    int cuda = 0;
    if (NV_CALL(api->cuda_version, &cuda) == NV_OK && cuda > 0)
        text_format(driver->cuda_version, sizeof driver->cuda_version, "%d.%d", cuda / 1000,
                    cuda % 1000 / 10);
    return true;
}
