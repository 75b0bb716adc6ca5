/* The bounded table of kernels' names. */
#include "tracer_parts.h"

#include <stdio.h>

static TraceImage image;

static void only_nccls_own_kernels_are_communication(void **state)
{
    NameTable *table = NEW(NameTable);
    const char *const theirs[] = {
        "ncclKernel_SendRecv_RING_SIMPLE_Sum_int8_t(ncclDevComm*, unsigned long, ncclWork*)",
        "_Z42ncclKernel_SendRecv_RING_SIMPLE_Sum_int8_tP11ncclDevCommmP8ncclWork",
        "_Z39ncclDevKernel_AllReduce_Sum_f32_RING_LL24ncclDevKernelArgsStorageILm4096EE",
        "void ncclSymkDevKernel_AllGather_LL(ncclSymkDevWorkArgs4K)"};
    const char *const others[] = {"_Z4packP11ncclDevComm",
                                  "void wrap<ncclDevKernel_Generic>()",
                                  "my_ncclKernel_copy",
                                  "nccl_like",
                                  "_Z",
                                  NULL};
    TABLE_EACH (name, theirs)
        assert_true(name_table_add(table, *name, 1));
    TABLE_EACH (name, others)
        assert_false(name_table_add(table, *name, 1));
}

static void a_name_is_known_by_its_text_and_not_its_address(void **state)
{
    NameTable *table = NEW(NameTable);
    char reused[16];
    const char *const texts[] = {"gemm", "gemm_2", "gem", "gemm", ""};
    TABLE_EACH (text, texts) {
        name_table_start_batch(table);
        snprintf(reused, sizeof reused, "%s", *text);
        name_table_add(table, reused, 10);
    }
    name_table_add(table, "gemm", 5);
    name_table_add(table, NULL, 7);
    assert_int_equal(listed(&image, table, "gemm").count, 3);
    assert_int_equal(listed(&image, table, "gemm").time, 25);
    assert_int_equal(listed(&image, table, "gemm_2").time, 10);
    assert_int_equal(listed(&image, table, "gem").time, 10);
    assert_int_equal(listed(&image, table, "").time, 17);
}

static void an_endless_name_is_cut(void **state)
{
    NameTable *table = NEW(NameTable);
    static char names[2][TRACE_LONGEST_NAME + 100];
    TABLE_EACH (name, names) {
        memset(*name, 'x', sizeof *name); /* with no NUL */
        name_table_add(table, *name, 1);
    }
    names[0][TRACE_LONGEST_NAME] = '\0';
    assert_int_equal(listed(&image, table, names[0]).count, 2);
}

/* The newcomer has less time than any of the old names until long after the first fold. */
static void check_folding(size_t name_count, int name_length)
{
    NameTable *table = NEW(NameTable);
    static char name[TRACE_LONGEST_NAME];
    uint64_t count = 1, time = SECOND, newcomer_count = 0;
    name_table_add(table, "old and heavy", time);
    for (size_t i = 0; i < name_count; i++) {
        name_table_start_batch(table);
        snprintf(name, sizeof name, "%0*zu", name_length, i);
        uint64_t length = i < name_count / 20 ? 100000 : 1;
        name_table_add(table, name, length);
        count++, time += length;
        if (i > name_count / 2) {
            name_table_add(table, "newcomer", 10);
            count++, time += 10, newcomer_count++;
        }
    }
    assert_int_equal(listed(&image, table, "old and heavy").time, SECOND);
    assert_in_range(listed(&image, table, "newcomer").count, newcomer_count * 9 / 10,
                    newcomer_count);
    assert_int_equal(listed(&image, table, name).count, 1);
    assert_in_range(image.header.kernel_count, 2, TRACE_MOST_KERNELS);
    assert_in_range(image.header.name_bytes, 1, TRACE_MOST_NAME_BYTES);
    const TraceKernel *kernels = (TraceKernel *)image.rest;
    for (size_t i = 0; i < image.header.kernel_count; i++)
        count -= kernels[i].count, time -= kernels[i].time;
    assert_int_equal(count, 0);
    assert_int_equal(time, 0);
}

static void a_full_table_folds_the_lightest_names(void **state)
{
    check_folding(100000, 20);
    check_folding(5000, 15000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_nccls_own_kernels_are_communication),
        cmocka_unit_test(a_name_is_known_by_its_text_and_not_its_address),
        cmocka_unit_test(an_endless_name_is_cut),
        cmocka_unit_test(a_full_table_folds_the_lightest_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
