#include "probe/jobs/workers.h"

#include "base/format.h"
#include "model/commands/command.h"

#define HEX_DIGITS "0123456789abcdef"
#define RAY_TITLE "ray::"

static void join(Attribution *attribution, const char *launcher, const char *prefix, const char *id)
{
    /* An MPI rank keeps its rank. Slurm's rank does not count: the task just hosts the worker. */
    if (value_known(attribution->rank) && !text_equal(attribution->launcher, "slurm"))
        return;
    attribution->rank = attribution->local_rank = attribution->world_size = (Value){0};
    attribution->launcher = launcher;
    attribution->is_member = true;
    attribution->step[0] = attribution->cluster_job_id[0] = attribution->cluster_step[0] = '\0';
    text_format(attribution->job_id, sizeof attribution->job_id, "%s:%s", prefix, id);
}

bool workers_is_ray_title(const char *command)
{
    return text_starts_with(command, RAY_TITLE);
}

/* The folder ends in NAME_TRIALID_INDEX_..., where an id is like 5f3a1_00002 or 9c4e07b2. */
static Span find_trial_id(const char *folder)
{
    const char *name = text_after(folder, "/working_dirs/");
    for (const char *id = name; id && (id = text_after(id, "_"));) {
        size_t length = strspn(id, HEX_DIGITS);
        if (length == 5 && id[5] == '_' && strspn(id + 6, "0123456789") == 5)
            length = 11;
        else if (length != 8)
            continue;
        if (id[length] == '_' && id[length + 1] >= '0' && id[length + 1] <= '9')
            return (Span){id, length};
    }
    return (Span){0};
}

static void join_ray(const JobSubject *subject, Attribution *attribution)
{
    text_copy_span(attribution->trial, sizeof attribution->trial, find_trial_id(subject->folder));
    if (attribution->trial[0]) {
        text_format(attribution->task, sizeof attribution->task, "trial %s", attribution->trial);
        join(attribution, "ray", "tune", attribution->trial);
        return;
    }

    /* RAY_JOB_ID is a placeholder in workers that were started ahead of their job. */
    Formatted parent = format_fixed(subject->ppid, 0);
    const char *id = job_subject_variable(subject, "RAY_JOB_ID");
    if (!id || text_equal(id, "ffffffff"))
        id = job_subject_variable(subject, "RAY_RAYLET_PID");
    text_copy(attribution->task, sizeof attribution->task, subject->command + strlen(RAY_TITLE));
    join(attribution, "ray", "ray", id ? id : parent.text);
}

static bool is_dask_command(const char *command)
{
    Span program = command_program(&command);
    return span_is(program, "dask-worker") || span_is(program, "dask-cuda-worker") ||
           span_is(program, "distributed.cli.dask_worker") ||
           (span_is(program, "dask") &&
            (text_starts_with(command, " worker") || text_starts_with(command, " cuda worker")));
}

/* Returns the pid that stands for the worker's cluster on this host, or 0 for other processes. */
static int dask_cluster_of(const JobSubject *subject)
{
    bool titled = text_starts_with(subject->command, "dask worker [");
    bool spawned = strstr(subject->command, " --multiprocessing-fork") &&
                   (job_subject_variable(subject, "__DASK_PARENT_PID") ||
                    is_dask_command(subject->parent_command));
    if (titled || spawned)
        return subject->ppid;
    return is_dask_command(subject->command) ? subject->pid : 0;
}

static void join_dask(const JobSubject *subject, int cluster, Attribution *attribution)
{
    const char *address = text_after(subject->command, "dask worker [");
    if (address)
        text_format(attribution->task, sizeof attribution->task, "worker %.*s",
                    (int)strcspn(address, "]"), address);
    else
        text_format(attribution->task, sizeof attribution->task, "worker %d", subject->pid);
    join(attribution, "dask", "dask", format_fixed(cluster, 0).text);
}

static bool is_kernel(const char *command)
{
    Span program = command_program(&command);
    return span_starts_with(program, "ipykernel") || span_is(program, "colab_kernel_launcher");
}

static void join_notebook(const JobSubject *subject, Attribution *attribution)
{
    const char *session = job_subject_variable(subject, "JPY_SESSION_NAME");
    text_copy_span(attribution->task, sizeof attribution->task,
                   span_basename(span_of(session ? session : "notebook")));
    join(attribution, "jupyter", "jupyter", format_fixed(subject->pid, 0).text);
}

void workers_recognise(const JobSubject *subject, Attribution *attribution)
{
    /* What a Dask worker spawns inherits its marks, and is part of it. */
    const Attribution *parent = subject->parent;
    bool within_dask_worker = parent && parent->is_member && text_equal(parent->launcher, "dask") &&
                              !is_dask_command(subject->parent_command);
    int dask_cluster = within_dask_worker ? 0 : dask_cluster_of(subject);

    if (workers_is_ray_title(subject->command))
        join_ray(subject, attribution);
    else if (dask_cluster)
        join_dask(subject, dask_cluster, attribution);
    else if (is_kernel(subject->command))
        join_notebook(subject, attribution);
}
