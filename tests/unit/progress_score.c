#include "progress_score.h"

#include "base/text.h"

#include <stdlib.h>

#define FIRST_DRAW 2000

/* Two notices are true of healthy jobs: a server that waits does hold idle memory, and a small
 * model is bound by the CPU that launches its kernels. */
static bool is_allowed(const Play *play, const Finding *finding)
{
    unsigned traits = play->plot->traits;
    int kind = value_int(finding->kind);
    return !finding_warns(finding) && ((kind == FINDING_IDLE_HOLDER && (traits & PLOT_SERVER)) ||
                                       (kind == FINDING_INPUT_BOUND && (traits & PLOT_CPU_BOUND)));
}

/* Where all ranks are at fault, any may be named. Where all spin, none is to blame. */
static bool has_right_suspects(const Play *play, const Finding *finding)
{
    char culprit[16] = "";
    if (play->culprit >= 0)
        text_format(culprit, sizeof culprit, "%d", play->culprit);
    return (play->culprit < 0 && play->plot->kind != FINDING_HANG) ||
           text_equal(value_text_or(finding->suspects, ""), culprit);
}

/* Returns the finding that the job deserves, and puts another in `false_alarm` if that is empty. */
static const Finding *judge(const Scene *scene, char *false_alarm, size_t size)
{
    const Play *play = scene->play;
    double time = scene->snapshot.uptime;
    const Finding *right = NULL;
    ARRAY_EACH (finding, scene->snapshot.findings) {
        if (!right && value_int(finding->kind) == play->plot->kind && time >= play->fault_from &&
            has_right_suspects(play, finding))
            right = finding;
        else if (!is_allowed(play, finding) && !*false_alarm)
            text_format(false_alarm, size, "at %.0f s: %s", time, finding->message.text);
    }
    return right;
}

/* Reads "1.5 GiB" or "12 min" as bytes or seconds. */
static double read_amount(const char *text)
{
    static const char units[] = "KMGsmhd";
    static const double sizes[] = {KIB, MIB, GIB, 1, 60, 3600, 86400};
    char *end;
    double number = strtod(text, &end);
    return number * sizes[strchr(units, end[1]) - units];
}

static double leak_error(const Scene *scene, const Finding *finding)
{
    const char *message = finding->message.text;
    const Gpu *gpu = snapshot_gpu(&scene->snapshot, finding->gpu);
    double rate = play_leak_bytes_per_second(scene->play);
    double told_rate = read_amount(text_after(strstr(message, "GPU memory"), ": ")) / 60;
    double told_seconds = read_amount(text_after(message, "is full in "));
    return MAX(fabs(told_rate / rate - 1),
               fabs(told_seconds / (gpu->memory_free_bytes.number / rate) - 1));
}

WatchScore score_watch(const Play *play, double interval)
{
    WatchScore score = {NAN};
    Scene scene = {play, {.window = DETECTOR_UNLIMITED}};
    char id[64] = ""; /* in the previous snapshot */
    int leak_count = 0;
    for (int round = 1; round * interval <= PLAY_SECONDS; round++) {
        double time = round * interval;
        scene_advance(&scene, time, interval, false);
        const Finding *found = judge(&scene, score.false_alarm, sizeof score.false_alarm);
        if (time >= play->fault_until) {
            score.seconds_to_clear = found ? time - play->fault_until : score.seconds_to_clear;
            continue;
        }
        if (found && isnan(score.seconds_to_flag))
            score.seconds_to_flag = time - play->fault_from;
        if (found && play->plot->kind == FINDING_MEMORY_GROWING) {
            double error = leak_error(&scene, found);
            score.leak_error += (error - score.leak_error) / ++leak_count;
            score.worst_leak_error = MAX(score.worst_leak_error, error);
        }
        score.lapses += *id && !(found && text_equal(id, found->id.text));
        text_copy(id, sizeof id, found ? found->id.text : "");
    }
    scene_free(&scene);
    return score;
}

WindowScore score_windows(const Play *play, double seconds)
{
    WindowScore score = {0};
    bool is_sick = play->plot->kind != HEALTHY;
    for (int window = 0; window < SCORE_WINDOWS; window++) {
        double start = DRAW(window, is_sick ? play->fault_from : 1,
                            (is_sick ? play->fault_until : PLAY_SECONDS) - seconds);
        Scene scene = {play, {.window = seconds}};
        for (int round = 0; round <= 2 * seconds; round++)
            scene_advance(&scene, start + round / 2.0, 0.5, false);

        char false_alarm[sizeof score.false_alarm] = "";
        score.hits += judge(&scene, false_alarm, sizeof false_alarm) != NULL;
        if (*false_alarm && !score.false_alarms++)
            text_copy(score.false_alarm, sizeof score.false_alarm, false_alarm);
        scene_free(&scene);
    }
    return score;
}
