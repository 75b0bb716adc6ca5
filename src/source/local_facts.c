/* What the commands need to know about processes here, beyond what snapshots hold. */
#include "probe/jobs/attribution.h"
#include "probe/system/procfs.h"
#include "probe/system/stat.h"
#include "source/source.h"

#include <unistd.h>

int source_own_rank(void)
{
    JobEvidence evidence = {.environment_status = VALUE_KNOWN};
    for (char **entry = environ; *entry; entry++)
        job_environment_keep(&evidence.environment, *entry, strlen(*entry) + 1);
    Attribution attribution;
    attribution_decide(
        &(JobSubject){
            .name = "", .command = "", .folder = "", .evidence = &evidence, .parent_command = ""},
        &attribution);
    job_evidence_free(&evidence);
    return value_int(attribution.rank);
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
