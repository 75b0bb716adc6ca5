#include "probe/jobs/environment.h"

#include "base/text.h"

#include <string.h>

enum {
    LONGEST_ENTRY = 1024,
    MOST_KEPT_BYTES = 16384
};

static bool is_of_interest(const char *entry)
{
    static const char *const prefixes[] = {
        "CUDA_VISIBLE_DEVICES=",
        "ENVIRONMENT=",
        "JPY_",
        "LOCAL_RANK=",
        "LSB_JOB",
        "MASTER_",
        "MPI_LOCAL",
        "MV2_COMM_WORLD_",
        "NODE_RANK=",
        "OMPI_COMM_WORLD_",
        "PALS_",
        "PBS_JOBID=",
        "PMI_",
        "PMIX_NAMESPACE=",
        "PMIX_RANK=",
        "RANK=",
        "RAY_JOB_ID=",
        "RAY_RAYLET_PID=",
        "SLURM_ARRAY_JOB_ID=",
        "SLURM_ARRAY_TASK_ID=",
        "SLURM_JOB_ID=",
        "SLURM_JOB_ID_HET_GROUP_",
        "SLURM_LOCALID=",
        "SLURM_NTASKS=",
        "SLURM_PROCID=",
        "SLURM_STEP_",
        "TORCHELASTIC_RUN_ID=",
        "WORLD_SIZE=",
        "__DASK_PARENT_PID=",
    };
    TABLE_EACH (prefix, prefixes)
        if (**prefix == *entry && text_starts_with(entry, *prefix))
            return true;
    return false;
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
