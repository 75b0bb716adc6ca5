#include "codec/json_scan.h"

#include "base/utf8.h"

#include <limits.h>
#include <time.h>

enum {
    MOST_EXACT_DIGITS = 15,
    DEEPEST_NESTING = 64
};

bool json_take_string(const char **cursor, Span *contents)
{
    if (!json_take(cursor, '"'))
        return false;
    const char *end = *cursor;
    for (;; end++) { /* until a quote that no odd number of backslashes escapes */
        const char *escapes = end = strchrnul(end, '"');
        while (escapes[-1] == '\\')
            escapes--;
        if (!*end || (end - escapes) % 2 == 0)
            break;
    }
    *contents = (Span){*cursor, (size_t)(end - *cursor)};
    *cursor = end + (*end == '"');
    return *end == '"';
}

bool json_take_key(const char **cursor, Span *key)
{
    return json_take_string(cursor, key) && json_take(cursor, ':');
}

/* Plain decimals are exact without strtod, which would take most of the time. */
bool json_take_number(const char **cursor, double *number)
{
    json_peek(cursor);
    const char *at = *cursor;
    uint64_t digits = 0;
    uint64_t scale = 1;
    for (; *at >= '0' && *at <= '9'; at++)
        digits = digits * 10 + (uint64_t)(*at - '0');
    if (*at == '.')
        for (at++; *at >= '0' && *at <= '9'; at++, scale *= 10)
            digits = digits * 10 + (uint64_t)(*at - '0');
    *number = (double)digits / (double)MAX(scale, 1);

    if (*at == '-' || *at == 'e' || *at == 'E' || at - *cursor > MOST_EXACT_DIGITS) {
        char *end;
        *number = strtod(*cursor, &end);
        at = end;
    }
    bool moved = at != *cursor;
    *cursor = at;
    return moved;
}

bool json_skip_value(const char **cursor)
{
    for (int depth = 0; depth < DEEPEST_NESTING;) {
        Span unused;
        char next = json_peek(cursor);
        if (!next || (next == '"' && !json_take_string(cursor, &unused)))
            return false;
        if (!depth && (next == ',' || next == ']' || next == '}'))
            return true;
        depth += (next == '[' || next == '{') - (next == ']' || next == '}');
        *cursor += next != '"';
    }
    return false;
}

bool json_take_object(const char **cursor, bool (*take)(Span key, void *context), void *context)
{
    Span key;
    bool ok = json_take(cursor, '{');
    if (ok && json_peek(cursor) != '}')
        while ((ok = json_take_key(cursor, &key) && take(key, context)) && json_take(cursor, ','))
            continue;
    return ok && json_take(cursor, '}');
}

bool json_take_array(const char **cursor, bool (*take)(void *context), void *context)
{
    bool ok = json_take(cursor, '[');
    if (ok && json_peek(cursor) != ']')
        while ((ok = take(context)) && json_take(cursor, ','))
            continue;
    return ok && json_take(cursor, ']');
}

static bool take_word(const char **cursor, const char *word)
{
    bool matches = json_peek(cursor) == *word && text_starts_with(*cursor, word);
    *cursor += matches ? strlen(word) : 0;
    return matches;
}

/* Takes \uXXXX; gives UTF8_REPLACEMENT, and takes nothing, if something else comes next. */
static uint32_t take_code_unit(const char **cursor, const char *end)
{
    char digits[5] = "";
    if (end - *cursor >= 6 && text_starts_with(*cursor, "\\u"))
        memcpy(digits, *cursor + 2, 4);
    if (strspn(digits, "0123456789abcdefABCDEF") != 4)
        return UTF8_REPLACEMENT;
    *cursor += 6;
    return (uint32_t)strtoul(digits, NULL, 16);
}

static uint32_t take_escape(const char **cursor, const char *end)
{
    const char *start = *cursor;
    uint32_t unit = take_code_unit(cursor, end);
    if (*cursor == start) {
        *cursor += 2;
        return strchr("\"\\/", start[1])  ? (uint32_t)start[1]
               : strchr("fnrt", start[1]) ? ' '
                                          : UTF8_REPLACEMENT;
    }
    if (unit >> 11 != 0xD800 >> 11)
        return unit;
    uint32_t low = unit < 0xDC00 ? take_code_unit(cursor, end) : 0;
    return low >> 10 == 0xDC00 >> 10 ? 0x10000 + ((unit & 0x3FF) << 10 | (low & 0x3FF))
                                     : UTF8_REPLACEMENT;
}

static Value text_of(Span escaped, const Metric *metric, Snapshot *snapshot)
{
    __auto_type keep = metric->group == GROUP_KERNELS ? snapshot_long_text : snapshot_text;
    if (!memchr(escaped.start, '\\', escaped.length))
        return keep(snapshot, escaped);
    char text[SNAPSHOT_LONG_TEXT_LIMIT + UTF8_MAX_BYTES];
    size_t length = 0;
    const char *end = escaped.start + escaped.length;
    for (const char *cursor = escaped.start; cursor < end && length < SNAPSHOT_LONG_TEXT_LIMIT;) {
        if (*cursor == '\\')
            length += utf8_write(take_escape(&cursor, end), text + length);
        else
            text[length++] = *cursor++;
    }
    return keep(snapshot, (Span){text, length});
}

/* From RFC 3339, or NaN. A time without an offset is in UTC. */
static double time_of(Span timestamp)
{
    char text[48];
    struct tm utc = {0};
    text_copy_span(text, sizeof text, timestamp);
    const char *rest = strptime(text, "%Y-%m-%dT%H:%M:%S", &utc);
    double fraction = 0;
    if (rest && *rest == '.')
        json_take_number(&rest, &fraction);
    struct tm zone = {0};
    if (rest && (*rest == '+' || *rest == '-'))
        rest = strptime(rest, "%z", &zone);
    return rest && fraction < 1 ? (double)(timegm(&utc) - zone.tm_gmtoff) + fraction : NAN;
}

typedef struct {
    const char **cursor;
    const Unit *unit;
    uint64_t bits;
} Flags;

static bool take_flag(void *context)
{
    Flags *flags = context;
    Span name;
    if (!json_take_string(flags->cursor, &name))
        return false;
    flags->bits |= UINT64_C(1) << unit_position_of(flags->unit, name);
    return true;
}

Value metric_checked(const Metric *metric, double number)
{
    bool is_small = (metric->unit == UNIT_ID && metric != PROCESS_METRIC(start_ticks) &&
                     !text_equal(metric->key, "uid")) ||
                    (metric->unit == UNIT_COUNT && metric->aggregate != AGGREGATE_COUNTER) ||
                    unit_get(metric->unit)->name_count;
    double most = is_small ? INT_MAX : metric->unit == UNIT_TIME ? 1e11 : 1e16;
    return number >= 0 && number <= most ? value_number(number) : value_unknown(VALUE_STALE);
}

bool json_take_metric(const char **cursor, const Metric *metric, Snapshot *snapshot, Value *value)
{
    const Unit *unit = unit_get(metric->unit);
    Flags flags = {cursor, unit};
    double number = NAN;
    Span text;
    if (take_word(cursor, "null")) {
        *value = (Value){0};
        return true;
    }
    if (json_take_string(cursor, &text)) {
        if (unit->type == TYPE_TEXT) {
            *value = text_of(text, metric, snapshot);
            return true;
        }
        if (unit->type == TYPE_TIME) {
            number = time_of(text);
        } else if (unit->type == TYPE_CHOICE) {
            size_t choice = unit_position_of(unit, text);
            number = choice < unit->name_count ? (double)choice : NAN;
        }
    } else if (unit->type == TYPE_BOOLEAN) {
        number = take_word(cursor, "true") ? 1 : take_word(cursor, "false") ? 0 : NAN;
    } else if (unit->type == TYPE_FLAGS && json_peek(cursor) == '[') {
        if (!json_take_array(cursor, take_flag, &flags))
            return false;
        number = (double)flags.bits;
    } else if (unit->type == TYPE_NUMBER && !json_take_number(cursor, &number)) {
        number = NAN;
    }
    *value = metric_checked(metric, number);
    return value_known(*value) || json_skip_value(cursor);
}

typedef struct {
    const char **cursor;
    const Scope *scope;
    void *record;
    Snapshot *snapshot;
    const char *reserved;
    bool (*take_other)(Span key, void *context);
    void *context;
    size_t next; /* keys mostly come in the table's order, so a search starts after the last find */
} RecordScan;

static const Metric *find_metric(RecordScan *scan, Span key)
{
    for (size_t tries = scan->scope->count; tries--;) {
        scan->next = scan->next < scan->scope->count ? scan->next : 0;
        const Metric *metric = &scan->scope->metrics[scan->next++];
        if (metric->key[0] == key.start[0] && strncmp(metric->key, key.start, key.length) == 0 &&
            !metric->key[key.length] && metric->group != GROUP_PRIVATE)
            return metric;
    }
    return NULL;
}

static bool take_reason(Span key, void *context)
{
    RecordScan *scan = context;
    const Metric *metric = find_metric(scan, key);
    Span reason;
    if (!json_take_string(scan->cursor, &reason))
        return false;
    ValueStatus status = VALUE_UNSUPPORTED;
    while (status < VALUE_STALE && !span_is(reason, value_unknown_reason(value_unknown(status))))
        status++;
    if (metric && !value_known(metric_get(metric, scan->record)))
        metric_set(metric, scan->record, value_unknown(status));
    return true;
}

static bool take_member(Span key, void *context)
{
    RecordScan *scan = context;
    if (key.start[0] == 'u' && span_is(key, "unknown"))
        return json_take_object(scan->cursor, take_reason, scan);
    bool is_reserved = scan->reserved && span_is(key, scan->reserved);
    const Metric *metric = is_reserved ? NULL : find_metric(scan, key);
    if (!metric)
        return scan->take_other ? scan->take_other(key, scan->context)
                                : json_skip_value(scan->cursor);

    Value value;
    if (!json_take_metric(scan->cursor, metric, scan->snapshot, &value))
        return false;
    if (value.status != VALUE_NONE) /* the "unknown" object may have set its status already */
        metric_set(metric, scan->record, value);
    scan->snapshot->groups |= metric->group;
    return true;
}

bool json_take_record(const char **cursor, const Scope *scope, void *record, Snapshot *snapshot,
                      const char *reserved, bool (*take_other)(Span key, void *context),
                      void *context)
{
    return json_take_object(
        cursor, take_member,
        &(RecordScan){cursor, scope, record, snapshot, reserved, take_other, context});
}
