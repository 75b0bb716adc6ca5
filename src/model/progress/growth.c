#include "model/progress/growth.h"

#include <math.h>
#include <string.h>

#define SETTLING_PERIODS 15
#define LEAST_RISE (32 * MIB)

/* One rate, as a share of another. */
#define EVEN 0.9
#define STEADY 0.7
#define HALF 0.45 /* less a margin for rounding */
#define ALIKE 0.33

static double period_of(const Growth *growth, const GrowthScale *scale)
{
    double seconds = growth->spans.shortest / GROWTH_PERIODS;
    for (const GrowthScale *finer = growth->scales; finer < scale; finer++)
        seconds *= growth->spans.factor;
    return seconds;
}

/* While it climbs, a period's lowest reading is its first. */
static double seconds_between(const GrowthScale *scale, int first, int last)
{
    double seconds = 0;
    for (int i = first; i < last; i++)
        seconds += scale->lengths[i];
    return seconds;
}

static double rise(const GrowthScale *scale, int first, int last)
{
    return scale->lowest[last] - scale->lowest[first];
}

static double rate(const GrowthScale *scale, int first, int last)
{
    return rise(scale, first, last) / seconds_between(scale, first, last);
}

static int count_rises(const GrowthScale *scale)
{
    int rises = 0;
    for (int i = 1; i < GROWTH_PERIODS; i++)
        rises += rise(scale, i - 1, i) > 0;
    return rises;
}

/* Its last reading is the first of the next. */
static void end_period(GrowthScale *scale, float bytes)
{
    float *open = &scale->lowest[GROWTH_PERIODS];
    bool fell = scale->count && *open < open[-1];
    scale->settling = fell ? SETTLING_PERIODS : MAX(scale->settling - 1, 0);
    memmove(scale->lowest, scale->lowest + 1, GROWTH_PERIODS * sizeof *open);
    memmove(scale->lengths, scale->lengths + 1, (GROWTH_PERIODS - 1) * sizeof *open);
    scale->lengths[GROWTH_PERIODS - 1] = scale->seconds;
    scale->count = MIN(scale->count + 1, GROWTH_PERIODS);
    scale->seconds = 0;
    *open = bytes;

    if (scale->count < GROWTH_PERIODS - 1)
        return;
    double kept_up = MIN(rate(scale, 1, 2), rate(scale, 2, 3));
    kept_up = MIN(kept_up, rate(scale, 3, 4));
    scale->fastest = rise(scale, 0, 4) > 0 ? (float)MAX(scale->fastest, kept_up) : 0;
}

void growth_add(Growth *growth, double bytes, double elapsed, GrowthSpans spans)
{
    growth->spans = spans;
    TABLE_EACH (scale, growth->scales) {
        float *open = &scale->lowest[GROWTH_PERIODS];
        *open = *open == 0 ? (float)bytes : MIN(*open, (float)bytes);
        scale->seconds += (float)elapsed;
        if (scale->seconds >= 0.99 * period_of(growth, scale))
            end_period(scale, (float)bytes);
    }
}

/* A cache that fills does so ever more slowly. Rounding a steady climb to whole blocks can make the
 * later half the lesser, but not in both of its periods. */
static bool slows(const GrowthScale *scale)
{
    return rise(scale, 2, 3) < rise(scale, 0, 1) && rise(scale, 3, 4) < rise(scale, 1, 2) &&
           rate(scale, 2, 4) < EVEN * rate(scale, 0, 2);
}

/* Steps of unlike sizes are new phases of a job, or batches larger than any before. A leak that
 * skips a period takes one step in each of the others. */
static bool has_like_steps(const GrowthScale *scale)
{
    double least = INFINITY;
    double most = 0;
    for (int i = 1; i < GROWTH_PERIODS; i++) {
        double step = rate(scale, i - 1, i);
        least = step > 0 ? MIN(least, step) : least;
        most = MAX(most, step);
    }
    return count_rises(scale) == GROWTH_PERIODS - 1 ? least > ALIKE * most : least > STEADY * most;
}

static bool climbs_steadily(const GrowthScale *scale)
{
    double earlier = rate(scale, 0, 2);
    double later = rate(scale, 2, 4);
    return count_rises(scale) >= 3 && rise(scale, 3, 4) > 0 && rise(scale, 0, 4) >= LEAST_RISE &&
           later >= STEADY * earlier && earlier >= HALF * later && has_like_steps(scale) &&
           !slows(scale) && rate(scale, 0, 4) >= STEADY * scale->fastest;
}

static bool goes_on(const GrowthScale *scale)
{
    return count_rises(scale) >= 2 && rise(scale, 2, 4) > 0 &&
           rate(scale, 0, 4) >= HALF * scale->fastest;
}

/* How well it measures a climb; 0 if it shows none. A span that reaches back to before the climb
 * began understates it. */
static int clarity(const GrowthScale *scale, bool was_climbing)
{
    if (scale->count < GROWTH_PERIODS || scale->settling)
        return 0;
    bool is_all_climb = rate(scale, 0, 1) >= STEADY * rate(scale, 0, 4);
    return climbs_steadily(scale)           ? 3 + is_all_climb
           : was_climbing && goes_on(scale) ? 1 + is_all_climb
                                            : 0;
}

Climb growth_climb(const Growth *growth, bool was_climbing)
{
    Climb climb = {0};
    int best = 1;
    TABLE_EACH (scale, growth->scales) {
        int own = clarity(scale, was_climbing);
        if (own >= best) {
            best = own;
            climb = (Climb){rate(scale, 0, 4), seconds_between(scale, 0, GROWTH_PERIODS)};
        }
    }
    return climb;
}
