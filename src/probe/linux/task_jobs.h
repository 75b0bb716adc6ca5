/* Keeps each task's attribution current, as its clues, its folder and its ancestors change. */
#pragma once

#include "probe/linux/tasks.h"

/* Writes the metrics of GROUP_JOBS. Texts are borrowed until the next peek ends. */
void task_jobs_describe(Tasks *tasks, Task *task, Process *process);
