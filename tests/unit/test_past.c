/* What the live view remembers: tracks, moments, findings' beginnings and ended processes. */
#include "model/jobs/jobs.h"
#include "model/past/past.h"
#include "source/demo_scene.h"
#include "unit.h"

#define START 1.8e9

static const Retention day = {PAST_SECONDS, PAST_USUAL_DETAIL};
static const PastPlan usual = {PAST_USUAL_DETAIL, true, true};

static void add(Track *track, double at, float value)
{
    track_add(track, at, 1, (float[TREND_COUNT]){value, value, value, value});
    track_thin(track, at, day);
}

static void assert_same(double value, double expected)
{
    assert_true(isnan(expected) ? isnan(value) : fabs(value - expected) < 0.01);
}

static void a_missed_interval_is_a_gap_and_not_a_line(void **state)
{
    Track track = {0};
    add(&track, 1, 10);
    add(&track, 2, 30);
    add(&track, 5, 50);
    add(&track, 6, NAN);
    const double by_second[] = {NAN, 10, 30, NAN, NAN, 50, NAN};
    for (int second = 0; second < (int)COUNT_OF(by_second); second++)
        assert_same(track_mean_at(&track, TREND_BUSY, second - 0.5), by_second[second]);

    const double by_half[] = {10, 20, 30, 30, NAN, NAN, NAN, NAN, 50, 50, NAN, NAN};
    float means[COUNT_OF(by_half)];
    float peaks[COUNT_OF(by_half)];
    track_resample(&track, TREND_BUSY, steps_until(6, 6, COUNT_OF(by_half)), means, peaks);
    for (size_t x = 0; x < COUNT_OF(by_half); x++)
        assert_same(means[x], by_half[x]);
    ARRAY_FREE(track.points);
}

static void days_fit_in_a_bounded_track_that_keeps_each_peak(void **state)
{
    enum {
        END = 3 * 86400,
        STEPS = 96
    };
    Track track = {0};
    size_t most = 0;
    for (int second = 1; second <= END; second++) {
        add(&track, second, second % 7200 == 1234 ? 100 : (float)(second % 2 * 20));
        most = MAX(most, track.points.count);
    }
    assert_in_range(most, 800, 1400);
    assert_true(track.points.items->at > END - 1.1 * PAST_SECONDS);

    float means[STEPS];
    float peaks[STEPS];
    int spikes = 0;
    track_resample(&track, TREND_BUSY, steps_until(END, PAST_SECONDS, STEPS), means, peaks);
    for (int x = 0; x < STEPS; x++) {
        assert_true(fabsf(means[x] - 10) < 0.5);
        assert_true(peaks[x] == 20 || peaks[x] == 100);
        spikes += peaks[x] == 100;
    }
    assert_int_equal(spikes, 12);
    for (int second = END - 199; second <= END; second++)
        assert_same(track_mean_at(&track, TREND_BUSY, second - 0.5), second % 2 * 20);
    ARRAY_FREE(track.points);
}

static void describe(Snapshot *snapshot, int second)
{
    snapshot_clear(snapshot);
    snapshot->time = START + second;
    snapshot->uptime = second;
    snapshot->groups = GROUPS_CHEAP;
    demo_scene_describe(snapshot, second);
    jobs_derive(snapshot);
}

static void add_finding(Snapshot *snapshot, const char *id, int since)
{
    ARRAY_ADD(snapshot->findings, (Finding){.id = value_text(id),
                                            .kind = value_number(FINDING_XID),
                                            .severity = value_number(SEVERITY_WARNING),
                                            .since = value_number(START + since)});
}

static void assert_same_rows(const Scope *scope, const void *kept, const void *record)
{
    METRIC_EACH (metric, scope) {
        Value a = metric_get(metric, kept);
        Value b = metric_get(metric, record);
        if (metric->unit == UNIT_SAMPLE_STATS)
            continue;
        assert_int_equal(a.status, b.status);
        if (value_known(a) && metric->unit == UNIT_TEXT)
            assert_string_equal(a.text, b.text);
        else if (value_known(a))
            assert_true(
                fabs(a.number - b.number) <=
                (metric->unit == UNIT_ID || metric->unit == UNIT_TIME ? 0 : 1e-6 * fabs(b.number)));
    }
}

/* Processes come and go and change their order, and the rest is thinned around each moment. */
static void vary(Snapshot *snapshot, int second)
{
    describe(snapshot, second);
    snapshot->processes.items[0].pid = value_number(70000 + second - second % 7);
    snapshot->processes.items[1].command = snapshot_printf(snapshot, "step %d", second);
    SWAP(snapshot->processes.items[2], snapshot->processes.items[3 + second % 5]);
    snapshot->processes.count -= (size_t)(second / 11 % 3);
    jobs_derive(snapshot);
}

static void every_kept_moment_is_as_it_was(void **state)
{
    Past past = past_new(usual);
    Snapshot snapshot = {0};
    Snapshot recalled = {0};
    for (int second = 0; second < 4000; second++) {
        vary(&snapshot, second);
        past_add(&past, &snapshot, START + second, START + second, 1);
        assert_true((double)past.moments.bytes < MIB);
        assert_true(past.history.tracks.count < 100);
    }
    assert_true(past.moments.list.items->at == START);
    for (int second = 3925; second < 4000; second++)
        assert_true(moments_until(&past.moments, START + second)->at == START + second);

    ARRAY_EACH (moment, past.moments.list) {
        moment_recall(moment, &recalled);
        vary(&snapshot, (int)(moment->at - START));
        assert_true(recalled.time == snapshot.time);
        assert_int_equal(recalled.processes.count, snapshot.processes.count);
        assert_int_equal(recalled.jobs.count, snapshot.jobs.count);
        assert_same_rows(&host_scope, &recalled.host, &snapshot.host);
        for (size_t i = 0; i < snapshot.gpus.count; i++)
            assert_same_rows(&gpu_scope, &recalled.gpus.items[i], &snapshot.gpus.items[i]);
        for (size_t i = 0; i < snapshot.processes.count; i++)
            assert_same_rows(&process_scope, &recalled.processes.items[i],
                             &snapshot.processes.items[i]);
    }
    past_free(&past);
    snapshot_free(&snapshot);
    snapshot_free(&recalled);
}

static void the_moment_of_a_brief_finding_outlasts_its_neighbours(void **state)
{
    Past past = past_new(usual);
    Snapshot snapshot = {0};
    for (int second = 0; second < 20000; second++) {
        describe(&snapshot, second);
        if (second == 1001)
            add_finding(&snapshot, "brief", 990);
        past_add(&past, &snapshot, START + second, START + second, 1);
    }
    assert_in_range(past.moments.list.count, 300, 800);
    assert_int_equal(past.onsets.list.count, 1);
    assert_true(past.onsets.list.items->began_at == START + 990);
    moment_recall(moments_until(&past.moments, past.onsets.list.items->first_at), &snapshot);
    assert_int_equal(snapshot.findings.count, 1);
    past_free(&past);
    snapshot_free(&snapshot);
}

static void a_finding_that_spans_two_pasts_began_once(void **state)
{
    Past past = past_new(usual);
    Past earlier = past_new(usual);
    Snapshot snapshot = {0};
    for (int second = 0; second < 300; second++) {
        describe(&snapshot, second);
        if (second >= 50)
            add_finding(&snapshot, "lasting", second < 100 ? 50 : 100);
        if (second % 100 == 10)
            add_finding(&snapshot, "recurring", second);
        if (second < 100)
            past_add(&earlier, &snapshot, START + second, START + 200, 1);
        else
            past_add(&past, &snapshot, START + second, START + second, 1);
        if (second == 200)
            past_prepend(&past, &earlier);
    }
    const double beginnings[] = {10, 50, 110, 210};
    assert_int_equal(past.onsets.list.count, COUNT_OF(beginnings));
    for (size_t i = 0; i < COUNT_OF(beginnings); i++)
        assert_true(past.onsets.list.items[i].began_at == START + beginnings[i]);
    assert_true(past.first_at == START);
    const Track *track = history_of_gpu(&past.history, snapshot.gpus.items);
    for (int second = 0; second < 300; second++)
        assert_false(isnan(track_mean_at(track, TREND_BUSY, START + second - 0.5)));
    past_free(&past);
    snapshot_free(&snapshot);
}

static void a_process_has_ended_only_if_its_list_was_read(void **state)
{
    Past past = past_new(usual);
    Snapshot snapshot = {0};
    for (int second = 0; second < 400; second++) {
        describe(&snapshot, second);
        Value first = snapshot.processes.items[0].pid;
        if (second == 5) {
            gpu_mark_unreadable(&snapshot.gpus.items[1], GPU_STALE);
            ARRAY_KEEP(process, snapshot.processes, value_int(process->gpu) != 1);
        }
        if (second == 10) { /* the driver lists it a little longer than it lives */
            snapshot.processes.items[0].resolved = value_number(false);
            snapshot.processes.items[0].start_ticks = value_unknown(VALUE_STALE);
        }
        if (second > 10)
            ARRAY_KEEP(process, snapshot.processes, !value_same_number(process->pid, first));
        past_add(&past, &snapshot, START + second, START + second, 1);
        assert_int_equal(past.leavers.times.count, second >= 10 && second <= 9 + LEAVERS_SECONDS);
        ARRAY_EACH (process, past.leavers.last_seen.processes)
            assert_true(value_same_number(process->pid, first));
    }
    past_free(&past);
    snapshot_free(&snapshot);
}

static void time_goes_on_when_the_clock_is_set_back_and_skips_a_suspend(void **state)
{
    static const double steps[][3] = {/* the clock, the uptime, and the line */
                                      {1000, 5, 1000}, {1001, 6, 1001}, {402, 7, 1002},
                                      {403, 8, 1003},  {5000, 9, 5000}, {5001, 10, 5001}};
    PastClock clock = {0};
    TABLE_EACH (step, steps) {
        past_clock_advance(&clock, &(Snapshot){.time = (*step)[0], .uptime = (*step)[1]});
        assert_true(clock.now == (*step)[2] && clock.now - clock.lead == (*step)[0]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_missed_interval_is_a_gap_and_not_a_line),
        cmocka_unit_test(days_fit_in_a_bounded_track_that_keeps_each_peak),
        cmocka_unit_test(every_kept_moment_is_as_it_was),
        cmocka_unit_test(the_moment_of_a_brief_finding_outlasts_its_neighbours),
        cmocka_unit_test(a_finding_that_spans_two_pasts_began_once),
        cmocka_unit_test(a_process_has_ended_only_if_its_list_was_read),
        cmocka_unit_test(time_goes_on_when_the_clock_is_set_back_and_skips_a_suspend),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
