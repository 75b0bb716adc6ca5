#include "source/cluster.h"

#include "model/findings/across_hosts.h"
#include "os/clock.h"
#include "os/io.h"
#include "source/remote/link.h"

#include <errno.h>
#include <sys/epoll.h>

#include <unistd.h>

/* In seconds. */
#define DIAL_PACE 0.01  /* between connections, as a jump host drops logins that come in a burst */
#define FIRST_WAIT 0.5  /* of an endless watch, for all hosts to answer */
#define LATE_ANSWER 1.0 /* by which a window's snapshot waits for the hosts' next ones */

enum {
    EVENTS_AT_ONCE = 256
};

typedef struct {
    Link link;
    MetricGroups wanted; /* beyond the source's demand */
} Member;

typedef struct {
    Source source;
    ClusterPlan plan;
    Member *members;
    Snapshot *snapshots; /* one for each member */
    HostsAnalyst analyst;
    double next_dial_at;
    bool has_begun, filter_checked;
} Cluster;

#define EACH_MEMBER(member, cluster)                                                               \
    for (Member *member = (cluster)->members;                                                      \
         member < (cluster)->members + (cluster)->plan.hosts.count; member++)

static void receive(const Cluster *cluster, double now)
{
    struct epoll_event events[EVENTS_AT_ONCE];
    for (size_t heard = 0; heard < cluster->plan.hosts.count; heard += EVENTS_AT_ONCE) {
        int count = epoll_wait(cluster->source.fd, events, EVENTS_AT_ONCE, 0);
        for (int i = 0; i < count; i++)
            link_receive(events[i].data.ptr, now);
        if (count < EVENTS_AT_ONCE)
            return;
    }
}

/* Dials the host if it is time to. Returns when it next needs looking after. */
static double look_after(Cluster *cluster, Member *member, double now)
{
    Link *link = &member->link;
    Demand demand = cluster->source.demand;
    demand.groups |= member->wanted;
    if (link->host->reach == REACH_SSH && link->extras != (demand.groups & DIAL_EXTRA_GROUPS))
        link_hang_up(link);

    double deadline = link_check_silence(link, now);
    bool had_its_chance = link->dialled_at > 0 && cluster->plan.window != ANALYST_UNLIMITED;
    if (link->fd >= 0 || had_its_chance)
        return deadline;
    double dial_at = MAX(link->retry_at, cluster->next_dial_at);
    if (now < dial_at || link->child.pid) /* the last one has not quite gone */
        return MAX(dial_at, now + DIAL_PACE);
    link_dial(link, &demand, now);
    cluster->next_dial_at = now + DIAL_PACE;
    return now;
}

static bool all_are_settled(const Cluster *cluster)
{
    EACH_MEMBER (member, cluster)
        if (!link_is_settled(&member->link))
            return false;
    return true;
}

/* A watch that ends waits for every host, each of which has its own deadline at first. */
static double next_snapshot_at(const Cluster *cluster)
{
    double due_at = cluster->source.due_at;
    if (cluster->plan.window == ANALYST_UNLIMITED)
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
        if (!host->gpus.count && cluster->plan.window == ANALYST_UNLIMITED)
            return true;
        if (host->gpus.count && filter_check(&cluster->plan.filter, host, &mismatch))
            return cluster->filter_checked = true;
    }
    if (mismatch.kind)
        *error = mismatch;
    return !mismatch.kind;
}

static const Link *find_twin(const Cluster *cluster, const Link *link)
{
    EACH_MEMBER (member, cluster)
        if (&member->link != link &&
            text_equal(buffer_text(&member->link.machine), buffer_text(&link->machine)))
            return &member->link;
    return NULL;
}

/* A machine that was given under two names counts once, under the first to answer. */
static bool describe_host(const Cluster *cluster, Link *link, Snapshot *host, double now)
{
    bool was_identified = link->machine.length;
    bool is_current = link_describe(link, host, now);
    const Link *twin = !was_identified && link->machine.length ? find_twin(cluster, link) : NULL;
    if (!twin)
        return is_current;
    link_give_way(link, twin, now);
    return link_describe(link, host, now);
}

static SourceEvent take_snapshot(Cluster *cluster, Snapshot *whole, double now, Error *error)
{
    Hosts hosts = source_hosts(&cluster->source, whole);
    double time = clock_unix();
    for (size_t i = 0; i < hosts.count; i++) {
        Snapshot *host = &hosts.items[i];
        if (!describe_host(cluster, &cluster->members[i].link, host, now))
            host->time = time;
        host->uptime = now;
    }
    if (!check_filter(cluster, hosts, error))
        return SOURCE_FAILED;
    hosts_analyst_examine(&cluster->analyst, hosts.items, whole);
    ARRAY_EACH (host, hosts)
        filter_apply(&cluster->plan.filter, host);
    hosts_analyst_merge(&cluster->analyst, hosts.items, whole);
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
        double next_at = look_after(cluster, member, now);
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
        link_free(&cluster->members[i].link);
        snapshot_free(&cluster->snapshots[i]);
    }
    hosts_analyst_free(&cluster->analyst);
    ARRAY_FREE(cluster->plan.hosts);
    if (source->fd >= 0)
        close(source->fd);
    free(cluster->members);
    free(cluster->snapshots);
    free(cluster);
}

static const SourceMethods methods = {.step = step, .close = close_cluster};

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
        .source = {&methods, demand, epoll_create1(EPOLL_CLOEXEC), .brings_findings = true},
        .plan = plan,
        .members = calloc(plan.hosts.count, sizeof(Member)),
        .snapshots = calloc(plan.hosts.count, sizeof(Snapshot)),
    };
    if (cluster->source.fd < 0 || !cluster->members || !cluster->snapshots ||
        !hosts_analyst_init(&cluster->analyst, plan.hosts.count, demand.interval, plan.window)) {
        error_set(error, ERROR_FAILURE, "cannot watch the hosts: %s", strerror(errno));
        cluster->plan.hosts.count = 0;
        close_cluster(&cluster->source);
        return NULL;
    }
    for (size_t i = 0; i < plan.hosts.count; i++)
        cluster->members[i].link =
            (Link){&plan.hosts.items[i], &cluster->plan.dial, cluster->source.fd, -1};
    source_hurry(&cluster->source);
    return &cluster->source;
}

bool source_is_cluster(const Source *source)
{
    return source->methods == &methods;
}

Hosts source_hosts(Source *source, Snapshot *latest)
{
    const Cluster *cluster = (Cluster *)source;
    return source_is_cluster(source) ? (Hosts){cluster->snapshots, cluster->plan.hosts.count}
                                     : (Hosts){latest, 1};
}

const Filter *cluster_filter(const Source *source)
{
    return &((const Cluster *)source)->plan.filter;
}

void cluster_ask_host(Source *source, size_t position, MetricGroups groups)
{
    Member *member = &((Cluster *)source)->members[position];
    if ((member->wanted ^ groups) & DIAL_EXTRA_GROUPS)
        source->wake_at = clock_monotonic();
    member->wanted = groups;
}

double cluster_retry_seconds(const Source *source, size_t position)
{
    const Link *link = &((const Cluster *)source)->members[position].link;
    return link->fd < 0 ? MAX(link->retry_at - clock_monotonic(), 0) : 0;
}
