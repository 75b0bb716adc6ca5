/* The screens about the host, one GPU or one process. */
#include "view/table/process_table.h"
#include "view/text/cells.h"
#include "view/tui/draw.h"

enum {
    LABEL_WIDTH = 11,
    FACT_WIDTH = 52,
    FACT_GAP = 2,
    LEAST_GRAPH_LINES = 7
};

/* A label and a sentence in which each {key} stands for that metric's value. */
typedef struct {
    const char *label, *pattern;
    Vendors only; /* none for a fact about every vendor's GPUs */
} Fact;

#define NVIDIA VENDORS_NVIDIA
#define AMD (1U << VENDOR_AMD)
#define OTHERS (VENDORS_ALL & ~VENDORS_NVIDIA)

static const Fact host_facts[] = {
    {"Host", "{name}, {state}"},
    {"Driver", "{driver_version}, for CUDA up to {cuda_version}", NVIDIA},
    {"Driver", "{driver_version}", OTHERS},
    {"CPU", "{cpu_percent} of {cpu_count} CPUs"},
    {"Load", "{load_1m}, {load_5m} and {load_15m} over 1, 5 and 15 min"},
    {"RAM", "{memory_used_bytes} of {memory_total_bytes}"},
    {"Swap", "{swap_used_bytes} of {swap_total_bytes}"},
    {"Disks", "read {disk_read_bytes_per_second}, written {disk_write_bytes_per_second}"},
    {"Root disk", "{disk_used_bytes} used, {disk_free_bytes} free, of {disk_total_bytes}"},
    {"Network", "in {network_rx_bytes_per_second}, out {network_tx_bytes_per_second}"},
    {"Library", "{driver_library}", NVIDIA},
};

static const Fact gpu_facts[] = {
    {"Busy", "{util_percent} of the time, memory bus {memory_bus_percent}"},
    {"SMs", "{sm_activity_percent} active, {sm_occupancy_percent} occupied", NVIDIA},
    {"Engines", "tensor {tensor_activity_percent}, DRAM {dram_activity_percent}", NVIDIA},
    {"Video", "encoder {encoder_percent}, decoder {decoder_percent}, {video_clock_mhz}", NVIDIA},
    {"", "from {util_source}", OTHERS},
    {"Video", "encoder {encoder_percent}, decoder {decoder_percent}", OTHERS},
    {"Memory", "{memory_used_bytes} used, {memory_free_bytes} free, of {memory_total_bytes}"},
    {"", "{memory_reserved_bytes} reserved, {memory_unattributed_bytes} unattributed", NVIDIA},
    {"", "{memory_unattributed_bytes} unattributed, unified: {unified_memory}", OTHERS},
    {"BAR1", "{bar1_used_bytes} of {bar1_total_bytes}, unified memory: {unified_memory}", NVIDIA},
    {"Power", "{power_watts} of {power_limit_watts}, {energy_joules} since load"},
    {"Heat", "{temperature_celsius}, memory {memory_temperature_celsius}, slows at "
             "{slowdown_temperature_celsius}"},
    {"Fan", "{fan_percent}"},
    {"SM clock", "{sm_clock_mhz} of {sm_clock_max_mhz}, P-state {performance_state}", NVIDIA},
    {"Clocks", "memory {memory_clock_mhz}, graphics {graphics_clock_mhz}", NVIDIA},
    {"Clocks", "{sm_clock_mhz} of {sm_clock_max_mhz}, memory {memory_clock_mhz}", OTHERS},
    {"Throttle", "{throttle_reasons}"},
    {"PCIe", "gen {pcie_generation} x{pcie_width} of gen {pcie_generation_max} x{pcie_width_max}"},
    {"", "in {pcie_rx_bytes_per_second}, out {pcie_tx_bytes_per_second}", NVIDIA},
    {"NVLink", "in {nvlink_rx_bytes_per_second}, out {nvlink_tx_bytes_per_second}", NVIDIA},
    {"ECC", "{ecc_corrected_count} corrected, {ecc_uncorrected_count} uncorrected"},
    {"", "lifetime {ecc_corrected_lifetime_count} and {ecc_uncorrected_lifetime_count}", NVIDIA},
    {"", "outside memory {ras_corrected_count} and {ras_uncorrected_count}", AMD},
    {"Health", "{health}", OTHERS},
    {"Driver", "{driver}", OTHERS},
    {"ROCm", "device {rocm_index}", AMD},
    {"Health", "{health}, recovery action {recovery_action}", NVIDIA},
    {"Xid", "{xid_count} seen, last {xid_last_code} {xid_last_time}", NVIDIA},
    {"Modes", "compute {compute_mode}, persistence {persistence_mode}", NVIDIA},
    {"Bus", "{pci_bus_id}, minor {minor_number}"},
    {"UUID", "{uuid}"},
};

static const Fact process_facts[] = {
    {"GPU", "{gpu}, type {type}, holds {gpu_memory_bytes}"},
    {"SM", "{sm_percent} (from the {sm_source}), bus {memory_bus_percent}"},
    {"Video", "encoder {encoder_percent}, decoder {decoder_percent}"},
    {"CPU", "{cpu_percent}, {cpu_seconds} in all"},
    {"State", "{state}"},
    {"Waits for", "{waits_for}"},
    {"Run queue", "{cpu_wait_percent} of the time, on {allowed_cpu_count} CPUs"},
    {"Quota", "{cpu_quota} CPUs, throttled {cpu_throttled_percent}"},
    {"Children", "{child_count}, at {children_cpu_percent} CPU"},
    {"Files", "read {io_read_bytes_per_second}, written {io_write_bytes_per_second}"},
    {"RAM", "{rss_bytes}, {rss_percent} of the host's"},
    {"Started", "{start_time}, {run_seconds} ago"},
    {"Process", "{name}, parent {ppid}"},
    {"Owner", "{user}, uid {uid}"},
    {"Job", "{job_id} ({launcher})"},
    {"Job name", "{job_name}"},
    {"Account", "{account}"},
    {"Rank", "{rank} of {world_size}, local {local_rank}"},
    {"Task", "{task}"},
    {"Visible", "{visible_devices}"},
    {"ROCr", "{rocr_visible_devices}", AMD},
    {"HIP", "{hip_visible_devices}", AMD},
    {"ZE mask", "{ze_affinity_mask}", 1U << VENDOR_INTEL},
    {"Partition", "{mig_uuid}", AMD},
    {"MIG", "{mig_uuid}", NVIDIA},
    {"Container", "{container_runtime} {container_id}"},
    {"Named", "{container_name}"},
    {"Pod", "{pod_name}"},
    {"Namespace", "{pod_namespace}"},
    {"Pod UID", "{pod_uid}"},
};

/* Returns whether any of its values applies. */
static bool fill_fact(Line *line, const Fact *fact, const Scope *scope, const void *record)
{
    bool applies = false;
    line_add(line, STYLE_BOLD, fact->label);
    line_pad(line, LABEL_WIDTH);
    for (const char *cursor = fact->pattern; *cursor;) {
        int words = (int)strcspn(cursor, "{");
        line_printf(line, STYLE_FAINT, "%.*s", words, cursor);
        cursor += words;
        Span key;
        const Metric *metric =
            text_next_token(&cursor, "{}", &key) ? metric_find(scope, key) : NULL;
        if (metric) {
            applies |= metric_get(metric, record).status != VALUE_NONE;
            cell_value(line, STYLE_PLAIN, metric->unit, metric_get(metric, record));
            cursor++;
        }
    }
    return applies;
}

/* In as many columns as fit, reading down each. `gpu` says whose facts apply, and may be NULL. */
static void add_facts(Page *page, const Fact *facts, size_t count, const Scope *scope,
                      const void *record, const Gpu *gpu, int width)
{
    Page filled = {0};
    Vendor vendor = gpu ? gpu_vendor(gpu) : VENDOR_NVIDIA;
    for (size_t i = 0; i < count; i++)
        if ((!facts[i].only || vendors_include(facts[i].only, vendor)) &&
            !fill_fact(page_add(&filled), &facts[i], scope, record) && filled.count)
            filled.count--;

    size_t columns = (size_t)MAX((width + FACT_GAP) / (FACT_WIDTH + FACT_GAP - 2), 1);
    size_t rows = (filled.count + columns - 1) / columns;
    int stride = (width + FACT_GAP) / (int)columns;
    for (size_t row = 0; row < rows; row++) {
        Line *line = page_add(page);
        for (size_t i = row; i < filled.count; i += rows) {
            line_pad(line, (int)(i / rows) * stride);
            line_append_clipped(line, &filled.lines.items[i],
                                i + rows < filled.count ? stride - 1 : UNLIMITED_WIDTH);
        }
    }
    page_free(&filled);
}

/* The lines that the graphs get, between what is on the page and what will follow them. */
static int graph_lines(const Ui *ui, const Page *page, const Page *rest)
{
    return MAX(ui->height - 2 - (int)page->count - (int)rest->count, LEAST_GRAPH_LINES);
}

/* Frees the rest. */
static void finish_page(Page *page, Page *rest)
{
    for (size_t i = 0; i < rest->count; i++)
        line_append(page_add(page), &rest->lines.items[i]);
    page_free(rest);
}

static void add_instances(const Ui *ui, Page *page, const Gpu *gpu)
{
    Grid grid = {.gap = 1};
    grid_add_header(&grid, (const char *[]){gpu_vendor(gpu) == VENDOR_NVIDIA ? ">MIG" : ">PART",
                                            "<PROFILE", ">GI", ">CI", ">SM-ACT", ">MEMORY", "<UUID",
                                            NULL});
    ARRAY_EACH (mig, ui->snapshot->migs) {
        if (!value_same_number(mig->gpu, gpu->index))
            continue;
        cell_value(grid_add_cell(&grid), STYLE_PLAIN, UNIT_ID, mig->index);
        cell_value(grid_add_cell(&grid), STYLE_PLAIN, UNIT_TEXT, mig->profile);
        cell_value(grid_add_cell(&grid), STYLE_PLAIN, UNIT_ID, mig->gpu_instance);
        cell_value(grid_add_cell(&grid), STYLE_PLAIN, UNIT_ID, mig->compute_instance);
        cell_value(grid_add_cell(&grid), STYLE_PLAIN, UNIT_PERCENT, mig->sm_activity_percent);
        cell_part_of(grid_add_cell(&grid), STYLE_PLAIN, UNIT_BYTES, mig->memory_used_bytes,
                     mig->memory_total_bytes);
        cell_value(grid_add_cell(&grid), STYLE_FAINT, UNIT_TEXT, mig->uuid);
    }
    grid_finish(&grid, page, UNLIMITED_WIDTH);
}

static void add_processes(const Ui *ui, Page *page, const Gpu *gpu)
{
    Rows rows = {0};
    ARRAY_EACH (process, ui->snapshot->processes) {
        Row *row = value_same_number(process->gpu, gpu->index) ? rows_add(&rows, process) : NULL;
        if (row)
            row->place = busy_order_place(&ui->table.order, ui->snapshot, process);
    }
    if (!rows.count)
        return;
    rows_sort(&rows, ui->preferences.sort);
    Columns columns = ui_columns(ui);
    Grid grid = {.gap = 1};
    process_table_fill(&(ProcessTable){ui->snapshot, &rows, 0, rows.count, &columns,
                                       &ui->preferences.sort, ui->width + ui->page.side_scroll,
                                       ui->preferences.full_commands},
                       &grid);
    page_add(page);
    grid_finish(&grid, page, UNLIMITED_WIDTH);
    ARRAY_FREE(rows);
}

void draw_gpu_details(const Ui *ui, Page *page)
{
    const Gpu *gpu = ui_current_gpu(ui);
    if (!gpu)
        return;
    Line *title = page_add(page);
    line_printf(title, STYLE_INVERSE, " GPU %d ", value_int(gpu->index));
    line_printf(title, STYLE_BOLD, " %s ", value_text_or(gpu->name, ""));
    line_add(title, STYLE_BAD, gpu_trouble(gpu) ? gpu_trouble(gpu) : "");
    ARRAY_EACH (finding, ui->snapshot->findings)
        if (value_same_number(finding->gpu, gpu->index))
            page_add_finding(page, finding, CURES_OF_WARNINGS, ui->width);
    if (value_true(gpu->mig_enabled))
        add_instances(ui, page, gpu);

    Page rest = {0};
    add_facts(&rest, gpu_facts, COUNT_OF(gpu_facts), &gpu_scope, gpu, gpu, ui->width);
    add_processes(ui, &rest, gpu);
    if (ui->preferences.graphs)
        draw_gpu_graphs(ui, page, gpu, graph_lines(ui, page, &rest));
    finish_page(page, &rest);
}

static const Process *find_subject(const Ui *ui, const Snapshot *snapshot)
{
    ARRAY_EACH (process, snapshot->processes)
        if (key_equal(KEY(process_row_key(process)), KEY(ui->page.subject.key)))
            return process;
    const Process *other_row = snapshot_process(snapshot, value_number(ui->page.subject.key.pid));
    return other_row && process_has_key(other_row, ui->page.subject.key) ? other_row : NULL;
}

static void add_subject_title(const Ui *ui, Page *page, const char *what)
{
    Line *title = page_add(page);
    line_printf(title, STYLE_INVERSE, " %s %d ", what, ui->page.subject.key.pid);
    line_printf(title, STYLE_BOLD, " %s", ui->page.subject.label);
}

static void add_paragraph(const Ui *ui, Page *page, const char *label, Style style, Value text)
{
    if (!value_known(text))
        return;
    Line *line = page_add(page);
    line_add(line, STYLE_BOLD, label);
    line_pad(line, LABEL_WIDTH);
    page_add_wrapped(page, line, style, text.text, LABEL_WIDTH, ui->width);
}

void draw_host_details(const Ui *ui, Page *page)
{
    const Host *host = &ui->snapshot->host;
    add_facts(page, host_facts, COUNT_OF(host_facts), &host_scope, host,
              ui->snapshot->gpus.count ? ui->snapshot->gpus.items : NULL, ui->width);
    add_paragraph(ui, page, "Trouble", STYLE_BAD, host->error);
    add_paragraph(ui, page, "Container", STYLE_PLAIN, host->pid_notice);
    if (ui->preferences.graphs)
        draw_host_graphs(ui, page, graph_lines(ui, page, &(Page){0}));
}

void draw_process_details(const Ui *ui, Page *page)
{
    add_subject_title(ui, page, "Process");
    const Snapshot *snapshot = ui->snapshot;
    const Process *process = find_subject(ui, snapshot);
    if (!process) {
        process = find_subject(ui, snapshot = &ui_leavers(ui)->last_seen);
        line_add(page_add(page), STYLE_WARNING,
                 ui->window.is_back ? "It was on no GPU at this time."
                 : process ? "It has exited, or no longer uses a GPU. This is how it was last seen."
                           : "It has exited, or no longer uses a GPU.");
    }
    if (!process)
        return;
    ARRAY_EACH (finding, ui->snapshot->findings)
        if (key_equal(finding_pid_key(ui->snapshot, finding), pid_key(process->host, process->pid)))
            page_add_finding(page, finding, CURES_OF_WARNINGS, ui->width);
    add_paragraph(ui, page, "Unresolved", STYLE_WARNING, process->unresolved_reason);
    add_paragraph(ui, page, "Command", STYLE_PLAIN, process->command);

    Page rest = {0};
    add_facts(&rest, process_facts, COUNT_OF(process_facts), &process_scope, process,
              snapshot_gpu(ui->snapshot, process->gpu), ui->width);
    if (ui->preferences.graphs && history_of_process(&ui->past->history, process))
        draw_process_graphs(ui, page, snapshot, process, graph_lines(ui, page, &rest));
    else if (ui->preferences.graphs)
        line_add(page_add(page), STYLE_FAINT, "Its graphs are no longer kept.");
    finish_page(page, &rest);
}

void draw_environment(const Ui *ui, Page *page)
{
    add_subject_title(ui, page, "Environment of");
    line_add(page_add(page), STYLE_FAINT,
             "As it was at the start. Values that look secret are masked.");
    const Buffer *entries = &ui->page.environment;
    for (size_t at = 0; at < entries->length; at += strlen(entries->data + at) + 1) {
        const char *entry = entries->data + at;
        int name_length = (int)strcspn(entry, "=");
        Line *line = page_add(page);
        line_printf(line, STYLE_ACCENT, "%.*s", name_length, entry);
        line_add(line, STYLE_PLAIN, entry + name_length);
    }
}
