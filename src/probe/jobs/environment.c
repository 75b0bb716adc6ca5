#include "probe/jobs/environment.h"

#include "base/text.h"

#include "probe/jobs/launchers.h"
#include <string.h>

enum {
    LONGEST_ENTRY = 1024,
    MOST_KEPT_BYTES = 16384
};

/* Beside those that launchers.c names. */
static const char *const names[] = {
    "CUDA_VISIBLE_DEVICES",
    "ROCR_VISIBLE_DEVICES",
    "HIP_VISIBLE_DEVICES",
    "ZE_AFFINITY_MASK",
    "ENVIRONMENT",
    "JPY_SESSION_NAME",
    "LSB_JOBID",
    "LSB_JOBINDEX",
    "MASTER_ADDR",
    "PBS_JOBID",
    "RAY_JOB_ID",
    "RAY_RAYLET_PID",
    "SLURM_ARRAY_JOB_ID",
    "SLURM_ARRAY_TASK_ID",
    "SLURM_JOB_ID",
    "__DASK_PARENT_PID",

    /* Names. */
    "SLURM_JOB_NAME",
    "SLURM_JOB_ACCOUNT",
    "PBS_JOBNAME",
    "PBS_ACCOUNT",
    "LSB_JOBNAME",
    "LSB_PROJECT_NAME",
    "HOSTNAME",
    "POD_NAME",
    "POD_NAMESPACE",
    "CONTAINER_NAME",
    "APPTAINER_NAME",
    "SINGULARITY_NAME",

    /* Allocations. */
    "SLURM_JOB_GPUS",
    "SLURM_STEP_GPUS",
    "SLURM_JOB_NUM_NODES",
    "CUDA_VISIBLE_DEVICES_ORIG",
};
#define NUMBERED_NAME "SLURM_JOB_ID_HET_GROUP_"

static bool is_among(Span name, const char *const *list, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (list[i] && *list[i] == *name.start && span_is(name, list[i]))
            return true;
    return false;
}

static bool is_of_interest(const char *entry)
{
    Span name = {entry, strcspn(entry, "=")};
    for (const Launcher *row = launchers; row < launchers + launcher_count; row++) {
        const char *own[] = {row->marker,     row->id,       row->rank,
                             row->local_rank, row->size,     row->size_otherwise,
                             row->local_size, row->node_rank};
        if (is_among(name, own, COUNT_OF(own)))
            return true;
    }
    size_t stem = strlen(NUMBERED_NAME);
    return is_among(name, names, COUNT_OF(names)) ||
           (span_starts_with(name, NUMBERED_NAME) &&
            parse_index((Span){entry + stem, name.length - stem}, &(int){0}));
}

void job_environment_keep(Buffer *kept, const char *entries, size_t size)
{
    for (const char *end; size && (end = memchr(entries, '\0', size));) {
        size_t length = (size_t)(end - entries) + 1;
        if (length <= LONGEST_ENTRY && kept->length < MOST_KEPT_BYTES && is_of_interest(entries))
            buffer_add(kept, entries, length);
        entries += length;
        size -= length;
    }
}

const char *job_environment_get(const Buffer *kept, const char *name)
{
    size_t length = name ? strlen(name) : 0;
    for (size_t at = 0; name && at < kept->length; at += strlen(kept->data + at) + 1) {
        const char *entry = kept->data + at;
        if (strncmp(entry, name, length) == 0 && entry[length] == '=')
            return entry + length + 1;
    }
    return NULL;
}
