#include "compat/smi/log.h"

#include "compat/smi/log_form.h"
#include "compat/smi/log_lines.h"
#include "view/text/verbatim.h"

enum {
    NARROW_COLON = 42, /* its column in 535, and for processes in every release */
    WIDE_COLON = 55,
};

const char smi_section_names[] =
    "MEMORY,UTILIZATION,ECC,TEMPERATURE,POWER,CLOCK,COMPUTE,PIDS,PERFORMANCE,ROW_REMAPPER";

typedef struct {
    SmiForm form;
    SmiRow row;
    unsigned circumstances; /* of the GPU at hand, for a line's `unless` */
    Buffer value;
} Writer;

SmiSections smi_section_named(const char *name)
{
    int position = text_position(smi_section_names, ",", name);
    return position < 0 ? 0 : 1U << position;
}

static bool includes(SmiSections sections, SmiSection section)
{
    return !sections || (sections & section);
}

Demand smi_log_demand(SmiSections sections)
{
    MetricGroups groups = includes(sections, SECTION_ECC) ? GROUP_BOARD : 0; /* for its layout */
    for (const SmiLogPart *part = smi_log_parts; part->lines; part++)
        for (const SmiLine *line = part->lines; line->depth; line++)
            if (includes(sections, part->section) && part->section != SECTION_PIDS)
                groups |= smi_source_groups(&line->source);
    bool lists_processes = includes(sections, SECTION_PIDS);
    groups |= lists_processes ? GROUP_ARGUMENTS : 0;
    return (Demand){sections ? groups : groups & ~GROUP_SAMPLES, .gpus_only = !lists_processes};
}

static SmiPlace place_of(const SmiLine *line)
{
    return (SmiPlace){line->depth, line->label, line->tag};
}

/* The first line that does not belong to this one. */
static const SmiLine *after(const SmiLine *line)
{
    const SmiLine *next = line + 1;
    while (line->kind != LINE_VALUE && next->depth > line->depth)
        next++;
    return next;
}

static void add_value(Writer *writer, const SmiLine *line)
{
    buffer_clear(&writer->value);
    smi_add_value(&writer->value, &line->source, &writer->row, true, "");
    const char *text = buffer_text(&writer->value);
    bool drops_prefix =
        writer->form.is_xml && line->source.style != SMI_TEXT && text_starts_with(text, "0x");
    smi_form_add(&writer->form, place_of(line), drops_prefix ? text + strlen("0x") : text);
}

static void add_samples(Writer *writer, const SmiLine *line)
{
    Value figures = smi_source_value(&line->source, &writer->row);
    SampleStats stats = value_known(figures) ? *figures.stats : (SampleStats){0};
    const struct {
        const char *label;
        double number;
        SmiStyle style;
    } parts[] = {{"Duration", stats.seconds, SMI_SECONDS},
                 {"Number of Samples", stats.count, SMI_WHOLE},
                 {"Max", stats.highest, line->source.style},
                 {"Min", stats.lowest, line->source.style},
                 {"Avg", stats.mean, line->source.style}};
    smi_form_begin(&writer->form, place_of(line), NULL);
    TABLE_EACH (part, parts) {
        const char *unit = smi_unit(part->style);
        char text[sizeof(Formatted) + 8];
        text_format(text, sizeof text, "%s%s%s",
                    smi_number(value_number(part->number), part->style, "N/A").text,
                    *unit ? " " : "", unit);
        smi_form_add(&writer->form, (SmiPlace){line->depth + 1, part->label},
                     value_known(figures) ? text : "N/A");
    }
}

static void add_line(Writer *writer, const SmiLine *line);

static void add_block(Writer *writer, SmiPlace place, const SmiLine *heading)
{
    smi_form_begin(&writer->form, place, NULL);
    for (const SmiLine *line = heading + 1; line->depth > heading->depth; line = after(line))
        add_line(writer, line);
    smi_form_end(&writer->form, place);
}

static void add_instances(Writer *writer, const SmiLine *line)
{
    const SmiPlace list = {.tag = "mig_devices"};
    size_t count = 0;
    ARRAY_EACH (mig, writer->row.snapshot->migs) {
        if (!value_same_number(mig->gpu, writer->row.gpu->index))
            continue;
        if (!count++)
            smi_form_begin(&writer->form, list, NULL);
        writer->row.mig = mig;
        add_block(writer, place_of(line), line);
    }
    if (count)
        smi_form_end(&writer->form, list);
    else
        smi_form_add(&writer->form, list, "None");
}

static void add_processes(Writer *writer, const SmiLine *line)
{
    SmiRow *row = &writer->row;
    ProcessList processes = smi_processes_on(row->snapshot, row->gpu);
    bool is_hidden = gpu_hides_processes(row->snapshot, row->gpu);
    if (!processes.count && (is_hidden || !writer->form.is_xml)) {
        smi_form_add(&writer->form, place_of(line), is_hidden ? "N/A" : "None");
        return;
    }
    int colon = writer->form.colon;
    writer->form.colon = NARROW_COLON;
    smi_form_begin(&writer->form, place_of(line), NULL);
    ARRAY_EACH (process, processes) {
        row->process = process;
        row->mig = smi_instance_of(row->snapshot, process);
        add_block(writer, (SmiPlace){.tag = "process_info"}, line);
    }
    smi_form_end(&writer->form, place_of(line));
    writer->form.colon = colon;
    row->process = NULL;
    ARRAY_FREE(processes);
}

static void add_line(Writer *writer, const SmiLine *line)
{
    if (line->unless & writer->circumstances)
        return;
    if (line->kind == LINE_SAMPLES)
        add_samples(writer, line);
    else if (line->kind == LINE_INSTANCES)
        add_instances(writer, line);
    else if (line->kind == LINE_PROCESSES)
        add_processes(writer, line);
    else if (line->kind == LINE_PROCESS_NAME)
        smi_form_add(&writer->form, place_of(line),
                     smi_process_name(&writer->value, writer->row.process));
    else if (line->kind == LINE_HEADING &&
             (!line->source.scope || value_known(smi_source_value(&line->source, &writer->row))))
        add_block(writer, place_of(line), line);
    else
        add_value(writer, line);
}

static unsigned ecc_layout(const Gpu *gpu, SmiRelease release)
{
    double generation = value_or_nan(gpu->compute_capability);
    if (value_known(gpu->sram_parity_count) || (release != SMI_535 && generation >= 8))
        return ECC_BY_CHECK;
    return generation < 7.5 ? ECC_BY_BITS : ECC_BY_PLACE;
}

static void add_gpus(Writer *writer, SmiSections sections, unsigned circumstances)
{
    const Snapshot *snapshot = writer->row.snapshot;
    const SmiPlace place = {0, "GPU", "gpu"};
    circumstances |= smi_driver_major(snapshot) < 530 ? BEFORE_530 : FROM_530;
    smi_form_add(&writer->form, (SmiPlace){0, "Attached GPUs", "attached_gpus"},
                 format_fixed((double)writer->row.gpu_count, 0).text);
    ARRAY_EACH (gpu, snapshot->gpus) {
        writer->row.gpu = gpu;
        writer->circumstances =
            circumstances | (sections ? 0 : PLAIN_QUERY) | ecc_layout(gpu, smi_release(snapshot)) |
            (value_known(gpu->shutdown_margin_celsius) ? HAS_MARGINS : NO_MARGINS);
        smi_form_begin(&writer->form, place, value_text_or(gpu->pci_bus_id, "N/A"));
        for (const SmiLogPart *part = smi_log_parts; part->lines; part++)
            for (const SmiLine *line = part->lines; line->depth; line = after(line))
                if (includes(sections, part->section))
                    add_line(writer, line);
        smi_form_end(&writer->form, place);
        buffer_add_char(writer->form.out, '\n');
    }
    buffer_free(&writer->value);
}

/* `new_label` is the one that 610 gives it in the text, or NULL. */
static void add_version(SmiForm *form, SmiPlace place, Value version, const char *new_label)
{
    char text[256];
    text_format(text, sizeof text, "%s%s%s%s", value_text_or(version, "N/A"),
                new_label ? " [Deprecated; will be removed in CUDA 14.0. Use " : "",
                new_label ? new_label : "", new_label ? " instead]" : "");
    smi_form_add(form, place, text);
}

static void add_versions(SmiForm *form, const Snapshot *snapshot, bool renames)
{
    const Host *host = &snapshot->host;
    smi_form_add(form, (SmiPlace){0, "Timestamp", "timestamp"},
                 format_local_time(TIME_AS_CTIME, snapshot->time).text);
    add_version(form, (SmiPlace){0, "Driver Version", "driver_version"}, host->driver_version,
                renames ? "KMD Version" : NULL);
    add_version(form, (SmiPlace){0, "CUDA Version", "cuda_version"}, host->cuda_version,
                renames ? "CUDA UMD Version" : NULL);
    if (renames) {
        add_version(form, (SmiPlace){0, "KMD Version"}, host->driver_version, NULL);
        add_version(form, (SmiPlace){0, "CUDA UMD Version"}, host->cuda_version, NULL);
    }
}

void smi_write_log(Buffer *out, SmiSections sections, SmiRow row)
{
    SmiRelease release = smi_release(row.snapshot);
    Writer writer = {{out, .colon = release == SMI_535 ? NARROW_COLON : WIDE_COLON}, row};
    buffer_add_text(out, "\n==============NVSMI LOG==============\n\n");
    add_versions(&writer.form, row.snapshot, release == SMI_610);
    buffer_add_char(out, '\n');
    add_gpus(&writer, sections, release);
}

/* Collectors choose their parser by the name of the DTD. The newest capture is of 595. */
void smi_write_xml(Buffer *out, SmiRow row)
{
    const SmiPlace root = {.tag = "nvidia_smi_log"};
    int driver = smi_driver_major(row.snapshot);
    Writer writer = {{out, .is_xml = true}, row};
    buffer_printf(out,
                  "<?xml version=\"1.0\" ?>\n"
                  "<!DOCTYPE nvidia_smi_log SYSTEM \"nvsmi_device_v%d.dtd\">\n",
                  driver < 525   ? 11
                  : driver < 580 ? 12
                                 : 13);
    smi_form_begin(&writer.form, root, NULL);
    add_versions(&writer.form, row.snapshot, false);
    add_gpus(&writer, 0, MIN(smi_release(row.snapshot), SMI_590));
    smi_form_end(&writer.form, root);
}
