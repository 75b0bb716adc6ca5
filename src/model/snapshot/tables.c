#include "model/snapshot/tables.h"

typedef ARRAY(char) AnyArray;

#define TABLE(id, member, scope, traits, api_number, ...)                                          \
    static Key key_in_##member(const void *record)                                                 \
    {                                                                                              \
        const RECORD *row = record;                                                                \
        return KEY(__VA_ARGS__);                                                                   \
    }
#include "model/schema/tables.def"

const Table snapshot_tables[TABLE_COUNT] = {
    {TABLE_HOST, "host", &host_scope, sizeof(Host), offsetof(Snapshot, host), SAMPLED | RECORDED,
     4},
#define TABLE(id, member, scope, traits, api_number, ...)                                          \
    {TABLE_##id, #member,    &scope##_scope, sizeof(RECORD), offsetof(Snapshot, member),           \
     traits,     api_number, key_in_##member},
#include "model/schema/tables.def"
};

const Table *table_named(Span name, unsigned trait)
{
    EACH_TABLE (table, trait)
        if (span_is(name, table->name))
            return table;
    return NULL;
}

/* Each member has its own type, so memcpy is the one legal way to reach it. */
static AnyArray rows_of(const Table *table, const Snapshot *snapshot)
{
    AnyArray rows = {(char *)snapshot + table->offset, 1};
    if (table->id != TABLE_HOST)
        memcpy(&rows, (const char *)snapshot + table->offset, sizeof rows);
    return rows;
}

size_t table_count(const Table *table, const Snapshot *snapshot)
{
    return rows_of(table, snapshot).count;
}

const void *table_row(const Table *table, const Snapshot *snapshot, size_t row)
{
    return rows_of(table, snapshot).items + row * table->record_size;
}

void *table_push(const Table *table, Snapshot *snapshot)
{
    if (table->id == TABLE_HOST)
        return &snapshot->host;
    AnyArray rows = rows_of(table, snapshot);
    void *record = array_push(&rows.items, &rows.count, &rows.capacity, table->record_size);
    memcpy((char *)snapshot + table->offset, &rows, sizeof rows);
    return record;
}

void table_pop(const Table *table, Snapshot *snapshot)
{
    AnyArray rows = rows_of(table, snapshot);
    rows.count--;
    memcpy((char *)snapshot + table->offset, &rows, sizeof rows);
}
