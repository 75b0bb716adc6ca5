#include "codec/export/export.h"
#include "codec/snapshot_json.h"
#include "fuzz.h"
#include "view/prometheus/metrics.h"
#include "view/report/kernels_html.h"
#include "view/table/jobs_table.h"
#include "view/table/kernel_table.h"
#include "view/table/process_table.h"
#include "view/table/status_table.h"

#include <jansson.h>

enum {
    WIDTH = 100
};

char *fuzz_text(const uint8_t *data, size_t size)
{
    char *text = calloc(size + 1, 1);
    REQUIRE(text);
    return size ? memcpy(text, data, size) : text;
}

static void show_processes(Page *page, const Snapshot *snapshot)
{
    Rows rows = {0};
    Columns columns;
    Grid grid = {.gap = 1};
    ARRAY_EACH (process, snapshot->processes)
        rows_add(&rows, process);
    rows_make_tree(&rows, snapshot, sort_order_for(PROCESS_METRIC(sm_percent)));
    columns_choose(&columns, snapshot, NULL, 2 * WIDTH);
    process_table_fill(&(ProcessTable){snapshot, &rows, 0, rows.count, &columns, .width = WIDTH},
                       &grid);
    grid_finish(&grid, page, WIDTH);
    ARRAY_FREE(rows);
}

static void require_json(const Buffer *text)
{
    json_t *json = json_loads(buffer_text(text), JSON_DECODE_INT_AS_REAL, NULL);
    REQUIRE(json);
    json_decref(json);
}

static void show_kernels(Page *page, const Snapshot *snapshot)
{
    Buffer text = {0};
    Exporter exporter = {EXPORT_TRACE};
    exporter_add(&exporter, &text, snapshot);
    KernelReport report = kernel_report_make(&exporter.kernels, (KernelSelection){0});
    kernel_table_render(page, &report, (KernelLayout){WIDTH, 4, 4});
    kernel_report_free(&report);

    Buffer html = {0};
    kernels_html_write(&html, &exporter.kernels);
    REQUIRE(!strstr(buffer_text(&html), "<script"));
    exporter_finish(&exporter, &text);
    require_json(&text);
    buffer_free(&html);
    buffer_free(&text);
}

void fuzz_show(const Snapshot *snapshot)
{
    Buffer text = {0};
    snapshot_json_write(&text, snapshot);
    require_json(&text);
    metrics_write(&text, &(MetricsInput){snapshot, 1, snapshot, .version = ""},
                  &(MetricsOptions){4, true, true});
    REQUIRE(!strchr(buffer_text(&text), '\033'));
    buffer_free(&text);

    Page page = {0};
    status_table_render(&page, snapshot, WIDTH);
    jobs_table_render(&page, snapshot, WIDTH);
    show_processes(&page, snapshot);
    if (snapshot->traces.count)
        show_kernels(&page, snapshot);
    page_free(&page);
}
