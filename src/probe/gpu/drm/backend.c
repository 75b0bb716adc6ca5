/* AMD's and Intel's GPUs, through sysfs and procfs. */
#include "os/clock.h"
#include "probe/gpu/drm/gpu.h"
#include "probe/gpu/pci.h"

#include <limits.h>

typedef struct {
    Vendor vendor;
    unsigned pci_vendor_id;
    const char *modules;
    const DrmSensors *sensors;

    DrmCards cards;
    DrmGpu *gpus;
    _Atomic size_t count; /* set last, after which the identities may be read */
    char version[96];
} DrmBackend;

static DrmBackend amd = {VENDOR_AMD, PCI_VENDOR_AMD, "amdgpu", &amd_sensors};
static DrmBackend intel = {VENDOR_INTEL, PCI_VENDOR_INTEL, "i915 or xe", &intel_sensors};
static _Atomic double last_answer_at;

static bool explain_absence(const DrmBackend *backend, Error *error)
{
    const char *title = vendor_words(backend->vendor)->title;
    if (!pci_has_gpu(backend->pci_vendor_id)) {
        error_set(error, ERROR_NO_GPU, "this machine has no %s GPU", title);
        error->cause = CAUSE_NO_LIBRARY;
        return false;
    }
    error_set(error, ERROR_NO_GPU, "the %s driver has not taken this machine's %s GPU",
              backend->modules, title);
    text_format(error->cure, sizeof error->cure,
                "Try 'sudo modprobe %.*s', and see in 'dmesg' whether it lacks firmware",
                (int)strcspn(backend->modules, " "), backend->modules);
    error->cause = CAUSE_NOT_BOUND;
    return false;
}

/* A driver that came with the kernel has no version of its own. */
static void read_version(DrmBackend *backend, DrmDriver driver)
{
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s/module/%s", sysfs_path(), drm_driver_name(driver));
    Procfs folder;
    procfs_open(&folder, path);
    if (!attribute_text(&folder, "version", backend->version, sizeof backend->version)) {
        procfs_close(&folder);
        procfs_open(&folder, procfs_path());
        attribute_text(&folder, "sys/kernel/osrelease", backend->version, sizeof backend->version);
    }
    procfs_close(&folder);
}

static bool start(DrmBackend *backend, GpuDriver *facts, Error *error)
{
    DrmIdentities identities = {0};
    drm_cards_list(&backend->cards);
    drm_identify(&backend->cards, backend->vendor, &identities);
    size_t count = identities.count;
    backend->gpus = count ? calloc(count, sizeof *backend->gpus) : NULL;
    for (size_t i = 0; backend->gpus && i < count; i++)
        drm_gpu_init(&backend->gpus[i], &identities.items[i], backend->sensors);
    ARRAY_FREE(identities);
    if (!backend->gpus)
        return count ? error_out_of_memory(error) : explain_absence(backend, error);

    backend->count = count;
    read_version(backend, backend->gpus->identity.card.driver);
    *facts = (GpuDriver){(unsigned)count, value_text_if_any(backend->version, VALUE_UNSUPPORTED),
                         value_unknown(VALUE_UNSUPPORTED), value_unknown(VALUE_UNSUPPORTED)};
    return true;
}

static void read_gpu(DrmGpu *gpu, const Demand *demand, GpuReading *reading)
{
    drm_gpu_read(gpu, demand, reading);
    last_answer_at = clock_monotonic();
}

static double last_answer_time(void)
{
    double of_gpus = last_answer_at;
    double of_census = census_progress_time();
    return MAX(of_gpus, of_census);
}

static bool is_present(const DrmBackend *backend)
{
    DrmCards cards = {0};
    drm_cards_list(&cards);
    bool found = false;
    ARRAY_EACH (card, cards)
        found |= drm_card_is_of(card, backend->vendor);
    ARRAY_FREE(cards);
    return found || pci_has_gpu(backend->pci_vendor_id);
}

static int device_of_path(const DrmBackend *backend, const char *path)
{
    if (backend->count && backend->vendor == VENDOR_AMD && text_starts_with(path, "/dev/kfd"))
        return DEVICE_CONTROL;
    int minor = drm_minor_of_path(path);
    for (size_t i = 0; minor >= 0 && i < backend->count; i++) {
        const DrmCard *card = &backend->gpus[i].identity.card;
        if (minor == card->minor || minor == card->render_minor)
            return card->render_minor >= 0 ? card->render_minor : DEVICE_CONTROL;
    }
    return DEVICE_NONE;
}

/* Intel has no list but /proc. */
static bool intel_pids_in_container(Procfs *procfs, const char *driver_version, PidPolicy *policy)
{
    (void)driver_version;
    *policy = (PidPolicy){
        .lists_resolve = true,
        .samples_resolve = true,
        PID_NOTICE("This container is shown only its own GPU processes",
                   "To see the others, share the host's PID namespace (--pid=host, hostPID: true)"),
    };
    return !procfs_shows_whole_machine(procfs);
}

/* A GpuBackend's functions take no context, so each vendor has its own. */
#define DEFINE_BACKEND(name, ...)                                                                  \
    static bool name##_start(GpuDriver *facts, Error *error)                                       \
    {                                                                                              \
        return start(&(name), facts, error);                                                       \
    }                                                                                              \
    static void name##_read(unsigned device, const Demand *demand, GpuReading *reading)            \
    {                                                                                              \
        read_gpu(&(name).gpus[device], demand, reading);                                           \
    }                                                                                              \
    static void name##_add_identity(unsigned device, Gpu *record)                                  \
    {                                                                                              \
        drm_identity_describe(&(name).gpus[device].identity, record);                              \
    }                                                                                              \
    static bool name##_is_present(void)                                                            \
    {                                                                                              \
        return is_present(&(name));                                                                \
    }                                                                                              \
    static int name##_device_of_path(const char *path)                                             \
    {                                                                                              \
        return device_of_path(&(name), path);                                                      \
    }                                                                                              \
    const GpuBackend name##_backend = {                                                            \
        .start = name##_start,                                                                     \
        .read = name##_read,                                                                       \
        .add_identity = name##_add_identity,                                                       \
        .last_answer_time = last_answer_time,                                                      \
        .is_present = name##_is_present,                                                           \
        .device_of_path = name##_device_of_path,                                                   \
        __VA_ARGS__,                                                                               \
    }

DEFINE_BACKEND(amd, .vendor = VENDOR_AMD);
DEFINE_BACKEND(intel, .vendor = VENDOR_INTEL, .pids_in_container = intel_pids_in_container);
