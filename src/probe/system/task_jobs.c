#include "probe/system/task_jobs.h"

#include <limits.h>

enum {
    DEEPEST_ANCESTRY = 64
};

static void attribute(Tasks *tasks, Task *task, const Task *parent)
{
    /* A rank whose launcher has died stays in its job. */
    bool orphaned = task->attributed_ppid != task->stat.ppid && value_known(task->attribution.rank);
    task->attribution_number = ++tasks->attribution_count;
    if (orphaned)
        return;

    char folder[PATH_MAX] = "";
    JobSubject subject = {
        .pid = task->pid,
        .ppid = task->stat.ppid,
        .name = task->stat.name,
        .command = buffer_text(&task->command),
        .folder = folder,
        .evidence = &task->evidence,
        .parent = parent ? &parent->attribution : NULL,
        .parent_command = parent ? buffer_text(&parent->command) : "",
        .led = task->led,
    };
    if (attribution_wants_folder(subject.command)) {
        char link[32];
        text_format(link, sizeof link, "%d/cwd", task->pid);
        procfs_read_link(tasks->procfs, link, folder, sizeof folder);
    }
    attribution_decide(&subject, &task->attribution);
    task->attributed_ppid = task->stat.ppid;
}

void task_jobs_describe(Tasks *tasks, Task *task, Process *process)
{
    /* A verdict builds on the parent's, so the line of descent is settled from the top down.
     * Walking it every round also keeps the ancestors, and their environments, remembered. */
    Task *line[DEEPEST_ANCESTRY];
    size_t count = 0;
    Task *above = task;
    for (; above && above->settled_in != tasks->pass && count < COUNT_OF(line);
         above = tasks_parent(tasks, above))
        line[count++] = above;

    for (const Task *parent = count < COUNT_OF(line) ? above : NULL; count--;
         parent = line[count]) {
        Task *member = line[count];
        member->settled_in = tasks->pass;
        bool outdated = member->attribution_number <= (parent ? parent->attribution_number : 0);
        if (outdated && member->evidence.environment_status != VALUE_NONE)
            attribute(tasks, member, parent);
    }
    attribution_describe(&task->attribution, &task->evidence, process);
}

static Task *find_leader(Tasks *tasks, Task *member)
{
    int pid = member->attribution.leader_pid;
    for (int depth = 0; member && depth < DEEPEST_ANCESTRY; depth++) {
        if (member->pid == pid)
            return member;
        member = tasks_parent(tasks, member);
    }
    return NULL;
}

bool task_jobs_learn_launches(Tasks *tasks)
{
    bool learnt = false;
    for (size_t i = 0; i < tasks->by_pid.count; i++) { /* which looking up a parent may add to */
        Task *member = tasks->by_pid.items[i];
        Task *leader = member->attribution.leader_pid && member->round == tasks->round
                           ? find_leader(tasks, member)
                           : NULL;
        if (leader && !leader->led)
            leader->led = calloc(1, sizeof *leader->led);
        if (leader && leader->led &&
            attribution_learn(leader->led, &member->attribution,
                              leader->listed_in == tasks->round)) {
            leader->attribution_number = 0;
            learnt = true;
        }
    }
    return learnt;
}
