/* The public API, against the simulated driver that WARPTOP_NVML names. */
#include "unit.h"

#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <warptop.h>

#define MIB 1048576.0
#define assert_ok(call) assert_int_equal(call, WARPTOP_OK)
#define assert_fails(call, code, words)                                                            \
    (assert_int_equal(call, code), assert_non_null(strstr(warptop_error_message(), words)))
#define assert_number(value, expected) assert_true(fabs((value).number - (expected)) < 0.01)

static char scene[] = "/tmp/warptop-scene-XXXXXX";

/* This process and its parent share the first GPU. */
static int write_scene(void **state)
{
    int fd = mkstemp(scene);
    dprintf(fd,
            "{\"gpus\": [{\"name\": \"A\", \"util\": 90, \"memory_total_mib\": 8000, \"processes\":"
            "[{\"pid\": %d, \"memory_mib\": 100, \"sm\": 30},"
            " {\"pid\": %d, \"memory_mib\": 900, \"sm\": 60}]},"
            "{\"uuid\": \"GPU-free\", \"util\": 0, \"memory_total_mib\": 8000}]}",
            getpid(), getppid());
    return close(fd) | setenv("WARPTOP_SIM_SCENE", scene, 1);
}

static int remove_scene(void **state)
{
    return unlink(scene);
}

static warptop_value read_one(warptop_tracker *tracker, const char *key)
{
    warptop_value value;
    warptop_tracker_read(tracker, &key, 1, &value);
    return value;
}

static warptop_value total_of(warptop_tracker *tracker, const char *phase, const char *key)
{
    warptop_summary *summary;
    assert_ok(warptop_tracker_summarize(tracker, phase, &summary));
    warptop_value value = warptop_summary_get(summary, WARPTOP_TOP, 0, key);
    warptop_summary_free(summary);
    return value;
}

static void await_mean(warptop_tracker *tracker, const char *phase)
{
    while (total_of(tracker, phase, "sm_percent_mean").status != WARPTOP_KNOWN)
        usleep(10000);
}

static void values_come_with_their_status(void **state)
{
    warptop_source *source;
    warptop_snapshot *snapshot;
    assert_ok(warptop_source_open(&source));
    assert_ok(warptop_source_read(source, 0, &snapshot));
    warptop_source_close(source);

    assert_int_equal(warptop_snapshot_count(snapshot, WARPTOP_GPUS), 2);
    assert_int_equal(warptop_snapshot_count(snapshot, WARPTOP_TIMELINE), 0);
    assert_number(warptop_snapshot_get(snapshot, WARPTOP_GPUS, 0, "util_percent"), 90);
    assert_number(warptop_snapshot_get(snapshot, WARPTOP_PROCESSES, 0, "pid"), getpid());
    assert_string_equal(warptop_snapshot_get(snapshot, WARPTOP_GPUS, 0, "name").text, "A");
    assert_string_equal(warptop_snapshot_get(snapshot, WARPTOP_HOST, 0, "state").text, "ok");
    assert_string_equal(warptop_snapshot_get(snapshot, WARPTOP_TOP, 0, "source").text, "live");

    const struct {
        warptop_value value;
        warptop_status status;
    } unknowns[] = {
        {warptop_snapshot_get(snapshot, WARPTOP_GPUS, 0, "fan_percent"), WARPTOP_UNSUPPORTED},
        {warptop_snapshot_get(snapshot, WARPTOP_PROCESSES, 0, "cpu_percent"), WARPTOP_STALE},
        {warptop_snapshot_get(snapshot, WARPTOP_PROCESSES, 0, "mig_uuid"), WARPTOP_ABSENT},
        {warptop_snapshot_get(snapshot, WARPTOP_GPUS, 0, "UTIL"), WARPTOP_NOT_FOUND},
        {warptop_snapshot_get(snapshot, WARPTOP_GPUS, 2, "name"), WARPTOP_NOT_FOUND},
        {warptop_snapshot_get(NULL, WARPTOP_TOP, 0, "time"), WARPTOP_NOT_FOUND},
    };
    for (size_t i = 0; i < sizeof unknowns / sizeof *unknowns; i++) {
        assert_int_equal(unknowns[i].value.status, unknowns[i].status);
        assert_true(isnan(unknowns[i].value.number) && !unknowns[i].value.text);
    }

    const char *json;
    assert_ok(warptop_snapshot_json(snapshot, WARPTOP_TOP, &json));
    assert_non_null(strstr(json, "\"gpus\":[{\"index\":0,"));
    assert_fails(warptop_snapshot_json(snapshot, WARPTOP_JOBS, &json), WARPTOP_ERROR_USAGE, "TOP");
    warptop_snapshot_free(snapshot);
}

static void picking_tells_busy_from_impossible(void **state)
{
    warptop_source *source;
    const char *devices;
    assert_ok(warptop_source_open(&source));
    assert_ok(warptop_source_pick(source, 1, NULL, NULL, &devices));
    assert_string_equal(devices, "GPU-free");
    assert_ok(warptop_source_pick(source, 2, "1G", NULL, &devices));
    assert_non_null(strstr(devices, "GPU-free,GPU-"));
    assert_fails(warptop_source_pick(source, 1, NULL, "0", &devices), WARPTOP_ERROR_BUSY,
                 "0 found");
    assert_fails(warptop_source_pick(source, 3, NULL, NULL, &devices), WARPTOP_ERROR_NO_GPU, "3 w");
    assert_fails(warptop_source_pick(source, 1, "x", NULL, &devices), WARPTOP_ERROR_USAGE, "20G");
    warptop_source_close(source);
}

static void a_read_in_steps_goes_on_or_is_given_up(void **state)
{
    const double moment = 1e-9;
    warptop_source *source;
    warptop_snapshot *snapshot;
    const char *devices;
    assert_ok(warptop_source_open(&source));
    assert_fails(warptop_source_wait_in_steps(source, NAN), WARPTOP_ERROR_USAGE, "above 0");
    assert_fails(warptop_source_wait_in_steps(NULL, 1), WARPTOP_ERROR_USAGE, "this machine");

    assert_ok(warptop_source_wait_in_steps(source, moment));
    warptop_source_pick(source, 1, NULL, NULL, &devices);
    assert_ok(warptop_source_wait_in_steps(source, moment));
    warptop_code code;
    while ((code = warptop_source_read(source, 0, &snapshot)) == WARPTOP_PENDING)
        assert_null(snapshot);
    assert_ok(code);
    assert_int_equal(warptop_snapshot_count(snapshot, WARPTOP_GPUS), 2);
    warptop_snapshot_free(snapshot);

    assert_ok(warptop_source_pick(source, 1, NULL, NULL, &devices)); /* it waits to the end */
    warptop_source_close(source);
}

static void a_recording_reads_back_as_it_was_tracked(void **state)
{
    char path[] = "/tmp/warptop-recording-XXXXXX";
    int fd = mkstemp(path);
    warptop_tracker *tracker;
    assert_ok(warptop_tracker_start(0, 0.05, fd, &tracker));
    assert_int_equal(close(fd), 0);
    assert_ok(warptop_tracker_begin_phase(tracker, "solve"));
    await_mean(tracker, "solve");
    assert_ok(warptop_tracker_stop(tracker));
    assert_number(total_of(tracker, "solve", "sm_percent_mean"), 30);
    assert_number(read_one(tracker, "gpu/memory_peak_bytes"), 100 * MIB);
    assert_number(read_one(tracker, "gpu/device_util_percent"), 90);
    double samples = total_of(tracker, NULL, "samples").number;
    warptop_tracker_free(tracker);

    warptop_source *source;
    warptop_snapshot *snapshot;
    warptop_summary *summary;
    assert_ok(warptop_source_open_files((const char *[]){path}, 1, &source));
    assert_ok(warptop_source_read(source, 0, &snapshot));
    assert_ok(warptop_source_summarize(source, &summary));
    assert_string_equal(warptop_source_warnings(source), "");
    warptop_snapshot *none;
    assert_int_equal(warptop_source_read(source, 0, &none), WARPTOP_END);
    assert_null(none);
    warptop_source_close(source);
    unlink(path);

    assert_string_equal(warptop_snapshot_get(snapshot, WARPTOP_GPUS, 0, "name").text, "A");
    assert_number(warptop_summary_get(summary, WARPTOP_TOP, 0, "samples"), samples - 1);
    assert_int_equal(warptop_summary_count(summary, WARPTOP_PROCESSES), 1);
    assert_number(warptop_summary_get(summary, WARPTOP_TIMELINE, 0, "gpu_memory_bytes"), 100 * MIB);
    warptop_snapshot_free(snapshot);
    warptop_summary_free(summary);
}

static void wrong_arguments_are_named(void **state)
{
    warptop_tracker *tracker;
    warptop_source *source;
    warptop_summary *summary;
    assert_fails(warptop_tracker_start(-4, 0, -1, &tracker), WARPTOP_ERROR_USAGE, "no process -4");
    assert_fails(warptop_tracker_start(0, NAN, -1, &tracker), WARPTOP_ERROR_USAGE, "interval");
    assert_fails(warptop_tracker_start(0, 0, 999, &tracker), WARPTOP_ERROR_USAGE, "descriptor 999");
    assert_null(tracker);
    assert_fails(warptop_source_open_files((const char *[]){scene}, 1, &source),
                 WARPTOP_ERROR_FAILURE, "not a warptop recording");
    assert_null(source);

    assert_ok(warptop_tracker_start(0, 0, -1, &tracker));
    assert_fails(warptop_tracker_end_phase(tracker, "x"), WARPTOP_ERROR_USAGE, "no phase");
    assert_fails(warptop_tracker_summarize(tracker, "x", &summary), WARPTOP_ERROR_USAGE,
                 "no phase");
    assert_int_equal(read_one(tracker, "gpu/nothing").status, WARPTOP_NOT_FOUND);
    assert_ok(warptop_tracker_stop(tracker));
    assert_fails(warptop_tracker_begin_phase(tracker, "x"), WARPTOP_ERROR_USAGE, "stopped");
    warptop_tracker_free(tracker);
}

static void a_closed_pipe_is_an_error_and_no_signal(void **state)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    close(ends[0]);
    warptop_tracker *tracker;
    assert_ok(warptop_tracker_start(0, 0.05, ends[1], &tracker));
    close(ends[1]);
    await_mean(tracker, NULL);
    assert_fails(warptop_tracker_stop(tracker), WARPTOP_ERROR_FAILURE, "Broken pipe");
    warptop_tracker_free(tracker);

    struct sigaction handling;
    sigaction(SIGPIPE, NULL, &handling);
    assert_ptr_equal(handling.sa_handler, SIG_DFL);
}

/* Gives NULL if all went well, as cmocka's assertions are for the main thread. */
static void *come_and_go(void *shared)
{
    int failures = 0;
    for (int round = 0; round < 20; round++) {
        warptop_tracker *own;
        warptop_summary *summary;
        failures += warptop_tracker_start(0, 0.01, -1, &own) != WARPTOP_OK;
        failures += warptop_tracker_begin_phase(shared, "busy") != WARPTOP_OK;
        failures += read_one(shared, "gpu/memory_run_peak_bytes").number != 100 * MIB;
        failures += warptop_tracker_summarize(shared, NULL, &summary) != WARPTOP_OK;
        failures += warptop_tracker_end_phase(shared, "busy") != WARPTOP_OK;
        warptop_summary_free(summary);
        warptop_tracker_free(own);
    }
    return failures ? shared : NULL;
}

static void threads_may_share_a_tracker(void **state)
{
    warptop_tracker *shared;
    assert_ok(warptop_tracker_start(0, 0.01, -1, &shared));
    await_mean(shared, NULL);
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, come_and_go, shared);
    for (int i = 0; i < 4; i++) {
        void *failure;
        pthread_join(threads[i], &failure);
        assert_null(failure);
    }
    warptop_tracker_free(shared);
}

static void a_child_may_free_what_it_inherits(void **state)
{
    warptop_source *source;
    warptop_tracker *tracker;
    warptop_snapshot *snapshot;
    assert_ok(warptop_source_open(&source));
    assert_ok(warptop_source_read(source, 0, &snapshot));
    assert_ok(warptop_tracker_start(0, 60, -1, &tracker));
    await_mean(tracker, NULL);
    warptop_snapshot_free(snapshot);

    int status = -1;
    pid_t child = fork();
    if (child == 0) {
        int is_unknown = read_one(tracker, "gpu/memory_run_peak_bytes").status == WARPTOP_STALE;
        warptop_tracker_free(tracker);
        warptop_source_close(source);
        _exit(!is_unknown);
    }
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);

    assert_ok(warptop_source_read(source, 0, &snapshot));
    assert_string_equal(warptop_snapshot_get(snapshot, WARPTOP_HOST, 0, "state").text, "ok");
    assert_ok(warptop_tracker_stop(tracker));
    warptop_snapshot_free(snapshot);
    warptop_tracker_free(tracker);
    warptop_source_close(source);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_come_with_their_status),
        cmocka_unit_test(picking_tells_busy_from_impossible),
        cmocka_unit_test(a_read_in_steps_goes_on_or_is_given_up),
        cmocka_unit_test(a_recording_reads_back_as_it_was_tracked),
        cmocka_unit_test(wrong_arguments_are_named),
        cmocka_unit_test(a_closed_pipe_is_an_error_and_no_signal),
        cmocka_unit_test(threads_may_share_a_tracker),
        cmocka_unit_test(a_child_may_free_what_it_inherits),
    };
    return cmocka_run_group_tests(tests, write_scene, remove_scene);
}
