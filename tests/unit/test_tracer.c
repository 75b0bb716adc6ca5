/* The tracer's parts. tests/program runs the whole library. */
#include "probe/jobs/launchers.h"
#include "tracer/buffer_pool.h"
#include "tracer/own_process.h"
#include "tracer/trace_totals.h"
#include "tracer/trace_writer.h"
#include "unit.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define NOW (1700000000 * SECOND)
#define HOUR (3600 * SECOND)
#define NEW(Type) ((Type *)system_reserve(sizeof(Type)))

static uint64_t random_below(uint64_t limit)
{
    static unsigned seed = 1;
    return rand_r(&seed) % limit;
}

/* Unions */

enum {
    TICK_NS = 10000,
};

typedef struct {
    WorkKind kind;
    size_t start, end; /* ticks */
} Piece;

static Piece *random_work(size_t count)
{
    Piece *pieces = test_calloc(count, sizeof *pieces);
    for (size_t i = 0, start = 0; i < count; i++, start += random_below(9)) {
        size_t length = 1 + random_below(random_below(500) == 0 ? 900 : 4);
        pieces[i] = (Piece){(WorkKind)random_below(WORK_KIND_COUNT), start, start + length};
    }
    return pieces;
}

/* Deals the pieces of each stretch of that length in a random order. */
static void shuffle(Piece *pieces, size_t count, size_t stretch)
{
    for (size_t i = 0; i < count; i++) {
        size_t other = i - random_below(i % stretch + 1);
        SWAP(pieces[i], pieces[other]);
    }
}

/* The answer by another method: it marks every tick that each piece covers. */
static TraceDevice paint(const Piece *pieces, size_t count)
{
    size_t end = 1;
    for (size_t i = 0; i < count; i++)
        end = MAX(end, pieces[i].end);
    uint8_t *ticks = test_calloc(end, 1);
    for (size_t i = 0; i < count; i++)
        for (size_t tick = pieces[i].start; tick < pieces[i].end; tick++)
            ticks[tick] |= (uint8_t)(1 << pieces[i].kind);

    TraceDevice device = {.traced = end * TICK_NS};
    for (size_t tick = 0, gap = 0; tick < end; tick++) {
        device.busy += ticks[tick] ? TICK_NS : 0;
        device.kernel += ticks[tick] & ~(1 << WORK_MEMORY) ? TICK_NS : 0;
        device.compute += ticks[tick] & 1 << WORK_COMPUTE ? TICK_NS : 0;
        device.communication += ticks[tick] & 1 << WORK_COMMUNICATION ? TICK_NS : 0;
        device.short_gaps += ticks[tick] && gap <= TRACE_SHORT_GAP_NS ? gap : 0;
        gap = ticks[tick] ? 0 : gap + TICK_NS;
    }
    test_free(ticks);
    return device;
}

static void check_unions(size_t count, size_t stretch, uint64_t origin)
{
    Piece *pieces = random_work(count);
    shuffle(pieces, count, stretch);
    Unions *unions = NEW(Unions);
    TraceDevice found = {0}, expected = paint(pieces, count);
    expected.start = origin;
    for (size_t i = 0; i < count; i++) {
        unions_add(unions, pieces[i].kind, origin + pieces[i].start * TICK_NS,
                   origin + pieces[i].end * TICK_NS);
        if (random_below(count / 20) == 0)
            unions_measure(unions, &found);
    }
    assert_int_equal(unions_measure(unions, &found), 0);
    assert_memory_equal(&found, &expected, sizeof found);
    test_free(pieces);
}

static void unions_are_exact_in_any_order(void **state)
{
    for (size_t stretch = 1; stretch <= 10000; stretch *= 10) {
        check_unions(20, stretch, 0);
        check_unions(10000, stretch, NOW);
    }
    check_unions(300000, 300000, NOW);
}

static void unions_stay_exact_as_the_window_moves_on(void **state)
{
    check_unions(UNIONS_WINDOW * 2 + 12345, 20000, NOW);
}

static void only_work_from_before_the_window_is_late(void **state)
{
    const uint64_t count = UNIONS_WINDOW + 10000, end = NOW + count * 10;
    Unions *unions = NEW(Unions);
    for (uint64_t start = NOW; start < end; start += 10)
        unions_add(unions, WORK_COMPUTE, start, start + 4);
    TraceDevice device;
    unions_add(unions, WORK_COMMUNICATION, end - 5000000, end);
    assert_int_equal(unions_measure(unions, &device), 0);
    assert_int_equal(device.communication, 5000000);
    assert_int_equal(device.busy, 5000000 + (count - 500000) * 4);

    unions_add(unions, WORK_MEMORY, NOW + 5, NOW + 8);
    assert_int_equal(unions_measure(unions, &device), 1);
    assert_int_equal(device.busy, 5000000 + (count - 500000) * 4);

    unions_add(unions, WORK_COMMUNICATION, NOW, end);
    assert_int_equal(unions_measure(unions, &device), 2);
    assert_in_range(device.communication, (UNIONS_WINDOW - UNIONS_BLOCK) * 10, UNIONS_WINDOW * 10);
    assert_int_equal(device.compute, count * 4);
    assert_int_equal(device.traced, count * 10);
}

/* Names */

static TraceImage image;

static TraceKernel listed(const NameTable *table, const char *name)
{
    const TraceKernel *kernels = (TraceKernel *)image.rest;
    name_table_write(table, &image.header, (TraceKernel *)image.rest);
    const char *names = (const char *)(kernels + image.header.kernel_count);
    for (size_t i = 0; i < image.header.kernel_count; i++)
        if (kernels[i].name_length == strlen(name) &&
            memcmp(names + kernels[i].name_offset, name, strlen(name)) == 0)
            return kernels[i];
    return (TraceKernel){0};
}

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
    assert_int_equal(listed(table, "gemm").count, 3);
    assert_int_equal(listed(table, "gemm").time, 25);
    assert_int_equal(listed(table, "gemm_2").time, 10);
    assert_int_equal(listed(table, "gem").time, 10);
    assert_int_equal(listed(table, "").time, 17);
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
    assert_int_equal(listed(table, names[0]).count, 2);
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
    assert_int_equal(listed(table, "old and heavy").time, SECOND);
    assert_in_range(listed(table, "newcomer").count, newcomer_count * 9 / 10, newcomer_count);
    assert_int_equal(listed(table, name).count, 1);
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

/* Records */

typedef union {
    ActivityKernel kernel;
    ActivityCopy copy;
    ActivityMemset memset;
    ActivityDevice device;
} Record;

#define KERNEL(from, to, ...)                                                                      \
    ((Record){.kernel = {ACTIVITY_KERNEL, .start = (from), .end = (to), __VA_ARGS__}})
#define COPY(kind, direction, source, destination, size)                                           \
    ((Record){.copy = {kind, direction, source, destination, .bytes = (size), NOW, NOW + 10}})
#define DELIVER(totals, delivery, ...)                                                             \
    deliver(totals, delivery, (Record[]){__VA_ARGS__}, sizeof((Record[]){__VA_ARGS__}))

static const Delivery at_once = {0};
static const TraceDevice *const devices = (TraceDevice *)image.rest;

static int next_record(uint8_t *bytes, size_t size, ActivityRecord **record)
{
    uint8_t *next = *record ? (uint8_t *)*record + sizeof(Record) : bytes;
    if (next == bytes + size)
        return ACTIVITY_NO_MORE_RECORDS;
    *record = (ActivityRecord *)next;
    return (*record)->kind ? ACTIVITY_OK : 21;
}

static TraceFault deliver(TraceTotals *totals, Delivery delivery, Record *records, size_t size)
{
    TraceFault fault =
        trace_totals_add(totals, &(RecordBuffer){(uint8_t *)records, size, next_record, delivery});
    trace_totals_write(totals, &image);
    return fault;
}

static void copies_count_by_their_direction(void **state)
{
    enum {
        PAGEABLE = ACTIVITY_PAGEABLE,
        PINNED,
        DEVICE,
        ARRAY
    };
    DELIVER(NEW(TraceTotals), at_once,
            COPY(ACTIVITY_COPY, ACTIVITY_HOST_TO_DEVICE, PAGEABLE, DEVICE, 1),
            COPY(ACTIVITY_COPY, ACTIVITY_HOST_TO_ARRAY, PINNED, ARRAY, 2),
            COPY(ACTIVITY_COPY, ACTIVITY_DEVICE_TO_HOST, DEVICE, PINNED, 4),
            COPY(ACTIVITY_COPY, ACTIVITY_ARRAY_TO_HOST, ARRAY, PAGEABLE, 8),
            COPY(ACTIVITY_COPY, ACTIVITY_DEVICE_TO_ARRAY, DEVICE, ARRAY, 16),
            COPY(ACTIVITY_PEER_COPY, ACTIVITY_PEER_TO_PEER, DEVICE, DEVICE, 32),
            COPY(ACTIVITY_COPY, ACTIVITY_HOST_TO_HOST, PAGEABLE, PAGEABLE, 64),
            {.memset = {ACTIVITY_MEMSET, .start = NOW + 15, .end = NOW + 20}});
    TraceDevice expected = {.start = NOW,
                            .traced = 20,
                            .busy = 15,
                            .short_gaps = 5,
                            .to_device_bytes = 3,
                            .to_host_bytes = 12,
                            .pageable_to_device_bytes = 1,
                            .pageable_to_host_bytes = 8,
                            .on_device_bytes = 48};
    assert_memory_equal(devices, &expected, sizeof expected);
}

static void devices_are_kept_apart(void **state)
{
    TraceTotals *totals = NEW(TraceTotals);
    DELIVER(totals, at_once,
            {.device = {ACTIVITY_DEVICE, .device = 5, .uuid = {7}, .is_visible = 1}},
            {.device = {ACTIVITY_DEVICE, .device = 5, .uuid = {9}}},
            KERNEL(NOW, NOW + 10, .device = 5, .name = "a"), KERNEL(NOW, NOW + 30, .name = "a"),
            KERNEL(NOW, NOW + 1, .device = TRACE_MOST_DEVICES), {.kernel = {.kind = 38}},
            {.kernel = {.kind = 0}}, KERNEL(NOW, NOW + 99));
    assert_int_equal(trace_totals_write(totals, &image),
                     sizeof(TraceHeader) + 2 * sizeof(TraceDevice) + sizeof(TraceKernel) + 1);
    assert_int_equal(image.header.dropped_count, 2);
    assert_false(devices[0].has_uuid);
    assert_int_equal(devices[0].kernel, 30);
    assert_int_equal(devices[1].device, 5);
    assert_true(devices[1].has_uuid);
    assert_int_equal(devices[1].uuid[0], 7);
    assert_int_equal(devices[1].kernel, 10);
}

static void bad_times_are_in_no_total(void **state)
{
    TraceFault fault = DELIVER(
        NEW(TraceTotals), at_once, KERNEL(NOW + 90 * SECOND, NOW + 91 * SECOND), KERNEL(0, 0),
        KERNEL(NOW, NOW + 10), KERNEL(0, NOW), KERNEL(NOW + 9, NOW), KERNEL(NOW, UINT64_MAX),
        KERNEL(NOW + 20, NOW + 30), KERNEL(5, 6), KERNEL(NOW - 90 * SECOND, NOW), KERNEL(NOW, 0));
    assert_int_equal(fault, TRACE_NO_FAULT);
    assert_int_equal(image.header.dropped_count, 8);
    assert_int_equal(devices->kernel_count, 2);
    assert_int_equal(devices->traced, 30);
    assert_int_equal(devices->busy, 20);
}

/* The first buffers hold a record or two each. */
static void the_majority_decides_which_first_times_are_bad(void **state)
{
    const uint64_t wrong[] = {NOW - HOUR, NOW + HOUR};
    const char *const orders[] = {"b", "bb", "gb", "gbb", "bgbgb", "ggbbb"};
    TABLE_EACH (bad, wrong) {
        TABLE_EACH (order, orders) {
            TraceTotals *totals = NEW(TraceTotals);
            DELIVER(totals, at_once, {.device = {ACTIVITY_DEVICE, .uuid = {7}, .is_visible = 1}});
            size_t count = strlen(*order) + 2 * (size_t)TIME_CHECK_PATIENCE;
            for (size_t i = 0; i < count; i++) {
                bool is_bad = i < strlen(*order) && (*order)[i] == 'b';
                uint64_t start = is_bad ? *bad : NOW + 10 * i;
                assert_false(DELIVER(totals, at_once,
                                     KERNEL(start, start + 10, .name = is_bad ? "bad" : "good")));
            }
            assert_in_range(image.header.dropped_count, 1, 2 * strlen(*order));
            assert_int_equal(devices->kernel_count + image.header.dropped_count, count);
            assert_int_equal(devices->busy, 10 * devices->kernel_count);
            assert_int_equal(devices->start + devices->traced, NOW + 10 * count);
            assert_in_range(devices->start, NOW, NOW + 100);
            assert_int_equal(devices->uuid[0], 7);
            assert_int_equal(listed(&totals->names, "bad").count, 0);
        }
    }
}

static void long_rests_and_long_kernels_are_not_bad_times(void **state)
{
    TraceTotals *totals = NEW(TraceTotals);
    DELIVER(totals, at_once, KERNEL(0, 10));
    DELIVER(totals, (Delivery){.trace_age = 72 * HOUR}, KERNEL(72 * HOUR, 72 * HOUR + 10));
    DELIVER(totals, ((Delivery){.trace_age = 75 * HOUR, .held_for = 2 * HOUR}),
            KERNEL(73 * HOUR, 75 * HOUR), KERNEL(73 * HOUR - 10, 73 * HOUR));
    assert_int_equal(image.header.dropped_count, 0);
    assert_int_equal(devices->traced, 75 * HOUR);
    assert_int_equal(devices->busy, 2 * HOUR + 30);
}

static void bad_times_that_persist_end_the_trace(void **state)
{
    const Record bad[] = {KERNEL(0, 0), KERNEL(NOW - HOUR, NOW - HOUR + 1),
                          KERNEL(NOW + HOUR, NOW + HOUR + 1)};
    TABLE_EACH (record, bad) {
        TraceTotals *totals = NEW(TraceTotals);
        for (int i = 0; i < TIME_CHECK_SAMPLE; i++)
            DELIVER(totals, at_once, KERNEL(NOW, NOW + 1));
        for (int i = 0; i < 2 * TIME_CHECK_PATIENCE; i++) {
            assert_false(DELIVER(totals, at_once, *record, KERNEL(NOW, NOW + 1)));
            assert_false(DELIVER(totals, (Delivery){.is_forced = true}, *record));
        }
        for (int i = 1; i < TIME_CHECK_PATIENCE; i++)
            assert_false(DELIVER(totals, at_once, *record));
        assert_int_equal(DELIVER(totals, at_once, *record), TRACE_BAD_TIMES);
        assert_int_equal(devices->traced, 1);
    }
}

/* The process and its file */

static void the_pool_lends_each_buffer_once(void **state)
{
    static BufferPool pool;
    size_t most;
    for (uint64_t i = 0; i < POOL_BUFFER_COUNT; i++)
        assert_ptr_equal(buffer_pool_find(&pool, buffer_pool_lend(&pool, 1, 100 + i, &most)),
                         &pool.loans[i]);
    assert_null(buffer_pool_lend(&pool, 1, 700, &most));

    uint8_t foreign = 0, *buffer = pool.loans[7].buffer;
    assert_null(buffer_pool_find(&pool, buffer + 8));
    assert_null(buffer_pool_find(&pool, &foreign));
    assert_null(buffer_pool_find(&pool, NULL));

    assert_int_equal(buffer_pool_awaited_since(&pool, 800), 0);
    buffer[0] = ACTIVITY_KERNEL;
    assert_int_equal(buffer_pool_awaited_since(&pool, 107), 0);
    assert_int_equal(buffer_pool_awaited_since(&pool, 900), 900);
    assert_int_equal(buffer_pool_awaited_since(&pool, 950), 900);
    buffer_pool_take_back(&pool.loans[7]);
    assert_null(buffer_pool_find(&pool, buffer));
    assert_ptr_equal(buffer_pool_lend(&pool, 1, 1000, &most), buffer);
    assert_int_equal(buffer_pool_awaited_since(&pool, 1100), 0);
    buffer[0] = ACTIVITY_KERNEL;
    assert_int_equal(buffer_pool_awaited_since(&pool, 1200), 1200);
}

/* The limit that a thread has after 20 buffers, if each record takes that long. */
static size_t settled_limit(BufferPool *pool, pid_t thread, uint64_t each)
{
    static uint64_t now = HOUR;
    size_t most = 0;
    for (int i = 0; i < 20; i++, now += each * (most ? most : 600))
        buffer_pool_take_back(buffer_pool_find(pool, buffer_pool_lend(pool, thread, now, &most)));
    return most;
}

static void buffers_fill_in_a_tenth_of_a_second_until_they_are_scarce(void **state)
{
    static BufferPool pool;
    assert_int_equal(settled_limit(&pool, 1, 2000), 0);
    assert_int_equal(settled_limit(&pool, 2, MILLISECOND), 100);
    assert_int_equal(settled_limit(&pool, 1, SECOND), 1);
    size_t most = 1;
    for (uint64_t i = 1; i < POOL_BUFFER_COUNT / 4; i++)
        buffer_pool_lend(&pool, 3, i * HOUR, &most);
    assert_int_equal(most, 0);
}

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
        cmocka_unit_test(unions_are_exact_in_any_order),
        cmocka_unit_test(unions_stay_exact_as_the_window_moves_on),
        cmocka_unit_test(only_work_from_before_the_window_is_late),
        cmocka_unit_test(only_nccls_own_kernels_are_communication),
        cmocka_unit_test(a_name_is_known_by_its_text_and_not_its_address),
        cmocka_unit_test(an_endless_name_is_cut),
        cmocka_unit_test(a_full_table_folds_the_lightest_names),
        cmocka_unit_test(copies_count_by_their_direction),
        cmocka_unit_test(devices_are_kept_apart),
        cmocka_unit_test(bad_times_are_in_no_total),
        cmocka_unit_test(the_majority_decides_which_first_times_are_bad),
        cmocka_unit_test(long_rests_and_long_kernels_are_not_bad_times),
        cmocka_unit_test(bad_times_that_persist_end_the_trace),
        cmocka_unit_test(the_pool_lends_each_buffer_once),
        cmocka_unit_test(buffers_fill_in_a_tenth_of_a_second_until_they_are_scarce),
        cmocka_unit_test(every_launchers_rank_is_passed_on_and_no_secret),
        cmocka_unit_test(a_failed_write_leaves_the_old_file_and_a_reason),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
