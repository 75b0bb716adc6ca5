#include "codec/smi_log/times.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>
#include <time.h>

#define DIGITS "0123456789"

/* What a text is made of, in whatever order. */
typedef struct {
    struct {
        int value;
        size_t digits;
    } numbers[3]; /* of its date */
    size_t number_count;
    bool is_dotted;
    int named_month; /* from 1 */

    size_t clock_fields;
    int clock[3];
    double fraction;
    bool has_fraction;
    char half_of_day; /* 'a' or 'p' */

    bool has_offset;
    int offset; /* seconds east of UTC */
    Span zone;
} Parts;

static int take_digits(const char **cursor, size_t most)
{
    int value = 0;
    for (; most && isdigit((unsigned char)**cursor); most--)
        value = value * 10 + *(*cursor)++ - '0';
    return value;
}

static bool is_before_digit(const char *cursor, const char *marks)
{
    return *cursor && strchr(marks, *cursor) && isdigit((unsigned char)cursor[1]);
}

static void take_clock(const char **cursor, Parts *parts)
{
    parts->clock[parts->clock_fields++] = take_digits(cursor, 2);
    while (parts->clock_fields < 3 && is_before_digit(*cursor, ":")) {
        ++*cursor;
        parts->clock[parts->clock_fields++] = take_digits(cursor, 2);
    }
    parts->has_fraction = is_before_digit(*cursor, ".,");
    if (!parts->has_fraction)
        return;
    const char *start = ++*cursor;
    parts->fraction = take_digits(cursor, 6);
    for (; start < *cursor; start++)
        parts->fraction /= 10;
    *cursor += strspn(*cursor, DIGITS);
}

/* +02, +0200 or +02:00 */
static void take_offset(const char **cursor, Parts *parts)
{
    int sign = *(*cursor)++ == '-' ? -1 : 1;
    int hours = take_digits(cursor, 2);
    *cursor += **cursor == ':';
    parts->offset = sign * (hours * 3600 + take_digits(cursor, 2) * 60);
    parts->has_offset = true;
}

/* Which of the words it is or begins, from 1; 0 for none. */
static int position_among(Span word, const char *words)
{
    int position = 1;
    for (Span known; text_next_token(&words, " ", &known); position++)
        if (word.length >= MIN(known.length, 3) && word.length <= known.length &&
            strncasecmp(word.start, known.start, word.length) == 0)
            return position;
    return 0;
}

static bool take_word(const char **cursor, Parts *parts)
{
    Span word = {*cursor};
    for (; isalpha((unsigned char)**cursor); ++*cursor)
        word.length++;
    int month = position_among(word, "January February March April May June July August September "
                                     "October November December");
    if (month)
        parts->named_month = month;
    else if (position_among(word, "AM PM"))
        parts->half_of_day = (char)tolower((unsigned char)*word.start);
    else if (position_among(word, "Z UTC GMT"))
        parts->has_offset = true;
    else if (position_among(word, "T Monday Tuesday Wednesday Thursday Friday Saturday Sunday"))
        return true;
    else if (parts->clock_fields && !parts->zone.length && word.length >= 3 && word.length <= 5 &&
             isupper((unsigned char)word.start[1]))
        parts->zone = word;
    else
        return false;
    return true;
}

static bool take_apart(const char *cursor, Parts *parts)
{
    while (*cursor) {
        size_t digits = strspn(cursor, DIGITS);
        if (digits && digits <= 2 && cursor[digits] == ':' && !parts->clock_fields) {
            take_clock(&cursor, parts);
        } else if (digits && digits <= 8 && parts->number_count < COUNT_OF(parts->numbers)) {
            parts->numbers[parts->number_count].digits = digits;
            parts->numbers[parts->number_count++].value = take_digits(&cursor, digits);
            parts->is_dotted |= *cursor == '.';
        } else if (parts->clock_fields && is_before_digit(cursor, "+-")) {
            take_offset(&cursor, parts);
        } else if (isalpha((unsigned char)*cursor)) {
            if (!take_word(&cursor, parts))
                return false;
        } else if (!strchr(" /-.,_=", *cursor++)) {
            return false;
        }
    }
    return true;
}

static struct tm date_of(int year, int month, int day)
{
    return (struct tm){.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day};
}

static TimeResult find_date(const Parts *parts, DateOrder order, struct tm *date, DateOrder *shown)
{
    int first = parts->numbers[0].value;
    int second = parts->numbers[1].value;
    int third = parts->numbers[2].value;
    bool is_year_first = parts->numbers[0].digits == 4;
    if (parts->number_count == 1 && parts->numbers[0].digits == 8) { /* dmon's 20261225 */
        *date = date_of(first / 10000, first / 100 % 100, first % 100);
    } else if (parts->named_month && parts->number_count == 2) {
        *date = date_of(is_year_first ? first : second, parts->named_month,
                        is_year_first ? second : first);
    } else if (parts->named_month || parts->number_count != 3) {
        return TIME_UNREADABLE;
    } else if (is_year_first) {
        *date = date_of(first, second, third);
    } else if (parts->numbers[2].digits != 4) {
        return TIME_AMBIGUOUS;
    } else {
        *shown = parts->is_dotted || first > 12 ? DATES_DAY_FIRST
                 : second > 12                  ? DATES_MONTH_FIRST
                                                : DATES_UNKNOWN;
        order = *shown ? *shown : order;
        if (!order && first != second)
            return TIME_AMBIGUOUS;
        *date = order == DATES_DAY_FIRST ? date_of(third, second, first)
                                         : date_of(third, first, second);
    }
    bool is_valid = date->tm_year >= 90 && date->tm_year < 300 && date->tm_mon >= 0 &&
                    date->tm_mon < 12 && date->tm_mday >= 1 && date->tm_mday <= 31;
    return is_valid ? TIME_READ : TIME_UNREADABLE;
}

/* In seconds, or in their thousandths, millionths or billionths, from 2001 to 2286. */
static bool read_unix_time(const char *text, LogTime *time)
{
    size_t digits = strspn(text, DIGITS);
    char *end;
    if (digits < 10 || digits > 19 || digits % 3 != 1)
        return false;
    *time = (LogTime){strtod(text, &end), TIME_ABSOLUTE, digits == 10 && !text[digits]};
    for (; digits > 10; digits -= 3)
        time->seconds /= 1000;
    return !*end && time->seconds < 1e10;
}

TimeReading log_time_read(const char *text, DateOrder order)
{
    TimeReading reading = {TIME_READ};
    Parts parts = {0};
    if (read_unix_time(text, &reading.time))
        return reading;
    if (!take_apart(text, &parts) || parts.clock[0] > 24 || parts.clock[1] > 59 ||
        parts.clock[2] > 60 || (!parts.clock_fields && parts.number_count < 3))
        return (TimeReading){TIME_UNREADABLE};
    if (parts.clock_fields < 3)
        return (TimeReading){TIME_WITHOUT_SECONDS};

    int hour = parts.half_of_day ? parts.clock[0] % 12 + (parts.half_of_day == 'p' ? 12 : 0)
                                 : parts.clock[0];
    reading.time = (LogTime){hour * 3600 + parts.clock[1] * 60 + parts.clock[2] + parts.fraction,
                             TIME_CLOCK, !parts.has_fraction};
    if (!parts.number_count && !parts.named_month)
        return reading;
    if (parts.number_count == 1 && parts.named_month) { /* ts and syslog give no year */
        struct tm day = date_of(1970, parts.named_month, parts.numbers[0].value);
        reading.time.seconds += (double)timegm(&day);
        reading.time.kind = TIME_ELAPSED;
        return reading;
    }

    struct tm date = {0};
    reading.result = find_date(&parts, order, &date, &reading.order);
    reading.time.seconds += (double)timegm(&date) - parts.offset;
    reading.time.kind = parts.has_offset ? TIME_ABSOLUTE : TIME_LOCAL;
    if (parts.zone.length && !parts.has_offset) {
        tzset();
        if (!span_is(parts.zone, tzname[0]) && !span_is(parts.zone, tzname[1]))
            text_copy_span(reading.foreign_zone, sizeof reading.foreign_zone, parts.zone);
    }
    return reading;
}

static double offset_at(double unix_time)
{
    struct tm fields;
    return localtime_r(&(time_t){(time_t)unix_time}, &fields) ? (double)fields.tm_gmtoff : 0;
}

double log_time_to_unix(double local, double near)
{
    double before = local - offset_at(local - DAY);
    double after = local - offset_at(local + DAY);
    if (before == after)
        return before;
    bool is_before = fabs(before + offset_at(before) - local) < 1;
    bool is_after = fabs(after + offset_at(after) - local) < 1;
    return is_after && (!is_before || fabs(after - near) < fabs(before - near)) ? after : before;
}

double log_time_zone_shift(double from, double to)
{
    const double far = 1e12;
    return (to - log_time_to_unix(to, to < from ? far : 0)) - (from - log_time_to_unix(from, 0));
}
