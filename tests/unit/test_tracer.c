/* What the tracer says of its process, and how it writes its file. */
#include "probe/jobs/launchers.h"
#include "tracer/own_process.h"
#include "tracer/trace_writer.h"
#include "unit.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_passed_on(const char *name, const char *value)
{
    char entry[100], *environment[] = {entry, NULL}, **saved = environ;
    snprintf(entry, sizeof entry, "%s=%s", name, value);
    TraceHeader header = {0};
    environ = environment;
    own_process_describe(&header);
    environ = saved;
    assert_string_equal(header.program, "test_tracer");
    return strcmp(header.launcher_variables, entry) == 0;
}

static void every_launchers_rank_is_passed_on_and_no_secret(void **state)
{
    for (const Launcher *row = launchers; row < launchers + launcher_count; row++) {
        const char *const names[] = {row->marker,    row->rank, row->local_rank,    row->local_size,
                                     row->node_rank, row->size, row->size_otherwise};
        TABLE_EACH (name, names)
            if (*name && !is_passed_on(*name, "12"))
                fail_msg("%s is not passed on", *name);
    }
    assert_true(is_passed_on("TORCHELASTIC_RUN_ID", "none"));
    assert_false(is_passed_on("RANKER_TOKEN", "hunter2"));
    assert_false(is_passed_on("PIN", "1234"));
}

static void a_failed_write_leaves_the_old_file_and_a_reason(void **state)
{
    char folder[] = "/tmp/warptop-test-XXXXXX", reason[8] = "";
    TraceWriter writer;
    struct stat file;
    assert_true(trace_writer_init(&writer, mkdtemp(folder)));
    mode_t mask = umask(0777);
    assert_int_equal(trace_writer_write(&writer, "old", 3), 0);
    umask(mask);

    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, limit.rlim_max});
    int error = trace_writer_write(&writer, "newer", 5);
    setrlimit(RLIMIT_FSIZE, &limit);
    assert_int_equal(error, EFBIG);
    assert_true(readlink(writer.error_path, reason, sizeof reason - 1) > 0);
    assert_int_equal(strtol(reason, NULL, 10), EFBIG);
    assert_int_equal(stat(writer.path, &file), 0);
    assert_int_equal(file.st_size, 3);
    assert_int_equal(file.st_mode & 0777, 0600);

    assert_int_equal(trace_writer_write(&writer, "newer", 5), 0);
    assert_int_equal(unlink(writer.path), 0);
    assert_int_equal(rmdir(folder), 0); /* so neither the link nor a draft was left */
    assert_true(trace_writer_is_orphaned(trace_writer_write(&writer, "last", 4)));
    assert_false(trace_writer_init(&writer, folder));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_launchers_rank_is_passed_on_and_no_secret),
        cmocka_unit_test(a_failed_write_leaves_the_old_file_and_a_reason),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
