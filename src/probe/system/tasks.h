/* The processes that we follow in /proc, remembered from one round to the next. */
#pragma once

#include "model/snapshot/demand.h"
#include "model/snapshot/rate.h"
#include "probe/system/activity.h"
#include "probe/system/process_strings.h"
#include "probe/system/stat.h"
#include "probe/system/users.h"

#include <time.h>

/* A process whose CPU clock stands still has not run, and so its files in /proc are as they were.
 * That clock is far cheaper to read. */
typedef struct {
    clockid_t clock; /* 0 until it is first needed */
    struct timespec used;
    double since; /* monotonic; when `used` was first seen, and 0 if it was not */
    double
        whole_read_at; /* of its stat file, in which others may change its parent or its memory */
} StillClock;

typedef struct Task {
    int pid;
    int owner_pid;  /* differs from `pid` where this entry only says whose thread that is */
    unsigned round; /* the last one that asked for it */
    bool alive;
    ProcStat stat;
    int stat_fd;
    Value uid;
    Value cpu_percent;
    Rate cpu;
    double stat_read_at; /* monotonic */
    StillClock still;
    TaskActivity *activity;    /* its own; NULL until that is first read */
    double gpu_unused_percent; /* lately, which decides whether it is read unasked */
    bool is_underusing;

    /* From its ProcessStrings. */
    double strings_read_at; /* monotonic; 0 asks for a read now */
    bool reading_strings, has_new_program;
    Buffer command, arguments;
    JobEvidence evidence;

    /* See task_jobs.h. */
    Attribution attribution;
    uint64_t attribution_number; /* greater than the parent's while it is current; 0 to renew it */
    int attributed_ppid;
    unsigned settled_in; /* the last pass that did so for it and its ancestors */
    unsigned listed_in;  /* the last round in which the driver listed it */
    LedLaunch *led;      /* its own; NULL unless it leads one */
} Task;

typedef struct {
    Procfs *procfs;
    Users *users;
    ARRAY(Task *) by_pid;
    const Demand *demand;
    unsigned round;
    unsigned pass; /* over the processes; a round takes another when it has learnt something */
    double now, since_boot, boot_time;
    double boot_clock_offset; /* of a /proc that is not this kernel's */
    double ticks_per_second, page_bytes;
    size_t most_open_files;
    Value has_our_pids; /* VALUE_NONE until that is first needed */
    uint64_t attribution_count;
} Tasks;

/* Tasks last as long as the sampler, so no function frees them. */
void tasks_init(Tasks *tasks, Procfs *procfs, Users *users);

/* Between these two, each process is read at most once. The end forgets those not asked for. */
void tasks_begin_round(Tasks *tasks, const Demand *demand);
void tasks_end_round(Tasks *tasks);

/* The process that has this pid or owns this thread id, freshly read; NULL if there is none. */
Task *tasks_get(Tasks *tasks, int id);

/* Its parent, whose readings may be a few seconds old; NULL at the top. */
Task *tasks_parent(Tasks *tasks, const Task *task);

/* A task's command and evidence come from its strings, which the caller reads on another thread.
 * The last of these takes what it needs from the strings, and returns whether that is news. */
bool tasks_strings_are_due(const Tasks *tasks, const Task *task);
ProcessStrings tasks_begin_strings(const Tasks *tasks, Task *task);
bool tasks_end_strings(Tasks *tasks, ProcessStrings *strings);

/* Writes what /proc knows. Texts are borrowed until the round ends. */
void tasks_describe(Tasks *tasks, const Task *task, Value host_memory, Process *process);
