#include "codec/smi_log/series.h"

#include "base/hash.h"
#include "base/utf8.h"
#include "codec/smi_log/loggers.h"
#include "model/snapshot/keys.h"

enum {
    WHOLE_NAME = NAME_KINDS, /* kinds of key beside GpuName's */
    HOST_NAME
};

static size_t find_host(SeriesTable *table, const char *name)
{
    Key key = {{HOST_NAME, key_text(name)}};
    size_t position = index_find(&table->names, key);
    if (position != INDEX_NONE || table->hosts.count == LOG_MOST_HOSTS || !ARRAY_PUSH(table->hosts))
        return position;
    position = table->hosts.count - 1;
    utf8_clean(table->hosts.items[position].name, sizeof table->hosts.items->name, name,
               strlen(name));
    index_add(&table->names, key, position);
    return position;
}

static void read_names(uint64_t names[NAME_KINDS], const LogPlan *plan, const Row *row)
{
    char bus[32];
    cell_simplify(bus, sizeof bus, value_text_or(row_get(row, GPU_METRIC(pci_bus_id)), ""));
    names[NAME_UUID] = key_value(row_get(row, GPU_METRIC(uuid)));
    names[NAME_SERIAL] = key_value(row_get(row, GPU_METRIC(serial)));
    names[NAME_BUS] = *bus ? strtoull(bus, NULL, 16) + 1 : 0;
    names[NAME_INDEX] = (uint64_t)(value_int(row_get(row, GPU_METRIC(index))) + INT64_C(1));
    if (!names[NAME_UUID] && !names[NAME_BUS] && !names[NAME_INDEX] && plan->by_position &&
        row->kind == ROW_GPU)
        names[NAME_INDEX] = row->position + 1;
    const char *model = value_text_or(row_get(row, GPU_METRIC(name)), NULL);
    names[NAME_MODEL] = model && !strstr(model, "...") ? key_text(model) : 0; /* a table cuts it */
    Value total = row_get(row, GPU_METRIC(memory_total_bytes));
    names[NAME_SIZE] = value_known(total) ? (uint64_t)(total.number / GIB + 0.5) : 0;
}

typedef enum {
    UNRELATED, /* they have no kind of name in common */
    AGREES,
    CONTRADICTS
} Likeness;

static Likeness likeness(const uint64_t known[NAME_KINDS], const uint64_t names[NAME_KINDS])
{
    Likeness result = UNRELATED;
    bool has_uuids = known[NAME_UUID] && names[NAME_UUID];
    for (size_t kind = 0; kind < (has_uuids ? NAME_MODEL : NAME_KINDS); kind++) {
        if (known[kind] && names[kind] && known[kind] != names[kind])
            return CONTRADICTS;
        result = known[kind] && names[kind] && kind < NAME_MODEL ? AGREES : result;
    }
    return result;
}

/* As where a table, which has no UUIDs, stands before rows that have nothing else. nvidia-smi lists
 * its GPUs in one order, but its processes need not be on each. */
static size_t match_by_order(SeriesTable *table, size_t host, const uint64_t names[NAME_KINDS],
                             RowKind kind)
{
    const LogHost *own = &table->hosts.items[host];
    bool has_name = names[NAME_UUID] || names[NAME_SERIAL] || names[NAME_BUS] || names[NAME_INDEX];
    for (size_t i = own->first_series; own->series_count && i < table->series.count; i++) {
        const Series *series = &table->series.items[i];
        if (series->host != host || likeness(series->names, names) != UNRELATED)
            continue;
        bool is_clear = own->series_count == 1 && series->has_gpu_rows;
        bool is_taken = is_clear || !has_name || (kind == ROW_GPU && series->has_gpu_rows);
        table->has_guessed |= kind <= ROW_PROCESS && (own->series_count > 1 || !is_taken) &&
                              (has_name || series_has_name(series));
        return is_taken ? i : INDEX_NONE;
    }
    return INDEX_NONE;
}

static size_t match(SeriesTable *table, size_t host, const uint64_t names[NAME_KINDS],
                    RowKind row_kind)
{
    for (size_t kind = 0; kind < NAME_MODEL; kind++) {
        size_t found =
            names[kind] ? index_find(&table->names, (Key){{kind, names[kind], host}}) : INDEX_NONE;
        if (found != INDEX_NONE && likeness(table->series.items[found].names, names) == AGREES)
            return found;
    }
    return match_by_order(table, host, names, row_kind);
}

static size_t add_series(SeriesTable *table, size_t host, Error *error)
{
    LogHost *own = &table->hosts.items[host];
    if (own->series_count == LOG_MOST_GPUS_PER_HOST)
        error_set(
            error, ERROR_FAILURE,
            "it names more than the limit of %d GPUs on one host; does its 'index' count rows?",
            LOG_MOST_GPUS_PER_HOST);
    else if (table->series.count == LOG_MOST_GPUS)
        error_set(error, ERROR_FAILURE, "it names more than the limit of %d GPUs", LOG_MOST_GPUS);
    else if (!ARRAY_ADD(table->series, (Series){host}))
        error_out_of_memory(error);
    if (error->kind)
        return INDEX_NONE;
    if (!own->series_count++)
        own->first_series = table->series.count - 1;
    return table->series.count - 1;
}

bool series_find(SeriesTable *table, const LogPlan *plan, Row *row, const char *host_name,
                 Error *error)
{
    size_t host = find_host(table, host_name);
    if (host == INDEX_NONE)
        return error_set(error, ERROR_FAILURE, "it names more than the limit of %d hosts",
                         LOG_MOST_HOSTS);
    uint64_t names[NAME_KINDS] = {0};
    read_names(names, plan, row);
    Key whole = {{WHOLE_NAME, hash_bytes(HASH_START, names, sizeof names), host}};
    if ((row->series = index_find(&table->names, whole)) != INDEX_NONE) {
        table->series.items[row->series].has_gpu_rows |= row->kind == ROW_GPU;
        return true;
    }

    row->series = match(table, host, names, row->kind);
    if (row->series == INDEX_NONE && row->kind <= ROW_PROCESS)
        row->series = add_series(table, host, error);
    if (row->series == INDEX_NONE)
        return false;
    if (row->kind > ROW_PROCESS)
        return true;
    table->series.items[row->series].has_gpu_rows |= row->kind == ROW_GPU;
    index_add(&table->names, whole, row->series);
    for (size_t kind = 0; kind < NAME_KINDS; kind++) {
        if (names[kind]) {
            table->series.items[row->series].names[kind] = names[kind];
            index_add(&table->names, (Key){{kind, names[kind], host}}, row->series);
        }
    }
    return true;
}

/* As nvidia-smi lists them, whatever the order of the rows. */
static int by_place(const void *first, const void *second)
{
    const Series *a = *(Series *const *)first;
    const Series *b = *(Series *const *)second;
    int order = COMPARE(a->names[NAME_BUS], b->names[NAME_BUS]);
    if (!order)
        order = COMPARE(a->place.earliest, b->place.earliest);
    return order ? order : COMPARE(a, b);
}

void series_number(SeriesTable *table, Flaws *flaws)
{
    ARRAY(Series *) ordered = {0};
    Index taken = {0};
    ARRAY_EACH (series, table->series)
        ARRAY_ADD(ordered, series);
    ARRAY_SORT(ordered, by_place);
    ARRAY_EACH (slot, ordered) {
        Series *series = *slot;
        series->number = (int)(series->names[NAME_INDEX] - 1);
        if (series->number >= 0 && !index_add(&taken, (Key){{series->host, series->number}}, 0)) {
            flaws_add(flaws, FLAW_SHARED_INDEX, 0);
            series->number = -1;
        }
    }
    ARRAY_EACH (slot, ordered)
        for (int number = 0; (*slot)->number < 0 && number <= LOG_MOST_GPUS_PER_HOST; number++)
            if (index_add(&taken, (Key){{(*slot)->host, number}}, 0))
                (*slot)->number = number;
    index_free(&taken);
    ARRAY_FREE(ordered);
}

void series_free(SeriesTable *table)
{
    ARRAY_EACH (host, table->hosts)
        index_free(&host->place.round);
    ARRAY_FREE(table->hosts);
    ARRAY_FREE(table->series);
    index_free(&table->names);
}
