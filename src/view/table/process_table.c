#include "view/table/process_table.h"

#include "base/format.h"
#include "model/commands/command.h"
#include "model/commands/roles.h"
#include "model/snapshot/lookup.h"
#include "view/text/cells.h"

typedef ARRAY(const char *) Commands;

enum {
    NEIGHBOURS = 16, /* on each side, that a command is told apart from */
    CONTAINER_DIGITS = 12,
    INNER_COMMAND_WIDTH = 48,
    LEAST_COMMAND_ROOM = 12
};

void cell_command(Line *line, const Process *process, int room, const char *const *others,
                  size_t other_count)
{
    if (!value_true(process->resolved)) {
        line_add(line, STYLE_FAINT, "(unresolved pid)");
        return;
    }
    int end = line->width + room;
    if (value_int(process->type) == PROCESS_HOLDER && process_is_system_service(process))
        line_add(line, STYLE_FAINT, "(system service) ");
    else if (value_int(process->type) == PROCESS_HOLDER)
        line_add(line, STYLE_WARNING, "(may hold) ");

    /* Workers of one framework all run the same command, so their task comes first. */
    const char *command = value_text_or(process->command, value_text_or(process->name, "?"));
    const char *task = value_text_or(process->task, NULL);
    bool leads_with_task = task && !strstr(command, task);
    if (leads_with_task) {
        line_add(line, STYLE_PLAIN, task);
        line_add(line, STYLE_PLAIN, " ");
    }
    Buffer text = {0};
    command_shorten(&text, command, (size_t)MAX(end - line->width, 0), others, other_count);
    line_add(line, leads_with_task ? STYLE_FAINT : STYLE_PLAIN, buffer_text(&text));
    buffer_free(&text);
}

void cell_ended(Line *line, double seconds_ago)
{
    line_printf(line, STYLE_FAINT, "(ended %s ago) ", format_elapsed(seconds_ago).text);
}

static void add_rails(Line *line, const Row *row)
{
    for (int level = 0; level < row->depth; level++) {
        bool more = row->rails >> level & 1;
        line_add(line, STYLE_FAINT,
                 level + 1 < row->depth ? (more ? "│" : " ") : (more ? "├ " : "└ "));
    }
}

/* Narrow terminals keep room for the command. Long ids differ at their end. */
static void add_text(Line *cell, const Metric *metric, const char *text, int table_width)
{
    int room = table_width >= UNLIMITED_WIDTH ? UNLIMITED_WIDTH : MAX(table_width / 7, 8);
    size_t length = strlen(text);
    if (metric == PROCESS_METRIC(container_id)) {
        line_printf(cell, STYLE_PLAIN, "%.*s", CONTAINER_DIGITS, text);
    } else if (metric == PROCESS_METRIC(job_id) && text_width(text) > room) {
        int kept = room / 2;
        const char *tail = text + length - kept;
        while ((*tail & 0xC0) == 0x80)
            tail++;
        line_add_clipped(cell, STYLE_PLAIN, text, room - kept);
        line_add(cell, STYLE_PLAIN, tail);
    } else {
        line_add_clipped(cell, STYLE_PLAIN, text,
                         metric == PROCESS_METRIC(user) ? room : UNLIMITED_WIDTH);
    }
}

static void add_suffix(Line *cell, const char *separator, Value number)
{
    if (value_known(number)) {
        line_add(cell, STYLE_FAINT, separator);
        line_add(cell, STYLE_FAINT, format_fixed(number.number, 0).text);
    }
}

static void fill_cell(Line *cell, const ProcessTable *table, Lookup *lookup, const Row *row,
                      const Metric *metric)
{
    const Process *process = &row->process;
    Value value = metric_get(metric, process);
    bool is_total =
        row->is_total && value_known(value) &&
        (metric == PROCESS_METRIC(gpu_memory_bytes) || metric == PROCESS_METRIC(sm_percent));
    if (is_total)
        line_add(cell, STYLE_FAINT, "Σ");

    bool suspect = metric == PROCESS_METRIC(pid) && lookup_warning(lookup, process);
    Style style = suspect ? STYLE_WARNING : is_total ? STYLE_BOLD : STYLE_PLAIN;
    Value name = value_known(process->pod_name) ? process->pod_name : process->container_name;
    if (metric == PROCESS_METRIC(container_id) && value_known(name))
        line_add_clipped(cell, STYLE_PLAIN, name.text,
                         table->width >= UNLIMITED_WIDTH ? UNLIMITED_WIDTH : 2 * CONTAINER_DIGITS);
    else if (value_known(value) && metric->unit == UNIT_TEXT)
        add_text(cell, metric, value.text, table->width);
    else if (value_known(value) && metric->unit == UNIT_PERCENT) /* the title has the sign */
        line_add(cell, value.number == 0 ? STYLE_FAINT : style,
                 format_fixed(value.number, metric == PROCESS_METRIC(rss_percent)).text);
    else
        cell_value(cell, style, metric->unit, value);

    const MigInstance *mig =
        metric == PROCESS_METRIC(gpu) ? snapshot_mig(table->snapshot, process->mig_uuid) : NULL;
    if (mig)
        add_suffix(cell, ":", mig->index);
    if (metric == PROCESS_METRIC(rank) && value_known(value))
        add_suffix(cell, "/", process->world_size);
}

static void add_header(const ProcessTable *table, Grid *grid)
{
    for (size_t i = 0; i < table->columns->count; i++) {
        const Metric *metric = table->columns->items[i];
        bool is_number = unit_get(metric->unit)->type == TYPE_NUMBER;
        grid_add_column(grid, is_number ? ALIGN_RIGHT : ALIGN_LEFT, 0);

        Line *title = grid_add_cell(grid);
        bool marked = table->marked && table->marked->metric == metric;
        line_add(title, marked ? STYLE_ACCENT : STYLE_BOLD, metric->title);
        if (marked)
            line_add(title, STYLE_ACCENT, table->marked->descending ? "▼" : "▲");
    }
}

static int by_program(const void *first, const void *second)
{
    const char *rests[] = {*(const char *const *)first, *(const char *const *)second};
    Span a = command_program(&rests[0]);
    Span b = command_program(&rests[1]);
    int order = a.length == b.length && a.length ? memcmp(a.start, b.start, a.length)
                                                 : COMPARE(a.length, b.length);
    return order ? order : strcmp(*(const char *const *)first, *(const char *const *)second);
}

/* Those that are most like it, since comparing all with all takes too long for thousands. */
static Commands alike_commands(Commands sorted, Value command)
{
    const char **own =
        value_known(command) && sorted.count > 2 * (size_t)NEIGHBOURS
            ? bsearch(&command.text, sorted.items, sorted.count, sizeof *own, by_program)
            : NULL;
    if (!own)
        return value_known(command) ? sorted : (Commands){0};
    size_t first = MAX((size_t)(own - sorted.items), NEIGHBOURS) - NEIGHBOURS;
    return (Commands){sorted.items + first, MIN(sorted.count - first, 2 * (size_t)NEIGHBOURS + 1)};
}

/* Commands are filled in last, when it is known how much room the other columns leave. */
static void fill_commands(const ProcessTable *table, Grid *grid, size_t column)
{
    Commands others = {0};
    Index seen = {0};
    ARRAY_EACH (row, *table->rows)
        if (value_known(row->process.command) &&
            index_add(&seen, KEY(key_value(row->process.command)), 0))
            ARRAY_ADD(others, row->process.command.text);
    index_free(&seen);
    ARRAY_SORT(others, by_program);

    bool is_inner = column + 1 < table->columns->count && table->width < UNLIMITED_WIDTH;
    int room = is_inner ? INNER_COMMAND_WIDTH
                        : MAX(table->width - grid_column_start(grid, column), LEAST_COMMAND_ROOM);
    Line whole = {0};
    for (size_t i = 0; i < table->count; i++) {
        const Row *row = &table->rows->items[table->first + i];
        Commands alike = alike_commands(others, row->process.command);
        line_clear(&whole);
        add_rails(&whole, row);
        if (value_known(row->gone_seconds))
            cell_ended(&whole, row->gone_seconds.number);
        if (table->full_commands && value_known(row->process.command))
            line_add(&whole, STYLE_PLAIN, row->process.command.text);
        else
            cell_command(&whole, &row->process, room - whole.width, alike.items, alike.count);
        line_append_clipped(grid_cell(grid, i + 1, column), &whole,
                            is_inner ? room : UNLIMITED_WIDTH);
    }
    line_free(&whole);
    ARRAY_FREE(others);
}

void process_table_fill(const ProcessTable *table, Grid *grid)
{
    const Columns *columns = table->columns;
    Lookup lookup = {table->snapshot};
    add_header(table, grid);
    for (size_t i = 0; i < table->count; i++) {
        for (size_t column = 0; column < columns->count; column++) {
            Line *cell = grid_add_cell(grid);
            if (columns->items[column] != PROCESS_METRIC(command))
                fill_cell(cell, table, &lookup, &table->rows->items[table->first + i],
                          columns->items[column]);
        }
    }
    lookup_free(&lookup);
    grid_measure(grid);

    for (size_t column = 0; column < columns->count; column++)
        if (columns->items[column] == PROCESS_METRIC(command))
            fill_commands(table, grid, column);
    grid_measure(grid);
}
