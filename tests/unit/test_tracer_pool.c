/* The buffers that CUPTI borrows. */
#include "tracer/buffer_pool.h"
#include "tracer_parts.h"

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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_pool_lends_each_buffer_once),
        cmocka_unit_test(buffers_fill_in_a_tenth_of_a_second_until_they_are_scarce),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
