/* The headline figures and wording that the text report and the page share. */
#pragma once

#include "base/buffer.h"
#include "model/summary/summary.h"

typedef struct {
    const char *label;
    char value[48], remark[96];
} Figure;

enum {
    REPORT_MOST_FIGURES = 6
};

/* Returns how many apply. Their texts may hold glyphs that a Line swaps for ASCII. */
size_t report_figures(const Summary *summary, Figure figures[REPORT_MOST_FIGURES]);

/* What the report is about: the command, or the hosts. */
void report_add_title(Buffer *out, const Summary *summary);

/* What a reader must know to trust the figures, as sentences that each end in a newline. */
void report_add_caveats(Buffer *out, const Summary *summary);

typedef struct {
    char text[240];
} Worded;

/* With its unit, as in a sentence: 54.6 GiB, 612 W, 1.2 kWh, 93%. "unknown" where it is. */
Worded report_word(UnitId unit, Value value);
Worded report_hours(Value seconds);

/* From when to when, in local time; empty for a log that has no times. */
Worded report_period(const Summary *summary);

/* So many seconds into it: as a clock time where there is one, and also with that offset. */
Formatted report_moment(const Summary *summary, double seconds);
Worded report_first_time(const Summary *summary, double seconds);

#define REPORT_KERNELS_TITLE "Kernels (experimental)"
