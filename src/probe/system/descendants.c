#include "probe/system/descendants.h"

#include "probe/system/holders.h"
#include "probe/system/stat.h"

typedef struct {
    int pid, ppid;
} Link;

bool pid_list_has(const PidList *pids, int pid)
{
    ARRAY_EACH (known, *pids)
        if (*known == pid)
            return true;
    return false;
}

void descendants_add(PidList *pids, Procfs *procfs)
{
    DIR *listing = pids->count ? procfs_list(procfs, ".") : NULL;
    if (!listing)
        return;
    ARRAY(Link) links = {0};
    for (int pid; procfs_next_number(listing, &pid);) {
        ProcStat stat;
        if (!pid_list_has(pids, pid) &&
            proc_stat_parse(procfs_read_of(procfs, pid, "stat"), &stat) &&
            !text_equal(stat.name, SAMPLER_PROCESS_NAME))
            ARRAY_ADD(links, (Link){pid, stat.ppid});
    }
    closedir(listing);

    for (size_t i = 0; i < pids->count; i++)
        ARRAY_EACH (link, links)
            if (link->ppid == pids->items[i])
                ARRAY_ADD(*pids, link->pid);
    ARRAY_FREE(links);
}
