#include "probe/jobs/container_names.h"

#include "base/text.h"
#include "os/names.h"

void container_names_read_mounts(JobEvidence *evidence, const char *mounts)
{
    char marker[64];
    text_format(marker, sizeof marker, "/%s/containers/", evidence->cgroup.pod);
    const char *name = text_after(mounts, marker);
    if (name)
        text_copy_span(evidence->pod_container, sizeof evidence->pod_container,
                       (Span){name, strcspn(name, "/ \n")});
}

static const char *variable(const JobEvidence *evidence, const char *name)
{
    const char *value = job_environment_get(&evidence->environment, name);
    return value && *value ? value : NULL;
}

/* Unless it was given one, a container is called by the start of its id, or by the machine's name
 * where it shares the network. */
static const char *chosen_host_name(const JobEvidence *evidence)
{
    const char *name = variable(evidence, "HOSTNAME");
    return name && !text_starts_with(evidence->cgroup.container, name) &&
                   !text_equal(name, names_own_host().text)
               ? name
               : NULL;
}

void container_names_describe(const JobEvidence *evidence, Process *process)
{
    const Cgroup *cgroup = &evidence->cgroup;
    ValueStatus unnamed =
        evidence->environment_status == VALUE_DENIED ? VALUE_DENIED : VALUE_UNSUPPORTED;
    const char *name = variable(evidence, "APPTAINER_NAME");
    name = name ? name : variable(evidence, "SINGULARITY_NAME");
    if (cgroup->pod[0]) {
        const char *pod = variable(evidence, "POD_NAME");
        process->pod_name = value_text_if_any(pod ? pod : chosen_host_name(evidence), unnamed);
        process->pod_namespace = value_text_if_any(variable(evidence, "POD_NAMESPACE"), unnamed);
        name = evidence->pod_container[0] ? evidence->pod_container : name;
    }
    if (!name && cgroup->container[0])
        name = variable(evidence, "CONTAINER_NAME");
    if (!name && cgroup->container[0] && !cgroup->pod[0])
        name = chosen_host_name(evidence);
    process->container_name = value_text_if_any(name, cgroup->container[0] ? unnamed : VALUE_NONE);
}
