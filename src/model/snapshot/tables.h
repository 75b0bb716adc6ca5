/* A snapshot's tables, for code that treats them all alike. schema/tables.def lists them. */
#pragma once

#include "model/snapshot/keys.h"

/* A table's traits. One that is not derived is also merged, and read back from JSON. */
enum {
    SAMPLED = 1,  /* the sampler fills it */
    RECORDED = 2, /* recordings keep it */
    DERIVED = 4,  /* whoever needs it works it out from the other tables */
};

enum {
    NOT_IN_API = -1
};

typedef enum {
    TABLE_HOST,
#define TABLE(id, ...) TABLE_##id,
#include "model/schema/tables.def"
    TABLE_COUNT
} TableId;

typedef struct {
    TableId id;
    const char *name;
    const Scope *scope;
    size_t record_size, offset; /* the latter in Snapshot */
    unsigned traits;
    int api_number;                 /* a warptop_table */
    Key (*key)(const void *record); /* tells its rows apart; NULL for the host */
} Table;

extern const Table snapshot_tables[TABLE_COUNT];

/* Walks the tables that have a trait. */
#define EACH_TABLE(table, trait)                                                                   \
    TABLE_EACH (table, snapshot_tables)                                                            \
        if (table->traits & (trait))

/* NULL if no table that has the trait has this name. */
const Table *table_named(Span name, unsigned trait);

size_t table_count(const Table *table, const Snapshot *snapshot);
const void *table_row(const Table *table, const Snapshot *snapshot, size_t row);

/* Adds a zeroed record, or gives the one host. NULL when memory runs out. */
void *table_push(const Table *table, Snapshot *snapshot);

/* Takes back the latest push to a list. */
void table_pop(const Table *table, Snapshot *snapshot);
