/* The hash table, and the identities that are looked up in it. */
#include "model/commands/secrets.h"
#include "model/snapshot/lookup.h"
#include "unit.h"

static void an_index_agrees_with_an_array(void **state)
{
    enum {
        KEYS = 300
    };
    size_t expected[KEYS];
    TABLE_EACH (position, expected)
        *position = INDEX_NONE;
    Index index = {0};
    unsigned seed = 1;
    for (size_t step = 0; step < 20000; step++) {
        int key = rand_r(&seed) % KEYS;
        if (rand_r(&seed) % 3 == 0) {
            index_remove(&index, KEY(key));
            expected[key] = INDEX_NONE;
        } else {
            assert_int_equal(index_add(&index, KEY(key), step), expected[key] == INDEX_NONE);
            expected[key] = MIN(expected[key], step);
        }
        for (int other = 0; step % 50 == 0 && other < KEYS; other++)
            assert_int_equal(index_find(&index, KEY(other)), expected[other]);
    }
    index_free(&index);
}

static void a_gpu_is_known_by_its_uuid_or_else_by_its_place(void **state)
{
    const uint64_t host = key_text("node1");
    const GpuKey nameless = {0, host, 3};
    const GpuKey first = {key_text("GPU-a"), host, 3};
    const GpuKey successor = {key_text("GPU-b"), host, 3};
    Index index = {0};
    gpu_index_put(&index, nameless, 7);
    assert_int_equal(gpu_index_find(&index, first), 7);
    gpu_index_put(&index, first, 7);
    assert_int_equal(gpu_index_find(&index, nameless), 7);
    assert_int_equal(gpu_index_find(&index, (GpuKey){first.uuid, key_text("pod"), 0}), 7);
    assert_int_equal(gpu_index_find(&index, (GpuKey){0, key_text("node2"), 3}), INDEX_NONE);

    gpu_index_put(&index, nameless, 7); /* it is silent for a while */
    assert_int_equal(gpu_index_find(&index, successor), INDEX_NONE);
    index_free(&index);
}

static Process row(const char *host, int pid, int ppid)
{
    return (Process){.host = value_text(host),
                     .pid = value_number(pid),
                     .ppid = value_number(ppid),
                     .resolved = value_number(true)};
}

static void a_pid_means_a_process_on_its_own_host(void **state)
{
    Snapshot snapshot = {0};
    Lookup lookup = {&snapshot};
    ARRAY_ADD(snapshot.processes, row("a", 7, 5));
    ARRAY_ADD(snapshot.processes, row("b", 7, 5));
    ARRAY_ADD(snapshot.ancestors, row("b", 5, 1));
    assert_null(lookup_parent(&lookup, &snapshot.processes.items[0]));
    assert_ptr_equal(lookup_parent(&lookup, &snapshot.processes.items[1]),
                     snapshot.ancestors.items);

    ARRAY_ADD(snapshot.findings, (Finding){.host = value_text("b"),
                                           .pid = value_number(7),
                                           .severity = value_number(SEVERITY_WARNING)});
    assert_null(lookup_warning(&lookup, &snapshot.processes.items[0]));
    assert_non_null(lookup_warning(&lookup, &snapshot.processes.items[1]));
    lookup_free(&lookup);
    snapshot_free(&snapshot);
}

static void a_sentence_that_is_not_ours_gives_no_script_away(void **state)
{
    Snapshot snapshot = {0};
    Process process = row(NULL, 7, 1);
    process.name = value_text("python");
    process.command = value_text("python secret.py");
    ARRAY_ADD(snapshot.processes, process);
    ARRAY_ADD(snapshot.findings,
              (Finding){.kind = value_number(FINDING_IDLE_HOLDER),
                        .message = value_text("idle: secret.py, or secret.py again"),
                        .pid = process.pid});
    secrets_prepare_for_others(&snapshot, false);
    assert_string_equal(snapshot.findings.items->message.text,
                        "python holds GPU memory, and is idle");
    snapshot_free(&snapshot);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_index_agrees_with_an_array),
        cmocka_unit_test(a_gpu_is_known_by_its_uuid_or_else_by_its_place),
        cmocka_unit_test(a_pid_means_a_process_on_its_own_host),
        cmocka_unit_test(a_sentence_that_is_not_ours_gives_no_script_away),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
