#include "model/pick.h"
#include "base/clock.h"
#include "base/format.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/session.h"

#include <unistd.h>

typedef ARRAY(int) Indices;

/* CUDA counts only the GPUs that it may open. */
static int cuda_ordinal(const Gpu *gpu, const Indices *denied)
{
    int ordinal = value_int(gpu->index);
    ARRAY_EACH (index, *denied)
        ordinal -= *index < value_int(gpu->index);
    return ordinal;
}

static void print_choice(const Monitor *monitor, const Options *options, const Devices *devices,
                         const Indices *denied, Error *error)
{
    bool by_index = options_have(options, OPT(INDICES));
    Buffer text = {0};
    for (const Device *device = devices->items; device < devices->items + options->number;
         device++) {
        buffer_add_text(&text, text.length ? "," : "");
        if (by_index)
            buffer_printf(&text, "%d", cuda_ordinal(device->gpu, denied));
        else
            buffer_add_text(&text, device->mig ? device->mig->uuid.text : device->gpu->uuid.text);
    }
    buffer_add_char(&text, '\n');
    output_write(&text, error);
    buffer_free(&text);

    if (monitor->snapshot.origin == ORIGIN_DEMO)
        output_complain("DEMO: these GPUs are made up");
    if (options->number > 1 && devices->items[0].mig)
        output_complain("a CUDA process may use only the first of these MIG instances");
    if (by_index && !monitor->indices_agree)
        output_complain("these GPUs differ, so use the indices with CUDA_DEVICE_ORDER=PCI_BUS_ID");
}

static void fail_for_too_few(const Snapshot *snapshot, const Options *options, size_t found,
                             Error *error)
{
    char room[64] = "";
    if (options->min_free > 0)
        text_format(room, sizeof room, " with %s free",
                    format_bytes_in_words(options->min_free).text);
    error_set(error, ERROR_NO_GPU,
              "%stoo few %shealthy GPUs%s: %d wanted and %zu found; 'warptop status' shows why",
              snapshot->origin == ORIGIN_DEMO ? "DEMO: " : "", room[0] ? "" : "free, ", room,
              options->number, found);
}

/* Whole GPUs if there are enough, and otherwise whichever kind there are more of. */
static void find_devices(const Snapshot *snapshot, const Options *options, Devices *devices)
{
    pick_candidates(snapshot, (PickRules){options->min_free, false}, devices);
    if (devices->count >= (size_t)options->number || options_have(options, OPT(INDICES)))
        return;
    Devices instances = {0};
    pick_candidates(snapshot, (PickRules){options->min_free, true}, &instances);
    if (instances.count > devices->count)
        SWAP(*devices, instances);
    ARRAY_FREE(instances);
}

static void choose(Monitor *monitor, const Options *options, Error *error)
{
    bool waits = options_have(options, OPT(WAIT));
    double give_up_at =
        options_have(options, OPT(TIMEOUT)) ? clock_monotonic() + options->timeout : INFINITY;
    Snapshot *snapshot = &monitor->snapshot;
    Devices devices = {0};
    Indices denied = {0};

    /* Ordinals depend on GPUs that the filter drops, so it is applied here and not by the monitor.
     */
    Filter filter = monitor->filter;
    monitor->filter = (Filter){0};
    for (bool first = true;
         session_next(monitor, error) && (!first || filter_check(&filter, snapshot, error));
         first = false) {
        denied.count = 0;
        ARRAY_EACH (gpu, snapshot->gpus)
            if (value_int(gpu->state) == GPU_DENIED)
                ARRAY_ADD(denied, value_int(gpu->index));
        filter_apply(&filter, snapshot);
        find_devices(snapshot, options, &devices);
        if (devices.count >= (size_t)options->number) {
            print_choice(monitor, options, &devices, &denied, error);
            break;
        }

        size_t most_ever = snapshot->gpus.count + snapshot->migs.count;
        if (!waits || clock_monotonic() >= give_up_at ||
            (most_ever && most_ever < (size_t)options->number)) {
            fail_for_too_few(snapshot, options, devices.count, error);
            break;
        }
        if (first && isatty(STDERR_FILENO))
            output_complain("waiting: %zu of %d found", devices.count, options->number);
        monitor->source->due_at = monitor->source->wake_at =
            MIN(monitor->source->due_at, give_up_at);
    }
    ARRAY_FREE(devices);
    ARRAY_FREE(denied);
}

static ErrorKind run_pick(const Options *options, Error *error)
{
    Monitor monitor;
    if (session_open(&monitor, options, GROUP_HEALTH | GROUP_XID | GROUP_MODES | GROUP_AWAKE,
                     options_have(options, OPT(WAIT)) ? SESSION_ENDLESS : 0, error)) {
        monitor.source->demand.eager = true;
        monitor.analyst.hasty = true;
        choose(&monitor, options, error);
    }
    monitor_close(&monitor);
    return error->kind;
}

const Command pick_command = {
    .name = "pick",
    .summary = "Free, healthy GPUs, as a value for CUDA_VISIBLE_DEVICES.",
    .options = OPT(NUMBER) | OPT(MIN_FREE) | OPT(WAIT) | OPT(INDICES) | OPT(GPU) | OPT(VISIBLE) |
               OPTS_SOURCE,
    .examples = "gpus=$(warptop pick -n 2) && CUDA_VISIBLE_DEVICES=$gpus python train.py\n"
                "warptop pick --min-free 20G --wait --timeout 1h\n",
    .run = run_pick,
};
