/* Writes JSON on one line. Commas come by themselves, from what was written last. */
#pragma once

#include "base/buffer.h"
#include "model/schema/metric.h"

/* `bracket` is one of { [ to open, and } ] to close. */
void json_open(Buffer *out, char bracket);
void json_close(Buffer *out, char bracket);

void json_key(Buffer *out, const char *key);

/* `text` is valid UTF-8; NULL gives null. */
void json_text(Buffer *out, const char *text);
void json_pair(Buffer *out, const char *key, const char *text);
void json_pair_if_any(Buffer *out, const char *key, const char *text); /* null for "" */
void json_number(Buffer *out, double number, int decimals);
void json_bool(Buffer *out, bool truth);

/* A key and its value, which is null when unknown. */
void json_field(Buffer *out, const char *key, UnitId unit, Value value);

/* Writes the record's metrics of these groups into an open object, then its "unknown" map. */
void json_record(Buffer *out, const Scope *scope, const void *record, MetricGroups groups);

/* The same for chosen metrics. */
void json_metrics(Buffer *out, const Metric *const *metrics, size_t count, const void *record);
