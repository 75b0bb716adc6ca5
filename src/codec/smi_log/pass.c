#include "codec/smi_log/pass.h"

#include "model/schema/records.h"

static void count_block(LogPass *pass, const Row *row)
{
    pass->nameless++;
    pass->blocks += row->position == 0;
    pass->block_start = row->position ? pass->block_start : row->at;
    pass->longest_block = MAX(pass->longest_block, row->position + 1);
    if (row->time.kind && row->position)
        pass->block_seconds += (row->at - pass->block_start) / (double)row->position;
}

static bool reuses_time(PassSeries *series, const Row *row)
{
    int pid = value_int(row_get(row, PROCESS_METRIC(pid)));
    bool is_same_time = series->has_borrowed && row->stamp_line == series->stamp_line &&
                        fabs(row->at - series->borrowed_at) < SAME_MOMENT &&
                        (row->stamp_line || row->kind == ROW_PROCESS || !row->time.is_whole);
    if (!is_same_time)
        *series =
            (PassSeries){series->spacing, series->of_tables, row->at, row->stamp_line, pid, true};
    else if (series->pid < 0 && pid >= 0)
        series->pid = pid;
    else
        return pid == series->pid;
    return false;
}

static void note_repeated_hour(LogPass *pass, const Row *row)
{
    double time = row->time.seconds;
    int64_t quarter_hour = (int64_t)(time / 900);
    if (row->time.kind == TIME_LOCAL && quarter_hour != pass->quarter_hour)
        pass->meets_repeated_hour |= log_time_to_unix(time, 0) != log_time_to_unix(time, 2 * time);
    pass->quarter_hour = quarter_hour;
}

static void count_row(LogPass *pass, const Row *row)
{
    while (pass->series.count <= row->series)
        if (!ARRAY_PUSH(pass->series))
            return;
    PassSeries *own = &pass->series.items[row->series];
    for (size_t i = 0; i < row->count; i++)
        pass->groups |= row->values[i].metric->group;
    pass->has_process_use |= value_known(row_get(row, PROCESS_METRIC(sm_percent)));
    pass->reused_times += row->borrows_time && row->kind <= ROW_PROCESS && reuses_time(own, row);
    if (!row->leads)
        return;
    pass->turns += pass->count++ && row->series != pass->last_series;
    pass->last_series = row->series;
    if (row->kind == ROW_GPU && !series_has_name(&pass->rows.table.series.items[row->series]))
        count_block(pass, row);
    note_repeated_hour(pass, row);
    spacing_add(row->is_of_table ? &own->of_tables : &own->spacing, row, &pass->rows.flaws);
}

bool log_pass_run(LogPass *pass, Lines *lines, const LogPlan *plan, bool keeps_file_order,
                  Error *error)
{
    log_pass_free(pass);
    *pass = (LogPass){0};
    log_rows_start(&pass->rows, lines, plan, keeps_file_order);
    for (const Row *row; (row = log_rows_next(&pass->rows, error));)
        count_row(pass, row);
    return !error->kind;
}

const Spacing *log_pass_spacing(const LogPass *pass, size_t series)
{
    static const Spacing empty;
    const PassSeries *own = series < pass->series.count ? &pass->series.items[series] : NULL;
    return !own                                            ? &empty
           : own->spacing.rows > 1 || !own->of_tables.rows ? &own->spacing
                                                           : &own->of_tables;
}

void log_pass_free(LogPass *pass)
{
    log_rows_free(&pass->rows);
    ARRAY_FREE(pass->series);
}
