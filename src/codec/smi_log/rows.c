#include "codec/smi_log/rows.h"

void log_rows_start(LogRows *rows, Lines *lines, const LogPlan *plan, bool keeps_file_order)
{
    log_rows_free(rows);
    *rows = (LogRows){lines, *plan, keeps_file_order,
                      .parser = {plan->spelling, &rows->flaws, plan->has_no_labels},
                      .latest = -INFINITY};
    if (plan->header.length)
        log_parser_assume_header(&rows->parser, plan->header.data);
    lines_seek(lines, 0);
}

static void refuse_to_sort(const LogRows *rows, Error *error)
{
    error_set(error, ERROR_FAILURE,
              "%s is not in the order of its times, and sorting its rows would take more than the "
              "limit of %d MiB; "
              "sort it by time first",
              rows->lines->path, LOG_MOST_HELD_BYTES >> 20);
}

/* So that a log which is plainly out of order is not read to its end before it is refused. */
static Row *unless_too_many_to_sort(LogRows *rows, Row *row, Error *error)
{
    rows->read_bytes += rows->keeps_file_order ? row_copy_size(row) : 0;
    const SeriesPlace *place = &rows->table.series.items[row->series].place;
    if (rows->read_bytes <= LOG_MOST_HELD_BYTES || !placing_is_disordered(place))
        return row;
    refuse_to_sort(rows, error);
    return NULL;
}

static bool place(LogRows *rows, Row *row)
{
    Series *series = &rows->table.series.items[row->series];
    HostPlace *host = &rows->table.hosts.items[series->host].place;
    row->leads = row->kind == ROW_GPU || (row->kind == ROW_PROCESS && !host->has_gpu_rows);
    rows->with_clock[row->time.kind] += row->leads;
    if (!rows->plan.has_clock)
        rows->plan.clock = row->time.kind;
    rows->plan.has_clock = true;
    if (!placing_place(&series->place, host, &rows->plan, row, &rows->flaws))
        return false;
    rows->latest = MAX(rows->latest, row->at);
    rows->lateness = MAX(rows->lateness, rows->latest - row->at);
    return true;
}

static Row *next_in_file(LogRows *rows, Error *error)
{
    Lines *lines = rows->lines;
    Row *row = &rows->current;
    for (char *text; (text = lines_next(lines, error)) && lines->number <= rows->plan.last_line;) {
        const char *host;
        Error cause = {0};
        LogLine line = {text, lines->number, lines->lacks_newline || lines->meets_hole,
                        lines->meets_hole};
        if (log_parser_read(&rows->parser, line, row, &host) &&
            series_find(&rows->table, &rows->plan, row, host, &cause) && place(rows, row))
            return unless_too_many_to_sort(rows, row, error);
        if (cause.kind) {
            error_set(error, cause.kind, "%s, line %zu: %s", lines->path, lines->number,
                      cause.problem);
            break;
        }
    }
    rows->has_ended = true;
    return NULL;
}

static bool precedes(const Row *a, const Row *b)
{
    return a->at != b->at ? a->at < b->at : a->line < b->line;
}

static void hold(LogRows *rows, const Row *row, Error *error)
{
    if ((rows->held_bytes += row_copy_size(row)) > LOG_MOST_HELD_BYTES) {
        refuse_to_sort(rows, error);
        return;
    }
    Row *copy = row_copy(row);
    if (!copy || !ARRAY_ADD(rows->held, copy)) {
        free(copy);
        error_out_of_memory(error);
        return;
    }
    Row **heap = rows->held.items;
    for (size_t i = rows->held.count - 1; i && precedes(heap[i], heap[(i - 1) / 2]);
         i = (i - 1) / 2)
        SWAP(heap[i], heap[(i - 1) / 2]);
}

static Row *take_earliest(LogRows *rows)
{
    Row **heap = rows->held.items;
    Row *earliest = heap[0];
    size_t count = --rows->held.count;
    heap[0] = heap[count];
    for (size_t i = 0, child; (child = 2 * i + 1) < count; i = child) {
        child += child + 1 < count && precedes(heap[child + 1], heap[child]);
        if (!precedes(heap[child], heap[i]))
            break;
        SWAP(heap[i], heap[child]);
    }
    rows->held_bytes -= row_copy_size(earliest);
    return earliest;
}

/* A row waits until the file has come so far that no earlier one can follow. */
static Row *next_in_time(LogRows *rows, Error *error)
{
    free(rows->given);
    rows->given = NULL;
    while (!rows->has_ended && !error->kind &&
           !(rows->held.count && rows->held.items[0]->at <= rows->latest - rows->plan.lateness)) {
        const Row *row = next_in_file(rows, error);
        if (row)
            hold(rows, row, error);
    }
    if (rows->held.count && !error->kind)
        rows->given = take_earliest(rows);
    return rows->given;
}

/* As where logs that overlap were joined. Rows that name no GPU may as well be of two idle ones. */
static bool is_copy(LogRows *rows, const Row *row)
{
    while (rows->traces.count <= row->series)
        if (!ARRAY_PUSH(rows->traces))
            return false;
    bool may_be_fast = row->time.is_whole && !rows->plan.is_shuffled;
    if (row->kind != ROW_GPU || !row->time.kind || row->borrows_time || may_be_fast ||
        !series_has_name(&rows->table.series.items[row->series]))
        return false;
    RowTrace trace = {row->at, row_hash(row), row->line};
    SWAP(trace, rows->traces.items[row->series]);
    bool is_same =
        trace.line && trace.at == row->at && trace.hash == rows->traces.items[row->series].hash;
    if (is_same)
        flaws_add(&rows->flaws, FLAW_COPIED_ROW, trace.line);
    return is_same;
}

const Row *log_rows_next(LogRows *rows, Error *error)
{
    bool is_in_order = rows->keeps_file_order || rows->plan.lateness == 0;
    const Row *row;
    do
        row = is_in_order ? next_in_file(rows, error) : next_in_time(rows, error);
    while (row && is_copy(rows, row));
    return row;
}

void log_rows_free(LogRows *rows)
{
    log_parser_free(&rows->parser);
    series_free(&rows->table);
    ARRAY_EACH (row, rows->held)
        free(*row);
    ARRAY_FREE(rows->held);
    ARRAY_FREE(rows->traces);
    free(rows->given);
    rows->given = NULL;
}
