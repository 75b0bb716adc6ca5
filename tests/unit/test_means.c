/* Means over a window, on a clock that the test moves. */
#include "model/summary/means.h"
#include "source/demo_scene.h"
#include "unit.h"

static void describe(Snapshot *snapshot, double uptime, Value reading)
{
    snapshot_clear(snapshot);
    snapshot->time = snapshot->uptime = uptime;
    demo_scene_describe(snapshot, 0);
    ARRAY_EACH (gpu, snapshot->gpus)
        gpu->power_watts = reading;
    ARRAY_EACH (process, snapshot->processes)
        process->sm_percent = process->gpu_memory_bytes = reading;
}

static void readings_count_for_the_time_that_they_cover(void **state)
{
    const struct {
        double uptime;
        Value reading;
    } samples[] = {{10, value_number(99)},
                   {13, value_number(80)},
                   {14, value_unknown(VALUE_STALE)},
                   {15, value_number(20)}};
    Means means = {0};
    Snapshot snapshot = {0};
    TABLE_EACH (sample, samples) {
        describe(&snapshot, sample->uptime, sample->reading);
        means_add(&means, &snapshot);
    }
    means_apply(&means, &snapshot);
    assert_int_equal(value_int(snapshot.gpus.items[0].power_watts), 65);
    assert_int_equal(value_int(snapshot.processes.items[0].sm_percent), 65);
    assert_int_equal(value_int(snapshot.processes.items[0].gpu_memory_bytes), 20);

    describe(&snapshot, 16, value_unknown(VALUE_STALE));
    means_add(&means, &snapshot);
    means_apply(&means, &snapshot);
    assert_false(value_known(snapshot.processes.items[0].sm_percent));
    snapshot_free(&snapshot);
    means_free(&means);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(readings_count_for_the_time_that_they_cover),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
