#include "view/text/cells.h"

#include "base/format.h"
#include "view/text/palette.h"
#include "view/text/verbatim.h"

static void add_number(Line *line, Style style, Formatted number, const char *suffix)
{
    line_add(line, style, number.text);
    line_add(line, style, suffix);
}

static void add_flags(Line *line, Style style, UnitId unit, uint64_t flags)
{
    Buffer names = {0};
    unit_add_flag_names(&names, unit, flags, ", ");
    line_add(line, style, names.length ? names.data : "none");
    buffer_free(&names);
}

static void add_quantity(Line *line, Style style, UnitId unit, double number)
{
    static const char *const suffixes[UNIT_THROTTLE + 1] = {
        [UNIT_PERCENT] = "%", [UNIT_CELSIUS] = "°C", [UNIT_WATTS] = "W", [UNIT_MHZ] = "MHz"};
    const double watt_hour = 3600;

    if (unit == UNIT_BYTES || unit == UNIT_BYTE_RATE)
        add_number(line, style, format_bytes(number), unit == UNIT_BYTES ? "" : "/s");
    else if (unit == UNIT_SECONDS)
        add_number(line, style, format_elapsed(number), "");
    else if (unit == UNIT_JOULES && number >= 1000 * watt_hour)
        add_number(line, style, format_fixed(number / watt_hour / 1000, 1), "kWh");
    else if (unit == UNIT_JOULES)
        add_number(line, style, format_fixed(number / watt_hour, 2), "Wh");
    else
        add_number(line, style, format_fixed(number, unit == UNIT_NUMBER),
                   suffixes[unit] ? suffixes[unit] : "");
}

void cell_value(Line *line, Style style, UnitId unit, Value value)
{
    if (!value_known(value)) {
        line_add(line, STYLE_FAINT,
                 value.status == VALUE_NONE          ? "-"
                 : value.status == VALUE_UNSUPPORTED ? "n/a"
                                                     : "?");
        return;
    }
    switch (unit_get(unit)->type) {
    case TYPE_TEXT:
        line_add(line, style, value.text);
        break;
    case TYPE_BOOLEAN:
        line_add(line, style, value_true(value) ? "yes" : "no");
        break;
    case TYPE_NUMBER:
        add_quantity(line, style, unit, value.number);
        break;
    case TYPE_STATS:
        add_quantity(line, style, UNIT_NUMBER, value.stats->mean);
        break;
    case TYPE_TIME:
        line_add(line, style,
                 format_local_time("%Y-%m-%d %H:%M:%S", CLAMP(value.number, 0, 1e11)).text);
        break;
    case TYPE_CHOICE:
        line_add(line, style, unit_choice_name(unit, value_int(value)));
        break;
    case TYPE_FLAGS:
        add_flags(line, style, unit, (uint64_t)value.number);
        break;
    }
}

void cell_part_of(Line *line, Style style, UnitId unit, Value part, Value whole)
{
    if (!value_known(part) || !value_known(whole)) {
        cell_value(line, style, unit, part);
    } else if (unit == UNIT_BYTES) {
        line_add(line, style, format_bytes_of(part.number, whole.number).text);
    } else {
        add_number(line, style, format_fixed(part.number, 0), "/");
        cell_value(line, style, unit, whole);
    }
}

bool gpu_is_slowed_by(const Gpu *gpu, uint64_t reasons)
{
    return (gpu_throttle_bits(gpu) & reasons) && value_int(gpu->health) != HEALTH_OK;
}

void cell_temperature(Line *line, const Gpu *gpu)
{
    /* Cards are built to work within a few degrees of their slowdown temperature. */
    double slowdown = value_or_nan(gpu->slowdown_temperature_celsius);
    bool is_too_hot =
        gpu_is_slowed_by(gpu, THROTTLE_SOFTWARE_THERMAL | THROTTLE_HARDWARE_THERMAL) ||
        (slowdown > 0 && value_or_nan(gpu->temperature_celsius) >= slowdown);
    cell_value(line, is_too_hot ? STYLE_BAD : STYLE_PLAIN, UNIT_CELSIUS, gpu->temperature_celsius);
}

Style gpu_index_style(const Gpu *gpu, Style healthy)
{
    int health = value_int(gpu->health);
    return health == HEALTH_FAULTY     ? STYLE_BAD
           : health == HEALTH_DEGRADED ? STYLE_WARNING
                                       : healthy;
}

void cell_gpu_index(Line *line, const Gpu *gpu)
{
    cell_value(line, gpu_index_style(gpu, STYLE_BOLD), UNIT_ID, gpu->index);
}

bool any_gpu_has(const Snapshot *snapshot, const Metric *metric)
{
    ARRAY_EACH (gpu, snapshot->gpus) {
        ValueStatus status = metric_get(metric, gpu).status;
        if (!gpu_trouble(gpu) && status != VALUE_UNSUPPORTED && status != VALUE_NONE)
            return true;
    }
    return false;
}

const char *gpu_short_name(const Gpu *gpu)
{
    static const char *const brands[] = {"NVIDIA ", "GeForce ",  "Tesla ",
                                         "AMD ",    "Instinct ", "Intel "};
    const char *name = value_text_or(gpu->name, "?");
    TABLE_EACH (brand, brands) /* a name that is only "GPU" and its ids needs its vendor */
        if (text_starts_with(name, *brand) && !text_starts_with(name + strlen(*brand), "GPU "))
            name += strlen(*brand);
    return name;
}

void cell_partition_title(Line *line, Style style, int indent, const Gpu *gpu,
                          const MigInstance *mig)
{
    bool is_mig = !gpu || gpu_vendor(gpu) == VENDOR_NVIDIA;
    line_printf(line, style, "%*s%s%s", indent, "", is_mig ? "MIG " : "",
                value_text_or(mig->profile, is_mig ? "" : gpu_words(gpu)->partition));
}

const char *gpu_trouble(const Gpu *gpu)
{
    switch (value_int(gpu->state)) {
    case GPU_OK:
        return NULL;
    case GPU_LOST:
        return "lost: the driver cannot reach it";
    case GPU_DENIED:
        return "denied: not yours to use";
    case GPU_ASLEEP:
        return "asleep: left so, to save power";
    default:
        return "stale: not answering";
    }
}

void cell_gpu_trouble(Line *line, const Gpu *gpu)
{
    line_add(line, value_int(gpu->state) == GPU_ASLEEP ? STYLE_FAINT : STYLE_BAD, gpu_trouble(gpu));
}

void cell_host_title(Line *line, const Snapshot *snapshot)
{
    if (snapshot->origin == ORIGIN_DEMO) {
        line_add(line, STYLE_INVERSE, " DEMO ");
        line_add(line, STYLE_PLAIN, " ");
    }
    const char *name = value_text_or(snapshot->host.name, "?");
    if (snapshot->origin != ORIGIN_DEMO || text_equal(name, "demo"))
        line_add(line, STYLE_BOLD, snapshot->origin == ORIGIN_DEMO ? "made-up data" : name);
    else
        line_printf(line, STYLE_BOLD, "made-up data from %s", name);
}

Style finding_style(const Finding *finding)
{
    return !finding_warns(finding)                             ? STYLE_FAINT
           : value_int(finding->severity) == SEVERITY_CRITICAL ? STYLE_BAD
                                                               : STYLE_WARNING;
}

void page_add_finding(Page *page, const Finding *finding, Cures cures, int width)
{
    Style style = finding_style(finding);
    Line *line = page_add(page);
    line_add(line, style, finding_warns(finding) ? "! " : "note: ");
    int indent = line->width;
    page_add_wrapped(page, line, style, value_text_or(finding->message, ""), indent, width);

    bool is_wanted = cures == CURES_ALL || (cures == CURES_OF_WARNINGS && finding_warns(finding));
    if (!is_wanted || !value_known(finding->cure))
        return;
    line = page_add(page);
    line_pad(line, indent);
    page_add_wrapped(page, line, STYLE_FAINT, finding->cure.text, indent, width);
}

void page_add_findings(Page *page, const Snapshot *snapshot, Cures cures, int width)
{
    ARRAY_EACH (finding, snapshot->findings)
        page_add_finding(page, finding, cures, width);
}

static void add_caveat(Page *page, const char *text, int width)
{
    Line *line = page_add(page);
    line_add(line, STYLE_FAINT, "note: ");
    page_add_wrapped(page, line, STYLE_FAINT, text, line->width, width);
}

static bool lists_in_part(const Snapshot *snapshot, const Gpu *gpu)
{
    (void)snapshot;
    return gpu_lists_in_part(gpu);
}

static bool gives_time_awake(const Snapshot *snapshot, const Gpu *gpu)
{
    (void)snapshot;
    return value_int(gpu->util_source) == UTIL_FROM_TIME_AWAKE;
}

static void add_gpu_caveats(Page *page, const Snapshot *snapshot, int width)
{
    static const struct {
        bool (*applies)(const Snapshot *, const Gpu *);
        const char *lead, *rest;
    } caveats[] = {
        {gpu_hides_processes, "the process list is unavailable for GPU ", ""},
        {lists_in_part, "the process list is partial for GPU ",
         ": it has all of yours, but only root on the host sees everyone's"},
        {gives_time_awake, "utilisation is the time awake for GPU ",
         ", which reads high under a light load"},
    };
    TABLE_EACH (caveat, caveats) {
        Buffer text = {0};
        ARRAY_EACH (gpu, snapshot->gpus)
            if (caveat->applies(snapshot, gpu))
                buffer_printf(&text, "%s%s%s%d", text.length ? ", " : caveat->lead,
                              value_text_or(gpu->host, ""), value_known(gpu->host) ? ":" : "",
                              value_int(gpu_own_index(gpu)));
        if (text.length) {
            buffer_add_text(&text, caveat->rest);
            add_caveat(page, buffer_text(&text), width);
        }
        buffer_free(&text);
    }
}

void page_add_caveats(Page *page, const Snapshot *snapshot, int width)
{
    if (value_known(snapshot->host.driver_notice))
        add_caveat(page, snapshot->host.driver_notice.text, width);
    add_gpu_caveats(page, snapshot, width);

    Buffer text = {0};
    ARRAY_EACH (process, snapshot->processes) {
        if (value_known(process->unresolved_reason)) {
            buffer_clear(&text);
            buffer_printf(&text, "pid %d%s%s is unresolved. %s", value_int(process->pid),
                          value_known(process->host) ? " on " : "",
                          value_text_or(process->host, ""), process->unresolved_reason.text);
            add_caveat(page, buffer_text(&text), width);
            break;
        }
    }

    int hidden = value_int(snapshot->host.holders_hidden_count);
    if (hidden > 0) {
        buffer_clear(&text);
        buffer_printf(
            &text,
            "privilege hides the open files of %d process%s; root can see whether they hold a GPU",
            hidden, hidden == 1 ? "" : "es");
        add_caveat(page, buffer_text(&text), width);
    }
    buffer_free(&text);
}
