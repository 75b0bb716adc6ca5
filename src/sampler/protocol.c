#include "sampler/protocol.h"

#include "base/error.h"

/* A value is its status byte. If it is known, a double or a length and that many bytes follow; if
 * it is stale, the driver's code. */
typedef uint16_t TextLength;

typedef struct {
    double time, uptime;
    MetricGroups groups;
    uint32_t gpus, migs, processes, ancestors;
} Preamble;

static uint32_t mix(uint32_t hash, size_t number)
{
    return (hash ^ (uint32_t)number) * 16777619U;
}

Greeting protocol_greeting(void)
{
    static const Scope *const scopes[] = {&host_scope, &gpu_scope, &mig_scope, &process_scope};
    uint32_t hash = mix(mix(mix(1, sizeof(Demand)), sizeof(Preamble)), sizeof(Error));
    TABLE_EACH (scope, scopes) {
        METRIC_EACH (metric, *scope) {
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
        char *start = buffer_reserve(out, 1 + sizeof(double) + length);
        if (!start)
            return;

        char *end = start;
        *end++ = (char)value.status;
        if (is_text)
            end = mempcpy(mempcpy(end, &length, sizeof length), value.text, length);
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
    preamble.gpus = (uint32_t)snapshot->gpus.count;
    preamble.migs = (uint32_t)snapshot->migs.count;
    preamble.processes = (uint32_t)snapshot->processes.count;
    preamble.ancestors = (uint32_t)snapshot->ancestors.count;
    buffer_add(payload, &preamble, sizeof preamble);

    write_record(payload, &host_scope, &snapshot->host, snapshot->groups);
    ARRAY_EACH (gpu, snapshot->gpus)
        write_record(payload, &gpu_scope, gpu, snapshot->groups);
    ARRAY_EACH (mig, snapshot->migs)
        write_record(payload, &mig_scope, mig, snapshot->groups);
    ARRAY_EACH (process, snapshot->processes)
        write_record(payload, &process_scope, process, snapshot->groups);
    ARRAY_EACH (ancestor, snapshot->ancestors)
        write_record(payload, &process_scope, ancestor, snapshot->groups);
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
    *value = value_unknown(status);
    if (status == VALUE_STALE)
        return take(input, &value->driver_code, sizeof value->driver_code);
    if (status != VALUE_KNOWN)
        return true;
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

/* `record` is NULL when there was no memory for it. */
static bool read_record(Span *input, const Scope *scope, void *record, Snapshot *snapshot)
{
    METRIC_EACH (metric, scope) {
        Value value = {0};
        if (!record ||
            ((metric->group & snapshot->groups) && !read_value(input, metric, snapshot, &value)))
            return false;
        metric_set(metric, record, value);
    }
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

    bool ok = read_record(&payload, &host_scope, &snapshot->host, snapshot);
    while (ok && preamble.gpus--)
        ok = read_record(&payload, &gpu_scope, ARRAY_PUSH(snapshot->gpus), snapshot);
    while (ok && preamble.migs--)
        ok = read_record(&payload, &mig_scope, ARRAY_PUSH(snapshot->migs), snapshot);
    while (ok && preamble.processes--)
        ok = read_record(&payload, &process_scope, ARRAY_PUSH(snapshot->processes), snapshot);
    while (ok && preamble.ancestors--)
        ok = read_record(&payload, &process_scope, ARRAY_PUSH(snapshot->ancestors), snapshot);
    return ok && !payload.length;
}
