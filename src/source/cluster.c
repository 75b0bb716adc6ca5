#include "source/cluster.h"

#include "model/findings/across_hosts.h"
#include "os/clock.h"
#include "os/io.h"
#include "source/remote/connection.h"

#include <errno.h>

#include "os/poller.h"
#include <event2/event.h>
#include <unistd.h>

/* In seconds. */
#define CONNECT_PACE                                                                               \
    0.01                /* between connections, as a jump host drops logins that come in a burst */
#define FIRST_WAIT 0.5  /* of an endless watch, for all hosts to answer */
#define LATE_ANSWER 1.0 /* by which a window's snapshot waits for the hosts' next ones */

typedef struct {
    Connection connection;
    ExtraRows wanted; /* beyond the source's demand */
    bool wants_stacks;
} Member;

typedef struct {
    Source source;
    ClusterPlan plan;
    Member *members;
    struct event_base *base; /* for those that are reached by plain HTTP */
    Snapshot *snapshots;     /* one for each member */
    HostsDetector detector;
    double next_connect_at;
    bool has_begun, filter_checked;
} Cluster;

#define EACH_MEMBER(member, cluster)                                                               \
    for (Member *member = (cluster)->members;                                                      \
         member < (cluster)->members + (cluster)->plan.hosts.count; member++)

static void receive(const Cluster *cluster, double now)
{
    void *ready[POLLER_MOST_READY];
    bool has_streams = false;
    size_t count = POLLER_MOST_READY;
    for (size_t heard = 0; heard < cluster->plan.hosts.count && count == POLLER_MOST_READY;
         heard += count) {
        count = poller_take_ready(cluster->source.fd, ready);
        for (size_t i = 0; i < count; i++) {
            Connection *connection = ready[i];
            connection_receive(connection, now);
            has_streams |= connection->stream != NULL;
        }
    }
    if (!has_streams)
        return;
    http_receive(cluster->base);
    EACH_MEMBER (member, cluster)
        connection_attend_stream(&member->connection, now);
}

/* Connects to the host if it is time to. Returns when it must next be called. */
static double maintain_connection(Cluster *cluster, Member *member, double now)
{
    Connection *connection = &member->connection;
    Demand demand = cluster->source.demand;
    demand.rows |= member->wanted;
    demand.groups |= member->wants_stacks ? GROUP_STACKS : 0;
    if (!connection_can_send_stacks(connection))
        demand.groups &= ~GROUP_STACKS;
    if (connection->host->reach == REACH_SSH &&
        (connection->extras != (demand.rows & CONNECT_EXTRA_ROWS) ||
         (demand.groups & GROUP_STACKS && !connection->sends_stacks)))
        connection_close(connection);

    double deadline = connection_check_silence(connection, now);
    bool was_tried = connection->opened_at > 0 && cluster->plan.window != DETECTOR_UNLIMITED;
    if (connection->is_open || was_tried)
        return deadline;
    double connect_at = MAX(connection->retry_at, cluster->next_connect_at);
    if (now < connect_at || connection->child.pid) /* the last one has not quite gone */
        return MAX(connect_at, now + CONNECT_PACE);
    connection_open(connection, &demand, now);
    cluster->next_connect_at = now + CONNECT_PACE;
    return now;
}

static bool all_are_settled(const Cluster *cluster)
{
    EACH_MEMBER (member, cluster)
        if (!connection_is_settled(&member->connection))
            return false;
    return true;
}

/* A watch that ends waits for every host, each of which has its own deadline at first. */
static double next_snapshot_at(const Cluster *cluster)
{
    double due_at = cluster->source.due_at;
    if (cluster->plan.window == DETECTOR_UNLIMITED)
        return cluster->has_begun || all_are_settled(cluster) ? due_at : due_at + FIRST_WAIT;
    return all_are_settled(cluster) ? due_at : cluster->has_begun ? due_at + LATE_ANSWER : INFINITY;
}

/* Hosts differ, so a GPU list is wrong only if it suits none. That is known once all have spoken.
 */
static bool check_filter(Cluster *cluster, Hosts hosts, Error *error)
{
    if (cluster->filter_checked)
        return true;
    Error mismatch = {0};
    ARRAY_EACH (host, hosts) {
        if (!host->gpus.count && cluster->plan.window == DETECTOR_UNLIMITED)
            return true;
        if (host->gpus.count && filter_check(&cluster->plan.filter, host, &mismatch))
            return cluster->filter_checked = true;
    }
    if (mismatch.kind)
        *error = mismatch;
    return !mismatch.kind;
}

static const Connection *find_duplicate(const Cluster *cluster, const Connection *connection)
{
    EACH_MEMBER (member, cluster)
        if (&member->connection != connection &&
            text_equal(buffer_text(&member->connection.machine), buffer_text(&connection->machine)))
            return &member->connection;
    return NULL;
}

/* A machine that was given under two names counts once, under the first to answer. */
static bool describe_host(const Cluster *cluster, Connection *connection, Snapshot *host,
                          double now)
{
    bool was_identified = connection->machine.length;
    bool is_current = connection_describe(connection, host, now);
    const Connection *duplicate =
        !was_identified && connection->machine.length ? find_duplicate(cluster, connection) : NULL;
    if (!duplicate)
        return is_current;
    connection_mark_duplicate(connection, duplicate, now);
    return connection_describe(connection, host, now);
}

static SourceEvent take_snapshot(Cluster *cluster, Snapshot *whole, double now, Error *error)
{
    Hosts hosts = cluster->source.hosts;
    double time = clock_unix();
    for (size_t i = 0; i < hosts.count; i++) {
        Snapshot *host = &hosts.items[i];
        if (!describe_host(cluster, &cluster->members[i].connection, host, now))
            host->time = time;
        host->uptime = now;
    }
    if (!check_filter(cluster, hosts, error))
        return SOURCE_FAILED;
    hosts_detector_examine(&cluster->detector, hosts.items, whole);
    ARRAY_EACH (host, hosts)
        filter_apply(&cluster->plan.filter, host);
    hosts_detector_merge(&cluster->detector, hosts.items, whole);
    whole->time = time;
    whole->uptime = now;
    whole->interval = cluster->source.demand.interval;
    return SOURCE_SNAPSHOT;
}

static SourceEvent step(Source *source, Snapshot *snapshot, Error *error)
{
    Cluster *cluster = (Cluster *)source;
    double now = clock_monotonic();
    receive(cluster, now);
    source->wake_at = INFINITY;
    EACH_MEMBER (member, cluster) {
        double next_at = maintain_connection(cluster, member, now);
        source->wake_at = MIN(source->wake_at, next_at);
    }

    SourceEvent event = SOURCE_WAITING;
    if (now >= next_snapshot_at(cluster)) {
        source->due_at = cluster->has_begun ? source->due_at : now;
        cluster->has_begun = true;
        source_advance(source, now);
        event = take_snapshot(cluster, snapshot, now, error);
    }
    double snapshot_at = next_snapshot_at(cluster);
    source->wake_at = MIN(source->wake_at, snapshot_at);
    return event;
}

static void close_cluster(Source *source)
{
    Cluster *cluster = (Cluster *)source;
    for (size_t i = 0; i < cluster->plan.hosts.count; i++) {
        connection_free(&cluster->members[i].connection);
        snapshot_free(&cluster->snapshots[i]);
    }
    hosts_detector_free(&cluster->detector);
    ARRAY_FREE(cluster->plan.hosts);
    if (source->fd >= 0)
        close(source->fd);
    if (cluster->base)
        event_base_free(cluster->base);
    free(cluster->members);
    free(cluster->snapshots);
    free(cluster);
}

/* Only the host on show is asked for extra rows, since that may take a new connection. */
static void show(Source *source, Shown shown)
{
    Cluster *cluster = (Cluster *)source;
    EACH_MEMBER (member, cluster) {
        ExtraRows rows = member - cluster->members == shown.host ? shown.rows : 0;
        if ((member->wanted ^ rows) & CONNECT_EXTRA_ROWS)
            source->wake_at = clock_monotonic();
        member->wanted = rows;
    }
}

static void follow_stacks(Source *source, size_t host, const PidList *pids)
{
    Member *member = &((Cluster *)source)->members[host];
    if (pids->count && !member->wants_stacks)
        source->wake_at = clock_monotonic();
    member->wants_stacks = pids->count;
    connection_follow_stacks(&member->connection, pids);
}

static double retry_seconds(const Source *source, size_t host)
{
    const Connection *connection = &((const Cluster *)source)->members[host].connection;
    return !connection->is_open ? MAX(connection->retry_at - clock_monotonic(), 0) : 0;
}

static const SourceMethods methods = {.step = step,
                                      .close = close_cluster,
                                      .follow_stacks = follow_stacks,
                                      .show = show,
                                      .retry_seconds = retry_seconds};

Source *source_open_cluster(ClusterPlan plan, Demand demand, Error *error)
{
    Cluster *cluster = malloc(sizeof *cluster);
    if (!cluster) {
        ARRAY_FREE(plan.hosts);
        error_out_of_memory(error);
        return NULL;
    }
    io_allow_most_descriptors();
    *cluster = (Cluster){
        .source = {&methods, demand, poller_open(), .brings_findings = true},
        .plan = plan,
        .base = http_base_new(),
        .members = calloc(plan.hosts.count, sizeof(Member)),
        .snapshots = calloc(plan.hosts.count, sizeof(Snapshot)),
    };
    if (cluster->source.fd < 0 || !cluster->base || !cluster->members || !cluster->snapshots ||
        !hosts_detector_init(&cluster->detector, plan.hosts.count, demand.interval, plan.window)) {
        error_set(error, ERROR_FAILURE, "cannot watch the hosts: %s", strerror(errno));
        cluster->plan.hosts.count = 0;
        close_cluster(&cluster->source);
        return NULL;
    }
    for (size_t i = 0; i < plan.hosts.count; i++)
        cluster->members[i].connection = (Connection){&plan.hosts.items[i], &cluster->plan.connect,
                                                      cluster->source.fd, cluster->base};
    cluster->source.hosts = (Hosts){cluster->snapshots, plan.hosts.count};
    source_hurry(&cluster->source);
    return &cluster->source;
}
