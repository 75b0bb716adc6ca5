/* The rules about progress, on simulated jobs with noise and a clock that the test moves. */
#include "progress_score.h"
#include "unit.h"

#include <stdlib.h>

enum {
    SEEDS = 24,
    FEW_SEEDS = 6,
};

static Play cast(const char *name, unsigned seed)
{
    for (const Plot *plot = plots; plot < plots + plot_count; plot++)
        if (text_equal(plot->name, name))
            return play_cast(plot, seed);
    abort();
}

/* Readings cannot always tell these from sick jobs. The docs' table says how often. */
static int allowed_false_alarms(const Plot *plot)
{
    static const char *const limits[] = {
        "start-up and model loading", "compilation",
        "checkpoints on rank 0",      "a cache that fills logarithmically",
        "batches of varying shapes",  "empty_cache each epoch",
        "tiny kernels without a gap", "a pipeline",
    };
    TABLE_EACH (name, limits)
        if (text_equal(*name, plot->name))
            return SEEDS / 8;
    return 0;
}

static void healthy_jobs_are_left_alone(void **state)
{
    for (const Plot *plot = plots; plot->kind == HEALTHY; plot++) {
        int false_alarms = 0;
        for (unsigned seed = 0; seed < SEEDS; seed++) {
            Play play = play_cast(plot, seed);
            WatchScore score = score_watch(&play, 1);
            if (*score.false_alarm && ++false_alarms > allowed_false_alarms(plot))
                fail_msg("'%s', seed %u, %s", plot->name, seed, score.false_alarm);
        }
    }
}

static void sick_jobs_get_one_finding_in_time_that_lasts_and_clears(void **state)
{
    for (const Plot *plot = plots; plot < plots + plot_count; plot++) {
        int flawed = 0;
        for (unsigned seed = 0; seed < SEEDS && plot->kind != HEALTHY; seed++) {
            Play play = play_cast(plot, seed);
            WatchScore score = score_watch(&play, 1);
            bool is_leak = plot->kind == FINDING_MEMORY_GROWING;
            bool is_by_degree =
                is_leak || plot->kind == FINDING_INPUT_BOUND || plot->kind == FINDING_CPU_STARVED;
            flawed += !(score.seconds_to_flag <= plot->promised_seconds) || score.lapses;
            if (flawed > (is_by_degree ? SEEDS / 8 : 0) || *score.false_alarm ||
                score.seconds_to_clear > (is_leak ? 200 : 40) || score.leak_error > 0.3)
                fail_msg("'%s', seed %u: found in %g s, %d lapses, cleared in %g s, off by %g; %s",
                         plot->name, seed, score.seconds_to_flag, score.lapses,
                         score.seconds_to_clear, score.leak_error, score.false_alarm);
        }
    }
}

static void short_windows_are_mostly_right(void **state)
{
    for (const Plot *plot = plots; plot < plots + plot_count; plot++) {
        int hits = 0;
        int false_alarms = 0;
        for (unsigned seed = 0; seed < SEEDS; seed++) {
            Play play = play_cast(plot, seed);
            WindowScore score = score_windows(&play, 5);
            hits += score.hits;
            false_alarms += score.false_alarms;
        }
        double windows = SEEDS * SCORE_WINDOWS;
        bool shows_at_once = plot->kind != HEALTHY && plot->kind != FINDING_MEMORY_GROWING;
        if (false_alarms > (allowed_false_alarms(plot) ? 0.2 : 0.02) * windows ||
            (shows_at_once && hits < 0.85 * windows))
            fail_msg("'%s': %d hits and %d false alarms", plot->name, hits, false_alarms);
    }
}

static const Finding *find_deserved(const Scene *scene)
{
    ARRAY_EACH (finding, scene->snapshot.findings)
        if (value_int(finding->kind) == scene->play->plot->kind)
            return finding;
    return NULL;
}

/* Watches a job that is sick from its start, and says whether it is found at the end. */
static bool is_found_from_birth(Play play, double window, double seconds)
{
    Plot young = *play.plot;
    young.traits |= PLOT_YOUNG;
    play.plot = &young;
    play.fault_from = 0;
    Scene scene = {&play, {.window = window}};
    double interval = window == DETECTOR_UNLIMITED ? 1 : 0.5;
    for (int round = 0; round * interval <= seconds; round++)
        scene_advance(&scene, 1 + round * interval, interval, false);
    bool is_found = find_deserved(&scene);
    scene_free(&scene);
    return is_found;
}

static double headlong_leak(const Play *play, int rank, double time)
{
    return 0.1 + time / 200;
}

/* Its bursts are shorter than any window. */
static Conduct evenly_slow_loader(const Play *play, int rank, double time)
{
    return (Conduct){30, 30, .cpu = 35, .workers_cpu = 97, .workers_busy = 97};
}

static void a_young_job_is_judged_at_once(void **state)
{
    static const struct {
        const char *plot;
        double window, watch;
    } promises[] = {
        {"one rank sleeps, the others spin", 3, 22},
        {"loaders compute", 3, 25},
        {"over its quota", 3, 25},
        {"one core for all", 3, 25},
        {"a fast leak", 5, 35},
    };
    TABLE_EACH (promise, promises) {
        for (unsigned seed = 0; seed < FEW_SEEDS; seed++) {
            Play play = cast(promise->plot, seed);
            Plot plot = *play.plot;
            plot.memory = plot.memory ? headlong_leak : NULL;
            plot.conduct = plot.kind == FINDING_INPUT_BOUND ? evenly_slow_loader : plot.conduct;
            play.plot = &plot;
            if (!is_found_from_birth(play, promise->window, promise->window))
                fail_msg("'%s', seed %u: not in a window", plot.name, seed);
            if (!is_found_from_birth(play, DETECTOR_UNLIMITED, promise->watch))
                fail_msg("'%s', seed %u: not in an endless watch", plot.name, seed);
        }
    }
}

/* The first second from `from` at which it is found, if the driver stalls for 10 s at `stall`. */
static int first_found(const Play *play, int from, int stall, double *since)
{
    Scene scene = {play, {.window = DETECTOR_UNLIMITED}};
    int second = 0;
    while (second < PLAY_SECONDS && (second < from || !find_deserved(&scene))) {
        second++;
        scene_advance(&scene, second, 1, second >= stall && second < stall + 10);
    }
    assert_non_null(find_deserved(&scene));
    *since = find_deserved(&scene)->since.number;
    scene_free(&scene);
    return second;
}

static void a_stalled_driver_stops_the_clock_and_no_more(void **state)
{
    static const char *const names[] = {"one rank sleeps, the others spin", "loaders compute",
                                        "over its quota", "one rank sleeps in each step"};
    TABLE_EACH (name, names) {
        for (unsigned seed = 0; seed < FEW_SEEDS; seed++) {
            Play play = cast(*name, seed);
            double since, since_with_stall;
            int usual = first_found(&play, 0, PLAY_SECONDS, &since);
            assert_in_range(first_found(&play, 0, usual - 5, &since_with_stall), usual + 8,
                            usual + 13);

            /* What was found before it is back as soon as the driver is. */
            assert_in_range(first_found(&play, usual + 30, usual + 20, &since_with_stall),
                            usual + 30, usual + 31);
            assert_true(since_with_stall == since);
        }
    }
}

static void a_suspected_hang_is_sure_after_a_minute(void **state)
{
    Play play = cast("one rank sleeps, the others spin", 0);
    play.fault_from = 0;
    Scene scene = {&play, {.window = DETECTOR_UNLIMITED}};
    for (int second = 1; second < 100; second++) {
        scene_advance(&scene, second, 1, false);
        if (second < 23)
            continue;

        /* The first two snapshots lack the rates that would tell. */
        bool is_sure = second - 2 >= 60;
        const Finding *hang = find_deserved(&scene);
        assert_non_null(hang);
        assert_non_null(strstr(hang->message.text, is_sure ? "has hung" : "may have hung"));
        assert_int_equal(value_int(hang->severity), is_sure ? SEVERITY_CRITICAL : SEVERITY_WARNING);
    }
    scene_free(&scene);
}

static void long_intervals_still_find_a_leak_and_a_hang(void **state)
{
    static const char *const names[] = {"a fast leak", "one rank sleeps, the others spin"};
    static const double intervals[] = {10, 60};
    TABLE_EACH (name, names) {
        TABLE_EACH (interval, intervals) {
            for (unsigned seed = 0; seed < SEEDS; seed++) {
                Play play = cast(*name, seed);
                WatchScore score = score_watch(&play, *interval);
                if (!(score.seconds_to_flag <= 8 * *interval) || *score.false_alarm)
                    fail_msg("'%s' every %g s, seed %u: found in %g s; %s", *name, *interval, seed,
                             score.seconds_to_flag, score.false_alarm);
            }
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(healthy_jobs_are_left_alone),
        cmocka_unit_test(sick_jobs_get_one_finding_in_time_that_lasts_and_clears),
        cmocka_unit_test(short_windows_are_mostly_right),
        cmocka_unit_test(a_young_job_is_judged_at_once),
        cmocka_unit_test(a_stalled_driver_stops_the_clock_and_no_more),
        cmocka_unit_test(a_suspected_hang_is_sure_after_a_minute),
        cmocka_unit_test(long_intervals_still_find_a_leak_and_a_hang),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
