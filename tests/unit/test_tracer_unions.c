/* The unions of a device's intervals. */
#include "tracer_parts.h"

#include <stdlib.h>

static uint64_t random_below(uint64_t limit)
{
    static unsigned seed = 1;
    return rand_r(&seed) % limit;
}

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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unions_are_exact_in_any_order),
        cmocka_unit_test(unions_stay_exact_as_the_window_moves_on),
        cmocka_unit_test(only_work_from_before_the_window_is_late),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
