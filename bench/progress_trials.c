/* Measures the rules about progress over seeded, simulated jobs, and prints the docs' table. With
 * a number, it plays that many seeds, and tells of each run that went wrong on standard error. */
#include "progress_score.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    FIRST_SEED = 1000, /* the tests use lower ones */
    SEEDS = 300,
    WINDOW_SECONDS = 5,
};

typedef struct {
    int hits, lapsed, false_alarms, window_hits, window_false_alarms;
    double total_delay, slowest_clearing, total_leak_error, worst_leak_error;
} Tally;

static void add_run(Tally *tally, const Play *play, bool tells)
{
    WatchScore watch = score_watch(play, 1);
    WindowScore windows = score_windows(play, WINDOW_SECONDS);
    bool is_hit = watch.seconds_to_flag <= play->plot->promised_seconds;
    tally->hits += is_hit;
    tally->total_delay += is_hit ? watch.seconds_to_flag : 0;
    tally->lapsed += watch.lapses > 0;
    tally->false_alarms += *watch.false_alarm != 0;
    tally->slowest_clearing = MAX(tally->slowest_clearing, watch.seconds_to_clear);
    tally->total_leak_error += watch.leak_error;
    tally->worst_leak_error = MAX(tally->worst_leak_error, watch.worst_leak_error);
    tally->window_hits += windows.hits;
    tally->window_false_alarms += windows.false_alarms;

    bool is_missed = !is_hit && play->plot->kind != HEALTHY;
    if (tells && (is_missed || watch.lapses || *watch.false_alarm || windows.false_alarms))
        fprintf(stderr, "%s, seed %u: found after %.0f s, %d lapses; watch: %s; windows: %s\n",
                play->plot->name, play->seed, watch.seconds_to_flag, watch.lapses,
                watch.false_alarm, windows.false_alarm);
}

static void print_plot(const Plot *plot, int seeds, bool tells)
{
    Tally tally = {0};
    for (int seed = FIRST_SEED; seed < FIRST_SEED + seeds; seed++) {
        Play play = play_cast(plot, (unsigned)seed);
        add_run(&tally, &play, tells);
    }
    double percent_of_windows = 100.0 / seeds / SCORE_WINDOWS;
    if (plot->kind == HEALTHY) {
        printf("| Healthy: %s | | | | | %d | |", plot->name, tally.false_alarms);
    } else {
        printf("| Sick: %s", plot->name);
        if (plot->kind == FINDING_MEMORY_GROWING)
            printf(" (figures off by %.0f%%, at worst %.0f%%)",
                   100 * tally.total_leak_error / seeds, 100 * tally.worst_leak_error);
        printf(" | %d in %.0f s | %.0f s | %d | %.0f s | %d | %.0f%% |", tally.hits,
               plot->promised_seconds, tally.total_delay / MAX(tally.hits, 1), tally.lapsed,
               ceil(tally.slowest_clearing), tally.false_alarms,
               percent_of_windows * tally.window_hits);
    }
    printf(" %.1f%% |\n", percent_of_windows * tally.window_false_alarms);
}

int main(int argc, char **argv)
{
    int seeds = argc > 1 ? (int)strtol(argv[1], NULL, 10) : SEEDS;
    printf("| Scene (%d runs each) | Found | Mean delay | Runs with a lapse | Cleared within "
           "| Runs with a false alarm | %d s windows that find it | Windows with a false alarm |\n"
           "|---|---|---|---|---|---|---|---|\n",
           seeds, WINDOW_SECONDS);
    for (const Plot *plot = plots; plot < plots + plot_count; plot++)
        print_plot(plot, seeds, argc > 1);
    return 0;
}
