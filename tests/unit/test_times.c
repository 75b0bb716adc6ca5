#include "base/times.h"
#include "unit.h"

#include <stdlib.h>

/* Summer time began at 02:00 that day, so it had 23 hours. */
#define ZONE "CET-1CEST,M3.5.0,M10.5.0/3"
#define NOW 1774778400.0 /* 2026-03-29 12:00 there */

static void times_count_back_from_now(void **state)
{
    static const char *const cases[][2] = {
        {"2h", "2026-03-29 10:00:00"},        {"-90m", "2026-03-29 10:30:00"},
        {"2h ago", "2026-03-29 10:00:00"},    {"1w", "2026-03-22 11:00:00"},
        {"now", "2026-03-29 12:00:00"},       {"today", "2026-03-29 00:00:00"},
        {"Yesterday", "2026-03-28 00:00:00"}, {"yesterday 22:30", "2026-03-28 22:30:00"},
        {"22:30", "2026-03-28 22:30:00"},     {"9:05", "2026-03-29 09:05:00"},
        {"2026-1-5", "2026-01-05 00:00:00"},  {"2026-07-01T10:00:00.9Z", "2026-07-01 12:00:00"},
    };
    setenv("TZ", ZONE, true);
    TABLE_EACH (pair, cases) {
        double time = 0;
        assert_true(time_parse((*pair)[0], NOW, &time));
        assert_string_equal(time_format_local(TIME_WITH_DAY, time).text, (*pair)[1]);
    }
}

static void what_is_no_time_is_refused(void **state)
{
    static const char *const texts[] = {"",           "2026",  "h",       "25:00",
                                        "2026-02-29", "2h30m", "today x", "26-03-29x"};
    TABLE_EACH (text, texts)
        assert_false(time_parse(*text, NOW, &(double){0}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_count_back_from_now),
        cmocka_unit_test(what_is_no_time_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
