#include "codec/recording/writer.h"

#include "base/hash.h"
#include "codec/json.h"
#include "model/commands/secrets.h"
#include "os/clock.h"
#include "os/io.h"

#include <errno.h>
#include <unistd.h>
#include <zlib.h>

#define MEMBER_SECONDS 300.0

enum {
    MEMORY_LEVEL = 8,
    MEMBER_MOST_SAMPLES = 1000,
    MOST_ROWS = RECORDING_MOST_IDS / 4, /* of one table in one sample */
    CHUNK = 8192
};

typedef struct {
    const Metric *columns[SCOPE_MOST_METRICS]; /* written in every sample */
    const Metric *facts[SCOPE_MOST_METRICS];   /* written in a description */
    size_t column_count, fact_count;
    Metric renamed;          /* a copy of a metric whose key clashes with the description's `id` */
    Index current, previous; /* ids by the hash of their facts, in this sample and the last */
    int next_id;
} TableWriter;

struct RecordingWriter {
    int fd, failure;
    Subject subject;
    z_stream deflater;
    double bytes;
    size_t member_samples; /* 0 between members */
    double member_began;
    TableWriter tables[TABLE_COUNT];
    Buffer lines, sample, packed;
};

/* These follow from other values, or come straight from an environment, which is never stored. */
static bool is_left_out(const Metric *metric)
{
    return !(metric->group & (RECORDING_GROUPS | RECORDING_EXTRA_GROUPS)) ||
           metric == PROCESS_METRIC(run_seconds) || metric == PROCESS_METRIC(rss_percent) ||
           metric == PROCESS_METRIC(cpu_seconds) || metric == PROCESS_METRIC(visible_devices);
}

static void sort_metrics(TableWriter *table, const Scope *scope)
{
    METRIC_EACH (metric, scope) {
        if (metric == METRIC_OF(finding_scope, Finding, id)) {
            table->renamed = *metric;
            table->renamed.key = RECORDING_FINDING_ID;
            table->facts[table->fact_count++] = &table->renamed;
            continue;
        }
        bool moves = metric->aggregate != AGGREGATE_IDENTITY &&
                     (metric->aggregate != AGGREGATE_LAST || metric->unit == UNIT_BYTES);
        if (is_left_out(metric))
            continue;
        if (moves)
            table->columns[table->column_count++] = metric;
        else
            table->facts[table->fact_count++] = metric;
    }
}

RecordingWriter *recording_writer_open(int fd, const Subject *subject)
{
    RecordingWriter *writer = calloc(1, sizeof *writer);
    if (!writer || deflateInit2(&writer->deflater, Z_DEFAULT_COMPRESSION, Z_DEFLATED,
                                RECORDING_GZIP_WINDOW, MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK) {
        free(writer);
        close(fd);
        return NULL;
    }
    writer->fd = fd;
    writer->subject = *subject;
    EACH_TABLE (kind, RECORDED)
        sort_metrics(&writer->tables[kind->id], kind->scope);
    return writer;
}

/* Compresses the pending lines, and hands them to the kernel in one write. */
static int flush(RecordingWriter *writer, int mode)
{
    z_stream *deflater = &writer->deflater;
    deflater->next_in = (Bytef *)writer->lines.data;
    deflater->avail_in = (uInt)writer->lines.length;
    buffer_clear(&writer->packed);
    do {
        deflater->next_out = (Bytef *)buffer_reserve(&writer->packed, CHUNK);
        deflater->avail_out = CHUNK;
        if (!deflater->next_out)
            break;
        deflate(deflater, mode);
        buffer_commit(&writer->packed, CHUNK - deflater->avail_out);
    } while (!deflater->avail_out);

    if (writer->lines.failed || writer->sample.failed || writer->packed.failed)
        writer->failure = ENOMEM;
    if (!writer->failure)
        writer->failure = io_write_promptly(writer->fd, writer->packed.data, writer->packed.length);
    writer->bytes += (double)writer->packed.length;
    buffer_clear(&writer->lines);
    if (mode == Z_FINISH) {
        deflateReset(deflater);
        writer->member_samples = 0;
    }
    return writer->failure;
}

static void end_line(Buffer *out)
{
    json_close(out, '}');
    buffer_add_char(out, '\n');
}

static void write_header(RecordingWriter *writer, double time, Origin origin)
{
    Buffer *out = &writer->lines;
    const Subject *subject = &writer->subject;
    json_open(out, '{');
    json_field(out, "warptop_recording", UNIT_ID, value_number(RECORDING_VERSION));
    json_key(out, "start");
    json_number(out, time, 3);
    json_pair(out, "source", origin_name(origin));
    json_pair(out, "subject", recording_subject_names[subject->kind]);
    json_pair(out, "command", subject->command[0] ? subject->command : NULL);
    json_field(out, "is_rank", UNIT_BOOLEAN, value_number(subject->is_rank));
    json_key(out, "interval");
    json_number(out, subject->interval, 6);

    json_key(out, "columns");
    json_open(out, '{');
    EACH_TABLE (kind, RECORDED) {
        TableWriter *table = &writer->tables[kind->id];
        json_key(out, kind->name);
        json_open(out, '[');
        for (size_t i = 0; i < table->column_count; i++)
            json_text(out, table->columns[i]->key);
        json_close(out, ']');
        index_clear(&table->current);
        table->next_id = 0;
    }
    json_close(out, '}');
    end_line(out);
}

static uint64_t hash_facts(const TableWriter *table, const void *record)
{
    uint64_t hash = HASH_START;
    for (size_t i = 0; i < table->fact_count; i++) {
        Value value = metric_get(table->facts[i], record);
        hash = hash_bytes(hash, &(char){(char)value.status}, 1);
        if (value_known(value) && table->facts[i]->unit == UNIT_TEXT)
            hash = hash_bytes(hash, value.text, strlen(value.text) + 1);
        else if (value_known(value))
            hash = hash_bytes(hash, &value.number, sizeof value.number);
    }
    return hash;
}

static void write_description(RecordingWriter *writer, TableId id, int number, const void *record)
{
    Buffer *out = &writer->lines;
    json_open(out, '{');
    json_pair(out, "describe", snapshot_tables[id].name);
    json_field(out, "id", UNIT_ID, value_number(number));
    json_metrics(out, writer->tables[id].facts, writer->tables[id].fact_count, record);
    end_line(out);
}

/* Describes a record unless the table's last rows had one just like it. */
static int identify(RecordingWriter *writer, TableId id, const void *record)
{
    TableWriter *table = &writer->tables[id];
    Key key = KEY(hash_facts(table, record));
    size_t known = index_find(&table->previous, key);
    int number = known == INDEX_NONE ? table->next_id++ : (int)known;
    if (known == INDEX_NONE)
        write_description(writer, id, number, record);
    index_add(&table->current, key, (size_t)number);
    return number;
}

static void write_cell(Buffer *out, const Metric *metric, Value value)
{
    if (!value_known(value))
        json_text(out, recording_unknown_marks[value.status]);
    else if (metric == METRIC_OF(phase_scope, PhaseMark, seconds))
        json_number(out, value.number, 3);
    else /* tenths are as fine as any of these is measured, and digits are what costs space */
        json_number(out, value.number,
                    MIN(unit_get(metric->unit)->decimals, metric->unit == UNIT_NUMBER ? 2 : 1));
}

static void write_rows(RecordingWriter *writer, TableId id, const Snapshot *snapshot)
{
    TableWriter *table = &writer->tables[id];
    Buffer *out = &writer->sample;
    size_t count = table_count(&snapshot_tables[id], snapshot);
    if (!count) /* its ids stay, as kernels are in only some samples */
        return;
    SWAP(table->current, table->previous);
    index_clear(&table->current);

    json_key(out, snapshot_tables[id].name);
    json_open(out, '[');
    for (size_t row = 0; row < count; row++) {
        const void *record = table_row(&snapshot_tables[id], snapshot, row);
        json_open(out, '[');
        json_number(out, identify(writer, id, record), 0);
        for (size_t i = 0; i < table->column_count; i++)
            write_cell(out, table->columns[i], metric_get(table->columns[i], record));
        json_close(out, ']');
    }
    json_close(out, ']');
}

static bool is_too_large(const Snapshot *snapshot)
{
    EACH_TABLE (kind, RECORDED)
        if (table_count(kind, snapshot) > MOST_ROWS)
            return true;
    return false;
}

/* A reader keeps all of a member's descriptions, so those that are out of use must not pile up. */
static bool member_is_full(const RecordingWriter *writer, const Snapshot *snapshot)
{
    TABLE_EACH (table, writer->tables)
        if ((size_t)table->next_id > MAX(RECORDING_FREE_IDS / 4, 2 * table->current.count))
            return true;
    return writer->member_samples >= MEMBER_MOST_SAMPLES ||
           snapshot->uptime - writer->member_began >= MEMBER_SECONDS;
}

int recording_writer_add(RecordingWriter *writer, Snapshot *snapshot)
{
    if (is_too_large(snapshot))
        return writer->failure = EOVERFLOW;
    secrets_mask_snapshot(snapshot);
    if (writer->member_samples && member_is_full(writer, snapshot))
        flush(writer, Z_FINISH);
    if (!writer->member_samples++) {
        writer->member_began = snapshot->uptime;
        write_header(writer, snapshot->time, snapshot->origin);
    }

    Buffer *sample = &writer->sample;
    buffer_clear(sample);
    json_open(sample, '{');
    json_key(sample, "time");
    json_number(sample, snapshot->time, 3);
    json_key(sample, "uptime");
    json_number(sample, snapshot->uptime, 3);
    EACH_TABLE (kind, RECORDED)
        write_rows(writer, kind->id, snapshot);
    end_line(sample);
    buffer_add(&writer->lines, sample->data, sample->length);
    return flush(writer, Z_SYNC_FLUSH);
}

int recording_writer_close(RecordingWriter *writer, const Subject *ended)
{
    Buffer *out = &writer->lines;
    if (!writer->member_samples)
        write_header(writer, clock_unix(), ORIGIN_LIVE);
    json_open(out, '{');
    json_field(out, "end", UNIT_BOOLEAN, value_number(true));
    json_field(out, "exit_code", UNIT_ID, ended->exit_code);
    json_field(out, "seconds", UNIT_SECONDS, ended->run_seconds);
    end_line(out);
    int failure = flush(writer, Z_FINISH);
    if (close(writer->fd) != 0 && !failure)
        failure = errno;

    deflateEnd(&writer->deflater);
    TABLE_EACH (table, writer->tables) {
        index_free(&table->current);
        index_free(&table->previous);
    }
    Buffer *buffers[] = {&writer->lines, &writer->sample, &writer->packed};
    TABLE_EACH (buffer, buffers)
        buffer_free(*buffer);
    free(writer);
    return failure;
}

double recording_writer_bytes(const RecordingWriter *writer)
{
    return writer->bytes;
}

void recording_writer_disown(RecordingWriter *writer)
{
    writer->fd = -1;
    writer->failure = EBADF;
}
