/* Trees, windows and phases, over snapshots whose times are exact. */
#include "model/select/tree.h"
#include "model/summary/period.h"
#include "model/summary/usage.h"
#include "unit.h"

#define assert_value(value, expected)                                                              \
    (assert_true(value_known(value)), assert_float_equal((value).number, expected, 0.01))

typedef struct {
    int pid, ppid, gpu;
    double sm, memory, start_ticks;
} Row;

static Snapshot shown;

static Process process_of(Row row)
{
    return (Process){.pid = value_number(row.pid),
                     .ppid = value_number(row.ppid),
                     .gpu = value_number(row.gpu),
                     .resolved = value_number(true),
                     .type = value_number(PROCESS_COMPUTE),
                     .start_ticks = value_number(row.start_ticks),
                     .sm_percent = value_number(row.sm),
                     .gpu_memory_bytes = value_number(row.memory)};
}

/* Two GPUs at 90% and 10% that draw 100 W each. The rows end with one that has no pid. */
static Snapshot *show(double uptime, const Row *rows)
{
    snapshot_clear(&shown);
    shown.uptime = shown.time = uptime;
    shown.groups = GROUP_CORE;
    shown.rows = ROWS_ANCESTORS;
    shown.host.state = value_number(HOST_OK);
    for (int index = 0; index < 2; index++)
        ARRAY_ADD(shown.gpus, (Gpu){.index = value_number(index),
                                    .state = value_number(GPU_OK),
                                    .processes_state = value_number(LIST_OK),
                                    .util_percent = value_number(index ? 10 : 90),
                                    .power_watts = value_number(100)});
    for (; rows->pid; rows++)
        ARRAY_ADD(shown.processes, process_of(*rows));
    return &shown;
}

#define AT(uptime, ...) show(uptime, (Row[]){__VA_ARGS__, {0}})

static void a_window_weighs_by_time_and_forgets_its_peak(void **state)
{
    UsageWindow window = {0};
    usage_window_add(&window, AT(10, {5, .sm = 99, .memory = 1}), NULL);
    usage_window_add(&window, AT(13, {5, .sm = 20, .memory = 8}), NULL);
    usage_window_add(&window, AT(14, {5, .sm = 60, .memory = 2}), NULL);
    WindowFigures first = usage_window_close(&window);
    assert_value(first.sm_percent, 30);
    assert_value(first.memory_bytes, 2);
    assert_value(first.memory_peak_bytes, 8);
    assert_value(first.device_util_percent, 90);

    WindowFigures repeated = usage_window_close(&window);
    assert_value(repeated.sm_percent, 60);
    assert_value(repeated.memory_peak_bytes, 2);
    assert_value(repeated.memory_run_peak_bytes, 8);

    usage_window_forget_latest(&window);
    assert_int_equal(usage_window_close(&window).memory_peak_bytes.status, VALUE_STALE);
}

static void use_adds_up_on_a_gpu_and_averages_over_gpus(void **state)
{
    UsageWindow window = {0};
    usage_window_add(&window, AT(1, {5, 1, 0, 30, 1}, {6, 5, 0, 40, 2}, {6, 5, 1, 10, 4}), NULL);
    WindowFigures figures = usage_window_close(&window);
    assert_value(figures.sm_percent, 40);
    assert_value(figures.memory_bytes, 7);
    assert_value(figures.device_util_percent, 50);
}

static void no_use_is_zero_only_where_it_could_have_been_seen(void **state)
{
    UsageWindow window = {0};
    usage_window_add(&window, AT(1, {0}), NULL);
    WindowFigures unused = usage_window_close(&window);
    assert_value(unused.memory_bytes, 0);
    assert_false(value_known(unused.device_util_percent));

    AT(2, {0})->host.unresolved_count = value_number(1);
    usage_window_add(&window, &shown, &(Visibility){"1"});
    WindowFigures hidden = usage_window_close(&window);
    assert_int_equal(hidden.memory_bytes.status, VALUE_DENIED);
    assert_int_equal(hidden.sm_percent.status, VALUE_DENIED);
    assert_value(hidden.device_util_percent, 10);
}

static void a_phase_takes_nothing_from_its_neighbours(void **state)
{
    Period phase = {.summary.subject = {SUBJECT_COMMAND, 1}};
    assert_true(period_begin(&phase, 10));
    assert_false(period_add(&phase, AT(9.99, {5, .sm = 100, .memory = 50})));
    period_add(&phase, AT(10, {5, .sm = 100, .memory = 1}));
    period_add(&phase, AT(11, {5, .sm = 20, .memory = 3}));
    assert_true(period_end(&phase, 12));
    period_add(&phase, AT(12, {5, .sm = 40, .memory = 50}));
    assert_false(period_add(&phase, AT(13, {5, .sm = 100, .memory = 50})));

    period_begin(&phase, 100);
    period_add(&phase, AT(100, {5, .sm = 100, .memory = 2}));
    period_add(&phase, AT(102, {5, .sm = 10, .memory = 2}));

    Summary result;
    assert_true(period_sum_up(&phase, 102, &result));
    summary_free(&phase.summary);
    assert_float_equal(summary_seconds(&result), 4, 0);
    assert_float_equal(result.gap_seconds, 0, 0);
    assert_value(summary_sm_mean(&result), 20);
    assert_value(result.memory_peak_bytes, 3);
    assert_value(summary_energy(&result), 400);
    assert_ptr_equal(result.processes.items[0]->gpu, result.gpus.items[0]);
    summary_free(&result);
}

static void brief_phases_ask_for_no_samples_and_claim_no_mean(void **state)
{
    Period phase = {.summary.subject = {SUBJECT_COMMAND, 1}};
    for (int visit = 0; visit < 3; visit++) {
        assert_int_equal(period_begin(&phase, visit), visit == 0);
        period_add(&phase, AT(visit + 0.005, {5, .sm = 70, .memory = visit}));
        assert_false(period_end(&phase, visit + 0.01));
    }
    assert_false(value_known(summary_sm_mean(&phase.summary)));
    assert_value(phase.summary.memory_peak_bytes, 2);
    summary_free(&phase.summary);
}

static void a_tree_keeps_its_orphans_and_takes_no_strangers(void **state)
{
    Tree tree = {.root = 5};
    Snapshot part = {0};
    tree_select(&tree, AT(1, {5, 1}, {6, 5}, {7, 6}, {8, 1}), &part);
    assert_int_equal(part.processes.count, 3);
    tree_select(&tree, AT(2, {7, 1}, {9, 7}, {8, 1}), &part);
    assert_int_equal(part.processes.count, 2);
    tree_select(&tree, AT(3, {5, 1, .start_ticks = 300}, {7, 1, .start_ticks = 300}), &part);
    assert_int_equal(part.processes.count, 0);
    assert_int_equal(part.gpus.count, 2);
    snapshot_free(&part);
    tree_free(&tree);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_window_weighs_by_time_and_forgets_its_peak),
        cmocka_unit_test(use_adds_up_on_a_gpu_and_averages_over_gpus),
        cmocka_unit_test(no_use_is_zero_only_where_it_could_have_been_seen),
        cmocka_unit_test(a_phase_takes_nothing_from_its_neighbours),
        cmocka_unit_test(brief_phases_ask_for_no_samples_and_claim_no_mean),
        cmocka_unit_test(a_tree_keeps_its_orphans_and_takes_no_strangers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
