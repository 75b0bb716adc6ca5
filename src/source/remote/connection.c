#include "source/remote/connection.h"

#include "base/format.h"
#include "base/hash.h"
#include "base/utf8.h"
#include "codec/snapshot_parse.h"
#include "model/findings/kinds.h"
#include "os/clock.h"
#include "os/io.h"

#include "os/poller.h"
#include <errno.h>

/* In seconds. */
#define LATE 3.0    /* beyond two intervals; a remote sampler may take 2.5 s to give up */
#define SILENT 30.0 /* beyond two intervals */
#define FIRST_BACKOFF 1.0
#define LONGEST_BACKOFF 60.0
#define REFUSED_BACKOFF 300.0 /* many failed logins get an account or an address locked out */

enum {
    LONGEST_LINE = 16 << 20,
    MOST_REMARK_BYTES = 256 << 10,
    MOST_READS_AT_ONCE = 16,
};

static void end_child(Connection *connection)
{
    if (connection->child.pid && connection->child.socket >= 0)
        poller_forget(connection->poller, connection->child.socket);
    child_stop_group(&connection->child); /* with what ssh started to reach a jump host */
    buffer_free(&connection->inbox);
    connection->searched = 0;
}

void connection_close(Connection *connection)
{
    end_child(connection);
    if (connection->stream)
        http_stream_close(connection->stream);
    free(connection->stream);
    connection->stream = NULL;
    connection->is_open = false;
}

static void fail(Connection *connection, double now, const char *reason, const char *detail)
{
    bool held_up = connection->heard_at - connection->opened_at > LONGEST_BACKOFF;
    connection->backoff =
        held_up ? FIRST_BACKOFF : CLAMP(2 * connection->backoff, FIRST_BACKOFF, LONGEST_BACKOFF);
    connection->retry_at = now + connection->backoff;
    text_format(connection->trouble, sizeof connection->trouble, "%s%s%s%s", reason,
                *reason && *detail ? " (" : "", detail, *reason && *detail ? ")" : "");
    connection_close(connection);
    buffer_free(&connection->fresh);
    buffer_free(&connection->good);
    buffer_free(&connection->machine);
}

/* ssh, curl and the remote shell have nothing but their words to say why they ended. */
typedef struct {
    const char *words, *meaning; /* which is empty where they explain themselves */
    bool is_refusal;
} Cause;

static const Cause *find_cause(const char *remark)
{
    static const char missing[] = "warptop was not found there; --remote-command says where it is";
    static const Cause causes[] = {
        {"Permission denied (", "ssh wants a password or another key; give it a key or an agent",
         .is_refusal = true},
        {"Too many authentication failures", "ssh was refused", .is_refusal = true},
        {"Host key verification failed", "its host key is new or has changed; ssh to it once"},
        {"warptop: not found", missing},
        {"warptop: command not found", missing},
        {"warptop: Command not found", missing},
        {"command not found: warptop", missing},

        {"warptop: ", ""},
        {"ssh: ", ""},
        {"curl: ", ""},
        {"timed out", ""},
    };
    TABLE_EACH (cause, causes)
        if (strstr(remark, cause->words))
            return cause;
    return NULL;
}

static const char *explain_end(const Connection *connection, const Cause *cause)
{
    if (connection->status == 401)
        return "the server wants a token, or another; give --token-file";
    if (connection->status == 421)
        return "the server does not know itself by this name; start it with --allow-host";
    if (connection->status == 404)
        return "there is no 'warptop serve' at this URL";
    if (connection->remark_is_reason || cause)
        return cause ? cause->meaning : "";
    return connection->heard_at > connection->opened_at ? "the connection was lost"
                                                        : "it ended without sending a snapshot";
}

static void fail_with_remark(Connection *connection, double now)
{
    if (connection->sends_stacks && strstr(connection->remark, "'--stacks'")) {
        connection_close(connection);
        connection->lacks_stacks = true;
        connection->opened_at = 0; /* this does not count as a try */
        return;
    }
    const Cause *cause =
        connection->remark_is_reason || connection->stream ? NULL : find_cause(connection->remark);
    fail(connection, now, explain_end(connection, cause), connection->remark);
    if (cause && cause->is_refusal)
        connection->retry_at = now + REFUSED_BACKOFF;
}

void connection_open(Connection *connection, const Demand *demand, double now)
{
    connection->opened_at = now;
    connection->extras = demand->rows & CONNECT_EXTRA_ROWS;
    connection->interval = demand->interval;
    connection->sends_stacks = demand->groups & GROUP_STACKS;
    connection->followed = HASH_START;
    connection->remark[0] = '\0';
    connection->remark_bytes = 0;
    connection->status = 0;
    connection->remark_is_reason = false;
    connection->is_open = true;
    int failure = connect_start(&connection->child, connection->host, connection->settings, demand);
    if (failure)
        fail(connection, now, "cannot start a process to reach it", strerror(failure));
    else if ((failure =
                  poller_watch(connection->poller, connection->child.socket, false, connection)))
        fail(connection, now, "cannot wait for it", strerror(failure));
}

bool connection_can_send_stacks(const Connection *connection)
{
    return connection->host->reach == REACH_SSH && !connection->lacks_stacks;
}

void connection_follow_stacks(Connection *connection, const PidList *pids)
{
    uint64_t followed = hash_bytes(HASH_START, pids->items, pids->count * sizeof(int));
    if (!connection->is_open || !connection->sends_stacks || followed == connection->followed)
        return;
    connection->followed = followed;
    Buffer line = {0};
    ARRAY_EACH (pid, *pids)
        buffer_printf(&line, "%d ", *pid);
    buffer_add_char(&line, '\n');
    io_send_all(connection->child.socket, line.data, line.length); /* an end shows when reading */
    buffer_free(&line);
}

static void keep_remark(Connection *connection, Span line)
{
    connection->remark_bytes += line.length + 1;
    while (line.length &&
           (line.start[line.length - 1] == '\r' || line.start[line.length - 1] == ' '))
        line.length--;
    char remark[sizeof connection->remark];
    if (utf8_clean(remark, sizeof remark, line.start, line.length) &&
        (find_cause(remark) ||
         !find_cause(connection->remark))) /* a line that explains the end is not replaced by one
                                              that does not */
        text_copy(connection->remark, sizeof connection->remark, remark);
}

/* A banner or a prompt that lacks its newline may stand before a snapshot. */
static void take_line(Connection *connection, Span line, double now)
{
    const char *start =
        memmem(line.start, line.length, SNAPSHOT_JSON_START, strlen(SNAPSHOT_JSON_START));
    if (start == line.start + 1 && *line.start == '[') {
        fail(connection, now, "it serves several hosts; name those instead", "");
    } else if (start) {
        buffer_clear(&connection->fresh);
        buffer_add(&connection->fresh, start, line.length - (size_t)(start - line.start));
        connection->heard_at = now;
        connection->remark[0] = '\0';
        connection->remark_bytes = 0;
    } else if (!span_starts_with(line, CONNECT_REPORT)) {
        keep_remark(connection, line);
    } else {
        Span report = {line.start + 1, line.length - 1};
        connection->remark_is_reason = !parse_index(report, &connection->status);
        keep_remark(connection, connection->remark_is_reason ? report : (Span){line.start, 0});
    }
}

/* `held_back` bytes have arrived, but are not in the inbox yet. */
static void take_lines(Connection *connection, size_t held_back, double now)
{
    size_t searched = connection->searched;
    Buffer *inbox = &connection->inbox;
    size_t taken = 0;
    for (const char *end; connection->is_open && searched < inbox->length &&
                          (end = memchr(inbox->data + searched, '\n', inbox->length - searched));) {
        Span line = {inbox->data + taken, (size_t)(end - inbox->data) - taken};
        searched = taken += line.length + 1;
        take_line(connection, line, now);
    }
    if (!connection->is_open)
        return;
    if (taken)
        buffer_drop_start(inbox, taken);
    connection->searched = inbox->length;
    if (inbox->length + held_back > LONGEST_LINE || connection->remark_bytes > MOST_REMARK_BYTES)
        fail(connection, now, "it sends garbage", connection->remark);
}

static void take_end(Connection *connection, double now)
{
    if (!text_starts_with(buffer_text(&connection->inbox), "{")) /* a snapshot that was cut short */
        keep_remark(connection, (Span){connection->inbox.data, connection->inbox.length});
    fail_with_remark(connection, now);
}

static void open_stream(Connection *connection, double now)
{
    Addresses addresses;
    memcpy(&addresses, connection->inbox.data, sizeof addresses);
    end_child(connection);
    if (!(connection->stream = malloc(sizeof *connection->stream))) {
        fail(connection, now, strerror(ENOMEM), "");
        return;
    }
    *connection->stream =
        (HttpStream){connection->base,         connection->poller,           connection,
                     connection->host->target, &connection->settings->token, &connection->inbox};
    http_stream_open(connection->stream, &addresses);
    connection_attend_stream(connection, now);
}

void connection_attend_stream(Connection *connection, double now)
{
    HttpStream *stream = connection->stream;
    if (!stream || !stream->has_news)
        return;
    stream->has_news = false;
    take_lines(connection, http_stream_attend(stream), now);
    if (!connection->stream || !stream->has_ended)
        return;
    connection->status = stream->status;
    connection->remark_is_reason = !stream->is_connected;
    keep_remark(connection, span_of(stream->trouble));
    take_end(connection, now);
}

void connection_receive(Connection *connection, double now)
{
    if (connection->stream)
        connection->stream->has_news = true;
    for (int reads = 0; connection->is_open && !connection->stream && reads < MOST_READS_AT_ONCE;
         reads++) {
        int failure = io_read_more(connection->child.socket, &connection->inbox);
        if (failure == EAGAIN || failure == EINTR)
            return;
        if (failure)
            take_end(connection, now);
        else if (connection->host->reach != REACH_HTTP)
            take_lines(connection, 0, now);
        else if (connection->inbox.length >= sizeof(Addresses))
            open_stream(connection, now);
    }
}

double connection_check_silence(Connection *connection, double now)
{
    if (connection->child.socket < 0)
        child_reap(&connection->child);
    if (connection->stream && now >= connection->stream->connect_by) {
        connection->stream->has_news = true;
        connection_attend_stream(connection, now);
    }
    if (!connection->is_open)
        return INFINITY;
    bool has_spoken = connection->heard_at > connection->opened_at;
    double limit = has_spoken ? 2 * connection->interval + SILENT : connection->settings->timeout;
    double deadline = MAX(connection->heard_at, connection->opened_at) + limit;
    if (now < deadline)
        return connection->stream ? MIN(deadline, connection->stream->connect_by) : deadline;
    char reason[64];
    text_format(reason, sizeof reason, "it sent no snapshot for %s s",
                format_decimal(limit, 2).text);
    fail(connection, now, reason, connection->remark);
    return INFINITY;
}

bool connection_is_settled(const Connection *connection)
{
    return connection->fresh.length || connection->trouble[0];
}

/* A line that does not parse ends the connection, so that garbage never passes for a slow host. */
static bool parse_latest(Connection *connection, Snapshot *snapshot, double now)
{
    if (connection->fresh.length) {
        SWAP(connection->fresh, connection->good);
        buffer_clear(&connection->fresh);
    }
    if (!connection->good.length)
        return false;
    SnapshotParse result = snapshot_parse(connection->good.data, snapshot);
    if (result != SNAPSHOT_PARSED)
        fail(connection, now,
             result == SNAPSHOT_TOO_NEW ? "its warptop is too new for this one"
                                        : "it sends garbage",
             result == SNAPSHOT_TOO_NEW ? "" : "a snapshot that cannot be read");
    return result == SNAPSHOT_PARSED;
}

/* By its name and its GPUs together, since many hosts are called localhost and containers share
 * GPUs. */
static void identify_machine(Connection *connection, const Snapshot *snapshot)
{
    if (connection->machine.length || snapshot->origin == ORIGIN_DEMO)
        return;
    ARRAY_EACH (gpu, snapshot->gpus)
        if (value_known(gpu->uuid))
            buffer_printf(&connection->machine, "%s ", gpu->uuid.text);
    if (connection->machine.length)
        buffer_add_text(&connection->machine, value_text_or(snapshot->host.name, ""));
}

void connection_mark_duplicate(Connection *connection, const Connection *other, double now)
{
    char reason[sizeof connection->trouble];
    text_format(reason, sizeof reason, "it is the same machine as %s, which stands for both",
                other->host->name);
    fail(connection, now, reason, "");
}

/* Replaces the host's own findings, which are out of date. It has been so for `seconds` at least.
 */
static void report_unreachable(Connection *connection, Snapshot *snapshot, double seconds)
{
    if (connection->unreachable_since == 0)
        connection->unreachable_since = clock_unix() - seconds;
    snapshot->findings.count = 0;
    if (value_known(snapshot->host.error))
        ARRAY_ADD(snapshot->findings,
                  (Finding){.kind = value_number(FINDING_HOST_UNREACHABLE),
                            .message = snapshot->host.error,
                            .host = snapshot->host.name,
                            .since = value_number(connection->unreachable_since)});
}

bool connection_describe(Connection *connection, Snapshot *snapshot, double now)
{
    bool has_snapshot = parse_latest(connection, snapshot, now);
    if (has_snapshot) {
        identify_machine(connection, snapshot);
        connection->trouble[0] = '\0';
        connection->interval = snapshot->interval > 0 ? snapshot->interval : connection->interval;
    } else {
        snapshot_clear(snapshot);
        snapshot->groups = GROUPS_CHEAP;
        record_fill(&host_scope, &snapshot->host, VALUE_STALE);
        snapshot->host.pid_notice = (Value){0};
        snapshot->host.state = value_number(connection->trouble[0] ? HOST_DOWN : HOST_STALE);
        snapshot->host.error = snapshot_text(
            snapshot, span_of(connection->trouble[0] ? connection->trouble : "connecting"));
    }
    snapshot->host.name = snapshot_text(snapshot, span_of(connection->host->name));
    ARRAY_EACH (finding, snapshot->findings)
        finding->host = snapshot->host.name;

    double silence = now - connection->heard_at;
    bool is_late = has_snapshot && silence > 2 * connection->interval + LATE;
    if (is_late) {
        char reason[64];
        text_format(reason, sizeof reason, "no snapshot has come for %s",
                    format_elapsed_in_words(silence).text);
        snapshot_mark_stale(snapshot, reason);
    }
    if (is_late || connection->trouble[0])
        report_unreachable(connection, snapshot, is_late ? silence : 0);
    else
        connection->unreachable_since = 0;
    findings_settle(snapshot);
    return has_snapshot && !is_late;
}

void connection_free(Connection *connection)
{
    connection_close(connection);
    child_reap(&connection->child);
    buffer_free(&connection->fresh);
    buffer_free(&connection->good);
    buffer_free(&connection->machine);
}
