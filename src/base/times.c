#include "base/times.h"

#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>
#include <time.h>

#define LATEST_TIME 1e11 /* as in recordings */

static struct tm local_parts(double time)
{
    struct tm parts = {0};
    tzset();
    localtime_r(&(time_t){(time_t)CLAMP(time, 0, LATEST_TIME)}, &parts);
    return parts;
}

static bool take_word(const char **text, const char *word)
{
    bool matches = strncasecmp(*text, word, strlen(word)) == 0;
    *text += matches ? strlen(word) : 0;
    return matches;
}

/* Changes nothing unless the text begins with that form. */
static bool take_form(const char **text, const char *form, struct tm *parts)
{
    struct tm parsed = *parts;
    const char *rest = strptime(*text, form, &parsed);
    if (rest) {
        *parts = parsed;
        *text = rest;
    }
    return rest;
}

/* strptime lets 30 February pass. */
static bool is_real_day(struct tm day)
{
    int month = day.tm_mon;
    return timegm(&day) >= 0 && day.tm_mon == month;
}

static bool take_day(const char **text, struct tm *parts)
{
    if (take_word(text, "yesterday")) {
        parts->tm_mday--;
        return true;
    }
    struct tm day = *parts;
    const char *rest = *text;
    if (!take_form(&rest, "%Y-%m-%d", &day) || !is_real_day(day))
        return take_word(text, "today");
    *parts = day;
    *text = rest;
    return true;
}

static bool parse_age(const char *text, double now, double *time)
{
    char length[32];
    const char *ago = strstr(text, " ago");
    text_copy_span(length, sizeof length,
                   (Span){text, ago && !ago[strlen(" ago")] ? (size_t)(ago - text) : strlen(text)});

    /* A bare number could as well be a year or a Unix time. */
    double seconds = 0;
    bool has_unit = *length && isalpha((unsigned char)length[strlen(length) - 1]);
    if (strcasecmp(text, "now") != 0 && !(has_unit && parse_seconds(length, &seconds)))
        return false;
    *time = MAX(now - seconds, 1);
    return true;
}

static double in_local_zone(struct tm parts)
{
    parts.tm_isdst = -1;
    return (double)mktime(&parts);
}

bool time_parse(const char *text, double now, double *time)
{
    if (parse_age(text + (*text == '-'), now, time))
        return true;

    struct tm parts = local_parts(now);
    parts.tm_hour = parts.tm_min = parts.tm_sec = 0;
    bool has_day = take_day(&text, &parts);
    text += has_day && *text && strchr("Tt ", *text);
    bool has_seconds = take_form(&text, "%H:%M:%S", &parts);
    bool has_time = has_seconds || take_form(&text, "%H:%M", &parts);

    int milliseconds = 0;
    if (has_seconds && *text == '.')
        for (int weight = 100; isdigit((unsigned char)*++text); weight /= 10)
            milliseconds += weight * (*text - '0');

    struct tm zone = {0};
    bool has_zone =
        has_day && has_time &&
        (take_word(&text, "z") || take_word(&text, " UTC") || take_form(&text, "%z", &zone));
    if (*text || !(has_day || has_time))
        return false;

    double whole = has_zone ? (double)(timegm(&parts) - zone.tm_gmtoff) : in_local_zone(parts);
    if (!has_day && whole > now) {
        parts.tm_mday--;
        whole = in_local_zone(parts);
    }
    *time = MAX(whole + milliseconds / 1000.0, 1); /* as 0 is an open end */
    return true;
}

Formatted time_format_local(const char *form, double time)
{
    Formatted result = {""};
    struct tm parts = local_parts(time);
    strftime(result.text, sizeof result.text, form, &parts);
    return result;
}

bool times_span_days(double first, double last)
{
    return !text_equal(time_format_local("%F", first).text, time_format_local("%F", last).text);
}
