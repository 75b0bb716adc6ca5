#include "model/past/moments.h"

#include "model/jobs/jobs.h"
#include "model/past/packed_record.h"
#include "model/snapshot/tables.h"

#define SPACING_IN_POINTS 3.0 /* of a track, as a moment takes far more room */

enum {
    BYTES_PER_DETAIL = 5376,
    LEAST_MOMENTS = 48, /* that there is room for, however large the machine */
    BETWEEN_THINNINGS = 16,
    MOST_PRESSURE = 4096
};

static const TableId kept_tables[] = {TABLE_HOST,      TABLE_GPUS,      TABLE_MIGS,
                                      TABLE_PROCESSES, TABLE_ANCESTORS, TABLE_FINDINGS};

/* A row as it once was. Moments hold only their changes from it, so any of them can be dropped. */
typedef struct BaseRow {
    Key key;
    TableId table;
    uint32_t users, size;
    char packed[];
} BaseRow;

/* Each is followed by its changes. */
typedef struct __attribute__((packed)) {
    BaseRow *base;
    uint16_t size;
} RowHeader;

typedef struct MomentContents {
    double time, uptime;
    Origin origin;
    MetricGroups groups;
    ExtraRows extra_rows;
    size_t size;
    char rows[];
} Contents;

static bool next_row(Span *rows, BaseRow **base, Span *changes)
{
    RowHeader header;
    if (rows->length < sizeof header)
        return false;
    memcpy(&header, rows->start, sizeof header);
    *base = header.base;
    *changes = (Span){rows->start + sizeof header, header.size};
    *rows = (Span){changes->start + header.size, rows->length - sizeof header - header.size};
    return true;
}

static void release_base(Moments *moments, BaseRow *base)
{
    if (--base->users)
        return;
    moments->bytes -= sizeof *base + base->size;
    free(base);
}

static void release_moment(Moments *moments, KeptMoment *moment)
{
    Span rows = {moment->contents->rows, moment->contents->size};
    Span changes;
    for (BaseRow *base; next_row(&rows, &base, &changes);)
        release_base(moments, base);
    moments->bytes -= sizeof(Contents) + moment->contents->size;
    free(moment->contents);
    moment->contents = NULL;
}

static void release_latest_bases(Moments *moments)
{
    ARRAY_EACH (base, moments->latest_bases)
        release_base(moments, *base);
    moments->latest_bases.count = 0;
}

static BaseRow *make_base(Moments *moments, const Table *table, Key key, const void *record)
{
    Buffer packed = {0};
    packed_record_write(&packed, table->scope, record);
    BaseRow *base = packed.failed ? NULL : malloc(sizeof *base + packed.length);
    if (base) {
        *base = (BaseRow){key, table->id, .size = (uint32_t)packed.length};
        memcpy(base->packed, packed.data, packed.length);
        moments->bytes += sizeof *base + base->size;
    }
    buffer_free(&packed);
    return base;
}

static Key key_in_table(TableId table, Key key)
{
    key.words[COUNT_OF(key.words) - 1] ^= (uint64_t)table << 56;
    return key;
}

/* Rows seldom move, so the index is made only when one has. */
static BaseRow *find_base(const Moments *moments, Index *index, TableId table, Key key)
{
    size_t position = moments->spare_bases.count;
    BaseRow *const *bases = moments->latest_bases.items;
    if (position >= moments->latest_bases.count || !key_equal(bases[position]->key, key)) {
        if (!index->count)
            INDEX_ARRAY(index, base, moments->latest_bases, (*base)->key);
        position = index_find(index, key);
    }
    return position != INDEX_NONE && bases[position]->table == table ? bases[position] : NULL;
}

/* Adds to the scratch buffer, and lists the row's base among the spare ones. */
static void add_row(Moments *moments, Index *index, const Table *table, const void *record)
{
    Buffer *out = &moments->scratch;
    size_t start = out->length;
    Key key = key_in_table(table->id, table->key ? table->key(record) : (Key){0});
    RowHeader header = {find_base(moments, index, table->id, key)};
    buffer_add(out, &header, sizeof header);
    if (header.base)
        packed_record_write_changes(out, table->scope, header.base->packed, record);
    if (out->failed || !ARRAY_PUSH(moments->spare_bases)) {
        out->failed = true;
        return;
    }

    size_t size = out->length - start - sizeof header;
    if (!header.base || size > MIN(header.base->size / 2, UINT16_MAX)) {
        header.base = make_base(moments, table, key, record);
        size = 0;
    }
    header.size = (uint16_t)size;
    memcpy(out->data + start, &header, sizeof header);
    buffer_truncate(out, header.base ? start + sizeof header + size : start);
    moments->spare_bases.items[moments->spare_bases.count - 1] = header.base;
    if (header.base)
        header.base->users++;
    else
        moments->spare_bases.count--;
}

static Contents *pack(Moments *moments, const Snapshot *snapshot)
{
    Index index = {0};
    Buffer *rows = &moments->scratch;
    buffer_clear(rows);
    TABLE_EACH (id, kept_tables) {
        const Table *table = &snapshot_tables[*id];
        for (size_t row = 0, count = table_count(table, snapshot); row < count; row++)
            add_row(moments, &index, table, table_row(table, snapshot, row));
    }
    index_free(&index);
    release_latest_bases(moments);
    SWAP(moments->latest_bases, moments->spare_bases);

    Contents *contents = rows->failed ? NULL : malloc(sizeof *contents + rows->length);
    if (!contents)
        return NULL;
    *contents = (Contents){snapshot->time,   snapshot->uptime, snapshot->origin,
                           snapshot->groups, snapshot->rows,   rows->length};
    memcpy(contents->rows, buffer_text(rows), rows->length);
    moments->bytes += sizeof *contents + contents->size;
    ARRAY_EACH (base, moments->latest_bases)
        (*base)->users++;
    return contents;
}

/* The seconds between two moments of this age, below which one of them is not kept. */
static double moments_spacing(const Moments *moments, double age)
{
    return SPACING_IN_POINTS * age / moments->retention.detail;
}

/* Drops those that leave no gap wider than their spacing. From a pressure of 1 on, that of notable
 * moments widens first, so that a machine with many short jobs still has its latest samples. */
static void drop_crowded(Moments *moments, double now, double pressure)
{
    const double spacings[] = {[MOMENT_ORDINARY] = MAX(pressure / 8, 1),
                               [MOMENT_BEFORE_END] = pressure / 8,
                               [MOMENT_OF_ONSET] = pressure / 32};
    double before = -INFINITY;
    for (size_t i = 0; i + 1 < moments->list.count; i++) {
        KeptMoment *moment = &moments->list.items[i];
        if (now - moment->at > moments->retention.seconds ||
            moment[1].at - before <=
                spacings[moment->kind] * moments_spacing(moments, now - moment[1].at))
            release_moment(moments, moment);
        else
            before = moment->at;
    }
    ARRAY_KEEP(moment, moments->list, moment->contents);
}

static void thin(Moments *moments, double now, size_t latest_size)
{
    size_t room =
        MAX(BYTES_PER_DETAIL * (size_t)moments->retention.detail, LEAST_MOMENTS * latest_size);
    ARRAY_EACH (base, moments->latest_bases)
        room += sizeof **base + (*base)->size;
    drop_crowded(moments, now, 1);
    for (int pressure = 2; moments->bytes > room && pressure < MOST_PRESSURE;
         pressure += pressure / 2)
        drop_crowded(moments, now, pressure);
    moments->thin_at =
        moments->list.count + (moments->retention.seconds > 0 ? BETWEEN_THINNINGS : 0);
}

void moments_add(Moments *moments, const Snapshot *snapshot, double at, double now, MomentKind kind)
{
    KeptMoment moment = {at, kind, pack(moments, snapshot)};
    if (moment.contents && !ARRAY_ADD(moments->list, moment))
        release_moment(moments, &moment);
    if (moment.contents && moments->list.count >= moments->thin_at)
        thin(moments, now, moment.contents->size);
}

void moments_truncate(Moments *moments, double at)
{
    while (moments->list.count && moments->list.items[moments->list.count - 1].at >= at)
        release_moment(moments, &moments->list.items[--moments->list.count]);
}

void moments_prepend(Moments *moments, Moments *earlier)
{
    if (moments->list.count)
        moments_truncate(earlier, moments->list.items->at);
    release_latest_bases(earlier);
    moments->bytes += earlier->bytes;
    ARRAY_EACH (moment, moments->list)
        if (!ARRAY_ADD(earlier->list, *moment))
            release_moment(moments, moment);
    moments->list.count = moments->thin_at = 0;
    SWAP(moments->list, earlier->list);
    moments_free(earlier);
}

const KeptMoment *moments_after(const Moments *moments, double at)
{
    ARRAY_EACH (moment, moments->list)
        if (moment->at > at)
            return moment;
    return NULL;
}

const KeptMoment *moments_until(const Moments *moments, double at)
{
    for (size_t i = moments->list.count; i--;)
        if (moments->list.items[i].at <= at)
            return &moments->list.items[i];
    return NULL;
}

void moment_recall(const KeptMoment *moment, Snapshot *snapshot)
{
    const Contents *contents = moment->contents;
    snapshot_clear(snapshot);
    snapshot->time = contents->time;
    snapshot->uptime = contents->uptime;
    snapshot->origin = contents->origin;
    snapshot->groups = contents->groups;
    snapshot->rows = contents->extra_rows;

    Span rows = {contents->rows, contents->size};
    Span changes;
    for (BaseRow *base; next_row(&rows, &base, &changes);) {
        const Table *table = &snapshot_tables[base->table];
        void *record = table_push(table, snapshot);
        if (record) {
            packed_record_read(table->scope, base->packed, changes, record);
            snapshot_adopt_texts(snapshot, table->scope, record);
        }
    }
    jobs_derive(snapshot);
}

void moments_free(Moments *moments)
{
    moments_truncate(moments, -INFINITY);
    release_latest_bases(moments);
    ARRAY_FREE(moments->list);
    ARRAY_FREE(moments->latest_bases);
    ARRAY_FREE(moments->spare_bases);
    buffer_free(&moments->scratch);
    *moments = (Moments){moments->retention};
}
