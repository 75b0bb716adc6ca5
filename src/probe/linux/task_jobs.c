#include "probe/linux/task_jobs.h"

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
        .clues = &task->clues,
        .parent = parent ? &parent->attribution : NULL,
        .parent_command = parent ? buffer_text(&parent->command) : "",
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
    for (Task *member = task; member && count < COUNT_OF(line);
         member = tasks_parent(tasks, member))
        line[count++] = member;

    for (const Task *parent = NULL; count--; parent = line[count]) {
        Task *member = line[count];
        bool outdated = member->attribution_number <= (parent ? parent->attribution_number : 0);
        if (outdated && member->clues.environment_status != VALUE_NONE)
            attribute(tasks, member, parent);
    }
    attribution_describe(&task->attribution, &task->clues, process);
}
