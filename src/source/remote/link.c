#include "source/remote/link.h"

#include "base/format.h"
#include "base/utf8.h"
#include "codec/snapshot_parse.h"
#include "model/findings/kinds.h"
#include "os/clock.h"
#include "os/io.h"

#include <errno.h>
#include <signal.h>
#include <sys/epoll.h>
#include <unistd.h>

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

void link_hang_up(Link *link)
{
    if (link->fd >= 0)
        epoll_ctl(link->poller, EPOLL_CTL_DEL, link->fd, NULL);
    if (link->fd >= 0 && link->fd != link->child.socket)
        close(link->fd);
    if (link->child.pid && link->child.socket >= 0)
        kill(-link->child.pid, SIGKILL); /* with what ssh started to reach a jump host */
    child_stop(&link->child);
    link->fd = -1;
    buffer_free(&link->inbox);
}

static void fail(Link *link, double now, const char *reason, const char *detail)
{
    bool held_up = link->heard_at - link->dialled_at > LONGEST_BACKOFF;
    link->backoff =
        held_up ? FIRST_BACKOFF : CLAMP(2 * link->backoff, FIRST_BACKOFF, LONGEST_BACKOFF);
    link->retry_at = now + link->backoff;
    text_format(link->trouble, sizeof link->trouble, "%s%s%s%s", reason,
                *reason && *detail ? " (" : "", detail, *reason && *detail ? ")" : "");
    link_hang_up(link);
    buffer_free(&link->fresh);
    buffer_free(&link->good);
    buffer_free(&link->machine);
}

/* What the words of ssh, curl, a server or the remote shell come to. */
typedef struct {
    const char *words, *meaning; /* which is empty where they explain themselves */
    bool from_servers, is_refusal;
} Cause;

static const Cause *find_cause(const Link *link, const char *remark)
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
        {" 401", "the server wants a token, or another; give --token-file", true},
        {" 421", "the server does not know itself by this name; start it with --allow-host", true},
        {" 404", "there is no 'warptop serve' at this URL", true},
        {"warptop: ", ""},
        {"ssh: ", ""},
        {"curl: ", "", true},
        {"cannot ", "", true},
        {"timed out", ""},
    };
    TABLE_EACH (cause, causes)
        if (strstr(remark, cause->words) &&
            !(cause->from_servers && link->host->reach == REACH_SSH))
            return cause;
    return NULL;
}

static void fail_with_remark(Link *link, double now)
{
    const Cause *cause = find_cause(link, link->remark);
    fail(link, now,
         cause                               ? cause->meaning
         : link->heard_at > link->dialled_at ? "the connection was lost"
                                             : "it ended without sending a snapshot",
         link->remark);
    if (cause && cause->is_refusal)
        link->retry_at = now + REFUSED_BACKOFF;
}

static void watch(Link *link, int fd, double now)
{
    link->fd = fd;
    if (epoll_ctl(link->poller, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN, {link}}) != 0)
        fail(link, now, "cannot wait for it", strerror(errno));
}

void link_dial(Link *link, const Demand *demand, double now)
{
    link->dialled_at = now;
    link->extras = demand->groups & DIAL_EXTRA_GROUPS;
    link->interval = demand->interval;
    link->remark[0] = '\0';
    link->remark_bytes = 0;
    int failure = dial_start(&link->child, link->host, link->settings, demand);
    if (failure)
        fail(link, now, "cannot start a process to reach it", strerror(failure));
    else
        watch(link, link->child.socket, now);
}

static void keep_remark(Link *link, Span line)
{
    link->remark_bytes += line.length + 1;
    while (line.length &&
           (line.start[line.length - 1] == '\r' || line.start[line.length - 1] == ' '))
        line.length--;
    char remark[sizeof link->remark];
    if (utf8_clean(remark, sizeof remark, line.start, line.length) &&
        (find_cause(link, remark) || !find_cause(link, link->remark))) /* a farewell is no reason */
        text_copy(link->remark, sizeof link->remark, remark);
}

/* A banner or a prompt that lacks its newline may stand before a snapshot. */
static void take_line(Link *link, Span line, double now)
{
    const char *start =
        memmem(line.start, line.length, SNAPSHOT_JSON_START, strlen(SNAPSHOT_JSON_START));
    if (start == line.start + 1 && *line.start == '[') {
        fail(link, now, "it serves several hosts; name those instead", "");
    } else if (start) {
        buffer_clear(&link->fresh);
        buffer_add(&link->fresh, start, line.length - (size_t)(start - line.start));
        link->heard_at = now;
        link->remark[0] = '\0';
        link->remark_bytes = 0;
    } else {
        keep_remark(link, line);
        if (link->host->reach == REACH_HTTP && span_starts_with(line, "HTTP/") &&
            !strstr(link->remark, " 200"))
            fail_with_remark(link, now);
    }
}

/* `searched` bytes of the inbox are known to hold no newline. */
static void take_lines(Link *link, size_t searched, double now)
{
    Buffer *inbox = &link->inbox;
    size_t taken = 0;
    for (const char *end;
         link->fd >= 0 && (end = memchr(inbox->data + searched, '\n', inbox->length - searched));) {
        Span line = {inbox->data + taken, (size_t)(end - inbox->data) - taken};
        searched = taken += line.length + 1;
        take_line(link, line, now);
    }
    if (link->fd < 0)
        return;
    memmove(inbox->data, inbox->data + taken, inbox->length - taken);
    buffer_truncate(inbox, inbox->length - taken);
    if (inbox->length > LONGEST_LINE || link->remark_bytes > MOST_REMARK_BYTES)
        fail(link, now, "it sends garbage", link->remark);
}

static int read_more(Link *link, double now)
{
    if (link->host->reach != REACH_HTTP || link->fd != link->child.socket)
        return io_read_more(link->fd, &link->inbox);
    int connection = -1;
    int failure = dial_receive(&link->child, &link->inbox, &connection);
    if (connection < 0)
        return failure;
    link_hang_up(link);
    watch(link, connection, now);
    return EAGAIN;
}

void link_receive(Link *link, double now)
{
    for (int reads = 0; link->fd >= 0 && reads < MOST_READS_AT_ONCE; reads++) {
        size_t before = link->inbox.length;
        int failure = read_more(link, now);
        if (failure == EAGAIN || failure == EINTR)
            return;
        if (!failure) {
            take_lines(link, before, now);
            continue;
        }
        if (!text_starts_with(buffer_text(&link->inbox), "{")) /* a snapshot that was cut short */
            keep_remark(link, (Span){link->inbox.data, link->inbox.length});
        fail_with_remark(link, now);
    }
}

double link_check_silence(Link *link, double now)
{
    if (link->child.socket < 0)
        child_reap(&link->child);
    if (link->fd < 0)
        return INFINITY;
    bool has_spoken = link->heard_at > link->dialled_at;
    double limit = has_spoken ? 2 * link->interval + SILENT : link->settings->patience;
    double deadline = MAX(link->heard_at, link->dialled_at) + limit;
    if (now < deadline)
        return deadline;
    char reason[64];
    text_format(reason, sizeof reason, "it sent no snapshot for %s s",
                format_decimal(limit, 2).text);
    fail(link, now, reason, link->remark);
    return INFINITY;
}

bool link_is_settled(const Link *link)
{
    return link->fresh.length || link->trouble[0];
}

/* A line that does not parse ends the connection, so that garbage never passes for a slow host. */
static bool parse_latest(Link *link, Snapshot *snapshot, double now)
{
    if (link->fresh.length) {
        SWAP(link->fresh, link->good);
        buffer_clear(&link->fresh);
    }
    if (!link->good.length)
        return false;
    SnapshotParse result = snapshot_parse(link->good.data, snapshot);
    if (result != SNAPSHOT_PARSED)
        fail(link, now,
             result == SNAPSHOT_TOO_NEW ? "its warptop is too new for this one"
                                        : "it sends garbage",
             result == SNAPSHOT_TOO_NEW ? "" : "a snapshot that cannot be read");
    return result == SNAPSHOT_PARSED;
}

/* Either alone is too little: many hosts are called localhost, and containers share GPUs. */
static void identify_machine(Link *link, const Snapshot *snapshot)
{
    if (link->machine.length || snapshot->origin == ORIGIN_DEMO)
        return;
    ARRAY_EACH (gpu, snapshot->gpus)
        if (value_known(gpu->uuid))
            buffer_printf(&link->machine, "%s ", gpu->uuid.text);
    if (link->machine.length)
        buffer_add_text(&link->machine, value_text_or(snapshot->host.name, ""));
}

void link_give_way(Link *link, const Link *other, double now)
{
    char reason[sizeof link->trouble];
    text_format(reason, sizeof reason, "it is the same machine as %s, which stands for both",
                other->host->name);
    fail(link, now, reason, "");
}

/* Replaces the host's own findings, which are out of date. It has been so for `seconds` at least.
 */
static void report_unreachable(Link *link, Snapshot *snapshot, double seconds)
{
    if (link->unreachable_since == 0)
        link->unreachable_since = clock_unix() - seconds;
    snapshot->findings.count = 0;
    if (value_known(snapshot->host.error))
        ARRAY_ADD(snapshot->findings, (Finding){.kind = value_number(FINDING_HOST_UNREACHABLE),
                                                .message = snapshot->host.error,
                                                .host = snapshot->host.name,
                                                .since = value_number(link->unreachable_since)});
}

bool link_describe(Link *link, Snapshot *snapshot, double now)
{
    bool has_snapshot = parse_latest(link, snapshot, now);
    if (has_snapshot) {
        identify_machine(link, snapshot);
        link->trouble[0] = '\0';
        link->interval = snapshot->interval > 0 ? snapshot->interval : link->interval;
    } else {
        snapshot_clear(snapshot);
        snapshot->groups = GROUPS_CHEAP;
        record_fill(&host_scope, &snapshot->host, VALUE_STALE);
        snapshot->host.pid_notice = (Value){0};
        snapshot->host.state = value_number(link->trouble[0] ? HOST_DOWN : HOST_STALE);
        snapshot->host.error =
            snapshot_text(snapshot, span_of(link->trouble[0] ? link->trouble : "connecting"));
    }
    snapshot->host.name = snapshot_text(snapshot, span_of(link->host->name));
    ARRAY_EACH (finding, snapshot->findings)
        finding->host = snapshot->host.name;

    double silence = now - link->heard_at;
    bool is_late = has_snapshot && silence > 2 * link->interval + LATE;
    if (is_late) {
        char reason[64];
        text_format(reason, sizeof reason, "no snapshot has come for %s",
                    format_elapsed_in_words(silence).text);
        snapshot_mark_stale(snapshot, reason);
    }
    if (is_late || link->trouble[0])
        report_unreachable(link, snapshot, is_late ? silence : 0);
    else
        link->unreachable_since = 0;
    findings_settle(snapshot);
    return has_snapshot && !is_late;
}

void link_free(Link *link)
{
    link_hang_up(link);
    child_reap(&link->child);
    buffer_free(&link->fresh);
    buffer_free(&link->good);
    buffer_free(&link->machine);
}
