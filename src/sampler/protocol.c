#include "sampler/protocol.h"

#include "base/error.h"
#include "model/snapshot/tables.h"

/* A value is its status byte. If it is known, a double, a SampleStats, or a length and that many
 * bytes follow; if it is stale, the driver's code. */
typedef uint16_t TextLength;

typedef struct {
    double time, uptime;
    MetricGroups groups;
    ExtraRows rows;
    uint32_t counts[TABLE_COUNT];
} Preamble;

static uint32_t mix(uint32_t hash, size_t number)
{
    return (hash ^ (uint32_t)number) * 16777619U;
}

Greeting protocol_greeting(void)
{
    uint32_t hash = mix(mix(mix(1, sizeof(Request)), sizeof(Preamble)), sizeof(Error));
    EACH_TABLE (table, SAMPLED) {
        METRIC_EACH (metric, table->scope) {
            hash = mix(mix(hash, metric->unit), metric->group);
            for (const char *letter = metric->key; *letter; letter++)
                hash = mix(hash, (unsigned char)*letter);
        }
    }
    Greeting greeting = {""};
    text_format(greeting.text, sizeof greeting.text, "warptop %s (%08x)", WARPTOP_VERSION, hash);
    return greeting;
}

static void write_record(Buffer *out, const Scope *scope, const void *record, MetricGroups groups)
{
    METRIC_EACH (metric, scope) {
        if (!(metric->group & groups))
            continue;
        Value value = metric_get(metric, record);
        bool is_text = value_known(value) && metric->unit == UNIT_TEXT;
        TextLength length = is_text ? (TextLength)strnlen(value.text, SNAPSHOT_TEXT_LIMIT) : 0;
        char *start = buffer_reserve(out, 1 + sizeof(SampleStats) + length);
        if (!start)
            return;

        char *end = start;
        *end++ = (char)value.status;
        if (is_text)
            end = mempcpy(mempcpy(end, &length, sizeof length), value.text, length);
        else if (value_known(value) && metric->unit == UNIT_SAMPLE_STATS)
            end = mempcpy(end, value.stats, sizeof *value.stats);
        else if (value_known(value))
            end = mempcpy(end, &value.number, sizeof value.number);
        else if (value.status == VALUE_STALE)
            end = mempcpy(end, &value.driver_code, sizeof value.driver_code);
        buffer_commit(out, (size_t)(end - start));
    }
}

void protocol_write_snapshot(Buffer *payload, const Snapshot *snapshot)
{
    Preamble preamble;
    memset(&preamble, 0, sizeof preamble); /* its padding is sent too */
    preamble.time = snapshot->time;
    preamble.uptime = snapshot->uptime;
    preamble.groups = snapshot->groups;
    preamble.rows = snapshot->rows;
    EACH_TABLE (table, SAMPLED)
        preamble.counts[table->id] = (uint32_t)table_count(table, snapshot);
    buffer_add(payload, &preamble, sizeof preamble);

    EACH_TABLE (table, SAMPLED)
        for (size_t row = 0; row < preamble.counts[table->id]; row++)
            write_record(payload, table->scope, table_row(table, snapshot, row), snapshot->groups);
}

static bool take(Span *input, void *into, size_t size)
{
    if (input->length < size)
        return false;
    memcpy(into, input->start, size);
    input->start += size;
    input->length -= size;
    return true;
}

static bool read_value(Span *input, const Metric *metric, Snapshot *snapshot, Value *value)
{
    uint8_t status;
    if (!take(input, &status, sizeof status) || status >= VALUE_STATUS_COUNT)
        return false;
    value->status = status;
    if (status == VALUE_STALE)
        return take(input, &value->driver_code, sizeof value->driver_code);
    if (status != VALUE_KNOWN)
        return true;
    if (metric->unit == UNIT_SAMPLE_STATS) {
        char bytes[sizeof(SampleStats)];
        return take(input, bytes, sizeof bytes) &&
               (value->stats = (SampleStats *)arena_copy(&snapshot->text, bytes, sizeof bytes));
    }
    if (metric->unit != UNIT_TEXT)
        return take(input, &value->number, sizeof value->number);

    TextLength length;
    if (!take(input, &length, sizeof length) || input->length < length)
        return false;
    *value = snapshot_text(snapshot, (Span){input->start, length});
    input->start += length;
    input->length -= length;
    return true;
}

/* `record` is zeroed, or NULL when there was no memory for it. */
static bool read_record(Span *input, const Scope *scope, void *record, Snapshot *snapshot)
{
    if (!record)
        return false;
    const MetricGroups groups = snapshot->groups;
    Span rest = *input;
    METRIC_EACH (metric, scope) {
        Value *value = (Value *)record + (metric - scope->metrics);
        if ((metric->group & groups) && !read_value(&rest, metric, snapshot, value))
            return false;
    }
    *input = rest;
    return true;
}

bool protocol_read_snapshot(Span payload, Snapshot *snapshot)
{
    snapshot_clear(snapshot);
    Preamble preamble;
    if (!take(&payload, &preamble, sizeof preamble))
        return false;
    snapshot->time = preamble.time;
    snapshot->uptime = preamble.uptime;
    snapshot->groups = preamble.groups | GROUP_CORE;

    snapshot->rows = preamble.rows;
    bool ok = true;
    EACH_TABLE (table, SAMPLED)
        while (ok && preamble.counts[table->id]--)
            ok = read_record(&payload, table->scope, table_push(table, snapshot), snapshot);
    return ok && !payload.length;
}
