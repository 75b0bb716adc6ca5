/* Whatever a snapshot holds, each codec gives it back. The snapshots are random, from fixed seeds.
 */
#include "base/format.h"
#include "base/utf8.h"
#include "codec/reader.h"
#include "codec/recording/writer.h"
#include "codec/snapshot_json.h"
#include "codec/snapshot_parse.h"
#include "sampler/protocol.h"
#include "unit.h"

#include <jansson.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    TRIALS = 300
};

static unsigned below(unsigned limit)
{
    return (unsigned)lrand48() % limit;
}

static Value random_text(Snapshot *snapshot)
{
    static const uint32_t awkward[] = {'"', '\\', '/',    '\n',    '\033', '{',
                                       ',', 0xE9, 0x6F22, 0x1F642, 0x2028, 0xFFFF};
    char raw[40 * UTF8_MAX_BYTES];
    size_t length = 0;
    for (unsigned left = below(40); left--;) {
        if (below(20))
            length += utf8_write(below(2) ? awkward[below(COUNT_OF(awkward))] : 'a' + below(26),
                                 raw + length);
        else
            raw[length++] = (char)below(256);
    }
    return snapshot_text(snapshot, (Span){raw, length});
}

/* To a tenth at most, which is what a recording keeps. */
static Value random_value(Snapshot *snapshot, const Metric *metric)
{
    const Unit *unit = unit_get(metric->unit);
    if (!below(4))
        return value_unknown(
            (ValueStatus[]){VALUE_NONE, VALUE_UNSUPPORTED, VALUE_DENIED, VALUE_STALE}[below(4)]);
    switch (unit->type) {
    case TYPE_TEXT:
        return random_text(snapshot);
    case TYPE_BOOLEAN:
        return value_number(below(2));
    case TYPE_CHOICE:
        return value_number(below((unsigned)unit->name_count));
    case TYPE_FLAGS:
        return value_number(below(1U << unit->name_count));
    case TYPE_STATS: {
        static const SampleStats stats = {1.5, 8, 99, 1, 42.5};
        return (Value){.stats = &stats, .status = VALUE_KNOWN};
    }
    case TYPE_TIME:
        return value_number(below(2000000000) + below(8) / 8.0);
    default:
        return value_number(metric->unit == UNIT_BYTES ? (double)below(1 << 30) * below(1 << 20)
                            : unit->decimals           ? below(100000) / 10.0
                                                       : below(100000));
    }
}

static void fill_at_random(Snapshot *snapshot, MetricGroups groups)
{
    snapshot_clear(snapshot);
    snapshot->groups = groups;
    snapshot->time = 1.7e9 + below(1000000) / 8.0;
    snapshot->rows = ROWS_ANCESTORS;
    EACH_TABLE (table, RECORDED) {
        for (unsigned left = table->id == TABLE_HOST || table->id == TABLE_GPUS ? 1 + below(3)
                                                                                : below(4);
             left--;) {
            void *record = table_push(table, snapshot);
            METRIC_EACH (metric, table->scope)
                if (metric->group & groups)
                    metric_set(metric, record, random_value(snapshot, metric));
        }
    }

    /* What every snapshot has. */
    snapshot->host.state = value_number(HOST_OK);
    ARRAY_EACH (gpu, snapshot->gpus) {
        gpu->index = value_number((double)(gpu - snapshot->gpus.items));
        gpu->state = value_number(below(GPU_ASLEEP + 1));
    }
    ARRAY_EACH (mig, snapshot->migs)
        mig->gpu = value_number(0);
    ARRAY_EACH (finding, snapshot->findings) {
        finding->kind = value_number(below(FINDING_KIND_COUNT));
        finding->id = snapshot_printf(snapshot, "%x", below(1 << 30));
        finding->message = random_text(snapshot);
    }
}

/* `left_out` has a blank on either side of each key that the codec does not keep. */
static void assert_same(const Snapshot *sent, const Snapshot *got, const char *left_out)
{
    assert_true(sent->time == got->time);
    EACH_TABLE (table, RECORDED) {
        assert_int_equal(table_count(table, sent), table_count(table, got));
        for (size_t row = 0; row < table_count(table, sent); row++) {
            METRIC_EACH (metric, table->scope) {
                char key[64];
                text_format(key, sizeof key, " %s ", metric->key);
                Value a = metric_get(metric, table_row(table, sent, row));
                Value b = metric_get(metric, table_row(table, got, row));
                bool same = a.status == b.status &&
                            (!value_known(a) ||
                             (metric->unit == UNIT_SAMPLE_STATS ? a.stats->mean == b.stats->mean
                                                                : !metric_compare(metric, a, b)));
                if (!same && !strstr(left_out, key))
                    fail_msg("%s%sdiffers", table->name, key);
            }
        }
    }
}

static void through_the_samplers_protocol(void **state)
{
    Snapshot sent = {0};
    Snapshot got = {0};
    Buffer bytes = {0};
    for (int seed = 0; seed < TRIALS; seed++) {
        srand48(seed);
        fill_at_random(&sent, (MetricGroups)lrand48() | GROUP_CORE);
        sent.findings.count = sent.traces.count = sent.kernels.count = sent.phases.count =
            0; /* they come later */
        buffer_clear(&bytes);
        protocol_write_snapshot(&bytes, &sent);
        assert_true(protocol_read_snapshot((Span){bytes.data, bytes.length}, &got));
        assert_same(&sent, &got, "");
        assert_false(
            protocol_read_snapshot((Span){bytes.data, below((unsigned)bytes.length)}, &got));
    }
    snapshot_free(&sent);
    snapshot_free(&got);
    buffer_free(&bytes);
}

static void through_json_and_as_another_tool_rewrites_it(void **state)
{
    Snapshot sent = {0};
    Snapshot got = {0};
    Buffer line = {0};
    for (int seed = 0; seed < TRIALS; seed++) {
        srand48(seed);
        fill_at_random(&sent, ((MetricGroups)lrand48() | GROUP_CORE) &
                                  ~(GROUP_MERGED | GROUP_SAMPLES | GROUP_PRIVATE));
        buffer_clear(&line);
        snapshot_json_write(&line, &sent);
        buffer_truncate(&line, line.length - 1);
        assert_int_equal(snapshot_parse(line.data, &got), SNAPSHOT_PARSED);
        assert_same(&sent, &got, "");

        json_t *tree = json_loads(line.data, 0, NULL);
        char *rewritten = json_dumps(tree, JSON_ENSURE_ASCII | JSON_SORT_KEYS | JSON_ESCAPE_SLASH |
                                               JSON_REAL_PRECISION(12));
        assert_int_equal(snapshot_parse(rewritten, &got), SNAPSHOT_PARSED);
        assert_same(&sent, &got, "");
        free(rewritten);
        json_decref(tree);

        buffer_truncate(&line, below((unsigned)line.length));
        assert_int_equal(snapshot_parse(line.data, &got), SNAPSHOT_MALFORMED);
    }
    snapshot_free(&sent);
    snapshot_free(&got);
    buffer_free(&line);
}

static void through_a_recording(void **state)
{
    const Subject subject = {SUBJECT_MACHINE, 1};
    Snapshot *sent = calloc(TRIALS, sizeof *sent);
    int file = memfd_create("recording", 0);
    RecordingWriter *writer = recording_writer_open(dup(file), &subject);
    for (int i = 0; i < TRIALS; i++) {
        srand48(i / 2); /* twice the same, so that descriptions are used again */
        fill_at_random(&sent[i], RECORDING_GROUPS | GROUP_MERGED);
        sent[i].uptime = 7.0 * i; /* over several members */
        assert_int_equal(recording_writer_add(writer, &sent[i]), 0);
    }
    assert_int_equal(recording_writer_close(writer, &subject), 0);

    char path[64];
    text_format(path, sizeof path, "/proc/self/fd/%d", file);
    const ReaderOptions options = {0};
    Error error = {0};
    Snapshot got = {0};
    Reader *reader = reader_open(path, &options, &error);
    for (int i = 0; i < TRIALS; i++) {
        assert_true(reader_next(reader, &got, &error));
        assert_same(&sent[i], &got, " run_seconds rss_percent cpu_seconds visible_devices ");
        snapshot_free(&sent[i]);
    }
    assert_false(reader_next(reader, &got, &error));
    reader_close(reader);
    close(file);
    snapshot_free(&got);
    free(sent);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(through_the_samplers_protocol),
        cmocka_unit_test(through_json_and_as_another_tool_rewrites_it),
        cmocka_unit_test(through_a_recording),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
