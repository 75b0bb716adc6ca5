#include "view/report/places.h"

#include "view/report/figures.h"

#define LEAST_PERCENT 0.5

enum {
    MOST_IDLE_ROWS = 5
};

/* Takes the text out of the buffer. */
static void set_cell(PlaceTable *table, size_t column, Buffer *text)
{
    char *cell = table->cells[table->row_count][column];
    text_copy(cell, sizeof table->cells[0][0], buffer_text(text));
    buffer_free(text);
}

static void add_idle_rows(PlaceTable *table, const IdlePlaces *places)
{
    Buffer text = {0};
    ARRAY_EACH (idle, places->list) {
        Value percent = idle_places_percent(places, idle);
        if (table->row_count == MOST_IDLE_ROWS || !(value_or_nan(percent) >= LEAST_PERCENT))
            break;
        buffer_add_text(&text, report_word(UNIT_SECONDS, value_number(idle->seconds)).text);
        set_cell(table, 0, &text);
        buffer_add_text(&text, report_word(UNIT_PERCENT, percent).text);
        set_cell(table, 1, &text);
        kept_place_describe(&text, &idle->place);
        set_cell(table, 2, &text);
        table->row_count++;
    }
}

static void describe_idle(PlaceTable *table, const StackSummary *stacks)
{
    char unknown[64] = "";
    if (stacks->unknown_seconds >= 1)
        text_format(unknown, sizeof unknown, "; SM use was unknown for %s more",
                    report_word(UNIT_SECONDS, value_number(stacks->unknown_seconds)).text);
    *table = (PlaceTable){"Where the time went while the GPU was idle",
                          .columns = {">TIME", ">SHARE", "<PLACE"}};
    text_format(table->remark, sizeof table->remark,
                "%s per process, of intervals with SM use under %d%%, no GPU yet, or a hang%s",
                report_word(UNIT_SECONDS, value_number(stacks->own.seconds)).text,
                IDLE_BELOW_PERCENT, unknown);
    add_idle_rows(table, &stacks->own);
}

static void describe_workers(PlaceTable *table, const IdlePlaces *places)
{
    *table = (PlaceTable){"Where their workers were meanwhile",
                          .columns = {">TIME", ">SHARE", "<PLACE"}};
    text_format(table->remark, sizeof table->remark, "%s per worker, without waiting for work",
                report_word(UNIT_SECONDS, value_number(places->seconds)).text);
    add_idle_rows(table, places);
}

static void add_group_row(PlaceTable *table, const LastGroup *group)
{
    Buffer text = {0};
    last_group_add_name(&text, group);
    set_cell(table, 0, &text);
    buffer_printf(&text, "+%s", format_elapsed(group->at.seen.seconds).text);
    set_cell(table, 1, &text);
    last_group_add_state(&text, group);
    set_cell(table, 2, &text);
    kept_place_describe(&text, &group->at.place);
    set_cell(table, 3, &text);
    table->row_count++;
}

static void describe_last(PlaceTable *table, const StackSummary *stacks)
{
    *table = (PlaceTable){.columns = {"<WHO", ">SEEN", "<STATE", "<PLACE"}};
    text_copy(table->title, sizeof table->title,
              stack_summary_ends_hung(stacks) ? "Where each process was while the job hung"
                                              : "Where each process was last seen");
    ARRAY_EACH (group, stacks->groups) {
        if (table->row_count < PLACE_TABLE_MOST_ROWS)
            add_group_row(table, group);
        else
            table->left_out++;
    }
}

size_t report_place_tables(const StackSummary *stacks, bool ended_badly,
                           PlaceTable tables[MOST_PLACE_TABLES])
{
    size_t count = 0;
    if (stacks->groups.count && (ended_badly || stack_summary_ends_hung(stacks)))
        describe_last(&tables[count++], stacks);
    if (stacks->any_was_read)
        describe_idle(&tables[count++], stacks);
    if (stacks->workers.list.count)
        describe_workers(&tables[count++], &stacks->workers);
    return count;
}

void place_table_fill(const PlaceTable *table, Grid *grid)
{
    grid_add_header(grid, table->columns);
    for (size_t row = 0; row < table->row_count; row++)
        for (size_t column = 0; table->columns[column]; column++)
            line_add(grid_add_cell(grid), STYLE_PLAIN, table->cells[row][column]);
}

UnreadNotice report_unread(const StackSummary *stacks)
{
    UnreadNotice notice;
    text_format(notice.text, sizeof notice.text, "%s could not be read: %s",
                stacks->any_was_read ? "some stacks" : "stacks", stacks->unread_reason);
    return notice;
}

bool report_ended_badly(const Summary *summary)
{
    return summary->subject.kind == SUBJECT_COMMAND && value_int(summary->subject.exit_code) != 0;
}
