/* This machine, as seen by a sampler process that is never waited on without a deadline. */
#include "source/local.h"

#include "os/clock.h"
#include "os/descriptor.h"
#include "os/io.h"
#include "probe/kernels/reader.h"
#include "probe/system/control.h"
#include "sampler/protocol.h"
#include "sampler/sampler.h"

#include "os/names.h"
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <unistd.h>

/* In seconds. */
#define ANSWER_GRACE 1.5 /* for reading /proc, after the sampler's own timeout has run out */
#define LEAST_TIMEOUT 0.3
#define RESTART_DELAY 1.0

typedef struct {
    Source source;
    Starter *starter;
    Vendors vendors, usual_vendors; /* as in the first demand */
    Child sampler;
    Descriptor socket; /* the sampler's, as it was when that started */
    bool is_known;     /* the sampler is of this build */
    bool asked;        /* a demand is unanswered */
    double answer_by, start_by, restart_at;
    PidList followed;
    Buffer inbox;
    Buffer last;   /* the latest snapshot's message, which stands in while the sampler is silent */
    Error trouble; /* why there is no sampler, while there is none */
    char driver_version[96];
    TraceReader traces;
} Local;

static bool start_sampler(Local *local, Error *error)
{
    bool started = local->starter->start(local->starter, &local->sampler, error);
    local->source.fd = started ? local->sampler.socket : -1;
    local->socket = descriptor_note(local->source.fd);
    local->is_known = !local->starter->program;
    return started;
}

static void ask(Local *local, double now)
{
    Demand demand = local->source.demand;
    demand.vendors = local->vendors;
    demand.usual_vendors = local->usual_vendors;
    demand.start_timeout = local->start_by - now;
    if (!local->last.length)
        demand.timeout = MIN(demand.timeout, MAX(demand.start_timeout, LEAST_TIMEOUT));
    local->asked = true;
    local->answer_by = now + demand.timeout + ANSWER_GRACE;

    /* A death shows when reading. */
    Request request = {demand, demand.groups & GROUP_STACKS ? local->followed.count : 0};
    io_send_all(local->sampler.socket, &request, sizeof request);
    io_send_all(local->sampler.socket, local->followed.items, request.followed_count * sizeof(int));
}

void local_begin_blank_snapshot(Snapshot *snapshot, const Demand *demand)
{
    snapshot_clear(snapshot);
    snapshot->time = clock_unix();
    snapshot->uptime = clock_monotonic();
    snapshot->groups = demand_groups(demand);
    snapshot->rows = demand->rows;
    record_fill(&host_scope, &snapshot->host, VALUE_STALE);
    snapshot->host.name = snapshot_text(snapshot, span_of(names_own_host().text));
}

/* Of the whole message that a buffer begins with. */
static Span payload_of(const Buffer *message)
{
    MessageHeader header;
    memcpy(&header, message->data, sizeof header);
    return (Span){message->data + sizeof header, header.payload_size};
}

static SourceEvent give_stale_snapshot(Local *local, Snapshot *snapshot, const char *reason)
{
    if (!local->last.length || !protocol_read_snapshot(payload_of(&local->last), snapshot))
        local_begin_blank_snapshot(snapshot, &local->source.demand);
    snapshot->time = clock_unix();
    snapshot->uptime = clock_monotonic();
    snapshot_mark_stale(snapshot, reason);
    return SOURCE_SNAPSHOT;
}

/* Returns whether the library's host program has closed the socket, and then ends the sampler
 * without touching that number. */
static bool drop_closed_socket(Local *local)
{
    if (!local->starter->program || local->source.fd < 0 || descriptor_is_intact(&local->socket))
        return false;
    local->source.fd = local->sampler.socket = -1;
    if (!child_reap(&local->sampler))
        kill(local->sampler.pid, SIGKILL);
    return true;
}

/* A failure before the first snapshot usually ends the source. A later one may pass, so it keeps
 * trying. */
static SourceEvent stop_failed_sampler(Local *local, Snapshot *snapshot, Error *error)
{
    drop_closed_socket(local); /* that may be why a read has failed */
    child_stop(&local->sampler);
    local->source.fd = -1;
    local->asked = false;
    local->start_by = 0; /* readings are stale already, and stay so while another starts */
    local->restart_at = clock_monotonic() + RESTART_DELAY;
    buffer_clear(&local->inbox);
    if (local->last.length ||
        (local->source.demand.patient && local->trouble.cause != CAUSE_NO_LIBRARY))
        return give_stale_snapshot(local, snapshot, error_text(&local->trouble).text);
    *error = local->trouble;
    return SOURCE_FAILED;
}

static SourceEvent take_message(Local *local, MessageKind kind, Span payload, Snapshot *snapshot,
                                Error *error)
{
    double now = clock_monotonic();
    local->asked = false;

    if (kind == MESSAGE_STARTING) {
        ask(local, now);
        if (now < local->start_by || now < local->source.due_at)
            return SOURCE_STARTING;
        source_advance(&local->source, now);
        return give_stale_snapshot(local, snapshot, "the driver has not finished starting");
    }
    if (kind == MESSAGE_SNAPSHOT && protocol_read_snapshot(payload, snapshot)) {
        local->start_by =
            local->source.due_at +
            local->source.demand.start_timeout; /* for a sleeping GPU that wakes later */
        SWAP(local->last, local->inbox);
        text_copy(local->driver_version, sizeof local->driver_version,
                  value_text_or(snapshot->host.driver_version, ""));
        if (local->source.due_at < now + local->source.demand.interval / 10)
            local->source.due_at = now + local->source.demand.interval; /* it was a slow one */
        return SOURCE_SNAPSHOT;
    }

    if (kind == MESSAGE_FAILED && payload.length == sizeof local->trouble)
        memcpy(&local->trouble, payload.start, payload.length);
    else
        error_set(&local->trouble, ERROR_FAILURE, "the sampler sent a malformed message");
    return stop_failed_sampler(local, snapshot, error);
}

/* A byte of another build's messages would be misread, so nothing is taken before its greeting. */
static SourceEvent check_greeting(Local *local, Snapshot *snapshot, Error *error)
{
    Greeting ours = protocol_greeting();
    Greeting theirs = {""};
    ssize_t count = read(local->sampler.socket, &theirs, sizeof theirs);
    local->is_known = count == sizeof theirs && memcmp(&ours, &theirs, sizeof ours) == 0;
    if (local->is_known || (count < 0 && (errno == EAGAIN || errno == EINTR)))
        return SOURCE_WAITING;
    error_set(&local->trouble, ERROR_FAILURE, "this library needs the program of %s, but %s %s%.*s",
              ours.text, local->starter->program,
              count > 0 ? "is " : "is another, or could not start", (int)sizeof theirs.text,
              theirs.text);
    error_add_cure(&local->trouble, "Install the two together, or set WARPTOP_PROGRAM");
    return stop_failed_sampler(local, snapshot, error);
}

/* Takes a MESSAGE_WORKING off the inbox, where the answer may already follow it. */
static void wait_longer(Local *local)
{
    buffer_drop_start(&local->inbox, sizeof(MessageHeader));
    local->answer_by = clock_monotonic() + local->source.demand.timeout + ANSWER_GRACE;
}

static SourceEvent receive(Local *local, Snapshot *snapshot, Error *error)
{
    if (!local->is_known) {
        SourceEvent event = check_greeting(local, snapshot, error);
        if (!local->is_known)
            return event;
    }
    Buffer *inbox = &local->inbox;
    MessageHeader header = {0};
    for (;;) {
        if (inbox->length >= sizeof header) {
            memcpy(&header, inbox->data, sizeof header);
            if (header.kind == MESSAGE_WORKING) {
                wait_longer(local);
                continue;
            }
            if (inbox->length - sizeof header >= header.payload_size)
                break;
        }
        int failure = io_read_more(local->sampler.socket, inbox);
        if (failure == EAGAIN || failure == EINTR)
            return SOURCE_WAITING;
        if (failure) {
            error_set(&local->trouble, ERROR_NO_GPU,
                      "the sampler process was killed, or the driver library crashed in it");
            return stop_failed_sampler(local, snapshot, error);
        }
    }
    SourceEvent event = take_message(local, header.kind, payload_of(inbox), snapshot, error);
    buffer_clear(inbox);
    return event;
}

/* Does what the clock calls for: the next demand, or a stand-in for an answer that is overdue. */
static SourceEvent ask_if_due(Local *local, Snapshot *snapshot)
{
    Source *source = &local->source;
    double now = clock_monotonic();
    if (now < source->due_at || (local->asked && now < local->answer_by))
        return SOURCE_WAITING;
    source_advance(source, now);
    if (local->asked)
        return give_stale_snapshot(local, snapshot, "the sampler is stuck in the kernel");

    /* One that cannot die is not replaced, so that they never pile up. */
    if (source->fd < 0 && !(now >= local->restart_at && child_reap(&local->sampler) &&
                            start_sampler(local, &local->trouble)))
        return give_stale_snapshot(local, snapshot, error_text(&local->trouble).text);
    ask(local, now);
    return SOURCE_WAITING;
}

static SourceEvent step(Source *source, Snapshot *snapshot, Error *error)
{
    Local *local = (Local *)source;
    if (drop_closed_socket(local)) {
        error_set(error, ERROR_FAILURE, "the program has closed warptop's file descriptors");
        return SOURCE_FAILED;
    }
    SourceEvent event = source->fd >= 0 ? receive(local, snapshot, error) : SOURCE_WAITING;
    if (event == SOURCE_WAITING)
        event = ask_if_due(local, snapshot);
    source->wake_at = local->asked ? MAX(local->answer_by, source->due_at) : source->due_at;
    return event;
}

static bool send_signal(Source *source, const Process *process, int signal, Error *error)
{
    const char *root = sampler_procfs_root(((Local *)source)->driver_version);
    return control_send_signal(root, process, signal, error);
}

static bool read_environment(Source *source, const Process *process, Buffer *entries, Error *error)
{
    const char *root = sampler_procfs_root(((Local *)source)->driver_version);
    return control_read_environment(root, process, entries, error);
}

static void follow_stacks(Source *source, size_t host, const PidList *pids)
{
    (void)host;
    PidList *followed = &((Local *)source)->followed;
    followed->count = 0;
    ARRAY_EACH (pid, *pids)
        if (followed->count < MOST_FOLLOWED)
            ARRAY_ADD(*followed, *pid);
}

static void close_local(Source *source)
{
    Local *local = (Local *)source;
    drop_closed_socket(local);
    child_stop(&local->sampler);
    if (local->starter->finish)
        local->starter->finish(local->starter, &local->sampler);
    ARRAY_FREE(local->followed);
    buffer_free(&local->inbox);
    buffer_free(&local->last);
    free(local);
}

Source *local_open(Starter *starter, Demand demand, Error *error)
{
    static const SourceMethods methods = {
        .step = step, .close = close_local, .follow_stacks = follow_stacks};
    if (!demand.vendors &&
        !vendors_parse(getenv(VENDOR_VARIABLE), VENDOR_VARIABLE, &demand.vendors, error))
        return NULL;
    Local *local = calloc(1, sizeof *local);
    if (!local) {
        error_out_of_memory(error);
        return NULL;
    }
    local->source = (Source){.methods = &methods, .demand = demand};
    local->starter = starter;
    local->vendors = demand.vendors;
    local->usual_vendors = demand.usual_vendors;
    local->start_by = clock_monotonic() + demand.start_timeout;
    source_hurry(&local->source);
    if (!start_sampler(local, error)) {
        free(local);
        return NULL;
    }
    source_advance(&local->source, clock_monotonic());
    ask(local, clock_monotonic()); /* so that the driver starts while the caller gets ready */
    return &local->source;
}

static void run_sampler(int socket, const void *unused)
{
    (void)unused;
    sampler_run(socket);
}

static bool fork_sampler(Starter *starter, Child *sampler, Error *error)
{
    (void)starter;
    int failure = child_start(sampler, run_sampler, NULL);
    return !failure ||
           error_set(error, ERROR_FAILURE, "cannot start the sampler: %s", strerror(failure));
}

/* Traces are read here and not in the sampler, so that they go on while the driver hangs. */
static SourceEvent step_with_traces(Source *source, Snapshot *snapshot, Error *error)
{
    const MetricGroups groups = GROUP_TRACES | GROUP_KERNELS;
    SourceEvent event = step(source, snapshot, error);
    if (event == SOURCE_SNAPSHOT)
        snapshot->groups = (snapshot->groups & ~groups) | (source->demand.groups & groups);
    if (event == SOURCE_SNAPSHOT && snapshot->groups & GROUP_TRACES)
        trace_reader_add_running(&((Local *)source)->traces, snapshot);
    return event;
}

static void close_with_traces(Source *source)
{
    trace_reader_free(&((Local *)source)->traces);
    close_local(source);
}

Source *source_open_local(Demand demand, Error *error)
{
    static Starter forker = {.start = fork_sampler};
    static const SourceMethods methods = {step_with_traces, close_with_traces, send_signal,
                                          read_environment, follow_stacks};
    Source *source = local_open(&forker, demand, error);
    if (source)
        source->methods = &methods;
    return source;
}
