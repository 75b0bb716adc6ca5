#include "cli/command.h"
#include "cli/session.h"
#include "codec/json.h"
#include "doctor/diagnosis.h"
#include "view/text/cells.h"
#include "watch/sinks.h"

#define PROCESS_WINDOW 2.0 /* seconds */
#define PROCESS_INTERVAL 0.25
#define CUDA_TIMEOUT 30.0

enum {
    MESSAGE_COLUMN = 22
};

static const struct {
    const char *in_json, *label;
    Style style;
} verdicts[] = {
    [VERDICT_OK] = {"ok", "ok", STYLE_GOOD},
    [VERDICT_NOTE] = {"ok", "note", STYLE_FAINT},
    [VERDICT_WARNING] = {"warning", "warning", STYLE_WARNING},
    [VERDICT_PROBLEM] = {"problem", "problem", STYLE_BAD},
};

static void write_json(Buffer *text, const Diagnosis *diagnosis, bool is_demo)
{
    json_open(text, '{');
    json_key(text, "schema");
    json_number(text, SNAPSHOT_SCHEMA, 0);
    json_pair(text, "source", origin_name(is_demo ? ORIGIN_DEMO : ORIGIN_LIVE));
    json_key(text, "ok");
    json_bool(text, diagnosis_worst(diagnosis) != VERDICT_PROBLEM);
    json_field(text, "computing", UNIT_BOOLEAN, diagnosis->computing);

    json_key(text, "checks");
    json_open(text, '[');
    ARRAY_EACH (check, diagnosis->checks) {
        json_open(text, '{');
        json_pair(text, "name", check->name);
        json_pair(text, "verdict", verdicts[check->verdict].in_json);
        json_pair(text, "message", check->message);
        json_pair(text, "cure", check->cure);
        json_close(text, '}');
    }
    json_close(text, ']');

    json_key(text, "cuda_devices");
    if (diagnosis->cuda_answered) {
        json_open(text, '[');
        ARRAY_EACH (device, diagnosis->cuda_devices) {
            json_open(text, '{');
            json_key(text, "ordinal");
            json_number(text, (double)(device - diagnosis->cuda_devices.items), 0);
            json_field(text, "gpu", UNIT_ID, device->gpu);
            json_pair(text, "uuid", value_text_or(device->uuid, NULL));
            json_pair(text, "name", value_text_or(device->name, NULL));
            json_close(text, '}');
        }
        json_close(text, ']');
    } else {
        json_text(text, NULL);
    }
    json_close(text, '}');
    buffer_add_char(text, '\n');
}

static Line *add_indented(Page *page)
{
    Line *line = page_add(page);
    line_pad(line, MESSAGE_COLUMN);
    return line;
}

static void add_cuda_devices(Page *page, const Diagnosis *diagnosis)
{
    ARRAY_EACH (device, diagnosis->cuda_devices) {
        Line *line = add_indented(page);
        line_printf(line, STYLE_PLAIN, "cuda:%d is GPU ",
                    (int)(device - diagnosis->cuda_devices.items));
        cell_value(line, STYLE_PLAIN, UNIT_ID,
                   value_known(device->gpu) ? device->gpu : value_unknown(VALUE_STALE));
        line_printf(line, STYLE_FAINT, "  %s  %.12s", value_text_or(device->name, ""),
                    value_text_or(device->uuid, ""));
    }
}

static void render(Page *page, const Diagnosis *diagnosis, int width)
{
    size_t problems = 0;
    ARRAY_EACH (check, diagnosis->checks) {
        Line *line = page_add(page);
        line_printf(line, verdicts[check->verdict].style, "%-9s", verdicts[check->verdict].label);
        line_add(line, STYLE_BOLD, check->name);
        line_pad(line, MESSAGE_COLUMN);
        page_add_wrapped(page, line, STYLE_PLAIN, check->message, MESSAGE_COLUMN, width);
        if (check->cure) {
            bool is_note = check->verdict == VERDICT_NOTE;
            line = add_indented(page);
            line_add(line, STYLE_ACCENT, is_note ? "" : "cure: ");
            page_add_wrapped(page, line, is_note ? STYLE_FAINT : STYLE_ACCENT, check->cure,
                             MESSAGE_COLUMN, width);
        }
        if (text_equal(check->name, "cuda"))
            add_cuda_devices(page, diagnosis);
        problems += check->verdict == VERDICT_PROBLEM;
    }
    page_add(page);
    if (problems)
        line_printf(page_add(page), STYLE_BAD, "%zu problem%s found.", problems,
                    text_plural(problems));
    else
        line_add(page_add(page), STYLE_GOOD, "The GPUs can be used from here.");
}

static void print_diagnosis(const Diagnosis *diagnosis, const Snapshot *snapshot,
                            const Options *options, Error *error)
{
    bool is_demo = options->given[OPTION_DEMO];
    if (options->given[OPTION_JSON]) {
        Buffer text = {0};
        write_json(&text, diagnosis, is_demo);
        console_write(&text, error);
        buffer_free(&text);
        return;
    }
    Output output = options_output(options);
    Page page = {0};
    if (is_demo)
        cell_host_title(page_add(&page), snapshot);
    render(&page, diagnosis, output.width);
    output_write_page(&output, &page, error);
    page_free(&page);
}

typedef struct {
    int pid;
    TreeActivity activity;
} WatchedTree;

static bool observe(void *context, Watch *watch, Error *error)
{
    (void)error;
    WatchedTree *tree = context;
    tree_activity_add(&tree->activity, &watch->snapshot, tree->pid);
    return true;
}

/* Sets `failure` to what NVIDIA's driver says when it is asked alone, if it fails again. */
static void ask_nvidia_alone(const Options *options, Error *failure)
{
    Options alone = *options;
    alone.vendors = VENDORS_NVIDIA;
    Watch watch;
    if (session_open(&watch, &alone, (Demand){GROUP_CORE}, 0, failure) &&
        watch_next(&watch, failure) && !snapshot_answers(&watch.snapshot))
        error_set(failure, ERROR_NOT_ANSWERING, "the NVIDIA driver is not answering");
    watch_close(&watch);
}

/* `failure` is why there is no snapshot, and becomes why NVIDIA's GPUs are missing from one. */
static void diagnose_all(Diagnosis *diagnosis, const Snapshot *snapshot, const Options *options,
                         Error *failure)
{
    Vendors chosen = options->vendors;
    if (!chosen)
        vendors_parse(getenv(VENDOR_VARIABLE), VENDOR_VARIABLE, &chosen, &(Error){0});
    chosen = chosen ? chosen : VENDORS_ALL;
    bool is_for_nvidia = diagnosis_is_for_nvidia(snapshot, failure, chosen);
    if (diagnosis_misses_nvidia(snapshot, chosen)) {
        ask_nvidia_alone(options, failure);
        is_for_nvidia = failure->kind;
    }
    const Snapshot *of_nvidia = failure->kind ? NULL : snapshot;
    if (is_for_nvidia)
        diagnose_machine(diagnosis, of_nvidia, failure);
    else if (snapshot && snapshot->gpus.count)
        diagnosis->main_vendor = snapshot_main_vendor(snapshot);
    else
        diagnosis_add(diagnosis, "driver", VERDICT_PROBLEM,
                      failure->cure[0] ? failure->cure : "Choose another with --vendor", "%s",
                      snapshot ? "the driver is not answering" : failure->problem);
    diagnose_other_vendors(diagnosis, snapshot, chosen);
    if (snapshot)
        diagnose_gpus(diagnosis, snapshot);

    double timeout = options->given[OPTION_TIMEOUT] ? options->timeout : CUDA_TIMEOUT;
    if (is_for_nvidia)
        diagnose_cuda(diagnosis, of_nvidia, timeout);
    if (is_for_nvidia && !diagnosis->cuda_is_stuck)
        diagnose_tracing(diagnosis, timeout);
}

static ErrorKind run_doctor(const Options *options, Error *error)
{
    WatchedTree tree = {.pid = options->pids.count ? options->pids.items[0] : 0};
    if (options->pids.count > 1) {
        error_set(error, ERROR_USAGE, "doctor takes one pid");
        return error->kind;
    }
    double window = options->given[OPTION_WINDOW] || !tree.pid ? options->window : PROCESS_WINDOW;

    /* It needs every process, to know whether some cannot be named. */
    Watch watch;
    Error failure = {0};
    Inquiry inquiry = {&options->pids, .window = window};
    Demand demand = {GROUPS_FOR_FINDINGS | GROUP_MODES | (tree.pid ? INQUIRY_GROUPS : 0),
                     .usual_vendors = VENDORS_ALL};
    Options often = *options;
    often.interval =
        tree.pid && !options->given[OPTION_INTERVAL] ? PROCESS_INTERVAL : options->interval;
    bool opened = session_open(&watch, &often, demand, window, &failure);
    if (tree.pid)
        watch_add_sink(&watch, sink_to_inquiry(&inquiry));
    watch.filter = (Filter){0};
    watch_add_sink(&watch, (Sink){observe, &tree});
    const Snapshot *snapshot =
        opened && watch_for(&watch, window, &failure) ? &watch.snapshot : NULL;

    if (failure.kind == ERROR_USAGE) {
        *error = failure;
        inquiry_free(&inquiry);
        return session_close(&watch, error);
    }
    Diagnosis diagnosis = {0};
    if (!options->given[OPTION_DEMO])
        diagnose_all(&diagnosis, snapshot, options, &failure);
    else if (snapshot)
        diagnose_gpus(&diagnosis, snapshot);
    if (snapshot && tree.pid) {
        Explanations why = {0};
        inquiry_explain(&inquiry, &why);
        diagnose_process(&diagnosis, &tree.activity, why.items, tree.pid, window);
        explanations_free(&why);
    }
    inquiry_free(&inquiry);
    print_diagnosis(&diagnosis, snapshot, options, error);

    bool cuda_sees_nothing = diagnosis.cuda_answered && !diagnosis.cuda_devices.count;
    bool has_problem = diagnosis_worst(&diagnosis) == VERDICT_PROBLEM;
    ARRAY_KEEP(gpu, watch.snapshot.gpus,
               gpu_vendor(gpu) == diagnosis.main_vendor); /* for the exit code */
    diagnosis_free(&diagnosis);
    ErrorKind result = session_close(&watch, error->kind ? error : &failure);
    return result              ? result
           : cuda_sees_nothing ? ERROR_NO_GPU
           : has_problem       ? ERROR_FAILURE
                               : ERROR_NONE;
}

const Command doctor_command = {
    .name = "doctor",
    .summary = "Whether the GPUs work from here and, if not, why.",
    .options = OPTIONS(OPTION_JSON, OPTION_PID, OPTION_WINDOW, OPTIONS_SOURCE, OPTIONS_LOOKS),
    .examples = "warptop doctor\n"
                "warptop doctor -p 41810      is this process tree computing on a GPU?\n",
    .run = run_doctor,
};
