#include "model/findings/across_hosts.h"

#include "model/findings/kinds.h"
#include "model/jobs/jobs.h"
#include "model/jobs/launches.h"
#include "model/snapshot/lookup.h"

bool hosts_detector_init(HostsDetector *detector, size_t host_count, double interval, double window)
{
    const Detector fresh = {.window = window, .reports_at_once = window == 0};
    *detector =
        (HostsDetector){.of_hosts = malloc(host_count * sizeof fresh),
                        .coarsest = 1.01 * MAX(interval, MIN(DETECTOR_LONGEST_STEP, window / 2)),
                        .of_launches = fresh,
                        .merger.spans_hosts = true};
    while (detector->of_hosts && detector->host_count < host_count)
        detector->of_hosts[detector->host_count++] = fresh;
    return detector->of_hosts;
}

/* A launch that spans hosts is judged over all its ranks, so one host's verdict on it is dropped.
 */
static bool is_judged_across(const HostsDetector *detector, Lookup *host, const Finding *finding)
{
    int kind = value_int(finding->kind);
    bool compares_ranks = kind == FINDING_STRAGGLER ||
                          (finding_is_about_job(finding) && kind != FINDING_MEMORY_GROWING);
    if (!compares_ranks || detector->of_launches.window == 0)
        return false;
    const Process *rank = lookup_subject(host, finding);
    for (size_t i = 0; !rank && i < host->snapshot->processes.count; i++) {
        const Process *process = &host->snapshot->processes.items[i];
        rank = value_same_text(process->job_id, finding->job_id) && value_known(process->rank)
                   ? process
                   : NULL;
    }
    return rank && value_known(rank->cluster_step);
}

/* The host has often watched for longer, so its own findings are kept. Ours are added where it has
 * none. */
static void examine_host(HostsDetector *detector, Detector *own, Snapshot *host)
{
    if (!host->gpus.count || host->interval > detector->coarsest ||
        snapshot_has_finding(host, FINDING_HOST_UNREACHABLE, NULL)) {
        jobs_derive(host);
        return;
    }
    FindingList other = {0};
    SWAP(other, host->findings);
    detector_examine(own, host);
    SWAP(other, host->findings);
    findings_add_missing(&host->findings, &other);
    ARRAY_FREE(other);

    Lookup lookup = {host};
    ARRAY_KEEP(finding, host->findings, !is_judged_across(detector, &lookup, finding));
    lookup_free(&lookup);
}

static void merge_hosts(HostsDetector *detector, const Snapshot *hosts, double coarsest,
                        Snapshot *whole)
{
    snapshot_clear(whole);
    for (size_t i = 0; i < detector->host_count; i++)
        if (hosts[i].interval <= coarsest)
            merger_add(&detector->merger, whole, &hosts[i]);
    whole->uptime = hosts->uptime;
}

void hosts_detector_examine(HostsDetector *detector, Snapshot *hosts, Snapshot *scratch)
{
    launches_unite(hosts, detector->host_count);
    for (size_t i = 0; i < detector->host_count; i++)
        examine_host(detector, &detector->of_hosts[i], &hosts[i]);

    merge_hosts(detector, hosts, detector->coarsest, scratch);
    ARRAY_KEEP(process, scratch->processes,
               value_known(process->rank) && value_known(process->cluster_step));
    detector_examine_launches(&detector->of_launches, scratch);

    for (Snapshot *host = hosts; host < hosts + detector->host_count; host++) {
        ARRAY_EACH (finding, scratch->findings) {
            if (!value_same_text(finding->host, host->host.name))
                continue;
            Finding own = *finding;
            own.gpu = snapshot_own_gpu_index(scratch, finding->gpu);
            snapshot_adopt_texts(host, &finding_scope, &own);
            if (value_known(own.message))
                ARRAY_ADD(host->findings, own);
        }
        findings_settle(host);
    }
}

void hosts_detector_merge(HostsDetector *detector, const Snapshot *hosts, Snapshot *whole)
{
    merge_hosts(detector, hosts, INFINITY, whole);
    jobs_derive(whole);
    findings_settle(whole);

    size_t silent = 0;
    whole->origin = ORIGIN_LIVE;
    for (const Snapshot *host = hosts; host < hosts + detector->host_count; host++) {
        silent += value_int(host->host.state) != HOST_OK;
        whole->origin = host->origin == ORIGIN_DEMO ? ORIGIN_DEMO : whole->origin;
    }
    whole->host.state = value_number(silent ? HOST_STALE : HOST_OK);
    if (silent)
        whole->host.error = snapshot_printf(whole, "%zu of %zu hosts %s not answering", silent,
                                            detector->host_count, silent == 1 ? "is" : "are");
}

void hosts_detector_free(HostsDetector *detector)
{
    for (size_t i = 0; i < detector->host_count; i++)
        detector_free(&detector->of_hosts[i]);
    free(detector->of_hosts);
    detector_free(&detector->of_launches);
    merger_free(&detector->merger);
}
