#include "codec/smi_log/tally.h"

#include <ctype.h>

enum {
    MOST_TITLES_NAMED = 6
};

void tally_add_row(LineTally *tally, Flaws *flaws, LogLine line, const RowRemarks *remarks)
{
    tally->points += remarks->spelling.decimal_mark == '.';
    tally->commas += remarks->spelling.decimal_mark == ',';
    tally->dates = tally->dates ? tally->dates : remarks->spelling.dates;
    tally->has_unclear_marks |= remarks->has_unclear_mark;
    tally->has_fractions |= remarks->has_fraction;
    tally->has_percentages |= remarks->has_percentage;
    if (remarks->failure)
        flaws_add_example(flaws, FLAW_FAILED_CELL, line.number, "%s%s%s", remarks->failure,
                          remarks->failed_column ? " under " : "",
                          remarks->failed_column ? remarks->failed_column->title : "");
    if (remarks->unclear_number)
        flaws_add_example(flaws, FLAW_UNCLEAR_MARK, line.number, "'%s' is taken to have %s",
                          remarks->unclear_number,
                          remarks->took_for_thousands ? "thousands" : "decimals");
    if (*remarks->foreign_zone)
        flaws_add_example(flaws, FLAW_FOREIGN_ZONE, 0, "%s", remarks->foreign_zone);
}

void tally_add_unreadable(LineTally *tally, Flaws *flaws, LogLine line, const RowRemarks *remarks)
{
    bool is_spoilt = remarks->cells_read > 0;
    bool is_row_like = is_spoilt || isdigit((unsigned char)line.text[strspn(line.text, " \"")]);
    if (is_row_like && *remarks->cause && !line.may_be_cut) {
        tally->spoilt_rows += is_spoilt;
        if (!tally->first_spoilt_line) {
            tally->first_spoilt_line = line.number;
            memcpy(tally->first_cause, remarks->cause, sizeof tally->first_cause);
        }
    }
    tally->has_unclear_dates |= remarks->has_unclear_date;
    if (is_spoilt && *remarks->cause)
        flaws_add_example(flaws, FLAW_UNREADABLE_LINE, line.number, "%s", remarks->cause);
    else if (tally->headers || is_row_like) /* a title is no loss */
        flaws_add_example(flaws, FLAW_UNREADABLE_LINE, line.number, "'%.60s'", line.text);
}

void tally_add_unknown_title(LineTally *tally, Flaws *flaws, const char *title)
{
    Flaw *flaw = &flaws->of[FLAW_UNKNOWN_COLUMN];
    if (flaw->count > MOST_TITLES_NAMED ||
        !index_add(&tally->unknown_titles, KEY(key_text(title)), 0))
        return;
    Flaw before = *flaw;
    flaw->count = 0;
    flaws_add_example(flaws, FLAW_UNKNOWN_COLUMN, 0, "%s%s%s", before.example,
                      before.count && before.count <= MOST_TITLES_NAMED ? ", " : "",
                      before.count < MOST_TITLES_NAMED    ? title
                      : before.count == MOST_TITLES_NAMED ? "and more"
                                                          : "");
    flaw->count = before.count + 1;
}
