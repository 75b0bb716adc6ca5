#include "model/select/pick.h"
#include "cli/command.h"
#include "cli/session.h"
#include "os/clock.h"

static void print_choice(const Watch *watch, const Options *options, const Devices *devices,
                         const GpuList *all, Error *error)
{
    bool by_index = options->given[OPTION_INDICES];
    Visibility visibility = visibility_read(getenv);
    Buffer text = {0};
    pick_add_value(&text, all, devices, (size_t)options->number, by_index, &visibility);
    buffer_add_char(&text, '\n');
    console_write(&text, error);
    buffer_free(&text);

    if (watch->snapshot.origin == ORIGIN_DEMO)
        console_complain("DEMO: these GPUs are made up");
    if (options->number > 1 && devices->items[0].mig &&
        gpu_vendor(devices->items[0].gpu) == VENDOR_NVIDIA)
        console_complain("a CUDA process may use only the first of these MIG instances");
    if (by_index && !watch->indices_agree)
        console_complain("these GPUs differ, so use the indices with CUDA_DEVICE_ORDER=PCI_BUS_ID");
}

static void print_reasons(const Snapshot *snapshot, PickRequest request)
{
    Buffer reasons = {0};
    pick_add_reasons(&reasons, snapshot, request, "\n");
    const char *cursor = buffer_text(&reasons);
    for (Span reason; text_next_token(&cursor, "\n", &reason);)
        console_complain("%.*s", (int)reason.length, reason.start);
    buffer_free(&reasons);
}

static void choose(Watch *watch, const Options *options, Error *error)
{
    bool waits = options->given[OPTION_WAIT];
    double give_up_at =
        options->given[OPTION_TIMEOUT] ? clock_monotonic() + options->timeout : INFINITY;
    Snapshot *snapshot = &watch->snapshot;
    PickRequest request = {(size_t)options->number, options->min_free};
    Devices devices = {0};
    GpuList all = {0};

    /* Ordinals depend on GPUs that the filter drops, so it is applied here and not by the watch.
     */
    Filter filter = watch->filter;
    watch->filter = (Filter){0};
    for (bool first = true;
         watch_next(watch, error) && (!first || filter_check(&filter, snapshot, error));
         first = false) {
        all.count = 0;
        ARRAY_EACH (gpu, snapshot->gpus)
            ARRAY_ADD(all, *gpu);
        filter.vendors = 1U << snapshot_main_vendor(snapshot); /* a value names one vendor's */
        request.whole_gpus_only =
            options->given[OPTION_INDICES] && filter.vendors == VENDORS_NVIDIA;
        filter_apply(&filter, snapshot);
        if (pick_devices(snapshot, request, &devices)) {
            print_choice(watch, options, &devices, &all, error);
            break;
        }

        if (!waits || clock_monotonic() >= give_up_at || pick_is_hopeless(snapshot, request)) {
            print_reasons(snapshot, request);
            pick_explain_shortage(snapshot, request, devices.count, error);
            break;
        }
        if (first && console_is_watched()) {
            print_reasons(snapshot, request);
            console_complain("waiting: %zu of %d found", devices.count, options->number);
        }
        source_schedule(watch->source, MIN(watch->source->due_at, give_up_at));
    }
    ARRAY_FREE(devices);
    ARRAY_FREE(all);
}

static ErrorKind run_pick(const Options *options, Error *error)
{
    Watch watch;
    if (session_open(&watch, options, PICK_DEMAND,
                     options->given[OPTION_WAIT] ? SESSION_ENDLESS : 0, error)) {

        watch.detector.reports_at_once = true;
        choose(&watch, options, error);
    }
    watch_close(&watch);
    return error->kind;
}

const Command pick_command = {
    .name = "pick",
    .summary = "Free, healthy GPUs, as a value for CUDA_VISIBLE_DEVICES or its like.",
    .options = OPTIONS(OPTION_NUMBER, OPTION_MIN_FREE, OPTION_WAIT, OPTION_INDICES, OPTION_GPU,
                       OPTION_VISIBLE, OPTIONS_SOURCE),
    .examples = "gpus=$(warptop pick -n 2) && CUDA_VISIBLE_DEVICES=$gpus python train.py\n"
                "gpus=$(warptop pick --vendor amd) && ROCR_VISIBLE_DEVICES=$gpus ./app\n"
                "warptop pick --min-free 20G --wait --timeout 1h\n",
    .run = run_pick,
};
