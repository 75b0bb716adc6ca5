/* Reports on kernels as tables and as JSON. */
#include "codec/kernel_json.h"
#include "model/kernels/comparable.h"
#include "unit.h"
#include "view/table/kernel_table.h"
#include "view/text/palette.h"

typedef struct {
    Snapshot snapshot;
    KernelProfile profile;
    Buffer text;
} Scene;

static int begin(void **state)
{
    return !(*state = calloc(1, sizeof(Scene)));
}

static int end(void **state)
{
    Scene *scene = *state;
    snapshot_free(&scene->snapshot);
    kernel_profile_free(&scene->profile);
    buffer_free(&scene->text);
    free(scene);
    return 0;
}

/* It spends this share of its time in NCCL, a tenth idle, and the rest in one kernel. */
static Trace *add_rank(Scene *scene, int rank, double seconds, double communication)
{
    Snapshot *snapshot = &scene->snapshot;
    Value id = snapshot_printf(snapshot, "%d", rank);
    Value zero = value_number(0);
    Value busy = value_number(0.9e9 * seconds);
    Value compute = value_number(busy.number - communication * 1e9 * seconds);
    ARRAY_ADD(snapshot->kernels, (Kernel){id, value_text("gemm"), value_number(seconds), compute});
    ARRAY_ADD(snapshot->traces, (Trace){
                                    .trace_id = id,
                                    .pid = value_number(100 + rank),
                                    .rank = value_number(rank),
                                    .device = zero,
                                    .traced_ns = value_number(1e9 * seconds),
                                    .busy_ns = busy,
                                    .kernel_ns = busy,
                                    .communication_ns = value_number(busy.number - compute.number),
                                    .compute_ns = compute,
                                    .short_gap_ns = zero,
                                    .launch_count = value_number(seconds),
                                    .to_device_bytes = value_number(4 * MIB),
                                    .to_host_bytes = zero,
                                    .pageable_to_device_bytes = value_number(MIB),
                                    .pageable_to_host_bytes = zero,
                                    .on_device_bytes = zero,
                                });
    return &snapshot->traces.items[snapshot->traces.count - 1];
}

static void add_fault(Scene *scene, int rank, const char *fault)
{
    ARRAY_ADD(scene->snapshot.traces,
              (Trace){.trace_id = snapshot_printf(&scene->snapshot, "%d", rank),
                      .rank = rank < 0 ? value_unknown(VALUE_NONE) : value_number(rank),
                      .fault = value_text(fault),
                      .cure = value_text("Mend it")});
}

static KernelReport take(Scene *scene, bool is_recent)
{
    scene->snapshot.groups = GROUP_TRACES | GROUP_KERNELS;
    kernel_profile_add(&scene->profile, &scene->snapshot);
    snapshot_clear(&scene->snapshot);
    buffer_clear(&scene->text);
    return kernel_report_make_comparable(&scene->profile, (KernelSelection){is_recent});
}

static const char *draw(Scene *scene, bool is_recent)
{
    KernelReport report = take(scene, is_recent);
    Page page = {0};
    kernel_table_render(&page, &report, (KernelLayout){80, 5, 2});
    page_to_text(&scene->text, &page, 0);
    page_free(&page);
    kernel_report_free(&report);
    return buffer_text(&scene->text);
}

static const char *write_json(Scene *scene)
{
    KernelReport report = take(scene, false);
    kernel_json_write(&scene->text, &report);
    kernel_report_free(&report);
    return buffer_text(&scene->text);
}

static void assert_has(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("'%s' is not in:\n%s", part, text);
}

static void times_and_counts_have_three_digits(void **state)
{
    assert_string_equal(format_kernel_time(7e-9).text, "7ns");
    assert_string_equal(format_kernel_time(999.6e-9).text, "1.00us");
    assert_string_equal(format_kernel_time(12.44e-6).text, "12.4us");
    assert_string_equal(format_kernel_time(0.25).text, "250ms");
    assert_string_equal(format_kernel_time(150).text, "2.50min");
    assert_string_equal(format_kernel_time(9000).text, "2.50h");
    assert_string_equal(format_launches(3).text, "3");
    assert_string_equal(format_launches(0.25).text, "0.25");
    assert_string_equal(format_launches(3.1e6).text, "3.10M");
    assert_string_equal(format_launches(NAN).text, "?");
}

static void a_rank_reads_in_ascii(void **state)
{
    add_rank(*state, 0, 10, 0.3);
    assert_string_equal(
        draw(*state, false),
        " SHARE    TIME LAUNCH/S    MEAN  KERNEL\n"
        "100.0%   6.00s        1   600ms  gemm\n"
        "\n"
        "RANK GPU                         COMPUTE COMM COPY IDLE  TO-GPU TO-HOST PAGEABLE\n"
        "   0   - ##############+++++++..     60%  30%   0%  10%      4M       0      25%\n"
        "# compute 60%   + communication 30%   - copies 0%   . idle 10%\n");
}

static void the_odd_one_of_many_ranks_is_shown(void **state)
{
    for (int rank = 0; rank < 64; rank++)
        add_rank(*state, rank, 10, rank == 41 ? 0.02 : 0.4);
    const char *text = draw(*state, false);
    assert_has(text, "\n  41 ");
    assert_has(text, "and 62 more");
}

static void losses_and_silence_are_not_idleness(void **state)
{
    Trace *trace = add_rank(*state, 0, 10, 0);
    trace->dropped_count = value_number(7);
    trace->late_count = value_number(2);
    trace->age_seconds = value_number(30);
    const char *text = draw(*state, false);
    assert_has(text, "idle <=10%");
    assert_has(text, "! 7 records were dropped");
    assert_has(text, "2 records came too late");
    assert_has(text, "   0   -   30 s ###");
    assert_has(text, "rank 0: nothing reported for 30 s");
}

static void work_that_is_held_back_is_not_idleness(void **state)
{
    add_rank(*state, 0, 10, 0)->held_seconds = value_number(0.3);
    assert_null(strstr(draw(*state, false), "<="));
    add_rank(*state, 0, 50, 0)->held_seconds = value_number(40);
    const char *text = draw(*state, false);
    assert_has(text, "idle <=10%");
    assert_has(text, "rank 0: CUDA has held records back for 40 s");
}

static void rates_are_of_the_time_in_which_any_process_was_traced(void **state)
{
    const double starts[] = {0, 0, 10, 500};
    for (int rank = 0; rank < 4; rank++)
        add_rank(*state, rank, 10, 0)->start_us = value_number((1.8e9 + starts[rank]) * 1e6);
    assert_has(write_json(*state), "\"launches_per_second\":1.333,");
}

static void a_rank_that_falls_silent_keeps_its_row_but_not_its_rate(void **state)
{
    const char *text = NULL;
    for (int now = 1; now <= 20; now++) {
        add_rank(*state, 0, MIN(now, 3), 0.8)->age_seconds = value_number(MAX(now - 3, 0));
        add_rank(*state, 1, now, 0)->age_seconds = value_number(0);
        text = draw(*state, true);
    }
    assert_has(text, "        1   900ms  gemm");
    assert_has(text, "   0   -   17 s ");
    assert_has(text, "communication 0%");
}

static void a_silent_trace_does_not_swamp_recent_ones(void **state)
{
    add_rank(*state, 0, 1000, 0.8);
    add_rank(*state, 1, 1000, 0);
    assert_has(draw(*state, true), "communication 40%");
    add_rank(*state, 0, 1000, 0.8);
    add_rank(*state, 1, 1002, 0);
    const char *text = draw(*state, true);
    assert_has(text, "communication 0%");
    assert_has(text, "1 process has no recent figures");
}

static void faults_are_grouped(void **state)
{
    add_fault(*state, -1, "no process started CUDA");
    for (int rank = 0; rank < 8; rank++)
        add_fault(*state, rank, "no CUPTI");
    assert_string_equal(draw(*state, false), "! ranks 0-7: no CUPTI\n  Mend it\n"
                                             "! no process started CUDA\n  Mend it\n");
}

static void json_is_null_without_a_trace(void **state)
{
    assert_string_equal(write_json(*state),
                        "\"kernels\":null,\"kernel_seconds\":null,\"communication_seconds\":null,"
                        "\"copied_to_device_bytes\":null,\"copied_to_host_bytes\":null,"
                        "\"kernel_records_dropped\":null,\"kernel_trace\":null");
    add_fault(*state, -1, "no CUDA");
    const char *text = write_json(*state);
    assert_has(text, "\"kernels\":null,\"kernel_seconds\":null");
    assert_has(text, "\"busy_seconds\":null");
    assert_has(text, "\"pid\":null,\"rank\":null,\"message\":\"no CUDA\",\"cure\":\"Mend it\"");
}

static void json_keeps_nanoseconds(void **state)
{
    add_rank(*state, 0, 100000, 0)->kernel_ns = value_number(86400000000007);
    assert_has(write_json(*state), "\"kernel_seconds\":86400.000000007,");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_and_counts_have_three_digits),
        cmocka_unit_test_setup_teardown(a_rank_reads_in_ascii, begin, end),
        cmocka_unit_test_setup_teardown(the_odd_one_of_many_ranks_is_shown, begin, end),
        cmocka_unit_test_setup_teardown(losses_and_silence_are_not_idleness, begin, end),
        cmocka_unit_test_setup_teardown(work_that_is_held_back_is_not_idleness, begin, end),
        cmocka_unit_test_setup_teardown(rates_are_of_the_time_in_which_any_process_was_traced,
                                        begin, end),
        cmocka_unit_test_setup_teardown(a_rank_that_falls_silent_keeps_its_row_but_not_its_rate,
                                        begin, end),
        cmocka_unit_test_setup_teardown(a_silent_trace_does_not_swamp_recent_ones, begin, end),
        cmocka_unit_test_setup_teardown(faults_are_grouped, begin, end),
        cmocka_unit_test_setup_teardown(json_is_null_without_a_trace, begin, end),
        cmocka_unit_test_setup_teardown(json_keeps_nanoseconds, begin, end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
