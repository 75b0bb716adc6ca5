/* The steps between the rows of one series, which give its interval, and show when they come from
 * several GPUs or loggers. One logger's rows are evenly spaced; those of several come in a pattern.
 */
#pragma once

#include "codec/smi_log/flaws.h"
#include "codec/smi_log/row.h"

enum {
    SPACING_MOST_LOGGERS = 16,
    SPACING_FIRST_STEPS = 21
};

/* Uneven steps that repeat. A zeroed one is none. */
typedef struct {
    double seconds, shortest_step;
} Pattern;

/* Starts zeroed. */
typedef struct {
    size_t rows, header, newest_header, rows_after_header;
    double at;
    bool followed_header, has_fractions;

    size_t steps;
    double first_steps[SPACING_FIRST_STEPS]; /* of those above 0 */
    size_t first_step_count;

    size_t ties, near_ties;      /* steps of 0, and those within one moment */
    size_t bursts, sharp_bursts; /* long steps after a short one */
    double shortest_pause;       /* of those long steps */

    /* Since its logger last started. */
    double recent[SPACING_MOST_LOGGERS];
    size_t recent_count;
    size_t matches[SPACING_MOST_LOGGERS + 1]; /* by n: steps in a row that equal the one n before */
    Pattern pattern;                          /* one that has lasted */
} Spacing;

/* Takes the series' rows in the order of their times. */
void spacing_add(Spacing *spacing, const Row *row, Flaws *flaws);

/* The seconds between one logger's samples; 0 where it has only one. */
double spacing_interval(const Spacing *spacing, bool has_several_loggers);

typedef enum {
    LOGGERS_ONE,
    LOGGERS_PERHAPS_SEVERAL, /* which a fast or unsteady one could explain too */
    LOGGERS_SEVERAL,
} Loggers;

Loggers spacing_loggers(const Spacing *spacing);

/* For rows that name no GPU, where less is needed to doubt that they are one GPU's. */
bool spacing_may_be_several_gpus(const Spacing *spacing);

typedef enum {
    BETTER_SORTED,    /* or no worse */
    SORTED_OVERLAP,   /* some then crowd each other, as after a clock was set back */
    SORTED_WITH_GAPS, /* their parts then only lie apart */
} Sorting;

/* Whether times that sometimes go back are more evenly spaced in their order. It sorts them. */
Sorting spacing_try_sorting(double *times, size_t count);
