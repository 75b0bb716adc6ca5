/* Measures the straggler rule over seeded, simulated jobs, and prints docs/findings.md's table. */
#include "job_scene.h"

#include <stdio.h>

enum {
    FIRST_SEED = 1000,
    SEEDS = 1000,
    PROMISED_SECONDS = 30
}; /* the tests use lower seeds */

static void print_story(Story story)
{
    int hits = 0;
    int false_alarms = 0;
    double total_seconds = 0;
    for (unsigned seed = FIRST_SEED; seed < FIRST_SEED + SEEDS; seed++) {
        Outcome outcome = story_play(story, seed);
        false_alarms += outcome.false_alarm;
        if (outcome.seconds_to_flag <= PROMISED_SECONDS) {
            hits++;
            total_seconds += outcome.seconds_to_flag;
        }
    }
    if (story_is_healthy(story))
        printf("| Healthy: %s | | | %d |\n", story_name(story), false_alarms);
    else
        printf("| One rank: %s | %d | %.0f s | %d |\n", story_name(story), hits,
               total_seconds / MAX(hits, 1), false_alarms);
}

int main(void)
{
    printf("| Scene (%d runs each) | Flagged within %d s | Mean delay | Runs with a false alarm "
           "|\n|---|---|---|---|\n",
           SEEDS, PROMISED_SECONDS);
    for (Story story = 0; story < STORY_COUNT; story++)
        print_story(story);
    return 0;
}
