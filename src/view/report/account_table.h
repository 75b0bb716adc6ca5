/* The tables of GPU-hours that the text report and the page share. */
#pragma once

#include "model/summary/summary.h"
#include "view/report/text_table.h"

/* Such as "Per user". */
const char *account_table_heading(AccountKind kind);

/* Adds the header and up to `most_rows` rows. Columns that say nothing are left out. */
void account_table_fill(TextTable *table, const Summary *summary, AccountKind kind,
                        size_t most_rows);

/* What the columns mean. */
const char *account_table_legend(const Summary *summary);
