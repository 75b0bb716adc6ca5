/* The rules that need time, on a clock that the test moves. */
#include "job_scene.h"
#include "model/findings/detector.h"
#include "source/demo_scene.h"
#include "unit.h"

enum {
    SEEDS = 40
};

static void healthy_jobs_are_left_alone(void **state)
{
    for (Story story = 0; story_is_healthy(story); story++)
        for (unsigned seed = 0; seed < SEEDS; seed++)
            if (story_play(story, seed).false_alarm)
                fail_msg("false alarm in '%s', seed %u", story_name(story), seed);
}

static void stragglers_are_flagged_in_time_and_cleared(void **state)
{
    for (Story story = STORY_STARVED; story < STORY_SLIGHTLY_STARVED; story++) {
        for (unsigned seed = 0; seed < SEEDS; seed++) {
            Outcome outcome = story_play(story, seed);
            if (outcome.false_alarm || !(outcome.seconds_to_flag <= 30) ||
                outcome.seconds_to_clear > 15)
                fail_msg("'%s', seed %u: flagged after %g s, cleared after %g s, false alarm %d",
                         story_name(story), seed, outcome.seconds_to_flag, outcome.seconds_to_clear,
                         outcome.false_alarm);
        }
    }
}

static void the_evidence_fits_the_fault(void **state)
{
    assert_non_null(strstr(story_play(STORY_STARVED, 0).message, "% SM against a median of"));
    assert_non_null(
        strstr(story_play(STORY_THROTTLED, 0).message, "MHz (heat) against a median of 1980"));
    assert_non_null(strstr(story_play(STORY_OTHERS_SPIN, 0).message, "W while the others spin at"));
}

typedef void Change(Snapshot *snapshot, int second);

/* The first and last second at which the demo's scene, so changed, has a finding about a GPU. */
static void expect_span(Change *change, FindingKind kind, int gpu, int first, int last)
{
    Detector detector = {.window = DETECTOR_UNLIMITED};
    Snapshot snapshot = {0};
    int seen[2] = {-1, -1};
    for (int second = 0; second < 700; second++) {
        snapshot_clear(&snapshot);
        snapshot.time = snapshot.uptime = second;
        demo_scene_describe(&snapshot, second);
        change(&snapshot, second);
        detector_examine(&detector, &snapshot);
        if (snapshot_has_finding(&snapshot, kind, &snapshot.gpus.items[gpu])) {
            seen[0] = seen[0] < 0 ? second : seen[0];
            seen[1] = second;
        }
    }
    snapshot_free(&snapshot);
    detector_free(&detector);
    assert_int_equal(seen[0], first);
    assert_int_equal(seen[1], last);
}

static void notebook_works_now_and_then(Snapshot *snapshot, int second)
{
    ARRAY_EACH (process, snapshot->processes)
        if (value_int(process->gpu) == 6 && (second == 20 || second >= 100))
            process->sm_percent = value_number(3);
}

static void driver_stalls_briefly(Snapshot *snapshot, int second)
{
    if (second >= 10 && second < 20)
        snapshot_mark_stale(snapshot, "stalled");
}

static void driver_stalls_for_a_minute(Snapshot *snapshot, int second)
{
    if (second >= 10 && second < 70)
        snapshot_mark_stale(snapshot, "stalled");
}

static void only_a_long_stall_restarts_a_clock(void **state)
{
    expect_span(driver_stalls_briefly, FINDING_IDLE_HOLDER, 6, 30, 699);
    expect_span(driver_stalls_for_a_minute, FINDING_IDLE_HOLDER, 6, 100, 699);
}

static void memory_leaks_after_a_blip(Snapshot *snapshot, int second)
{
    if (second == 5 || second == 6 || (second >= 10 && second < 20))
        snapshot->gpus.items[0].memory_unattributed_bytes = value_number(GIB);
}

static void an_xid_arrives(Snapshot *snapshot, int second)
{
    if (second >= 50)
        snapshot->gpus.items[0].xid_last_time = value_number(50);
}

static void an_xid_calls_for_a_reset(Snapshot *snapshot, int second)
{
    an_xid_arrives(snapshot, second);
    snapshot->gpus.items[0].xid_last_code = value_number(119);
}

static void and_the_driver_has_no_advice(Snapshot *snapshot, int second)
{
    an_xid_calls_for_a_reset(snapshot, second);
    snapshot->gpus.items[0].recovery_action = value_unknown(VALUE_UNSUPPORTED);
}

/* All have half their lanes, as in a cloud. One link slows down for a moment, and then for long. */
static void a_link_slows_down(Snapshot *snapshot, int second)
{
    ARRAY_EACH (gpu, snapshot->gpus) {
        gpu->pcie_width = value_number(8);
        gpu->name = value_text(gpu == snapshot->gpus.items ? "alone of its model" : "another");
    }
    if (second == 20 || (second >= 100 && second < 200))
        snapshot->gpus.items[0].pcie_generation = value_number(3);
}

static void ranks_are_of_two_launches(Snapshot *snapshot, int second)
{
    snapshot->processes.items[2].job_step = value_text("another");
}

static void findings_begin_and_end_on_time(void **state)
{
    expect_span(notebook_works_now_and_then, FINDING_IDLE_HOLDER, 6, 51, 99);
    expect_span(memory_leaks_after_a_blip, FINDING_UNATTRIBUTED_MEMORY, 0, 13, 19);
    expect_span(an_xid_arrives, FINDING_XID, 0, 50, 649);
    expect_span(an_xid_calls_for_a_reset, FINDING_XID, 0, 50, 649);
    expect_span(and_the_driver_has_no_advice, FINDING_XID, 0, 50, 699);
    expect_span(a_link_slows_down, FINDING_PCIE_DEGRADED, 0, 106, 199);
    expect_span(ranks_are_of_two_launches, FINDING_STRAGGLER, 2, -1, -1);
}

/* The demo's notebook and its server are both idle from the first second on. */
static void only_a_long_idleness_that_is_no_servers_is_a_warning(void **state)
{
    Detector detector = {.window = DETECTOR_UNLIMITED};
    Snapshot snapshot = {0};
    for (int minute = 0; minute <= 120; minute++) {
        snapshot_clear(&snapshot);
        snapshot.uptime = 60.0 * minute;
        snapshot.time = 1e9 + snapshot.uptime;
        demo_scene_describe(&snapshot, snapshot.uptime);
        ARRAY_EACH (process, snapshot.processes)
            if (value_int(process->gpu) == 7)
                process->sm_percent = value_number(0);
        detector_examine(&detector, &snapshot);

        size_t idle = 0;
        ARRAY_EACH (finding, snapshot.findings) {
            if (value_int(finding->kind) != FINDING_IDLE_HOLDER)
                continue;
            idle++;
            assert_true(finding->since.number == 1e9);
            assert_int_equal(finding_warns(finding), value_int(finding->gpu) == 6 && minute >= 60);
        }
        assert_int_equal(idle, minute ? 2 : 0);
    }
    snapshot_free(&snapshot);
    detector_free(&detector);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(healthy_jobs_are_left_alone),
        cmocka_unit_test(stragglers_are_flagged_in_time_and_cleared),
        cmocka_unit_test(the_evidence_fits_the_fault),
        cmocka_unit_test(findings_begin_and_end_on_time),
        cmocka_unit_test(only_a_long_stall_restarts_a_clock),
        cmocka_unit_test(only_a_long_idleness_that_is_no_servers_is_a_warning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
