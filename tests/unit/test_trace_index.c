/* Finding a process's rows among a snapshot's traces. */
#include "model/kernels/trace_index.h"
#include "unit.h"

static void add_row(Snapshot *snapshot, const char *host, int pid, int device)
{
    ARRAY_ADD(snapshot->traces, (Trace){.host = value_text(host),
                                        .pid = value_number(pid),
                                        .device = value_number(device)});
}

/* One digit for each of the process's rows, in their order. */
static int devices_of(const TraceIndex *index, const char *host, int pid)
{
    const Process process = {.host = value_text(host), .pid = value_number(pid)};
    int digits = 0;
    EACH_TRACE_OF (row, index, &process)
        digits = 10 * digits + value_int(row->device);
    return digits;
}

static void a_process_has_its_own_rows_wherever_they_stand(void **state)
{
    Snapshot snapshot = {0};
    TraceIndex index = {0};
    assert_int_equal(devices_of(&index, "a", 7), 0);

    add_row(&snapshot, "a", 7, 1);
    add_row(&snapshot, "a", 8, 2);
    add_row(&snapshot, "b", 7, 3);
    add_row(&snapshot, "a", 7, 4);
    add_row(&snapshot, "a", 7, 5);
    trace_index_build(&index, &snapshot);
    assert_int_equal(devices_of(&index, "a", 7), 145);
    assert_int_equal(devices_of(&index, "a", 8), 2);
    assert_int_equal(devices_of(&index, "b", 7), 3);
    assert_int_equal(devices_of(&index, "b", 8), 0);

    snapshot_clear(&snapshot);
    add_row(&snapshot, "a", 8, 6);
    trace_index_build(&index, &snapshot);
    assert_int_equal(devices_of(&index, "a", 7), 0);
    assert_int_equal(devices_of(&index, "a", 8), 6);

    trace_index_free(&index);
    snapshot_free(&snapshot);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_process_has_its_own_rows_wherever_they_stand),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
