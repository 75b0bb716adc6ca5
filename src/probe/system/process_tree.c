#include "probe/system/process_tree.h"

#include "os/clock.h"
#include "probe/system/holders.h"
#include "probe/system/stat.h"

#include <limits.h>

#define LONGEST_KEPT 30.0 /* seconds */

enum {
    LINKS_PER_READ = 8 /* that can be listed in the time that it takes to read one process */
};

static int by_parent(const void *first, const void *second)
{
    const TreeLink *a = first;
    const TreeLink *b = second;
    return a->ppid != b->ppid ? COMPARE(a->ppid, b->ppid) : COMPARE(a->pid, b->pid);
}

static bool find_parent(const ProcessTree *tree, Procfs *procfs, TreeLink *link)
{
    size_t known = index_find(&tree->by_pid, KEY(link->pid));
    ProcStat stat;
    if (known != INDEX_NONE && tree->links.items[known].inode == link->inode)
        link->ppid = tree->links.items[known].ppid;
    else if (proc_stat_parse(procfs_read_of(procfs, link->pid, "stat"), &stat))
        link->ppid = text_equal(stat.name, SAMPLER_PROCESS_NAME) ? -1 : stat.ppid;
    else
        return false;
    return true;
}

/* The pid that the kernel gave out last, or 0. It is always numbered as the reader's are. */
static int read_last_pid(Procfs *procfs)
{
    const char *text = procfs_read(procfs, "loadavg");
    const char *field = text ? strrchr(text, ' ') : NULL;
    double pid;
    return field && procfs_scan_numbers(field, &pid, 1) ? (int)MIN(pid, INT_MAX) : 0;
}

/* Tries the pids since the last check, where that is cheaper than a list. */
static bool may_lack_processes(const ProcessTree *tree, Procfs *procfs, int last_pid)
{
    if (!tree->last_pid || last_pid < tree->last_pid ||
        (size_t)(last_pid - tree->last_pid) > tree->links.count / LINKS_PER_READ)
        return true;
    ProcStat stat;
    for (int pid = last_pid; pid > tree->last_pid; pid--)
        if (proc_stat_parse(procfs_read_of(procfs, pid, "stat"), &stat) && stat.is_surely_process)
            return true;
    return false;
}

static void list_processes(ProcessTree *tree, Procfs *procfs, double now)
{
    DIR *listing = procfs_list(procfs, ".");
    if (!listing)
        return;
    __typeof__(tree->links) links = {0};
    for (const struct dirent *entry; (entry = readdir(listing));) {
        TreeLink link = {.inode = entry->d_ino};
        if (parse_index(span_of(entry->d_name), &link.pid) && find_parent(tree, procfs, &link))
            ARRAY_ADD(links, link);
    }
    closedir(listing);

    /* Each parent's children then stand together, and the index leads to the first. */
    ARRAY_SORT(links, by_parent);
    ARRAY_FREE(tree->links);
    tree->links = links;
    tree->listed_at = now;
    INDEX_ARRAY(&tree->by_pid, link, links, KEY(link->pid));
    INDEX_ARRAY(&tree->by_parent, link, links, KEY(link->ppid));
}

void process_tree_refresh(ProcessTree *tree, Procfs *procfs, double most_age)
{
    double now = clock_monotonic();
    if (tree->listed_at > 0 && now - tree->checked_at <= most_age)
        return;
    if (tree->listed_at == 0)
        tree->has_our_pids = procfs->is_kernels && procfs_has_our_pids(procfs);
    int last_pid = tree->has_our_pids ? read_last_pid(procfs) : 0;
    if (now - tree->listed_at > LONGEST_KEPT || may_lack_processes(tree, procfs, last_pid))
        list_processes(tree, procfs, now);
    tree->last_pid = last_pid;
    tree->checked_at = now;
}

void process_tree_add_children(const ProcessTree *tree, int parent, PidList *pids)
{
    for (size_t at = index_find(&tree->by_parent, KEY(parent));
         at < tree->links.count && tree->links.items[at].ppid == parent; at++)
        ARRAY_ADD(*pids, tree->links.items[at].pid);
}

void process_tree_add_descendants(const ProcessTree *tree, PidList *pids, size_t most)
{
    Index listed = {0};
    PidList children = {0};
    INDEX_ARRAY(&listed, pid, *pids, KEY(*pid));
    for (size_t i = 0; i < pids->count; i++) {
        children.count = 0;
        process_tree_add_children(tree, pids->items[i], &children);
        ARRAY_EACH (child, children)
            if (pids->count < most && index_add(&listed, KEY(*child), 0))
                ARRAY_ADD(*pids, *child);
    }
    ARRAY_FREE(children);
    index_free(&listed);
}
