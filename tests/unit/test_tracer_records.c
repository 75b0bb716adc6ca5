/* What CUPTI's records add up to, and which times are bad. */
#include "tracer_parts.h"

static TraceImage image;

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
            assert_int_equal(listed(&image, &totals->names, "bad").count, 0);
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(copies_count_by_their_direction),
        cmocka_unit_test(devices_are_kept_apart),
        cmocka_unit_test(bad_times_are_in_no_total),
        cmocka_unit_test(the_majority_decides_which_first_times_are_bad),
        cmocka_unit_test(long_rests_and_long_kernels_are_not_bad_times),
        cmocka_unit_test(bad_times_that_persist_end_the_trace),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
