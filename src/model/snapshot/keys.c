#include "model/snapshot/keys.h"

#include "base/hash.h"

#include <inttypes.h>

ProcessKey process_key(const Process *process)
{
    return (ProcessKey){key_value(process->host),
                        value_known(process->start_ticks) ? process->start_ticks.number : -1,
                        value_int(process->pid), -1};
}

ProcessKey process_row_key(const Process *process)
{
    ProcessKey key = process_key(process);
    key.gpu = value_int(process->gpu);
    return key;
}

bool process_has_key(const Process *process, ProcessKey key)
{
    key.gpu = -1;
    return value_int(process->pid) == key.pid && key_equal(KEY(process_key(process)), KEY(key));
}

Value process_job_host(const Process *process)
{
    return value_known(process->cluster_job_id) ? (Value){0} : process->host;
}

JobKey process_job_key(const Process *process)
{
    return (JobKey){key_value(process->job_id), key_value(process->user),
                    key_value(process_job_host(process))};
}

JobKey process_launch_key(const Process *process)
{
    JobKey key = process_job_key(process);
    uint64_t step =
        key_value(value_known(process->cluster_step) ? process->cluster_step : process->job_step);
    key.id = hash_bytes(key.id, &step, sizeof step);
    key.host = value_known(process->cluster_step) ? key.host : key_value(process->host);
    return key;
}

JobKey job_key(const Job *job)
{
    return (JobKey){key_value(job->id), key_value(job->user), key_value(job->host)};
}

GpuKey gpu_key(const Snapshot *snapshot, const Gpu *gpu)
{
    return (GpuKey){key_value(gpu->uuid), key_value(snapshot_host_of(snapshot, gpu->host)),
                    value_int(gpu_own_index(gpu))};
}

/* A GPU has two entries: one for its place, and one for its UUID or else for NO_UUID there. */
enum {
    ANY_UUID,
    NO_UUID
};

static Key place_of(GpuKey key, uint64_t uuid)
{
    key.uuid = uuid;
    return KEY(key);
}

size_t gpu_index_find(const Index *index, GpuKey key)
{
    size_t position = index_find(index, key.uuid ? KEY(key.uuid) : place_of(key, ANY_UUID));
    return position != INDEX_NONE ? position : index_find(index, place_of(key, NO_UUID));
}

void gpu_index_put(Index *index, GpuKey key, size_t position)
{
    bool is_new_here = index_find(index, place_of(key, ANY_UUID)) != position;
    if (is_new_here || key.uuid) {
        index_remove(index, place_of(key, ANY_UUID));
        index_remove(index, place_of(key, NO_UUID));
        index_add(index, place_of(key, ANY_UUID), position);
        index_add(index, key.uuid ? KEY(key.uuid) : place_of(key, NO_UUID), position);
    }
}

Key mig_key(const MigInstance *mig)
{
    return (Key){{key_value(mig->uuid), value_int(mig->gpu), value_int(mig->index)}};
}

uint64_t stack_place(const Stack *stack)
{
    uint64_t parts[] = {key_value(stack->file), key_value(stack->function), value_int(stack->line),
                        key_value(stack->call)};
    return hash_bytes(HASH_START, parts, sizeof parts);
}

Key stack_key(const Stack *stack)
{
    struct {
        uint64_t host, place;
        int pid, state, waits_for, activity;
    } key = {key_value(stack->host),  stack_place(stack),          value_int(stack->pid),
             value_int(stack->state), value_int(stack->waits_for), value_int(stack->activity)};
    return KEY(key);
}

FindingKey finding_key(const Finding *finding)
{
    /* Several containers may see one GPU, and its fault is the same fault to them all. */
    bool is_about_gpu_alone = value_known(finding->gpu_uuid) && !value_known(finding->pid) &&
                              !value_known(finding->job_id);
    return (FindingKey){value_known(finding->id) ? key_value(finding->id)
                                                 : key_text(finding_id(finding, NULL).text),
                        is_about_gpu_alone ? 0 : key_value(finding->host)};
}

Key finding_subject_key(const Finding *finding)
{
    bool is_about_launch = finding_is_about_job(finding) && value_known(finding->job_id) &&
                           (value_known(finding->rank) || !value_known(finding->pid));
    if (is_about_launch)
        return (Key){{value_int(finding->kind), key_value(finding->job_id)}};
    return (Key){{value_int(finding->kind), value_int(finding->gpu), value_int(finding->pid),
                  value_known(finding->gpu) ? 0 : key_value(finding->host)}};
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
    return hash_bytes(hash, text, strlen(text) + 1);
}

static uint64_t hash_int(uint64_t hash, Value value)
{
    return hash_bytes(hash, &(int){value_int(value)}, sizeof(int));
}

Formatted finding_id(const Finding *finding, const char *part)
{
    uint64_t hash =
        hash_text(HASH_START, unit_choice_name(UNIT_FINDING_KIND, value_int(finding->kind)));

    /* A host's name and a GPU's index depend on who is looking, so a UUID is better. */
    if (value_known(finding->gpu_uuid))
        hash = hash_text(hash, finding->gpu_uuid.text);
    else
        hash = hash_int(hash_text(hash, value_text_or(finding->host, "")), finding->gpu);

    if (!part)
        part = value_known(finding->pid) ? "" : value_text_or(finding->job_id, "");
    Formatted id;
    text_format(id.text, sizeof id.text, "%016" PRIx64,
                hash_text(hash_int(hash, finding->pid), part));
    return id;
}
