/* Gives each row its place on one line of time, from its clock or else from the rows around it. */
#pragma once

#include "codec/smi_log/flaws.h"
#include "codec/smi_log/plan.h"
#include "codec/smi_log/round.h"

#define SAME_MOMENT 0.02 /* seconds; nvidia-smi stamps each row of a sample a little later */

/* Both start zeroed, and follow the rows in the order of the file. */
typedef struct {
    size_t rows, headers; /* its own, and those that came just before one of them */
    size_t header;
    double first, earliest; /* places */
    double at, step;        /* of its latest sample, and from the one before */
    double shift;           /* from its clock to its places */

    size_t forward, backward; /* steps */
    /* Those of the latter that go back an hour; as far as a change of zone or of day does; else by
     * hours; at a header; to its start. */
    size_t hours_back, zone_steps, leaps, restarts, returns;
} SeriesPlace;

typedef struct {
    bool has_gpu_rows;
    double first_seconds; /* by its clock */
    LogTime time;         /* of its latest row, as are the next two */
    double at, shift;

    /* Without times. */
    Round round;
    size_t rounds;
    unsigned kinds; /* a bit for each kind of row in this round */
    RowKind last_kind;
    int last_index;
    bool descends; /* its GPUs are not in the order of their indices, as after -i 1,0 */
} HostPlace;

/* Sets the row's `at`. False for a row that has no time of the plan's kind. */
bool placing_place(SeriesPlace *series, HostPlace *host, const LogPlan *plan, Row *row,
                   Flaws *flaws);

/* Whether its times go back too often for a clock. */
static inline bool placing_is_disordered(const SeriesPlace *series)
{
    return 3 * (series->backward - series->hours_back) > series->forward;
}

/* Whether a step that ends at this time is an hour more than the usual one, or with a negative
 * `hour` less, and passes a full hour. */
bool placing_is_hour_change(double step, double usual, double hour, double time);
