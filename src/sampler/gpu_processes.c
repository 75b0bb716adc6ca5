#include "sampler/gpu_processes.h"

#include "probe/system/holders.h"
#include "probe/system/task_jobs.h"

/* One process on one GPU, however many of its threads the driver listed. */
typedef struct {
    GpuClient client;
    Task *task; /* NULL where the pid is not resolved */
    const ClientUsage *sample;
    bool lookup_failed; /* the driver could not find this thread's process, so it gave no figures */
} Member;

typedef ARRAY(Member) Members;

Process gpu_processes_describe(GpuProcesses *processes, Task *task, const Snapshot *snapshot)
{
    Process process = {0};
    tasks_describe(&processes->tasks, task, snapshot->host.memory_total_bytes, &process);
    if (snapshot->groups & GROUP_JOBS)
        task_jobs_describe(&processes->tasks, task, &process);
    return process;
}

static const char *explain_unresolved(const PidPolicy *policy)
{
    if (!policy->lists_resolve)
        return policy->notice;
    if (policy->lists_foreign_pids)
        return "WSL also lists processes of other PID namespaces, such as WSLg's Xwayland and "
               "other distributions' programs, which cannot be seen from here";
    return "It has no entry in /proc: it has just exited, or /proc hides other users' processes "
           "(hidepid), which root would see";
}

static Process describe_unresolved(const PidPolicy *policy, int pid)
{
    Process process = {.pid = value_number(pid), .resolved = value_number(false)};
    bool is_hidden = !policy->lists_resolve || policy->lists_foreign_pids;
    record_fill(&process_scope, &process, is_hidden ? VALUE_DENIED : VALUE_STALE);
    process.mig_uuid = (Value){0};
    process.unresolved_reason = value_text(explain_unresolved(policy));
    return process;
}

/* NULL where the pid is not known to mean a process of ours. */
static Task *find_task(GpuProcesses *processes, const PidPolicy *policy, const GpuClient *client)
{
    bool resolves =
        policy->lists_resolve || (client->is_from_procfs && !policy->reads_other_procfs);
    Task *task = resolves ? tasks_get(&processes->tasks, client->pid) : NULL;
    if (!task || !policy->lists_foreign_pids)
        return task;

    /* An unrelated process here may have the same pid. Where its files do not tell, a graphics
     * client is more likely to be WSLg's, and a compute client to be this one. */
    Value uses_gpu = holders_has_wsl_device(processes->tasks.procfs, task->pid);
    bool is_ours =
        value_known(uses_gpu) ? value_true(uses_gpu) : !(client->kinds & CLIENT_GRAPHICS);
    return is_ours ? task : NULL;
}

static const ClientUsage *find_usage(const GpuReading *reading, int pid)
{
    ARRAY_EACH (usage, reading->usage)
        if (usage->pid == pid)
            return usage;
    return NULL;
}

static Member resolve(GpuProcesses *processes, const PidPolicy *policy, const GpuReading *reading,
                      const GpuClient *client)
{
    Member member = {.client = *client, .task = find_task(processes, policy, client)};

    if (member.task)
        member.task->listed_in = processes->tasks.round;

    bool is_thread = member.task && member.task->pid != client->pid;
    member.lookup_failed =
        value_or_nan(client->memory_bytes) == 0 && (is_thread || policy->zero_memory_is_junk);
    if (member.lookup_failed)
        member.client.memory_bytes = value_unknown(VALUE_UNSUPPORTED);

    member.sample = find_usage(reading, client->pid);
    if (!member.sample && is_thread)
        member.sample = find_usage(reading, member.task->pid);
    return member;
}

static void add_member(Members *members, Member fresh)
{
    ARRAY_EACH (member, *members) {
        if (fresh.task && member->task == fresh.task) {
            /* Each thread is listed with the whole process's memory. */
            GpuClient *client = &member->client;
            client->kinds |= fresh.client.kinds;
            if (!value_known(client->memory_bytes) ||
                value_or_nan(fresh.client.memory_bytes) > client->memory_bytes.number)
                client->memory_bytes = fresh.client.memory_bytes;
            if (client->mig_uuid.status == VALUE_NONE)
                client->mig_uuid = fresh.client.mig_uuid;
            if (!member->sample || (fresh.sample && fresh.sample->sm > member->sample->sm))
                member->sample = fresh.sample;
            return;
        }
    }
    ARRAY_ADD(*members, fresh);
}

static ProcessType type_of(unsigned kinds)
{
    if (!kinds)
        return PROCESS_HOLDER;
    if (kinds & CLIENT_MPS)
        return PROCESS_MPS;
    if (kinds & CLIENT_GRAPHICS)
        return kinds & CLIENT_COMPUTE ? PROCESS_COMPUTE_AND_GRAPHICS : PROCESS_GRAPHICS;
    return PROCESS_COMPUTE;
}

/* Whether the member's sample, or the lack of one, is a reading. */
static ValueStatus usage_status(const PidPolicy *policy, const GpuReading *reading,
                                const Member *member)
{
    if (reading->usage_status != VALUE_KNOWN)
        return reading->usage_status;
    if (policy->lists_resolve != policy->samples_resolve) /* its pids are not the lists' */
        return VALUE_UNSUPPORTED;
    if (reading->usage_source == SM_FROM_FDINFO && !member->client.is_from_procfs)
        return VALUE_UNSUPPORTED;
    if (member->sample)
        return VALUE_KNOWN;
    if (member->lookup_failed || (member->client.kinds & CLIENT_MPS))
        return VALUE_UNSUPPORTED; /* its work is credited to another pid */
    return reading->absent_means_idle ? VALUE_KNOWN : VALUE_STALE;
}

static void describe_usage(Process *process, const Member *member, ValueStatus status,
                           SmSource source)
{
    process_forget_gpu_readings(process, status);
    if (status != VALUE_KNOWN)
        return;
    ClientUsage sample = member->sample ? *member->sample : (ClientUsage){0};
    process->sm_percent = value_unless_nan(sample.sm, VALUE_UNSUPPORTED);
    process->sm_source = isnan(sample.sm) ? process->sm_percent : value_number(source);
    process->memory_bus_percent = value_unless_nan(sample.memory_bus, VALUE_UNSUPPORTED);
    process->encoder_percent = value_unless_nan(sample.encoder, VALUE_UNSUPPORTED);
    process->decoder_percent = value_unless_nan(sample.decoder, VALUE_UNSUPPORTED);
}

static Value unattributed_memory(const PidPolicy *policy, const Gpu *gpu, const Members *members)
{
    Value rest = gpu->memory_used_bytes;
    if (value_true(gpu->unified_memory) || policy->shares_with_windows)
        return value_unknown(VALUE_UNSUPPORTED);
    if (!value_known(rest))
        return rest;
    if (value_int(gpu->processes_state) != LIST_OK)
        return value_unknown(gpu_lists_in_part(gpu) ? VALUE_DENIED : VALUE_UNSUPPORTED);
    ARRAY_EACH (member, *members) {
        if (!value_known(member->client.memory_bytes))
            return member->client.memory_bytes;
        rest.number -= member->client.memory_bytes.number;
    }
    return value_number(MAX(rest.number, 0));
}

static void add_listed(GpuProcesses *processes, const SampledGpu *sampled, Gpu *gpu,
                       Snapshot *snapshot)
{
    const PidPolicy *policy = &sampled->driver->pids;
    const GpuReading *reading = &sampled->result;
    Members members = {0};
    ARRAY_EACH (client, reading->clients)
        add_member(&members, resolve(processes, policy, reading, client));

    bool is_alone = members.count == 1 && reading->clients_complete && policy->lists_everyone &&
                    !value_true(gpu->mig_enabled);
    bool gpu_figure_is_its_own =
        is_alone && value_known(gpu->util_percent) &&
        (reading->usage_status == VALUE_UNSUPPORTED || reading->usage_source == SM_FROM_FDINFO);
    ARRAY_EACH (member, members) {
        Process process = member->task ? gpu_processes_describe(processes, member->task, snapshot)
                                       : describe_unresolved(policy, member->client.pid);
        process.gpu = gpu->index;
        process.gpu_uuid = gpu->uuid;
        process.type = value_number(type_of(member->client.kinds));
        describe_usage(&process, member, usage_status(policy, reading, member),
                       reading->usage_source);
        process.gpu_memory_bytes = member->client.memory_bytes;
        if (gpu_figure_is_its_own && process.sm_percent.status == VALUE_UNSUPPORTED) {
            process.sm_source = value_number(SM_FROM_DEVICE);
            process.sm_percent = gpu->util_percent;
            process.memory_bus_percent = gpu->memory_bus_percent;
        }
        process.mig_uuid = member->client.mig_uuid;
        ARRAY_ADD(snapshot->processes, process);
    }
    if (value_int(gpu->state) == GPU_OK)
        gpu->memory_unattributed_bytes = reading->clients_failed && !gpu_lists_in_part(gpu)
                                             ? value_unknown(VALUE_STALE)
                                             : unattributed_memory(policy, gpu, &members);
    if (gpu_lists_in_part(gpu))
        gpu->compute_process_count = value_unknown(VALUE_DENIED);
    else if (!gpu_hides_processes(snapshot, gpu))
        gpu->compute_process_count = value_number((double)gpu_count_computing(snapshot, gpu));
    ARRAY_FREE(members);
}

/* Whoever was on a GPU when it hung or was lost is who the user will be looking for. */
static void add_last_seen(GpuProcesses *processes, const Gpu *gpu, Snapshot *snapshot)
{
    ARRAY_EACH (seen, processes->last_seen) {
        Task *task =
            seen->gpu == value_int(gpu->index) ? tasks_get(&processes->tasks, seen->pid) : NULL;
        if (!task || task->stat.start_ticks != seen->start_ticks)
            continue;
        Process process = gpu_processes_describe(processes, task, snapshot);
        process.gpu = gpu->index;
        process.gpu_uuid = gpu->uuid;
        process.type = seen->type;
        process_forget_gpu_readings(&process, VALUE_STALE);
        ARRAY_ADD(snapshot->processes, process);
    }
}

void gpu_processes_add_clients(GpuProcesses *processes, const GpuSet *gpu_set, Snapshot *snapshot)
{
    ARRAY_EACH (gpu, snapshot->gpus) {
        const SampledGpu *source = gpu_set->gpus.items[value_int(gpu->index)];
        if (source && !value_known(snapshot->host.pid_notice))
            snapshot->host.pid_notice = value_text(source->driver->pids.notice);
        if (source && source->answered && value_int(gpu->state) != GPU_LOST)
            add_listed(processes, source, gpu, snapshot);
        else
            add_last_seen(processes, gpu, snapshot);
    }

    processes->last_seen.count = 0;
    ARRAY_EACH (process, snapshot->processes)
        if (value_true(process->resolved))
            ARRAY_ADD(processes->last_seen,
                      (LastSeen){value_int(process->gpu), value_int(process->pid),
                                 process->start_ticks.number, process->type});
    snapshot->host.unresolved_count =
        value_number((double)(snapshot->processes.count - processes->last_seen.count));
    snapshot->host.monitor_pid = processes->monitor_pid;
}
