#include "sampler/peeker.h"

#include "os/clock.h"

#define PEEK_PATIENCE 0.5 /* seconds */

typedef struct PeekChore {
    Chore chore;
    Peek peek;
} PeekChore;

static void take_peek(void *context)
{
    peek_take(context);
}

static void begin_peek(Peeker *peeker, Crew *crew, Tasks *tasks, Task *task)
{
    PeekChore *fresh = malloc(sizeof *fresh);
    if (!fresh || !ARRAY_ADD(peeker->under_way, fresh)) {
        free(fresh);
        return;
    }
    *fresh =
        (PeekChore){{.run = take_peek, .context = &fresh->peek}, tasks_begin_peek(tasks, task)};
    crew_add(crew, &fresh->chore, true);
}

bool peeker_run(Peeker *peeker, Crew *crew, Tasks *tasks)
{
    ARRAY_EACH (task, tasks->by_pid)
        if (tasks_peek_is_due(tasks, *task))
            begin_peek(peeker, crew, tasks, *task);
    crew_run(crew, clock_monotonic() + PEEK_PATIENCE);

    bool learnt = false;
    ARRAY_EACH (slot, peeker->under_way) {
        if (crew_is_busy(crew, &(*slot)->chore))
            continue;
        learnt |= tasks_end_peek(tasks, &(*slot)->peek);
        peek_free(&(*slot)->peek);
        free(*slot);
        *slot = NULL;
    }
    ARRAY_KEEP(slot, peeker->under_way, *slot);
    return learnt;
}
