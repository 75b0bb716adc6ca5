#include "model/progress/growth.h"

#include <string.h>

#define SCALE_FACTOR 8
#define SETTLING_PERIODS 15
#define LEAST_RISE (32 * MIB)
#define STEADY 0.7 /* the later rise, as a share of the earlier */

static double period_of(const Growth *growth, const GrowthScale *scale)
{
    double seconds = growth->shortest_span / GROWTH_PERIODS;
    for (const GrowthScale *finer = growth->scales; finer < scale; finer++)
        seconds *= SCALE_FACTOR;
    return seconds;
}

void growth_add(Growth *growth, double bytes, double elapsed, double shortest_span)
{
    growth->shortest_span = shortest_span;
    TABLE_EACH (scale, growth->scales) {
        float *open = &scale->lowest[GROWTH_PERIODS];
        *open = *open == 0 ? (float)bytes : MIN(*open, (float)bytes);
        scale->seconds += (float)elapsed;
        if (scale->seconds < 0.99 * period_of(growth, scale))
            continue;
        bool fell = scale->count && *open < open[-1];
        scale->settling = fell ? SETTLING_PERIODS : MAX(scale->settling - 1, 0);
        memmove(scale->lowest, scale->lowest + 1, GROWTH_PERIODS * sizeof *open);
        memmove(scale->lengths, scale->lengths + 1, (GROWTH_PERIODS - 1) * sizeof *open);
        scale->lengths[GROWTH_PERIODS - 1] = scale->seconds;
        scale->count = MIN(scale->count + 1, GROWTH_PERIODS);
        *open = scale->seconds = 0;
    }
}

static bool climbs(const float *lowest, bool was_climbing)
{
    int rises = 0;
    for (int i = 1; i < GROWTH_PERIODS; i++)
        rises += lowest[i] > lowest[i - 1];
    double earlier = lowest[2] - lowest[0];
    double later = lowest[4] - lowest[2];
    if (was_climbing)
        return later > 0 && rises >= 2;

    /* One jump among small steps is a new phase of the job. */
    return rises >= 3 && lowest[4] > lowest[3] && earlier + later >= LEAST_RISE &&
           later >= STEADY * earlier && earlier >= STEADY / 4 * later;
}

Climb growth_climb(const Growth *growth, bool was_climbing)
{
    Climb climb = {0};
    TABLE_EACH (scale, growth->scales) {
        if (scale->count < GROWTH_PERIODS || scale->settling ||
            !climbs(scale->lowest, was_climbing))
            continue;

        /* While it climbs, a period's lowest reading is its first. */
        double seconds = 0;
        for (int i = 0; i < GROWTH_PERIODS - 1; i++)
            seconds += scale->lengths[i];
        climb = (Climb){(scale->lowest[GROWTH_PERIODS - 1] - scale->lowest[0]) / seconds,
                        seconds + scale->lengths[GROWTH_PERIODS - 1]};
    }
    return climb;
}
