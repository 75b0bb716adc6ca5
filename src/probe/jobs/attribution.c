#include "probe/jobs/attribution.h"

#include "base/text.h"
#include "probe/jobs/container_names.h"
#include "probe/jobs/schedulers.h"
#include "probe/jobs/servers.h"
#include "probe/jobs/workers.h"

const char *job_subject_variable(const JobSubject *subject, const char *name)
{
    const char *value = job_environment_get(&subject->evidence->environment, name);
    return value && *value ? value : NULL;
}

Value job_subject_number(const JobSubject *subject, const char *variable)
{
    ValueStatus readable = subject->evidence->environment_status;
    const char *text = job_subject_variable(subject, variable);
    int number;
    if (text && parse_index(span_of(text), &number))
        return value_number(number);
    return value_unknown(readable == VALUE_KNOWN ? VALUE_UNSUPPORTED : readable);
}

/* Whether Slurm's rank is just that of a script, a shell or a head process that started the work.
 */
static bool outgrows_slurm(const JobSubject *subject)
{
    const Attribution *parent = subject->parent;
    Value tasks = job_subject_number(subject, "SLURM_STEP_NUM_TASKS");
    if (!value_known(tasks))
        tasks = job_subject_number(subject, "SLURM_NTASKS");
    bool has_more_ranks =
        (job_subject_variable(subject, "RANK") || job_subject_variable(subject, "LOCAL_RANK")) &&
        value_or_nan(job_subject_number(subject, "WORLD_SIZE")) > value_or_nan(tasks);
    return schedulers_is_batch_script(subject) || has_more_ranks || (parent && parent->task[0]);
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
    result->rank = job_subject_number(subject, launcher->rank);
    result->local_rank = result->world_size = result->local_world_size =
        job_subject_number(subject, NULL);

    /* An outer launcher that agrees on the rank may know what the inner one leaves out. */
    for (const Launcher *row = launcher; row < launchers + launcher_count; row++) {
        bool agrees = is_marked(subject, row) &&
                      value_same_number(job_subject_number(subject, row->rank), result->rank);
        if (row != launcher && !agrees)
            continue;
        if (!value_known(result->local_rank))
            result->local_rank = job_subject_number(subject, row->local_rank);
        if (!value_known(result->world_size))
            result->world_size = job_subject_number(subject, row->size);
        if (!value_known(result->world_size))
            result->world_size = job_subject_number(subject, row->size_otherwise);
        if (!value_known(result->local_world_size))
            result->local_world_size = job_subject_number(subject, row->local_size);
    }

    Value argument = local_rank_argument(subject->command);
    if (!value_known(result->local_rank) && value_known(argument))
        result->local_rank = argument;
}

/* Every node has as many ranks, and the members on this one show how many that is. */
static void rank_across_nodes(Attribution *result)
{
    int node = result->place.along[0];
    int per_node = result->grid_size.along[GRID_INNERMOST];
    int world = value_int(result->world_size);
    bool adds_up = per_node > 0 && world % per_node == 0 && node < world / per_node;
    result->local_rank = value_number(result->place.along[GRID_INNERMOST]);
    result->rank = node == 0 || adds_up ? value_number(node * per_node + result->local_rank.number)
                                        : value_unknown(VALUE_UNSUPPORTED);
}

static void place_on_node(const JobSubject *subject, const Launcher *launcher, Attribution *result)
{
    int node = value_int(job_subject_number(subject, launcher->node_rank));
    int local = value_int(result->local_rank);
    if (node < 0 || local < 0 || MAX(node, local) > GRID_LARGEST_INDEX) {
        result->rank = value_unknown(VALUE_UNSUPPORTED);
        return;
    }
    const Attribution *parent = subject->parent;
    bool is_within = parent && parent->leader_is_rank && text_equal(parent->step, result->step);
    result->leader_pid = is_within ? parent->leader_pid : local ? subject->ppid : subject->pid;
    result->leader_is_rank = true;
    result->place = (GridPoint){{[0] = node, [GRID_INNERMOST] = local}};
    rank_across_nodes(result);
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
    if (launcher->node_rank)
        place_on_node(subject, launcher, result);
}

/* A leader sets the launch's variables after it has started, so only its members can tell of it. */
static void join_own_launch(const LedLaunch *led, Attribution *result)
{
    if (led->member.leader_is_rank) {
        *result = led->member;
        result->grid_size = led->size;
        result->place.along[GRID_INNERMOST] = 0;
        rank_across_nodes(result);
    } else if (!result->is_member) {
        result->launcher = led->member.launcher;
        text_copy(result->job_id, sizeof result->job_id, led->member.job_id);
        text_copy(result->step, sizeof result->step, led->member.step);
    }
}

bool attribution_learn(LedLaunch *led, const Attribution *member, bool leader_uses_gpu)
{
    bool is_another = !text_equal(led->member.step, member->step);
    if (is_another)
        *led = (LedLaunch){*member};
    bool is_news = is_another || (leader_uses_gpu && !led->leader_uses_gpu);
    led->leader_uses_gpu |= leader_uses_gpu;
    return grid_include(&led->size, member->place) || is_news;
}

void attribution_decide(const JobSubject *subject, Attribution *attribution)
{
    const Attribution *parent = subject->parent;
    const Launcher *starts = launcher_started_by(subject->name, subject->command);
    const Launcher *launcher = starts ? NULL : find_launcher(subject);

    /* A child that cleared its environment, or whose title wiped it, still belongs to its rank. */
    bool speaks_for_itself = launcher && job_subject_variable(subject, launcher->rank);
    bool folds = parent && parent->is_member && !speaks_for_itself && !starts;
    Attribution result = folds ? *parent : (Attribution){0};
    result.grid_size = subject->led ? subject->led->size
                       : parent     ? parent->grid_size
                                    : (GridPoint){0};
    if (!folds && launcher)
        join_launch(subject, launcher, &result);

    bool is_fork = folds && text_equal(subject->command, subject->parent_command);
    if (!is_fork) {
        workers_recognise(subject, &result);
        servers_recognise(subject, &result);
    }
    if (subject->led && subject->led->leader_uses_gpu)
        join_own_launch(subject->led, &result);
    schedulers_name_job(subject, &result);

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

static Value variable_or(const JobEvidence *evidence, const char *name, ValueStatus absent)
{
    const char *text = job_environment_get(&evidence->environment, name);
    return text ? value_text(text) : value_unknown(absent);
}

static Value number_or(Value number, ValueStatus otherwise)
{
    return number.status == VALUE_NONE ? value_unknown(otherwise) : number;
}

void attribution_describe(const Attribution *attribution, const JobEvidence *evidence,
                          Process *process)
{
    /* Without the environment, finding nothing does not prove that there is nothing. */
    ValueStatus absent = evidence->environment_status == VALUE_KNOWN ? VALUE_NONE
                         : evidence->environment_status == VALUE_NONE
                             ? VALUE_STALE
                             : evidence->environment_status;
    process->job_id = value_text_if_any(attribution->job_id, absent);
    process->job_step = value_text_if_any(attribution->step, absent);
    process->cluster_job_id = value_text_if_any(attribution->cluster_job_id, absent);
    process->cluster_step = value_text_if_any(attribution->cluster_step, absent);
    process->scheduler_job_id = value_text_if_any(attribution->scheduled.printed, absent);
    process->scheduler_step = value_text_if_any(attribution->scheduled.step, absent);
    process->job_name = value_text_if_any(attribution->scheduled.name, absent);
    process->account = value_text_if_any(attribution->scheduled.account, absent);
    process->launcher = value_text_if_any(attribution->launcher, absent);
    process->task = value_text_if_any(attribution->task, VALUE_NONE);
    process->trial_id = value_text_if_any(attribution->trial, absent);
    process->rank = number_or(attribution->rank, absent);
    process->local_rank = number_or(attribution->local_rank, absent);
    process->world_size = number_or(attribution->world_size, absent);
    process->local_world_size = number_or(attribution->local_world_size, absent);

    process->container_id = value_text_if_any(evidence->cgroup.container, VALUE_NONE);
    process->container_runtime = value_text_if_any(evidence->cgroup.runtime, VALUE_NONE);
    process->pod_uid = value_text_if_any(evidence->cgroup.pod, VALUE_NONE);
    container_names_describe(evidence, process);

    bool may_be_set = absent == VALUE_NONE && attribution->has_lost_environment;
    process->visible_devices =
        variable_or(evidence, "CUDA_VISIBLE_DEVICES", may_be_set ? VALUE_UNSUPPORTED : absent);

    /* Whether the environment could be read is said once, above. */
    process->rocr_visible_devices = variable_or(evidence, "ROCR_VISIBLE_DEVICES", VALUE_NONE);
    process->hip_visible_devices = variable_or(evidence, "HIP_VISIBLE_DEVICES", VALUE_NONE);
    process->ze_affinity_mask = variable_or(evidence, "ZE_AFFINITY_MASK", VALUE_NONE);
}

void job_evidence_free(JobEvidence *evidence)
{
    buffer_free(&evidence->environment);
}

Value attribution_rank_in(const char *entries, size_t size)
{
    JobEvidence evidence = {.environment_status = VALUE_KNOWN};
    job_environment_keep(&evidence.environment, entries, size);
    Attribution attribution;
    attribution_decide(
        &(JobSubject){
            .name = "", .command = "", .folder = "", .evidence = &evidence, .parent_command = ""},
        &attribution);
    job_evidence_free(&evidence);
    return attribution.rank;
}
