/* --query-gpu, --query-compute-apps and --query-remapped-rows. */
#pragma once

#include "compat/smi/fields.h"

typedef struct {
    Span title;
    const SmiField *field; /* NULL for one of warptop's own metrics */
    const Metric *own;
} SmiQueryColumn;

/* Starts zeroed but for `subject` and the two choices. Free `columns` afterwards. */
typedef struct {
    const SmiSubject *subject;
    bool no_header, no_units;
    ARRAY(SmiQueryColumn) columns;
} SmiQuery;

/* Adds a column by one of nvidia-smi's names, in any case, or by our own key. False for neither. */
bool smi_query_add(SmiQuery *query, Span name);

/* Whether it has a field that only the real nvidia-smi reads, and one that only warptop does. */
bool smi_query_has_unread(const SmiQuery *query);
bool smi_query_has_own(const SmiQuery *query);

Demand smi_query_demand(const SmiQuery *query);
void smi_query_write_header(Buffer *out, const SmiQuery *query);
void smi_query_write_rows(Buffer *out, const SmiQuery *query, SmiRow row);

/* In the layout that exporters parse to learn which fields there are. */
void smi_query_write_help(Buffer *out, const SmiSubject *subject);
