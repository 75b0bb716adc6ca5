#include "model/summary/limit.h"

#include <stdlib.h>

#define PHASE_PREFIX "phases."

static Span trimmed(Span text)
{
    while (text.length && *text.start == ' ')
        text = (Span){text.start + 1, text.length - 1};
    while (text.length && text.start[text.length - 1] == ' ')
        text.length--;
    return text;
}

static bool parse_key(Limit *limit, Span key, Error *error)
{
    const char *dot = memrchr(key.start, '.', key.length);
    const char *phase = key.start + strlen(PHASE_PREFIX);
    if (span_starts_with(key, PHASE_PREFIX) && dot > phase) {
        text_copy_span(limit->phase, sizeof limit->phase, (Span){phase, (size_t)(dot - phase)});
        key = (Span){dot + 1, key.length - (size_t)(dot + 1 - key.start)};
    }
    if ((limit->figure = figure_key_find(key)))
        return true;

    Buffer keys = {0};
    EACH_FIGURE_KEY (figure)
        buffer_printf(&keys, "%s, ", figure->key);
    error_set(error, ERROR_USAGE, "--fail-if has no key '%.*s'. They are %sor phases.NAME.KEY",
              (int)key.length, key.start, buffer_text(&keys));
    buffer_free(&keys);
    return false;
}

/* As jq takes them, so 22e9 too. */
static bool parse_plain(const char *text, double *number)
{
    char *end;
    *number = strtod(text, &end);
    return strchr("0123456789.", *text) && end > text && !*end && isfinite(*number) &&
           !strpbrk(text, "xX");
}

static bool parse_amount(UnitId unit, const char *text, double *amount)
{
    return parse_plain(text, amount) || (unit == UNIT_BYTES && parse_bytes(text, amount)) ||
           (unit == UNIT_SECONDS && parse_seconds(text, amount));
}

static bool parse_bound(Limit *limit, Span span)
{
    char text[64];
    if (!span.length || span.length >= sizeof text)
        return false;
    bool is_percent = span.start[span.length - 1] == '%';
    text_copy_span(text, sizeof text, (Span){span.start, span.length - is_percent});
    bool is_change = *text == '+' || *text == '-';
    limit->kind = !is_change   ? LIMIT_ON_FIGURE
                  : is_percent ? LIMIT_ON_CHANGE_PERCENT
                               : LIMIT_ON_CHANGE;
    UnitId unit = limit->figure->unit;
    if ((is_percent && !is_change && unit != UNIT_PERCENT) ||
        !parse_amount(is_percent ? UNIT_PERCENT : unit, text + is_change, &limit->bound))
        return false;
    limit->bound *= *text == '-' ? -1 : 1;
    return true;
}

bool limit_parse(Limit *limit, const char *text, bool has_two_runs, Error *error)
{
    const char *sign = NULL;
    for (const char *found = text; (found = strpbrk(found, "<>")); found++)
        sign = found;
    if (!sign)
        return error_set(
            error, ERROR_USAGE,
            "--fail-if takes 'KEY>LIMIT' or 'KEY<LIMIT', not '%s'. Without the quotes, "
            "the shell takes the sign for a redirection",
            text);
    *limit = (Limit){.is_upper = *sign == '>', .includes_equal = sign[1] == '='};
    if (!parse_key(limit, trimmed((Span){text, (size_t)(sign - text)}), error))
        return false;

    UnitId unit = limit->figure->unit;
    if (!parse_bound(limit, trimmed(span_of(sign + 1 + limit->includes_equal))))
        return error_set(error, ERROR_USAGE, "the limit in '%s' must be %s%s", text,
                         unit == UNIT_BYTES     ? "a size such as 22G"
                         : unit == UNIT_SECONDS ? "a time such as 90 or 5m"
                                                : "a number",
                         has_two_runs ? ", or a change such as +10%" : "");
    return has_two_runs || limit->kind == LIMIT_ON_FIGURE ||
           error_set(error, ERROR_USAGE, "'%s' limits a change, which only 'warptop compare' has",
                     text);
}

Value limit_subject(const Limit *limit, Value before, Value after)
{
    return limit->kind == LIMIT_ON_FIGURE   ? after
           : limit->kind == LIMIT_ON_CHANGE ? figure_change(before, after)
                                            : figure_change_percent(before, after);
}

/* So that 110 is no more than 10% over 100, whatever the rounding. */
bool limit_is_passed(const Limit *limit, double subject)
{
    if (fabs(subject - limit->bound) <= 1e-12 * fabs(limit->bound))
        return limit->includes_equal;
    return limit->is_upper ? subject > limit->bound : subject < limit->bound;
}
