#include "sampler/strings_reader.h"

#include "os/clock.h"

#define READ_TIMEOUT 0.5 /* seconds */

typedef struct StringsWork {
    WorkItem work;
    ProcessStrings strings;
} StringsWork;

static void read_strings(void *context)
{
    process_strings_read(context);
}

static void begin_strings(StringsReader *reader, WorkerPool *pool, Tasks *tasks, Task *task)
{
    StringsWork *fresh = malloc(sizeof *fresh);
    if (!fresh || !ARRAY_ADD(reader->under_way, fresh)) {
        free(fresh);
        return;
    }
    *fresh = (StringsWork){{.run = read_strings, .context = &fresh->strings},
                           tasks_begin_strings(tasks, task)};
    pool_add(pool, &fresh->work, true);
}

bool strings_reader_run(StringsReader *reader, WorkerPool *pool, Tasks *tasks)
{
    ARRAY_EACH (task, tasks->by_pid)
        if (tasks_strings_are_due(tasks, *task))
            begin_strings(reader, pool, tasks, *task);
    pool_run(pool, clock_monotonic() + READ_TIMEOUT);

    bool learnt = false;
    ARRAY_EACH (slot, reader->under_way) {
        if (pool_is_busy(pool, &(*slot)->work))
            continue;
        learnt |= tasks_end_strings(tasks, &(*slot)->strings);
        process_strings_free(&(*slot)->strings);
        free(*slot);
        *slot = NULL;
    }
    ARRAY_KEEP(slot, reader->under_way, *slot);
    return learnt;
}
