#include "cli/command.h"
#include "cli/session.h"
#include "codec/csv.h"
#include "codec/json.h"
#include "view/table/process_table.h"
#include "view/text/cells.h"
#include "view/text/palette.h"

enum {
    PIPED_WIDTH = 119, /* chooses the columns where there is no terminal to fit */
    ACTIVITY_FROM_WIDTH = 100,
};

typedef struct {
    const Options *options;
    const Snapshot *snapshot; /* of all the hosts together */
    Hosts hosts;
    Columns columns;
    SortOrder sort;
    Rows rows;
} Listing;

static bool is_demo(const Listing *listing)
{
    return listing->snapshot->origin == ORIGIN_DEMO;
}

/* JSON and CSV get only measured values: no branch totals, and no lifetime average of CPU use. */
static void collect_rows(Listing *listing, bool for_people)
{
    bool as_tree = for_people && listing->options->given[OPTION_TREE];
    ARRAY_EACH (host, listing->hosts) {
        Rows rows = {0};
        ARRAY_EACH (process, host->processes)
            if (for_people)
                rows_add(&rows, process);
            else
                ARRAY_ADD(rows, (Row){.process = *process});
        if (as_tree)
            rows_make_tree(&rows, host, listing->sort);
        else
            rows_sort(&rows, listing->sort);
        ARRAY_EACH (row, rows) {
            row->process.host = host->host.name;
            ARRAY_ADD(listing->rows, *row);
        }
        ARRAY_FREE(rows);
    }
    if (!as_tree && listing->options->sort)
        rows_sort(&listing->rows, listing->sort);
}

static void write_json(const Listing *listing, Buffer *text)
{
    json_open(text, '[');
    ARRAY_EACH (row, listing->rows) {
        json_open(text, '{');
        json_metrics(text, listing->columns.items, listing->columns.count, &row->process);
        if (is_demo(listing)) {
            json_pair(text, "source", origin_name(ORIGIN_DEMO));
        }
        json_close(text, '}');
    }
    json_close(text, ']');
    buffer_add_char(text, '\n');
}

static void write_csv(const Listing *listing, Buffer *text)
{
    const Columns *columns = &listing->columns;
    if (!listing->options->given[OPTION_NO_HEADER]) {
        for (size_t i = 0; i < columns->count; i++)
            csv_text(text, columns->items[i]->key);
        if (is_demo(listing))
            csv_text(text, "source");
        csv_end_row(text);
    }
    ARRAY_EACH (row, listing->rows) {
        for (size_t i = 0; i < columns->count; i++)
            csv_value(text, columns->items[i]->unit, metric_get(columns->items[i], &row->process));
        if (is_demo(listing))
            csv_text(text, origin_name(ORIGIN_DEMO));
        csv_end_row(text);
    }
}

static void choose_columns(Listing *listing, int width)
{
    columns_choose(&listing->columns, listing->snapshot, NULL, width);
    if (width < ACTIVITY_FROM_WIDTH)
        return;
    ARRAY_EACH (process, listing->snapshot->processes)
        if (value_or_nan(process->child_count) > 0)
            columns_add(&listing->columns, PROCESS_METRIC(children_cpu_percent));
    columns_add(&listing->columns, PROCESS_METRIC(state));
}

static void write_table(Listing *listing, Buffer *text)
{
    Output output = options_output(listing->options);
    bool full = listing->options->given[OPTION_FULL];
    int width = full ? UNLIMITED_WIDTH : output.width;
    if (!listing->columns.count)
        choose_columns(listing, output.is_terminal ? output.width : PIPED_WIDTH);

    Page page = {0};
    if (is_demo(listing))
        cell_host_title(page_add(&page), listing->snapshot);
    Grid grid = {.gap = width >= 120 ? 2 : 1};
    ProcessTable table = {listing->snapshot, &listing->rows, 0,     listing->rows.count,
                          &listing->columns, NULL,           width, full};
    process_table_fill(&table, &grid);
    grid.skips_header = listing->options->given[OPTION_NO_HEADER];
    grid_finish(&grid, &page, width);
    page_to_text(text, &page, output.colors);
    page_free(&page);
}

/* Notes go to stderr, so that stdout has nothing but rows. */
static void mention_caveats(const Listing *listing, const Snapshot *host)
{
    Page page = {0};
    Buffer text = {0};
    if (value_known(host->host.error))
        line_add(page_add(&page), STYLE_PLAIN, host->host.error.text);
    page_add_caveats(&page, host, UNLIMITED_WIDTH);
    page_to_text(&text, &page, 0);
    const char *name = host == listing->snapshot ? "" : value_text_or(host->host.name, "");
    const char *cursor = buffer_text(&text);
    for (Span line; text_next_token(&cursor, "\n", &line);)
        console_complain("%s%s%.*s", name, *name ? ": " : "", (int)line.length, line.start);
    buffer_free(&text);
    page_free(&page);
}

static void print_listing(Listing *listing, Error *error)
{
    OutputFormat format =
        listing->options->given[OPTION_JSON] ? FORMAT_JSON : listing->options->format;
    if (format != FORMAT_TABLE && !listing->columns.count)
        METRIC_EACH (metric, &process_scope)
            if (metric->group &
                (GROUPS_CHEAP | (listing->hosts.items == listing->snapshot ? 0 : GROUP_MERGED)))
                listing->columns.items[listing->columns.count++] = metric;
    collect_rows(listing, format == FORMAT_TABLE);

    Buffer text = {0};
    if (format == FORMAT_JSON)
        write_json(listing, &text);
    else if (format == FORMAT_CSV)
        write_csv(listing, &text);
    else
        write_table(listing, &text);
    if (console_write(&text, error))
        ARRAY_EACH (host, listing->hosts)
            mention_caveats(listing, host);
    buffer_free(&text);
    ARRAY_FREE(listing->rows);
}

static ErrorKind run_ps(const Options *options, Error *error)
{
    Watch watch;
    Listing listing = {options, &watch.snapshot, .sort = sort_order_for(PROCESS_METRIC(gpu))};
    if ((options->columns.data && !columns_parse(&listing.columns, options->columns.data, error)) ||
        (options->sort && !sort_order_parse(&listing.sort, options->sort, error)))
        return error->kind;

    MetricGroups groups = GROUP_JOBS | (listing.columns.count ? 0 : GROUP_ACTIVITY) |
                          columns_groups(&listing.columns, listing.sort.metric);
    if (session_open(&watch, options, (Demand){groups, options_rows(options)}, options->window,
                     error) &&
        watch_for(&watch, options->window, error) &&
        (options->given[OPTION_JSON] || session_await_rates(&watch, true, error))) {
        listing.hosts = watch_hosts(&watch);
        print_listing(&listing, error);
    }
    return session_close(&watch, error);
}

const Command ps_command = {
    .name = "ps",
    .summary = "The processes on the GPUs, a row for each GPU that one uses.",
    .options = OPTIONS(OPTION_COLUMNS, OPTION_SORT, OPTION_TREE, OPTION_ALL, OPTION_FULL,
                       OPTION_FORMAT, OPTION_JSON, OPTION_NO_HEADER, OPTION_WINDOW, OPTIONS_FILTERS,
                       OPTIONS_HOSTS, OPTIONS_SOURCE, OPTIONS_LOOKS),
    .examples = "warptop ps --sort mem                       who holds the most memory\n"
                "warptop ps --tree -p 41810                  one launcher's processes\n"
                "warptop ps --all -g 3                       who may hold GPU 3's memory\n"
                "warptop ps -o pid,user,sm --format csv\n",
    .run = run_ps,
};
