/* The sampler over backends other than NVML's. This file's registry replaces the product's. */
#include "probe/gpu/backend.h"
#include "unit.h"
#include "watch/watch.h"

#include <unistd.h>

/* The sampler is a fork, so it sees these as they were when the source was opened. */
static bool toys_are_present, second_toy_hangs;
static int client_pid;

static bool start_absent(GpuDriver *driver, Error *error)
{
    error_set(error, ERROR_NO_GPU, "not installed");
    error->cause = CAUSE_NO_LIBRARY;
    return false;
}

static bool start_toys(GpuDriver *driver, Error *error)
{
    *driver = (GpuDriver){.device_count = 2, .version = value_text("1.0")};
    return toys_are_present || error_set(error, ERROR_NO_GPU, "the toy driver is not loaded");
}

static void read_toy(unsigned device, const Demand *demand, GpuReading *reading)
{
    while (device == 1 && second_toy_hangs)
        pause();
    reading->gpu = (Gpu){
        .name = value_text(device ? "Toy B" : "Toy A"),
        .state = value_number(GPU_OK),
        .processes_state = value_number(LIST_OK),
        .util_percent = value_number(40 + device),
    };
    reading->usage_status = VALUE_KNOWN;
    if (device == 0) {
        ARRAY_ADD(reading->clients, (GpuClient){client_pid, CLIENT_COMPUTE, value_number(MIB)});
        ARRAY_ADD(reading->usage, (ClientUsage){client_pid, .sm = 35});
    }
}

static const GpuBackend absent = {.start = start_absent};
static const GpuBackend toys = {.start = start_toys, .read = read_toy};
const GpuBackend *const gpu_backends[MOST_BACKENDS + 1] = {&absent, &toys, &toys};

static bool take_snapshot(Watch *watch, double timeout, Error *error)
{
    Demand demand = {GROUP_CORE, .interval = 1};
    source_set_timeouts(&demand, 0, true);
    demand.timeout = timeout;
    client_pid = getpid();
    *watch = (Watch){source_open_local(demand, error)};
    assert_non_null(watch->source);
    return watch_next(watch, error);
}

static void two_functions_make_a_backend(void **state)
{
    toys_are_present = true;
    second_toy_hangs = false;
    Watch watch;
    assert_true(take_snapshot(&watch, 30, &(Error){0}));
    const Snapshot *snapshot = &watch.snapshot;
    assert_string_equal(snapshot->host.driver_version.text, "1.0");
    assert_int_equal(snapshot->gpus.count, 4);
    for (int i = 0; i < 4; i++) {
        const Gpu *gpu = &snapshot->gpus.items[i];
        assert_int_equal(value_int(gpu->index), i);
        assert_int_equal(value_int(gpu->util_percent), 40 + i % 2);
        assert_int_equal(gpu->power_watts.status, VALUE_STALE);
    }
    assert_int_equal(snapshot->processes.count, 2);
    assert_int_equal(value_int(snapshot->processes.items[1].gpu), 2);
    assert_int_equal(value_int(snapshot->processes.items[1].sm_percent), 35);
    watch_close(&watch);
}

static void a_device_that_hangs_holds_back_no_other(void **state)
{
    toys_are_present = second_toy_hangs = true;
    Watch watch;
    assert_true(take_snapshot(&watch, 2, &(Error){0}));
    for (int i = 0; i < 4; i++)
        assert_int_equal(value_int(watch.snapshot.gpus.items[i].state), i % 2 ? GPU_STALE : GPU_OK);
    watch_close(&watch);
}

static void an_installed_driver_explains_the_failure(void **state)
{
    toys_are_present = false;
    Watch watch;
    Error error = {0};
    assert_false(take_snapshot(&watch, 30, &error));
    assert_string_equal(error.problem, "the toy driver is not loaded");
    watch_close(&watch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_functions_make_a_backend),
        cmocka_unit_test(a_device_that_hangs_holds_back_no_other),
        cmocka_unit_test(an_installed_driver_explains_the_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
