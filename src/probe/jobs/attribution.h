/* Decides which job a process belongs to, and its rank there. It reads nothing itself. */
#pragma once

#include "base/buffer.h"
#include "model/schema/records.h"
#include "probe/jobs/cgroup.h"
#include "probe/jobs/environment.h"
#include "probe/jobs/grid.h"
#include "probe/jobs/launchers.h"

/* What does not change while a process runs one program. */
typedef struct {
    Buffer environment;
    ValueStatus environment_status; /* VALUE_NONE until it has been read */
    Cgroup cgroup;
    char pod_container[64]; /* see container_names.h */
} JobEvidence;

typedef struct {
    const char *scheduler; /* NULL where there is no such job */
    char id[80];
    char printed[80]; /* as the scheduler's own tools print it */
    char step[24];
    char name[96], account[64];
    bool is_from_cgroup;
} ScheduledJob;

/* Empty strings and NULLs stand for what is not there. */
typedef struct {
    const char *launcher;
    char job_id[96];
    char step[64];
    char cluster_job_id[96], cluster_step[80];
    char task[96];
    char trial[24];
    Value rank, local_rank, world_size, local_world_size;
    bool is_member; /* a rank, worker or kernel, which children fold into; not a mere job shell */
    bool has_lost_environment; /* setting its title overwrote it, so a missing variable may still be
                                  set */
    ScheduledJob scheduled;

    /* For a launch whose ranks form a grid. Its leader is the ordinary process that started it. */
    int leader_pid;
    GridPoint place, grid_size;
    bool leader_is_rank; /* local rank 0, with `place` holding the node and the local rank */

    /* The nearest launcher among the process and its ancestors. */
    const Launcher *starter;
    int starter_pid;
    char control_port[80]; /* of the nearest Hydra proxy */
} Attribution;

/* What its members have shown of the launch that a process leads. It starts zeroed. */
typedef struct {
    Attribution member; /* any one of them */
    GridPoint size;
    bool leader_uses_gpu;
} LedLaunch;

typedef struct {
    int pid, ppid;
    const char *name, *command;
    const char *folder; /* working folder; needed only where attribution_wants_folder says */
    const JobEvidence *evidence;
    const Attribution *parent; /* may be NULL */
    const char *parent_command;
    const LedLaunch *led; /* NULL for most */
} JobSubject;

bool attribution_wants_folder(const char *command);
void attribution_decide(const JobSubject *subject, Attribution *attribution);

/* Takes in a member of the launch. Returns whether that is news, after which the leader and its
 * descendants must be decided again. */
bool attribution_learn(LedLaunch *led, const Attribution *member, bool leader_uses_gpu);

/* Writes the metrics of GROUP_JOBS, with texts borrowed from the other two arguments. */
void attribution_describe(const Attribution *attribution, const JobEvidence *evidence,
                          Process *process);

void job_evidence_free(JobEvidence *evidence);

/* A variable of the subject's environment; NULL when it is unset, empty or unreadable. */
const char *job_subject_variable(const JobSubject *subject, const char *name);

/* The same as a whole number, or the reason why it is not known. */
Value job_subject_number(const JobSubject *subject, const char *variable);

/* The rank that an environment gives by itself. `entries` is as for job_environment_keep. */
Value attribution_rank_in(const char *entries, size_t size);
