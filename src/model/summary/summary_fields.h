/* A finished summary as rows of named values, for its JSON and for lookups by key. */
#pragma once

#include "model/summary/summary.h"

typedef enum {
    SUMMARY_TOTALS,
    SUMMARY_GPUS,
    SUMMARY_PROCESSES,
    SUMMARY_FINDINGS,
    SUMMARY_STEPS, /* of the subject's timeline */
} SummaryTable;

typedef struct {
    const char *key;
    UnitId unit;
    Value value; /* a text is the summary's */
} Field;

typedef struct {
    Field items[20]; /* up to the first without a key */
} Fields;

size_t summary_row_count(const Summary *summary, SummaryTable table);
Fields summary_fields(const Summary *summary, SummaryTable table, size_t row);
Fields account_fields(const Account *account, AccountKind kind);
