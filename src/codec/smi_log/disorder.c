#include "codec/smi_log/disorder.h"

#define MUCH_LESS 0.75

enum {
    MOST_TIMES_COMPARED = 1 << 20
};

/* The rows of one series, as they are written. */
typedef struct {
    ARRAY(double) times;
    ARRAY(uint64_t) hashes;
    bool has_copy; /* its first step back leads to a row that it has had */
    bool has_gone_back, varies;
} Written;

static void add_written(Written *written, const Row *row)
{
    size_t count = written->times.count;
    double step = count ? row->at - written->times.items[count - 1] : INFINITY;
    uint64_t hash = row_hash(row);
    if (row->kind == ROW_PROCESS && fabs(step) <= SAME_MOMENT)
        return;
    for (size_t i = 0; step < 0 && !written->has_gone_back && i < MIN(count, written->hashes.count);
         i++) {
        written->has_copy |= written->times.items[i] == row->at && written->hashes.items[i] == hash;
        written->varies |= written->hashes.items[i] != hash;
    }
    written->has_gone_back |= step < 0;
    ARRAY_ADD(written->times, row->at);
    if (!written->has_gone_back)
        ARRAY_ADD(written->hashes, hash);
}

/* A log that is too long to compare is too long to sort. */
static Sorting try_sorting(const LogPass *pass, size_t series, Error *error)
{
    LogRows rows = {0};
    Written written = {0};
    LogPlan plan = pass->rows.plan;
    plan.is_shuffled = true;
    log_rows_start(&rows, pass->rows.lines, &plan, true);
    for (const Row *row;
         written.times.count < MOST_TIMES_COMPARED && (row = log_rows_next(&rows, error));)
        if (row->series == series && row->leads)
            add_written(&written, row);
    Sorting sorting = written.times.count == MOST_TIMES_COMPARED ? SORTED_OVERLAP
                      : written.has_copy && written.varies
                          ? BETTER_SORTED
                          : spacing_try_sorting(written.times.items, written.times.count);
    ARRAY_FREE(written.times);
    ARRAY_FREE(written.hashes);
    log_rows_free(&rows);
    return sorting;
}

/* Whether a new logger began there. A header before every sample shows nothing. */
static bool restarts(const SeriesPlace *place)
{
    return place->restarts &&
           (place->headers <= place->restarts + 1 || 2 * place->headers <= place->rows);
}

Disorder disorder_judge(const LogPass *pass, Error *error)
{
    const SeriesTable *table = &pass->rows.table;
    const Series *doubtful = NULL;
    Disorder disorder = {0};
    bool has_leap = false;
    ARRAY_EACH (series, table->series) {
        const SeriesPlace *place = &series->place;
        if (place->backward == place->hours_back)
            continue;
        disorder.is_shuffled |= placing_is_disordered(place) || place->returns || restarts(place);
        has_leap |= place->leaps > 0;
        doubtful = doubtful ? doubtful : series;
    }
    if (doubtful && !disorder.is_shuffled) {
        Sorting sorting = try_sorting(pass, (size_t)(doubtful - table->series.items), error);
        bool is_of_zone = doubtful->place.zone_steps == doubtful->place.backward;
        disorder.is_guess =
            sorting != BETTER_SORTED && (has_leap || (sorting == SORTED_WITH_GAPS && !is_of_zone));
        disorder.is_shuffled = sorting == BETTER_SORTED || disorder.is_guess;
    }

    const SeriesPlace *first = &table->series.items->place;
    if (disorder.is_shuffled && first->restarts && first->restarts == first->backward) {
        disorder.joined_interval = spacing_interval(log_pass_spacing(pass, 0), false);
        disorder.joined_seconds = first->at - first->first;
    }
    return disorder;
}

bool disorder_shows_two_loggers(const Disorder *disorder, const LogPass *sorted)
{
    const Spacing *spacing = log_pass_spacing(sorted, 0);
    double seconds = spacing->at - sorted->rows.table.series.items->place.earliest;
    return seconds < MUCH_LESS * disorder->joined_seconds &&
           spacing_interval(spacing, false) < MUCH_LESS * disorder->joined_interval;
}
