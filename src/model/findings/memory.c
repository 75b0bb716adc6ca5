/* Rules about a GPU's memory as a whole. */
#include "base/format.h"
#include "model/commands/roles.h"
#include "model/findings/rules.h"
#include "model/snapshot/product.h"

#define NEARLY_FULL 0.95
#define UNATTRIBUTED_LEAST (512 * MIB)
#define RESERVED_AT_MOST (1024 * MIB) /* allowed for where the driver counts it as used */
#define UNATTRIBUTED_SECONDS 3.0      /* memory and the lists are not read at the same instant */
#define DESKTOP_SHARED_TIMES 4        /* of what is listed; a real Wayland desktop had 2.2 */

static void check_room(Detector *detector, Snapshot *snapshot, const Gpu *gpu,
                       const MigInstance *mig)
{
    double used = value_or_nan(mig ? mig->memory_used_bytes : gpu->memory_used_bytes);
    double left = value_or_nan(mig ? mig->memory_free_bytes : gpu->memory_free_bytes);
    if (!(used > 0 && used >= NEARLY_FULL * (used + left)))
        return;
    char instance[32] = "";
    if (mig)
        text_format(instance, sizeof instance, ", %s %d,", gpu_words(gpu)->partition,
                    value_int(mig->index));
    detector_report(detector, snapshot, (Report){FINDING_MEMORY_NEARLY_FULL, gpu, .part = instance},
                    "GPU %d%s is nearly full: %s used and %s free", value_int(gpu->index), instance,
                    format_bytes_in_words(used).text, format_bytes_in_words(left).text);
}

typedef struct {
    bool has_job;
    double desktop_bytes;
} Occupants;

static Occupants occupants_of(const Snapshot *snapshot, const Gpu *gpu)
{
    Occupants occupants = {0};
    ARRAY_EACH (process, snapshot->processes) {
        if (!value_same_number(process->gpu, gpu->index))
            continue;
        occupants.has_job |= process_is_job(process);
        if (process_is_desktop(process) && value_known(process->gpu_memory_bytes))
            occupants.desktop_bytes += process->gpu_memory_bytes.number;
    }
    return occupants;
}

static void check_unattributed(Detector *detector, Snapshot *snapshot, const Gpu *gpu)
{
    double bytes = value_or_nan(gpu->memory_unattributed_bytes);
    double least =
        UNATTRIBUTED_LEAST + (value_known(gpu->memory_reserved_bytes) ? 0 : RESERVED_AT_MOST);
    if (!(bytes >= least))
        return;

    /* The buffers that a desktop's programs share are credited to none of them. */
    Occupants occupants = occupants_of(snapshot, gpu);
    const Condition *condition =
        bytes >= least + occupants.desktop_bytes
            ? detector_condition(detector, FINDING_UNATTRIBUTED_MEMORY, gpu, NULL)
            : NULL;
    if (!condition || !detector_persists(detector, condition, UNATTRIBUTED_SECONDS))
        return;

    Report report = {FINDING_UNATTRIBUTED_MEMORY, gpu, .at_most = SEVERITY_NOTICE,
                     .seconds = detector->now - condition->since};
    bool is_contained = value_known(snapshot->host.pid_notice);
    const char *cause = "'warptop ps --all' shows who may hold it";
    if (bytes <= DESKTOP_SHARED_TIMES * occupants.desktop_bytes) {
        cause = "it is likely the buffers that the desktop's programs share";
        report.cure = "Nothing. Closing windows frees it, should a program lack room";
    } else if (occupants.has_job && gpu_vendor(gpu) != VENDOR_NVIDIA) {
        cause = "it is likely the driver's own for a listed program, such as for managed memory";
        report.cure = "Nothing, if it goes when that program ends";
    } else if (occupants.has_job) {
        cause = is_contained
                    ? "it is likely managed memory, or a process's outside this container"
                    : "it is likely managed memory, which the driver credits to no process";
        report.cure = "Nothing, if a listed program uses managed memory. Otherwise look in "
                      "'warptop ps --all' for what is left of a finished job";
    } else if (is_contained) {
        cause = "a process outside this container may hold it";
        report.cure = "Run warptop outside the container to see whose it is";
    } else if (gpu_is_superchip(gpu)) {
        cause = "on this GPU it is likely files that Linux has cached";
        report.cure = "Nothing. Dropping the page cache frees it, should a program lack room";
    } else {
        report.at_most = SEVERITY_WARNING;
    }
    detector_report(detector, snapshot, report,
                    "GPU %d has %s in use that no listed process explains; %s",
                    value_int(gpu->index), format_bytes_in_words(bytes).text, cause);
}

void rules_check_memory(Detector *detector, Snapshot *snapshot, const Gpu *gpu)
{
    check_unattributed(detector, snapshot, gpu);
    bool shows_ram = gpu_vendor(gpu) == VENDOR_INTEL && value_true(gpu->unified_memory);
    if (!value_true(gpu->mig_enabled) && !shows_ram)
        check_room(detector, snapshot, gpu, NULL);
    ARRAY_EACH (mig, snapshot->migs)
        if (value_same_number(mig->gpu, gpu->index))
            check_room(detector, snapshot, gpu, mig);
}
