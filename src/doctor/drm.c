/* Checks of an AMD or Intel driver, its device files, and what a job's variables leave of its GPUs.
 */
#include "doctor/diagnosis.h"
#include "model/select/visible.h"
#include "model/snapshot/product.h"

#include <errno.h>
#include <grp.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    Diagnosis *diagnosis;
    const Snapshot *snapshot;
    Vendor vendor;
    Verdict at_worst;
} Subject;

#define EACH_GPU_OF(gpu, subject)                                                                  \
    ARRAY_EACH (gpu, (subject)->snapshot->gpus)                                                    \
        if (gpu_vendor(gpu) == (subject)->vendor)

static void check_driver(const Subject *subject)
{
    const char *before = "";
    EACH_GPU_OF (gpu, subject) {
        const char *driver = value_text_or(gpu->driver, before);
        if (text_equal(driver, "radeon"))
            diagnosis_add(subject->diagnosis, "driver", VERDICT_NOTE,
                          "amdgpu takes most cards from 2012 on, with radeon.si_support=0 "
                          "amdgpu.si_support=1, or the same for cik",
                          "GPU %d has the older radeon driver, which has few readings and no ROCm",
                          value_int(gpu->index));
        else if (!text_equal(driver, before))
            diagnosis_add(subject->diagnosis, "driver", VERDICT_OK, NULL,
                          "the %s kernel module is loaded", driver);
        before = driver;
    }
}

/* Returns whether it may be used. */
static bool check_file(const Subject *subject, const char *path, const char *needed_by)
{
    struct stat file;
    if (access(path, R_OK | W_OK) == 0)
        return true;
    int failure = errno;
    char cure[256];
    if (stat(path, &file) != 0) {
        text_format(cure, sizeof cure, "Start a container with %s'--device /dev/dri'%s",
                    subject->vendor == VENDOR_AMD ? "'--device /dev/kfd' and " : "",
                    subject->vendor == VENDOR_AMD ? ". On a host, see what 'dmesg' says of kfd"
                                                  : "");
        diagnosis_add(subject->diagnosis, "devices", subject->at_worst, cure,
                      "there is no %s, which %s needs", path, needed_by);
        return false;
    }
    const struct group *entry = file.st_gid ? getgrgid(file.st_gid) : NULL;
    const char *group = entry ? entry->gr_name : "render";
    text_format(
        cure, sizeof cure,
        "Join the '%s' group with 'sudo usermod -aG %s $USER', and log in again. A container "
        "needs '--group-add' with that group's number",
        group, group);
    diagnosis_add(subject->diagnosis, "devices", subject->at_worst,
                  failure == EPERM ? "Ask your scheduler or container runtime for the GPU" : cure,
                  "you may not read and write %s", path);
    return false;
}

/* A job or a container is often given only some of the GPUs, so one that works is enough. */
static void check_files(const Subject *subject)
{
    char path[32] = "";
    bool has_render_node = false;
    bool needs_kfd = false;
    EACH_GPU_OF (gpu, subject) {
        needs_kfd |= text_equal(value_text_or(gpu->driver, ""), "amdgpu");
        if (has_render_node || !value_known(gpu->minor_number))
            continue;
        text_format(path, sizeof path, "/dev/dri/renderD%d", value_int(gpu->minor_number));
        has_render_node = access(path, R_OK | W_OK) == 0;
    }
    bool works = !needs_kfd || check_file(subject, "/dev/kfd", "ROCm");
    if (path[0])
        works &= check_file(subject, path, "any program on the GPU");
    if (works && (needs_kfd || path[0]))
        diagnosis_add(subject->diagnosis, "devices", VERDICT_OK, NULL, "you may read and write %s",
                      !needs_kfd ? "Intel's render node"
                      : path[0]  ? "/dev/kfd and AMD's render nodes"
                                 : "/dev/kfd");
}

static void check_rocm_nodes(const Subject *subject)
{
    EACH_GPU_OF (gpu, subject) {
        if (gpu->rocm_index.status == VALUE_DENIED)
            diagnosis_add(subject->diagnosis, "container", VERDICT_NOTE,
                          "Ask your scheduler or container runtime for it, if you need it",
                          "a device cgroup hides GPU %d from ROCm", value_int(gpu->index));
        else if (gpu->rocm_index.status == VALUE_UNSUPPORTED &&
                 text_equal(value_text_or(gpu->driver, ""), "amdgpu"))
            diagnosis_add(subject->diagnosis, "rocm", MIN(subject->at_worst, VERDICT_WARNING),
                          "See what 'dmesg' says of kfd, which passes over chips that it does not "
                          "support",
                          "GPU %d is not among ROCm's devices", value_int(gpu->index));
    }
}

static void check_variables(const Subject *subject)
{
    Visibility all = visibility_read(getenv);
    bool is_amd = subject->vendor == VENDOR_AMD;
    bool cuda_is_for_hip = !all.hip && subject->diagnosis->main_vendor == VENDOR_AMD;
    Visibility own = is_amd ? (Visibility){cuda_is_for_hip ? all.cuda : NULL, all.rocr, all.hip}
                            : (Visibility){.ze_mask = all.ze_mask, all.ze_hierarchy};
    if (!visibility_is_set(&own))
        return;
    Devices devices = {0};
    Buffer settings = {0};
    Span bad = (is_amd ? visible_add_amd : visible_add_intel)(subject->snapshot, &own, &devices);
    visibility_describe(&settings, &own);
    if (devices.count && !bad.length)
        diagnosis_add(subject->diagnosis, "visible", VERDICT_OK, NULL, "%s selects %zu device%s",
                      buffer_text(&settings), devices.count, text_plural(devices.count));
    else
        diagnosis_add(
            subject->diagnosis, "visible", devices.count ? VERDICT_WARNING : subject->at_worst,
            own.rocr && (own.hip || own.cuda)
                ? "Set only one: HIP counts among the GPUs that ROCR_VISIBLE_DEVICES leaves"
                : "Unset it, or name each GPU once, as 'warptop pick --vendor' does",
            "%s %s%s%.*s", buffer_text(&settings),
            devices.count ? "selects less than it names" : "hides every GPU",
            bad.length ? ", because of the entry " : "", (int)bad.length,
            bad.length ? bad.start : "");
    buffer_free(&settings);
    ARRAY_FREE(devices);
}

static void check_lists(const Subject *subject)
{
    bool is_partial = false;
    EACH_GPU_OF (gpu, subject)
        is_partial |= gpu_lists_in_part(gpu);
    if (is_partial)
        diagnosis_add(subject->diagnosis, "processes", VERDICT_NOTE,
                      "Root sees them all, on the host or with its PID namespace (--pid=host)",
                      "the lists of %s's GPUs are partial: they have your own processes%s",
                      vendor_words(subject->vendor)->title,
                      subject->vendor == VENDOR_AMD ? " and all of ROCm's" : "");
}

void diagnose_drm(Diagnosis *diagnosis, const Snapshot *snapshot, Vendor vendor)
{
    Subject subject = {diagnosis, snapshot, vendor, diagnosis_at_worst(diagnosis, vendor)};

    /* Few who have a card for their work want to use their processor's graphics too. */
    bool is_spare = vendor != diagnosis->main_vendor;
    EACH_GPU_OF (gpu, &subject)
        is_spare &= gpu_is_integrated_graphics(gpu);
    if (is_spare)
        subject.at_worst = VERDICT_NOTE;
    check_driver(&subject);
    check_files(&subject);
    if (vendor == VENDOR_AMD)
        check_rocm_nodes(&subject);
    check_variables(&subject);
    check_lists(&subject);
}
