/* The rule about ranks that pile onto one GPU while others stand idle. */
#include "base/buffer.h"
#include "model/findings/rules.h"
#include "model/select/visible.h"

#define SETTLING_SECONDS 5.0 /* ranks often touch GPU 0 before they choose their own */
#define IDLE_PERCENT 10

enum {
    MOST_NAMED = 8
};

static bool is_idle(const Snapshot *snapshot, const Gpu *gpu)
{
    return !gpu_count_computing(snapshot, gpu) && gpu_accounts_for_all(gpu) &&
           value_or_nan(gpu->util_percent) < IDLE_PERCENT &&
           !(value_or_nan(gpu->memory_unattributed_bytes) >= GIB);
}

bool detector_moment_needs_jobs(const Snapshot *snapshot)
{
    bool any_idle = false;
    bool any_shared = false;
    ARRAY_EACH (gpu, snapshot->gpus) {
        any_idle |= is_idle(snapshot, gpu);
        any_shared |= gpu_count_computing(snapshot, gpu) > 1;
    }
    return any_idle && any_shared;
}

/* Leaves `devices` empty where that cannot be known. */
static void find_allowed(const Snapshot *snapshot, const Process *process, Devices *devices)
{
    Value setting = process->visible_devices;
    Visibility visibility = visibility_of(process);
    devices->count = 0;
    bool unrestricted = setting.status == VALUE_NONE && !value_known(process->container_id);
    if (unrestricted || visibility_is_set(&visibility))
        visible_resolve(snapshot, &visibility, devices);

    /* It must be numbering GPUs differently, as in a cgroup, if it runs on none of those. */
    if (!devices_include(devices, process->gpu))
        devices->count = 0;
}

static void add_to_list(Buffer *list, size_t position, int number)
{
    if (position < MOST_NAMED)
        buffer_printf(list, "%s%d", position ? ", " : "", number);
    else if (position == MOST_NAMED)
        buffer_add_text(list, " and more");
}

static size_t list_idle_gpus(const Snapshot *snapshot, const JobMember *ranks, size_t count,
                             const Gpu *crowded, Buffer *list)
{
    size_t found = 0;
    Devices allowed = {0};
    ARRAY_EACH (gpu, snapshot->gpus) {
        /* A card of another model, such as the display's, is left alone on purpose. */
        bool would_do = value_same_text(gpu->name, crowded->name) && is_idle(snapshot, gpu) &&
                        !value_true(gpu->mig_enabled) && !finding_against_health(snapshot, gpu);
        bool usable = false;
        for (size_t i = 0; would_do && i < count && !usable; i++) {
            if (value_same_number(ranks[i].lead->gpu, crowded->index)) {
                find_allowed(snapshot, ranks[i].lead, &allowed);
                usable = devices_include(&allowed, gpu->index);
            }
        }
        if (usable)
            add_to_list(list, found++, value_int(gpu->index));
    }
    ARRAY_FREE(allowed);
    return found;
}

static void check_gpu(Detector *detector, Snapshot *snapshot, const JobMember *ranks, size_t count,
                      const Gpu *gpu)
{
    const Process *first = NULL;
    size_t sharing = 0;
    for (size_t i = 0; i < count; i++)
        if (value_same_number(ranks[i].lead->gpu, gpu->index) && !sharing++)
            first = ranks[i].lead;
    if (sharing < 2 || value_true(gpu->mig_enabled))
        return;

    Buffer idle = {0};
    size_t idle_count = list_idle_gpus(snapshot, ranks, count, gpu, &idle);
    const Condition *condition =
        idle_count ? detector_condition(detector, FINDING_RANKS_SHARE_GPU, gpu, first) : NULL;
    if (condition && detector_persists(detector, condition, SETTLING_SECONDS)) {
        char launch[256];
        text_format(launch, sizeof launch, "%s %s", first->job_id.text,
                    value_text_or(first->job_step, ""));
        Report report = {FINDING_RANKS_SHARE_GPU, gpu,
                         .job_id = first->job_id, .rank_count = value_number((double)sharing),
                         .part = launch,          .seconds = detector->now - condition->since};
        detector_report(detector, snapshot, report, "share GPU %d while GPU%s %s %s idle",
                        value_int(gpu->index), text_plural(idle_count), buffer_text(&idle),
                        idle_count == 1 ? "is" : "are");
    }
    buffer_free(&idle);
}

void rules_check_sharing(Detector *detector, Snapshot *snapshot, const JobMember *ranks,
                         size_t count)
{
    ARRAY_EACH (gpu, snapshot->gpus)
        check_gpu(detector, snapshot, ranks, count, gpu);
}
