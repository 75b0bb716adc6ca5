#include "probe/jobs/attribution.h"

#include "base/text.h"
#include "probe/jobs/workers.h"

const char *job_subject_variable(const JobSubject *subject, const char *name)
{
    const char *value = job_environment_get(&subject->clues->environment, name);
    return value && *value ? value : NULL;
}

static Value number_in(const JobSubject *subject, const char *variable)
{
    ValueStatus readable = subject->clues->environment_status;
    const char *text = job_subject_variable(subject, variable);
    int number;
    if (text && parse_index(span_of(text), &number))
        return value_number(number);
    return value_unknown(readable == VALUE_KNOWN ? VALUE_UNSUPPORTED : readable);
}

/* sbatch gives its script a rank and a task count, though the script is not one of the tasks. */
static bool is_batch_script(const JobSubject *subject)
{
    const char *step = subject->clues->cgroup.step;
    const char *kind = job_subject_variable(subject, "ENVIRONMENT");
    int number;
    if (*step)
        return !parse_index(span_of(step), &number);
    return !job_subject_variable(subject, "SLURM_STEP_ID") && kind && text_equal(kind, "BATCH");
}

/* Whether Slurm's rank is just that of a script, a shell or a head process that started the work.
 */
static bool outgrows_slurm(const JobSubject *subject)
{
    const Attribution *parent = subject->parent;
    Value tasks = number_in(subject, "SLURM_STEP_NUM_TASKS");
    if (!value_known(tasks))
        tasks = number_in(subject, "SLURM_NTASKS");
    bool has_more_ranks = job_subject_variable(subject, "RANK") &&
                          value_or_nan(number_in(subject, "WORLD_SIZE")) > value_or_nan(tasks);
    return is_batch_script(subject) || has_more_ranks || (parent && parent->task[0]);
}

static bool is_marked(const JobSubject *subject, const Launcher *launcher)
{
    return job_subject_variable(subject, launcher->marker) &&
           job_subject_variable(subject, launcher->rank) &&
           !(text_equal(launcher->name, "slurm") && outgrows_slurm(subject));
}

/* The first launcher that the environment shows. Failing that, the one that started the process. */
static const Launcher *find_launcher(const JobSubject *subject)
{
    const Launcher *starter = subject->parent ? subject->parent->starter : NULL;
    for (const Launcher *launcher = launchers; launcher < launchers + launcher_count; launcher++) {
        bool started = launcher == starter && job_subject_variable(subject, launcher->rank);
        if (started || is_marked(subject, launcher))
            return launcher;
    }
    return starter;
}

static Value local_rank_argument(const char *command)
{
    const char *digits = text_after(command, " --local_rank=");
    if (!digits)
        digits = text_after(command, " --local-rank=");
    int number;
    return digits && parse_index((Span){digits, strcspn(digits, " ")}, &number)
               ? value_number(number)
               : (Value){0};
}

static void read_ranks(const JobSubject *subject, const Launcher *launcher, Attribution *result)
{
    result->rank = number_in(subject, launcher->rank);
    result->local_rank = result->world_size = number_in(subject, NULL);

    /* An outer launcher that agrees on the rank may know what the inner one leaves out. */
    for (const Launcher *row = launcher; row < launchers + launcher_count; row++) {
        bool agrees = is_marked(subject, row) &&
                      value_same_number(number_in(subject, row->rank), result->rank);
        if (row != launcher && !agrees)
            continue;
        if (!value_known(result->local_rank))
            result->local_rank = number_in(subject, row->local_rank);
        if (!value_known(result->world_size))
            result->world_size = number_in(subject, row->size);
        if (!value_known(result->world_size))
            result->world_size = number_in(subject, row->size_otherwise);
    }

    Value argument = local_rank_argument(subject->command);
    if (!value_known(result->local_rank) && value_known(argument))
        result->local_rank = argument;
}

/* What a launch is called on every host that it runs on, where a pid would differ. */
static void name_across_hosts(const JobSubject *subject, Attribution *result)
{
    const char *namespace = job_subject_variable(subject, "PMIX_NAMESPACE");
    const char *address = job_subject_variable(subject, "MASTER_ADDR");
    const char *port = job_subject_variable(subject, "MASTER_PORT");
    const char *application = job_subject_variable(subject, "PALS_APID");
    const char *control_port = subject->parent ? subject->parent->control_port : "";
    char *name = result->cluster_step;
    size_t size = sizeof result->cluster_step;
    if (text_equal(result->launcher, "slurm"))
        text_format(name, size, "step %s", result->step);
    else if (namespace)
        text_copy(name, size, namespace);
    else if (address && port)
        text_format(name, size, "%s:%s", address, port);
    else
        text_copy(name, size, *control_port || !application ? control_port : application);
    if (*name)
        text_format(result->cluster_job_id, sizeof result->cluster_job_id, "%s:%s",
                    result->launcher, name);
}

static void join_launch(const JobSubject *subject, const Launcher *launcher, Attribution *result)
{
    result->launcher = launcher->name;
    result->is_member = true;
    read_ranks(subject, launcher, result);

    const Attribution *parent = subject->parent;
    const char *id = job_subject_variable(subject, launcher->id);
    if (id && text_equal(id, "none")) /* torchrun's default */
        id = NULL;

    /* Orphans of different launches may have been adopted by the same parent. */
    bool has_starter = parent && parent->starter;
    if (!id && !has_starter)
        id = job_subject_variable(subject, "MASTER_PORT");
    if (id)
        text_copy(result->step, sizeof result->step, id);
    else if (parent && parent->is_member && text_equal(parent->launcher, launcher->name))
        text_copy(result->step, sizeof result->step, parent->step);
    else
        text_format(result->step, sizeof result->step, "%d",
                    has_starter         ? parent->starter_pid
                    : subject->ppid > 1 ? subject->ppid
                                        : subject->pid);
    text_format(result->job_id, sizeof result->job_id, "%s:%s", launcher->name, result->step);
    name_across_hosts(subject, result);
}

/* The scheduler's id names the job whatever runs inside it, since that is what users look up. */
static void name_after_scheduler(const JobSubject *subject, Attribution *result)
{
    const Cgroup *cgroup = &subject->clues->cgroup;
    for (const Scheduler *row = schedulers; row < schedulers + scheduler_count; row++) {
        const char *id = job_subject_variable(subject, row->id);
        if (!id && cgroup->scheduler && text_equal(cgroup->scheduler, row->name))
            id = cgroup->job;
        if (!id)
            continue;

        int index = value_int(number_in(subject, row->array_index));
        if (index > 0)
            text_format(result->job_id, sizeof result->job_id, "%s:%s[%d]", row->name, id, index);
        else
            text_format(result->job_id, sizeof result->job_id, "%s:%s", row->name, id);
        text_copy(result->cluster_job_id, sizeof result->cluster_job_id, result->job_id);
        if (!result->launcher)
            result->launcher = row->name;
        if (!result->step[0])
            text_copy(result->step, sizeof result->step, cgroup->step);
        return;
    }
}

void attribution_decide(const JobSubject *subject, Attribution *attribution)
{
    const Attribution *parent = subject->parent;
    const Launcher *starts = launcher_started_by(subject->name, subject->command);
    const Launcher *launcher = starts ? NULL : find_launcher(subject);

    /* A child that cleared its environment, or whose title wiped it, still belongs to its rank. */
    bool speaks_for_itself = launcher && job_subject_variable(subject, launcher->rank);
    bool folds = parent && parent->is_member && !speaks_for_itself && !starts;
    Attribution result = {0};
    if (folds)
        result = *parent;
    else if (launcher)
        join_launch(subject, launcher, &result);

    bool is_fork = folds && text_equal(subject->command, subject->parent_command);
    if (!is_fork)
        workers_recognise(subject, &result);
    name_after_scheduler(subject, &result);

    result.starter = starts ? starts : parent ? parent->starter : NULL;
    result.starter_pid = starts ? subject->pid : parent ? parent->starter_pid : 0;
    const char *port = starts ? text_after(subject->command, " --control-port ") : NULL;
    if (!starts && parent)
        port = parent->control_port;
    text_copy_span(result.control_port, sizeof result.control_port,
                   (Span){port, port ? strcspn(port, " ") : 0});
    *attribution = result;
}

bool attribution_wants_folder(const char *command)
{
    return workers_is_ray_title(command);
}

static Value number_or(Value number, ValueStatus otherwise)
{
    return number.status == VALUE_NONE ? value_unknown(otherwise) : number;
}

void attribution_describe(const Attribution *attribution, const JobClues *clues, Process *process)
{
    /* Without the environment, finding nothing does not prove that there is nothing. */
    ValueStatus absent = clues->environment_status == VALUE_KNOWN  ? VALUE_NONE
                         : clues->environment_status == VALUE_NONE ? VALUE_STALE
                                                                   : clues->environment_status;
    process->job_id = value_text_if_any(attribution->job_id, absent);
    process->job_step = value_text_if_any(attribution->step, absent);
    process->cluster_job_id = value_text_if_any(attribution->cluster_job_id, absent);
    process->cluster_step = value_text_if_any(attribution->cluster_step, absent);
    process->launcher = value_text_if_any(attribution->launcher, absent);
    process->task = value_text_if_any(attribution->task, VALUE_NONE);
    process->trial_id = value_text_if_any(attribution->trial, absent);
    process->rank = number_or(attribution->rank, absent);
    process->local_rank = number_or(attribution->local_rank, absent);
    process->world_size = number_or(attribution->world_size, absent);

    process->container_id = value_text_if_any(clues->cgroup.container, VALUE_NONE);
    process->container_runtime = value_text_if_any(clues->cgroup.runtime, VALUE_NONE);
    process->pod_uid = value_text_if_any(clues->cgroup.pod, VALUE_NONE);

    const char *visible = job_environment_get(&clues->environment, "CUDA_VISIBLE_DEVICES");
    process->visible_devices = visible ? value_text(visible) : value_unknown(absent);
}

void job_clues_free(JobClues *clues)
{
    buffer_free(&clues->environment);
}
