#include "probe/system/descendants.h"

#include "base/index.h"
#include "probe/system/holders.h"
#include "probe/system/stat.h"

typedef struct {
    int pid, ppid;
} Link;

static int by_parent(const void *first, const void *second)
{
    const Link *a = first;
    const Link *b = second;
    return a->ppid != b->ppid ? COMPARE(a->ppid, b->ppid) : COMPARE(a->pid, b->pid);
}

void descendants_add(PidList *pids, Procfs *procfs)
{
    DIR *listing = pids->count ? procfs_list(procfs, ".") : NULL;
    if (!listing)
        return;
    Index known = {0};
    INDEX_ARRAY(&known, pid, *pids, KEY(*pid));
    ARRAY(Link) links = {0};
    for (int pid; procfs_next_number(listing, &pid);) {
        ProcStat stat;
        if (!index_has(&known, KEY(pid)) &&
            proc_stat_parse(procfs_read_of(procfs, pid, "stat"), &stat) &&
            !text_equal(stat.name, SAMPLER_PROCESS_NAME))
            ARRAY_ADD(links, (Link){pid, stat.ppid});
    }
    closedir(listing);

    /* Each parent's children then stand together, and the index leads to the first. */
    ARRAY_SORT(links, by_parent);
    INDEX_ARRAY(&known, link, links, KEY(link->ppid));
    for (size_t i = 0; i < pids->count; i++) {
        int parent = pids->items[i];
        for (size_t at = index_find(&known, KEY(parent));
             at < links.count && links.items[at].ppid == parent; at++)
            ARRAY_ADD(*pids, links.items[at].pid);
        index_remove(&known, KEY(parent));
    }
    index_free(&known);
    ARRAY_FREE(links);
}
