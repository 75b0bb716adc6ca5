#include "probe/system/grant_scan.h"

#include "probe/system/process_strings.h"
#include "probe/system/stat.h"

#include <unistd.h>

/* A process gets a job's environment when it executes the job's program, which may be long after
 * its fork. So one that has none is looked at again whenever its age has doubled. */
static void examine(const GrantScan *scan, Procfs *procfs, ScannedProcess *process)
{
    ProcStat stat;
    if (!proc_stat_parse(procfs_read_of(procfs, process->pid, "stat"), &stat) ||
        stat.state == 'D') /* reading its memory could wait as long as it does */
        return;
    double age = scan->since_boot - stat.start_ticks / scan->ticks_per_second;
    process->due_at = stat.is_kernel_thread ? INFINITY : scan->since_boot + age;
    bool is_same_program =
        stat.stack_address == process->stack_address && key_text(stat.name) == process->name;
    process->stack_address = stat.stack_address;
    process->name = key_text(stat.name);
    if (stat.is_kernel_thread || (is_same_program && stat.stack_address > 0))
        return;

    JobEvidence evidence = {0};
    Grantee found = {process->pid, stat.start_ticks};
    process_evidence_read(&evidence, procfs, process->pid);
    if (grant_read(&found.grant, &evidence) && grant_has_gpus(&found.grant) &&
        (process->grantee = malloc(sizeof found)))
        *process->grantee = found;
    job_evidence_free(&evidence);
}

static int oldest_first(const void *first, const void *second)
{
    const Grantee *a = first;
    const Grantee *b = second;
    return a->start_ticks != b->start_ticks ? COMPARE(a->start_ticks, b->start_ticks)
                                            : COMPARE(a->pid, b->pid);
}

void grant_scan_run(GrantScan *scan)
{
    Procfs procfs = {.root = scan->procfs_root};
    DIR *listing = procfs_list(&procfs, ".");
    scan->grantees.count = scan->fresh.count = 0;
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        ScannedProcess process = {.inode = entry->d_ino};
        if (!parse_index(span_of(entry->d_name), &process.pid))
            continue;
        size_t position = index_find(&scan->index, (Key){{process.pid, process.inode}});
        if (position != INDEX_NONE) {
            process = scan->known.items[position];
            scan->known.items[position].grantee = NULL;
        }
        if (!process.grantee && !(scan->since_boot < process.due_at))
            examine(scan, &procfs, &process);
        if (process.grantee)
            ARRAY_ADD(scan->grantees, *process.grantee);
        if (!ARRAY_ADD(scan->fresh, process))
            free(process.grantee);
    }
    if (listing)
        closedir(listing);
    buffer_free(&procfs.contents);

    ARRAY_EACH (ended, scan->known)
        free(ended->grantee);
    SWAP(scan->known, scan->fresh);
    INDEX_ARRAY(&scan->index, process, scan->known, ((Key){{process->pid, process->inode}}));
    ARRAY_SORT(scan->grantees, oldest_first);
}

bool grant_read_own(Grant *grant, Procfs *procfs)
{
    JobEvidence evidence = {.environment_status = VALUE_KNOWN};
    for (char **entry = environ; *entry; entry++)
        job_environment_keep(&evidence.environment, *entry, strlen(*entry) + 1);
    const char *cgroup = procfs_read(procfs, "self/cgroup");
    if (cgroup)
        cgroup_parse(cgroup, &evidence.cgroup);
    bool is_in_job = grant_read(grant, &evidence);
    job_evidence_free(&evidence);
    return is_in_job;
}
