#include "probe/stacks/python/thread_ids.h"

#include "probe/system/procfs.h"

#include <unistd.h>

enum {
    MOST_REMEMBERED = 8192,
    DEEPEST_NAMESPACE = 33,
};

/* The last number of NSpid is the innermost namespace's. Gives 0 for a thread that is not there. */
static int own_id_of(Procfs *process, int id)
{
    char path[32];
    text_format(path, sizeof path, "task/%d/status", id);
    const char *status = procfs_read(process, path);
    if (!status)
        return 0;
    const char *list = text_after(status, "\nNSpid:");
    double ids[DEEPEST_NAMESPACE];
    size_t count = list ? procfs_scan_numbers(list, ids, COUNT_OF(ids)) : 0;
    return count ? (int)CLAMP(ids[count - 1], 0, INT32_MAX) : id;
}

static void learn_all(ThreadIds *ids, Procfs *process)
{
    DIR *tasks = procfs_list(process, "task");
    if (!tasks)
        return;
    for (int id; procfs_next_number(tasks, &id);)
        index_add(&ids->by_own_id, KEY(own_id_of(process, id)), (size_t)id);
    closedir(tasks);
}

static void learn(ThreadIds *ids, int own_id)
{
    Procfs process = {.root = ids->process};
    if (ids->by_own_id.count > MOST_REMEMBERED)
        index_clear(&ids->by_own_id);
    index_remove(&ids->by_own_id, KEY(own_id));
    bool is_same = own_id_of(&process, own_id) == own_id;
    if (!is_same)
        learn_all(ids, &process);
    index_add(&ids->by_own_id, KEY(own_id), is_same ? (size_t)own_id : 0); /* unless it was found */
    buffer_free(&process.contents);
}

static bool has_ended(const ThreadIds *ids, size_t id)
{
    char path[32];
    text_format(path, sizeof path, "task/%zu", id);
    return faccessat(ids->process, path, F_OK, 0) != 0;
}

int thread_ids_find(ThreadIds *ids, int own_id)
{
    if (own_id <= 0)
        return 0;
    size_t id = index_find(&ids->by_own_id, KEY(own_id));
    if (id == INDEX_NONE || (id && has_ended(ids, id))) {
        learn(ids, own_id);
        id = index_find(&ids->by_own_id, KEY(own_id));
    }
    return id == INDEX_NONE ? 0 : (int)id;
}

void thread_ids_free(ThreadIds *ids)
{
    index_free(&ids->by_own_id);
}
