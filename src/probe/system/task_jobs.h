/* Keeps each task's attribution current, as its evidence, its folder and its ancestors change. */
#pragma once

#include "probe/system/tasks.h"

/* Writes the metrics of GROUP_JOBS. Texts are borrowed until the strings are next read. */
void task_jobs_describe(Tasks *tasks, Task *task, Process *process);

/* After a round's processes have been described, lets the members of launches tell their leaders
 * what they know. Returns whether they should be described again. */
bool task_jobs_learn_launches(Tasks *tasks);
