/* What the commands need to know about processes here, beyond what snapshots hold. */
#include "probe/jobs/attribution.h"
#include "probe/system/procfs.h"
#include "probe/system/stat.h"
#include "source/source.h"

#include <unistd.h>

int source_own_rank(void)
{
    Buffer entries = {0};
    for (char **entry = environ; *entry; entry++)
        buffer_add(&entries, *entry, strlen(*entry) + 1);
    int rank = value_int(attribution_rank_in(entries.data, entries.length));
    buffer_free(&entries);
    return rank;
}

bool source_process_is_running(int pid)
{
    Procfs procfs;
    ProcStat stat;
    procfs_open(&procfs, procfs_path());
    bool is_running =
        proc_stat_parse(procfs_read_of(&procfs, pid, "stat"), &stat) && stat.state != 'Z';
    procfs_close(&procfs);
    return is_running;
}
