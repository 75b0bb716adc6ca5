#include "probe/jobs/cgroup.h"

#include "base/text.h"

#include <string.h>

#define HEX_DIGITS "0123456789abcdef"

enum {
    CONTAINER_ID_LENGTH = 64,
    POD_UID_LENGTH = 36,
    LONGEST_PATH = 1024
};

static bool take(char *field, size_t size, const char *text, const char *terminators)
{
    size_t length = text ? strcspn(text, terminators) : 0;
    if (length)
        text_copy_span(field, size, (Span){text, length});
    return length > 0;
}

static void find_slurm_job(const char *path, Cgroup *cgroup)
{
    /* From Slurm 26.05 an opaque name may stand where job_N did. "system" holds its daemons. */
    const char *job = text_after(path, "/job_");
    if (!job && strstr(path, "/step_"))
        job = text_after(path, "slurmstepd.scope/");
    if (take(cgroup->job, sizeof cgroup->job, job, "/")) {
        cgroup->scheduler = "slurm";
        take(cgroup->step, sizeof cgroup->step, text_after(path, "/step_"), "/");
    }
}

static void find_job(const char *path, Cgroup *cgroup)
{
    const char *pbs = text_after(path, "pbs_jobs.service/jobid/");
    if (!pbs)
        pbs = text_after(path, "pbs_jobs.service/jobs/");
    const char *lsf = strstr(path, "/lsf/") ? text_after(path, "/job.") : NULL;

    if (strstr(path, "slurm"))
        find_slurm_job(path, cgroup);
    else if (take(cgroup->job, sizeof cgroup->job, pbs, "/"))
        cgroup->scheduler = "pbs";
    else if (take(cgroup->job, sizeof cgroup->job, lsf, "./"))
        cgroup->scheduler = "lsf";
}

static bool take_container(Cgroup *cgroup, const char *id, const char *runtime)
{
    if (!id || strspn(id, HEX_DIGITS) != CONTAINER_ID_LENGTH)
        return false;
    text_copy_span(cgroup->container, sizeof cgroup->container, (Span){id, CONTAINER_ID_LENGTH});
    cgroup->runtime = runtime;
    return true;
}

static void find_container(const char *path, Cgroup *cgroup)
{
    /* Podman's and CRI-O's monitors have "conmon-" after the marker, and so match nothing. */
    static const struct {
        const char *marker, *runtime;
    } markers[] = {
        {"cri-containerd-", "containerd"},
        {"cri-containerd:", "containerd"},
        {"nerdctl-", "containerd"},
        {"crio-", "cri-o"},
        {"libpod-", "podman"},
        {"/docker/", "docker"},
        {"docker-", "docker"},
    };
    TABLE_EACH (row, markers)
        if (take_container(cgroup, text_after(path, row->marker), row->runtime))
            return;
    const char *last = strrchr(path, '/');
    if (last && strstr(path, "kubepods"))
        take_container(cgroup, last + 1, "kubernetes");
}

static void find_pod(const char *path, Cgroup *cgroup)
{
    for (const char *uid = strstr(path, "kubepods"); uid && (uid = text_after(uid, "pod"));) {
        if (strspn(uid, HEX_DIGITS "-_") != POD_UID_LENGTH)
            continue;
        text_copy_span(cgroup->pod, sizeof cgroup->pod, (Span){uid, POD_UID_LENGTH});
        for (char *mark; (mark = strchr(cgroup->pod, '_'));) /* systemd's spelling of a dash */
            *mark = '-';
        return;
    }
}

void cgroup_parse(const char *text, Cgroup *cgroup)
{
    *cgroup = (Cgroup){0};
    for (Span line; text_next_token(&text, "\n", &line);) {
        char path[LONGEST_PATH];
        text_copy_span(path, sizeof path, line);
        find_job(path, cgroup);
        find_container(path, cgroup);
        find_pod(path, cgroup);
    }
}
