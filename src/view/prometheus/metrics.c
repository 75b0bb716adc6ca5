#include "view/prometheus/metrics.h"

#include "base/index.h"
#include "model/jobs/jobs.h"
#include "view/prometheus/exposition.h"
#include "view/prometheus/names.h"

/* A record, and where its labels start among those of its set. */
typedef struct {
    const void *record;
    size_t labels;
} Labelled;

/* The records of one scope on all hosts, since a family's samples may not be interleaved. */
typedef struct {
    const MetricsInput *input;
    Buffer *out;
    ARRAY(Labelled) records;
    Buffer labels; /* each record's, ending in a NUL */
    Buffer scratch;
    Index seen; /* those labels */
} Writer;

static void begin_record(Writer *writer, const void *record, Value host)
{
    if (writer->records.count)
        buffer_add_char(&writer->labels, '\0');
    ARRAY_ADD(writer->records, (Labelled){record, writer->labels.length});
    if (writer->input->names_hosts)
        label_add(&writer->labels, "host", UNIT_TEXT, host);
}

static const char *labels_of(const Writer *writer, const Labelled *labelled)
{
    return writer->labels.failed ? "" : buffer_text(&writer->labels) + labelled->labels;
}

/* A series may stand only once, or Prometheus drops samples. */
static void drop_if_twin(Writer *writer)
{
    if (!writer->records.count)
        return;
    const Labelled *last = &writer->records.items[writer->records.count - 1];
    if (!index_add(&writer->seen, KEY(key_text(labels_of(writer, last))), 0)) {
        buffer_truncate(&writer->labels, last->labels - 1);
        writer->records.count--;
    }
}

static void clear_records(Writer *writer)
{
    writer->out->failed |= writer->labels.failed || writer->scratch.failed;
    writer->records.count = 0;
    buffer_clear(&writer->labels);
    index_free(&writer->seen);
}

/* A copy of a record's labels, for more to be added to. */
static Buffer *extend_labels(Writer *writer, const Labelled *labelled)
{
    buffer_clear(&writer->scratch);
    buffer_add_text(&writer->scratch, labels_of(writer, labelled));
    return &writer->scratch;
}

static void add_states(Writer *writer, Family *family, const Labelled *labelled,
                       const Metric *metric)
{
    const Unit *unit = unit_get(metric->unit);
    Value value = metric_get(metric, labelled->record);
    for (size_t i = 0; value_known(value) && i < unit->name_count; i++) {
        Buffer *labels = extend_labels(writer, labelled);
        bool is_flag = unit->type == TYPE_FLAGS;
        label_add(labels, is_flag ? "reason" : "state", UNIT_TEXT, value_text(unit->names[i]));
        bool holds = is_flag ? (uint64_t)value.number >> i & 1 : value.number == (double)i;
        family_add(family, buffer_text(labels), value_number(holds), 1);
    }
}

static void write_info(Writer *writer, const Scope *scope, const Metric *const *metrics,
                       size_t count)
{
    char name[64];
    text_format(name, sizeof name, "warptop_%s_info", scope->name);
    Family family = {writer->out, name, "Always 1; its labels describe it"};
    ARRAY_EACH (labelled, writer->records) {
        Buffer *labels = extend_labels(writer, labelled);
        for (size_t i = 0; i < count; i++)
            label_add(labels, metrics[i]->key, metrics[i]->unit,
                      metric_get(metrics[i], labelled->record));
        family_add(&family, buffer_text(labels), value_number(1), 1);
    }
}

static void write_scope(Writer *writer, const Scope *scope)
{
    const Metric *descriptive[SCOPE_MOST_METRICS];
    size_t descriptive_count = 0;
    METRIC_EACH (metric, scope) {
        if (!(metric->group & writer->input->whole->groups))
            continue;
        SeriesName series = series_name_of(scope, metric);
        Family family = {writer->out, series.name, metric->help,
                         metric->aggregate == AGGREGATE_COUNTER};
        if (series.form == FORM_INFO)
            descriptive[descriptive_count++] = metric;
        ARRAY_EACH (labelled, writer->records) {
            if (series.form == FORM_NUMBER)
                family_add(&family, labels_of(writer, labelled),
                           metric_get(metric, labelled->record), series.scale);
            else if (series.form == FORM_STATES)
                add_states(writer, &family, labelled, metric);
        }
    }
    write_info(writer, scope, descriptive, descriptive_count);
    clear_records(writer);
}

static void label_gpu(Writer *writer, Value index, Value uuid)
{
    label_add(&writer->labels, "gpu", UNIT_ID, index);
    label_add(&writer->labels, "uuid", UNIT_TEXT, uuid);
}

static void write_hosts(Writer *writer, const MetricsOptions *options)
{
    METRICS_EACH_HOST (host, writer->input)
        begin_record(writer, &host->host, host->host.name);
    Family up = {writer->out, "warptop_up", "1 while the host's readings are current"};
    Family omitted = {writer->out, "warptop_processes_omitted",
                      "Processes that have no series, because of --max-processes"};
    Family demo = {writer->out, "warptop_demo", "Present where the readings are made up"};
    if (!writer->input->host_count)
        family_add(&up, "", value_number(0), 1);
    const Snapshot *hosts = writer->input->hosts;
    for (size_t i = 0; i < writer->records.count; i++)
        family_add(&up, labels_of(writer, &writer->records.items[i]),
                   value_number(value_int(hosts[i].host.state) == HOST_OK), 1);
    for (size_t i = 0; i < writer->records.count; i++) {
        size_t count = hosts[i].processes.count;
        family_add(&omitted, labels_of(writer, &writer->records.items[i]),
                   value_number((double)(count - MIN(count, options->most_processes))), 1);
    }
    for (size_t i = 0; i < writer->records.count; i++)
        if (hosts[i].origin == ORIGIN_DEMO)
            family_add(&demo, labels_of(writer, &writer->records.items[i]), value_number(1), 1);
    write_scope(writer, &host_scope);
}

static void write_devices(Writer *writer)
{
    METRICS_EACH_HOST (host, writer->input) {
        ARRAY_EACH (gpu, host->gpus) {
            begin_record(writer, gpu, host->host.name);
            label_gpu(writer, gpu->index, gpu->uuid);
        }
    }
    write_scope(writer, &gpu_scope);

    METRICS_EACH_HOST (host, writer->input) {
        ARRAY_EACH (mig, host->migs) {
            const Gpu *gpu = snapshot_gpu(host, mig->gpu);
            begin_record(writer, mig, host->host.name);
            label_gpu(writer, mig->gpu, gpu ? gpu->uuid : (Value){0});
            label_add(&writer->labels, "mig_uuid", UNIT_TEXT, mig->uuid);
            drop_if_twin(writer);
        }
    }
    write_scope(writer, &mig_scope);
}

static int most_memory_first(const void *first, const void *second)
{
    const Process *a = *(const Process *const *)first;
    const Process *b = *(const Process *const *)second;
    int order = COMPARE(value_known(b->gpu_memory_bytes) ? b->gpu_memory_bytes.number : -1,
                        value_known(a->gpu_memory_bytes) ? a->gpu_memory_bytes.number : -1);
    return order ? order : COMPARE(a, b);
}

static void write_processes(Writer *writer, size_t most)
{
    const Metric *identity[] = {PROCESS_METRIC(mig_uuid), PROCESS_METRIC(pid),
                                PROCESS_METRIC(user),     PROCESS_METRIC(name),
                                PROCESS_METRIC(job_id),   PROCESS_METRIC(rank)};
    ARRAY(const Process *) largest = {0};
    METRICS_EACH_HOST (host, writer->input) {
        largest.count = 0;
        ARRAY_EACH (process, host->processes)
            ARRAY_ADD(largest, process);
        ARRAY_SORT(largest, most_memory_first);
        largest.count = MIN(largest.count, most);

        ARRAY_EACH (process, largest) {
            begin_record(writer, *process, host->host.name);
            label_gpu(writer, (*process)->gpu, (*process)->gpu_uuid);
            TABLE_EACH (metric, identity)
                label_add(&writer->labels, (*metric)->key, (*metric)->unit,
                          metric_get(*metric, *process));
            drop_if_twin(writer);
        }
    }
    ARRAY_FREE(largest);
    write_scope(writer, &process_scope);
}

/* Ranks keep their series when processes have none, and their children are folded in. */
static void write_ranks(Writer *writer)
{
    const Snapshot *whole = writer->input->whole;
    JobMembers members = {0};
    job_members(whole, &members);
    ARRAY_KEEP(member, members, value_known(member->lead->rank));
    ARRAY_EACH (member, members) {
        const Process *lead = member->lead;
        begin_record(writer, member, lead->host);
        label_gpu(writer, snapshot_own_gpu_index(whole, lead->gpu), lead->gpu_uuid);
        label_add(&writer->labels, "user", UNIT_TEXT, lead->user);
        label_add(&writer->labels, "job_id", UNIT_TEXT, lead->job_id);
        label_add(&writer->labels, "step", UNIT_TEXT,
                  value_known(lead->cluster_step) ? lead->cluster_step : lead->job_step);
        label_add(&writer->labels, "rank", UNIT_ID, lead->rank);
    }
    Family sm = {writer->out, "warptop_rank_sm_ratio",
                 "Share of time in which a rank's kernels ran on this GPU"};
    Family memory = {writer->out, "warptop_rank_gpu_memory_bytes",
                     "Memory that a rank holds on this GPU"};
    ARRAY_EACH (rank, writer->records)
        family_add(&sm, labels_of(writer, rank), ((const JobMember *)rank->record)->sm_percent,
                   0.01);
    ARRAY_EACH (rank, writer->records)
        family_add(&memory, labels_of(writer, rank),
                   ((const JobMember *)rank->record)->gpu_memory_bytes, 1);
    clear_records(writer);
    ARRAY_FREE(members);
}

static void write_jobs(Writer *writer)
{
    ARRAY_EACH (job, writer->input->whole->jobs) {
        begin_record(writer, job, job->host);
        label_add(&writer->labels, "job_id", UNIT_TEXT, job->id);
        label_add(&writer->labels, "user", UNIT_TEXT, job->user);
    }
    write_scope(writer, &job_scope);
    write_ranks(writer);
}

/* Without the message, whose figures change with every sample. */
static void write_findings(Writer *writer, bool names_processes)
{
    METRICS_EACH_HOST (host, writer->input) {
        ARRAY_EACH (finding, host->findings) {
            begin_record(writer, finding, host->host.name);
            label_add(&writer->labels, "kind", UNIT_FINDING_KIND, finding->kind);
            label_add(&writer->labels, "severity", UNIT_SEVERITY, finding->severity);
            label_gpu(writer, finding->gpu, finding->gpu_uuid);
            label_add(&writer->labels, "pid", UNIT_ID, names_processes ? finding->pid : (Value){0});
            label_add(&writer->labels, "job_id", UNIT_TEXT, finding->job_id);
            label_add(&writer->labels, "rank", UNIT_ID, finding->rank);
            drop_if_twin(writer);
        }
    }
    Family family = {writer->out, "warptop_finding",
                     "Present, at 1, for as long as a finding holds"};
    ARRAY_EACH (finding, writer->records)
        family_add(&family, labels_of(writer, finding), value_number(1), 1);
    clear_records(writer);
}

static void write_health(Writer *writer)
{
    const MetricsInput *input = writer->input;
    Buffer *out = writer->out;
    buffer_clear(&writer->scratch);
    label_add(&writer->scratch, "version", UNIT_TEXT, value_text(input->version));
    family_add(&(Family){out, "warptop_build_info", "Always 1; its label is warptop's version"},
               buffer_text(&writer->scratch), value_number(1), 1);
    family_add(&(Family){out, "warptop_sampler_samples_total", "Snapshots taken", true}, "",
               value_number(input->samples), 1);
    family_add(&(Family){out, "warptop_sampler_stale_samples_total",
                         "Snapshots in which a GPU or host was lost or did not answer", true},
               "", value_number(input->stale_samples), 1);
    family_add(&(Family){out, "warptop_sampler_last_sample_time_seconds",
                         "When the snapshot that is being served was taken"},
               "", input->last_sample_time, 1);
}

void metrics_write(Buffer *out, const MetricsInput *input, const MetricsOptions *options)
{
    Writer writer = {input, out};
    write_health(&writer);
    write_hosts(&writer, options);
    write_devices(&writer);
    write_processes(&writer, options->most_processes);
    write_jobs(&writer);
    write_findings(&writer, options->most_processes > 0);
    if (options->as_dcgm)
        metrics_write_dcgm(out, input);
    if (options->as_pgme)
        metrics_write_pgme(out, input);
    ARRAY_FREE(writer.records);
    buffer_free(&writer.labels);
    buffer_free(&writer.scratch);
}
