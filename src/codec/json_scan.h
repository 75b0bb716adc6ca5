/* Reads JSON in place, a token at a time, where building a tree would take most of the time.
 *
 * `*cursor` moves through a text that ends in a NUL. A function that gives false may leave it
 * anywhere before that NUL. */
#pragma once

#include "model/snapshot/snapshot.h"

/* The next character that is not a blank, without taking it. */
static inline char json_peek(const char **cursor)
{
    while (**cursor == ' ' || **cursor == '\t' || **cursor == '\r')
        ++*cursor;
    return **cursor;
}

static inline bool json_take(const char **cursor, char expected)
{
    bool matches = json_peek(cursor) == expected;
    *cursor += matches;
    return matches;
}

/* `contents` still has its escapes. */
bool json_take_string(const char **cursor, Span *contents);
bool json_take_key(const char **cursor, Span *key);
bool json_take_number(const char **cursor, double *number);
bool json_skip_value(const char **cursor);

/* Call `take` for each member or element, with the cursor at its value, until one fails. */
bool json_take_object(const char **cursor, bool (*take)(Span key, void *context), void *context);
bool json_take_array(const char **cursor, bool (*take)(void *context), void *context);

/* Reads what json_field wrote, into a value whose text is the snapshot's. null is VALUE_NONE, and
 * what the metric cannot be is VALUE_STALE. */
bool json_take_metric(const char **cursor, const Metric *metric, Snapshot *snapshot, Value *value);

/* Reads what json_record wrote, and adds the groups that it has keys of to the snapshot's. Keys
 * that are no metrics go to `take_other`, as does the key `reserved`. Both may be NULL. */
bool json_take_record(const char **cursor, const Scope *scope, void *record, Snapshot *snapshot,
                      const char *reserved, bool (*take_other)(Span key, void *context),
                      void *context);

/* The number if the metric can have it, so that no later cast or index goes wrong; else stale. */
Value metric_checked(const Metric *metric, double number);
