#include "compat/smi/table.h"

#include "view/text/verbatim.h"

#define ELLIPSIS "..."

enum {
    GPU_NAME_WIDTH = 27
};

/* What differs between releases. Widths are in characters. */
typedef struct {
    int extra; /* columns that the middle has gained since 535 */
    int pid_width, name_width;
    int gap_width; /* of the blank line between boxes */
    const char *mig_titles;
} Layout;

static const Layout narrow = {
    .pid_width = 10,
    .name_width = 38,
    .gap_width = 89,
    .mig_titles = "| GPU  GI  CI  MIG |                   Memory-Usage |        Vol|      Shared   "
                  "        |\n"
                  "|      ID  ID  Dev |                     BAR1-Usage | SM     Unc| CE ENC DEC "
                  "OFA JPG    |\n",
};

static const Layout wide = {
    .extra = 2,
    .pid_width = 16,
    .name_width = 32,
    .mig_titles = "| GPU  GI  CI  MIG |              Shared Memory-Usage |        Vol|        "
                  "Shared         |\n"
                  "|      ID  ID  Dev |                Shared BAR1-Usage | SM     Unc| CE ENC  DEC "
                  " OFA  JPG |\n",
};

/* The widths of a box's columns, which end in 0. */
#define WHOLE_BOX(layout) ((const int[]){87 + (layout)->extra, 0})
#define GPU_BOX(layout) ((const int[]){41, 22 + (layout)->extra, 22, 0})
#define MIG_BOX(layout) ((const int[]){18, 32 + (layout)->extra, 11, 23, 0})

/* `glyphs` are the left end, the line, the joint and the right end. */
static void add_rule(Buffer *out, const int *widths, const char *glyphs)
{
    buffer_add_char(out, glyphs[0]);
    for (; *widths; widths++) {
        buffer_add_repeated(out, glyphs[1], (size_t)*widths);
        buffer_add_char(out, glyphs[widths[1] ? 2 : 3]);
    }
    buffer_add_char(out, '\n');
}

static void add_sentence(Buffer *out, const Layout *layout, const char *sentence)
{
    buffer_printf(out, "|%-*s|\n", WHOLE_BOX(layout)[0], sentence);
}

static void begin_box(Buffer *out, const Layout *layout, const char *title)
{
    buffer_printf(out, "%*s\n", layout->gap_width, "");
    add_rule(out, WHOLE_BOX(layout), "+-++");
    add_sentence(out, layout, title);
}

/* What stands for a value that is not known. */
static const char *absence_of(Value value)
{
    return value.driver_code ? "ERR!" : "N/A";
}

/* The same for a GPU's reading. All are errors while the GPU is lost or does not answer. */
static const char *absence_on(const Gpu *gpu, Value value)
{
    return value_int(gpu->state) == GPU_OK ? absence_of(value) : "ERR!";
}

static Formatted suffixed(Value value, SmiStyle style, const char *suffix, const char *unknown)
{
    Formatted result;
    text_format(result.text, sizeof result.text, "%s%s", smi_number(value, style, unknown).text,
                value_known(value) ? suffix : "");
    return result;
}

static Formatted mebibytes(Value bytes)
{
    return suffixed(bytes, SMI_MIB, "MiB", absence_of(bytes));
}

static Formatted whole(Value value)
{
    return smi_number(value, SMI_WHOLE, absence_of(value));
}

static Formatted reading(const Gpu *gpu, Value value, SmiStyle style, const char *suffix)
{
    return suffixed(value, style, suffix, absence_on(gpu, value));
}

static const char *on_or_off(const Gpu *gpu, Value value)
{
    return !value_known(value) ? absence_on(gpu, value) : value_true(value) ? "On" : "Off";
}

static void add_heading(Buffer *out, const Layout *layout, const Snapshot *snapshot)
{
    const char *driver = value_text_or(snapshot->host.driver_version, "N/A");
    const char *cuda = value_text_or(snapshot->host.cuda_version, "N/A");
    buffer_printf(out, "%s       \n", format_local_time(TIME_AS_CTIME, snapshot->time).text);
    add_rule(out, WHOLE_BOX(layout), "+-++");
    buffer_printf(out, "| NVIDIA-SMI %-22s ", driver);
    if (smi_release(snapshot) == SMI_610)
        buffer_printf(out, "KMD Version: %-13s CUDA UMD Version: %-8s |\n", driver, cuda);
    else
        buffer_printf(out, "Driver Version: %-*s CUDA Version: %-8s |\n", 12 + layout->extra,
                      driver, cuda);

    add_rule(out, GPU_BOX(layout), layout == &narrow ? "|-++" : "+-++");
    buffer_printf(out,
                  "| GPU  Name                 Persistence-M | Bus-Id%*s | Volatile Uncorr. ECC |\n"
                  "| Fan  Temp   Perf          Pwr:Usage/Cap | %*s | GPU-Util  Compute M. |\n"
                  "|%41s| %*s |               MIG M. |\n",
                  14 + layout->extra, "Disp.A", 20 + layout->extra, "Memory-Usage", "",
                  20 + layout->extra, "");
    add_rule(out, GPU_BOX(layout), "|=+|");
}

static void add_gpu_name(Buffer *out, const char *name)
{
    if (count_characters(name) <= GPU_NAME_WIDTH) {
        add_padded(out, name, GPU_NAME_WIDTH);
        return;
    }
    const char *end = skip_characters(name, GPU_NAME_WIDTH - strlen(ELLIPSIS));
    buffer_printf(out, "%.*s" ELLIPSIS, (int)(end - name), name);
}

/* The count where there is one to give; under MIG, each instance has its own. */
static Formatted describe_ecc(const Gpu *gpu)
{
    bool is_off = value_known(gpu->ecc_enabled) && !value_true(gpu->ecc_enabled);
    Value count = is_off || value_true(gpu->mig_enabled) ? (Value){0} : gpu->ecc_uncorrected_count;
    return smi_number(count, SMI_WHOLE,
                      on_or_off(gpu, count.driver_code ? count : gpu->ecc_enabled));
}

static const char *describe_compute_mode(const Gpu *gpu)
{
    static const char *const words[] = {
        [COMPUTE_DEFAULT] = "Default",
        [COMPUTE_EXCLUSIVE_THREAD] = "E. Thread",
        [COMPUTE_PROHIBITED] = "Prohibited",
        [COMPUTE_EXCLUSIVE_PROCESS] = "E. Process",
    };
    size_t mode = (size_t)value_int(gpu->compute_mode);
    return mode < COUNT_OF(words) ? words[mode] : absence_on(gpu, gpu->compute_mode);
}

static void add_gpu(Buffer *out, const Layout *layout, const Gpu *gpu)
{
    int extra = layout->extra;
    buffer_printf(out, "| %3s  ", whole(gpu->index).text);
    add_gpu_name(out, value_text_or(gpu->name, absence_on(gpu, gpu->name)));
    buffer_printf(out, "    %-3.3s | %*s %3.3s | %20s |\n", on_or_off(gpu, gpu->persistence_mode),
                  16 + extra, value_text_or(gpu->pci_bus_id, absence_on(gpu, gpu->pci_bus_id)),
                  on_or_off(gpu, gpu->display_active), describe_ecc(gpu).text);

    buffer_printf(out, "|%4s%6s%6s%*s /%*s |", reading(gpu, gpu->fan_percent, SMI_WHOLE, "%").text,
                  reading(gpu, gpu->temperature_celsius, SMI_WHOLE, "C").text,
                  reading(gpu, gpu->performance_state, SMI_PSTATE, "").text, 17 - extra / 2,
                  reading(gpu, gpu->power_watts, SMI_WHOLE, "W").text, 5 + extra / 2,
                  reading(gpu, gpu->power_limit_watts, SMI_WHOLE, "W").text);
    if (value_known(gpu->memory_used_bytes))
        buffer_printf(out, "%*s /%*s |", 10 + extra / 2, mebibytes(gpu->memory_used_bytes).text,
                      9 + extra / 2, mebibytes(gpu->memory_total_bytes).text);
    else
        buffer_printf(out, "%*s |", 21 + extra, absence_on(gpu, gpu->memory_used_bytes));
    buffer_printf(out, "%8s%13s |\n", reading(gpu, gpu->util_percent, SMI_WHOLE, "%").text,
                  describe_compute_mode(gpu));

    Value pending = gpu->mig_enabled_pending;
    buffer_printf(
        out, "|%41s|%*s|%21s |\n", "", 22 + extra, "",
        reading(gpu, value_known(pending) ? gpu->mig_enabled : pending, SMI_ENABLED, "").text);
    add_rule(out, GPU_BOX(layout), "+-++");
}

static void add_instance(Buffer *out, const Layout *layout, const MigInstance *mig)
{
    int margin = 2 + layout->extra;
    buffer_printf(out, "|%3s%5s%4s%4s  |%19s / %8s%*s|%3s%7s |%3s%4s%5s%5s%5s |\n",
                  whole(mig->gpu).text, whole(mig->gpu_instance).text,
                  whole(mig->compute_instance).text, whole(mig->index).text,
                  mebibytes(mig->memory_used_bytes).text, mebibytes(mig->memory_total_bytes).text,
                  margin, "", whole(mig->sm_count).text, whole(mig->ecc_uncorrected_count).text,
                  whole(mig->copy_engine_count).text, whole(mig->encoder_count).text,
                  whole(mig->decoder_count).text, whole(mig->optical_flow_count).text,
                  whole(mig->jpeg_count).text);
    buffer_printf(out, "|%18s|%19s / %8s%*s|%11s|%23s|\n", "", mebibytes(mig->bar1_used_bytes).text,
                  mebibytes(mig->bar1_total_bytes).text, margin, "", "", "");
    add_rule(out, MIG_BOX(layout), "+-++");
}

static void add_instances(Buffer *out, const Layout *layout, const Snapshot *snapshot)
{
    begin_box(out, layout, " MIG devices:");
    add_rule(out, MIG_BOX(layout), "+-++");
    buffer_printf(out, "%s|%18s|%*s|%11s|%23s|\n", layout->mig_titles, "", MIG_BOX(layout)[1], "",
                  "ECC", "");
    add_rule(out, MIG_BOX(layout), "|=+|");
    ARRAY_EACH (gpu, snapshot->gpus)
        ARRAY_EACH (mig, snapshot->migs)
            if (value_same_number(mig->gpu, gpu->index))
                add_instance(out, layout, mig);
    if (!snapshot->migs.count) {
        add_sentence(out, layout, "  No MIG devices found");
        add_rule(out, WHOLE_BOX(layout), "+-++");
    }
}

static void add_process(Buffer *out, const Layout *layout, const Snapshot *snapshot,
                        const Process *process)
{
    const MigInstance *mig = smi_instance_of(snapshot, process);
    buffer_printf(out, "|%5s%6s%5s%*s%7s   ", whole(process->gpu).text,
                  suffixed(mig->gpu_instance, SMI_WHOLE, " ", "N/A").text,
                  suffixed(mig->compute_instance, SMI_WHOLE, " ", "N/A").text, layout->pid_width,
                  whole(process->pid).text,
                  smi_number(process->type, SMI_PROCESS_TYPE, "N/A").text);

    Buffer storage = {0};
    const char *name = smi_process_name(&storage, process);
    int excess = count_characters(name) - layout->name_width;
    if (excess > 0)
        buffer_printf(out, ELLIPSIS "%s", skip_characters(name, excess + (int)strlen(ELLIPSIS)));
    else
        add_padded(out, name, layout->name_width);
    buffer_free(&storage);
    buffer_printf(out, "%*s |\n", 12 + layout->extra,
                  suffixed(process->gpu_memory_bytes, SMI_MIB_DOWN, "MiB", "N/A     ").text);
}

static void add_processes(Buffer *out, const Layout *layout, const Snapshot *snapshot)
{
    begin_box(out, layout, " Processes:");
    int name_width = layout->name_width + 2 + layout->extra;
    buffer_printf(out, "|  GPU   GI   CI%*s   Type   %-*sGPU Memory |\n", layout->pid_width + 1,
                  "PID", name_width, "Process name");
    buffer_printf(out, "|        ID   ID%*sUsage      |\n", layout->pid_width + 11 + name_width,
                  "");
    add_rule(out, WHOLE_BOX(layout), "|=+|");

    size_t length_without_rows = out->length;
    ARRAY_EACH (gpu, snapshot->gpus) {
        ProcessList processes = smi_processes_on(snapshot, gpu);
        ARRAY_EACH (process, processes)
            add_process(out, layout, snapshot, process);
        if (!processes.count && gpu_hides_processes(snapshot, gpu)) {
            char sentence[64];
            text_format(sentence, sizeof sentence, "  The processes of GPU %s cannot be listed",
                        whole(gpu->index).text);
            add_sentence(out, layout, sentence);
        }
        ARRAY_FREE(processes);
    }
    if (out->length == length_without_rows)
        add_sentence(out, layout, "  No running processes found");
    add_rule(out, WHOLE_BOX(layout), "+-++");
}

void smi_write_table(Buffer *out, const Snapshot *snapshot)
{
    const Layout *layout = smi_release(snapshot) == SMI_535 ? &narrow : &wide;
    add_heading(out, layout, snapshot);
    bool any_split = false;
    ARRAY_EACH (gpu, snapshot->gpus) {
        add_gpu(out, layout, gpu);
        any_split |= value_true(gpu->mig_enabled);
    }
    if (any_split)
        add_instances(out, layout, snapshot);
    add_processes(out, layout, snapshot);
}

void smi_write_list(Buffer *out, const Snapshot *snapshot)
{
    ARRAY_EACH (gpu, snapshot->gpus) {
        if (!value_known(gpu->uuid)) /* scripts count these lines as GPUs to use */
            continue;
        buffer_printf(out, "GPU %s: %s (UUID: %s)\n", whole(gpu->index).text,
                      value_text_or(gpu->name, "N/A"), gpu->uuid.text);
        ARRAY_EACH (mig, snapshot->migs)
            if (value_same_number(mig->gpu, gpu->index))
                buffer_printf(out, "  MIG %-11s Device %2s: (UUID: %s)\n",
                              value_text_or(mig->profile, "N/A"), whole(mig->index).text,
                              value_text_or(mig->uuid, "N/A"));
    }
}

void smi_write_version(Buffer *out, const Snapshot *snapshot)
{
    const char *driver = value_text_or(snapshot->host.driver_version, "N/A");
    const char *cuda = value_text_or(snapshot->host.cuda_version, "N/A");
    buffer_printf(out, "NVIDIA-SMI version  : %s\nNVML version        : %.*s\n", driver,
                  smi_release_length(driver), driver);
    if (smi_release(snapshot) == SMI_610)
        buffer_printf(out,
                      "DRIVER version      : Deprecated, see \"KMD version\" instead\n"
                      "CUDA version        : Deprecated, see \"CUDA UMD version\" instead\n"
                      "KMD version         : %s\nCUDA UMD version    : %s\n",
                      driver, cuda);
    else
        buffer_printf(out, "DRIVER version      : %s\nCUDA Version        : %s\n", driver, cuda);
}

int smi_release_length(const char *version)
{
    size_t major = strspn(version, "0123456789");
    return (int)(version[major] == '.' ? major + 1 + strspn(version + major + 1, "0123456789")
                                       : strlen(version));
}
