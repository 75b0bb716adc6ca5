#include "probe/system/process_strings.h"

#include "model/snapshot/snapshot.h"
#include "probe/jobs/container_names.h"

#include <errno.h>

static void escape_arguments(Buffer *out, const char *raw, size_t length)
{
    for (const char *byte = raw; byte < raw + length; byte++) {
        if (*byte && strchr("\\ \t\n\v\f\r", *byte)) /* cleaning turns each blank into a space */
            buffer_add_char(out, '\\');
        buffer_add(out, *byte ? byte : " ", 1);
    }
}

static void read_command(ProcessStrings *strings, Procfs *procfs)
{
    if (!procfs_read_of(procfs, strings->pid, "cmdline") && errno != EFBIG)
        return;

    /* A process that sets its title pads it with NULs. */
    const Buffer *raw = &procfs->contents;
    size_t length = MIN(raw->length, SNAPSHOT_TEXT_LIMIT - 1);
    while (length && (raw->data[length - 1] == '\0' || raw->data[length - 1] == ' '))
        length--;
    if (strings->wants_arguments)
        escape_arguments(&strings->arguments, raw->data, length);
    buffer_add(&strings->command, raw->data, length);
    for (size_t i = 0; i < strings->command.length; i++)
        if (!strings->command.data[i])
            strings->command.data[i] = ' ';
}

void process_evidence_read(JobEvidence *evidence, Procfs *procfs, int pid)
{
    if (procfs_read_of(procfs, pid, "environ")) {
        job_environment_keep(&evidence->environment, procfs->contents.data,
                             procfs->contents.length);
        evidence->environment_status = VALUE_KNOWN;
    } else {
        evidence->environment_status =
            errno == EACCES || errno == EPERM ? VALUE_DENIED : VALUE_STALE;
    }

    const char *cgroup = procfs_read_of(procfs, pid, "cgroup");
    if (cgroup)
        cgroup_parse(cgroup, &evidence->cgroup);
}

void process_strings_read(ProcessStrings *strings)
{
    Procfs borrowed = {.root = strings->procfs_root};
    read_command(strings, &borrowed);
    if (strings->wants_evidence)
        process_evidence_read(&strings->evidence, &borrowed, strings->pid);
    bool is_in_pod = strings->wants_evidence && strings->evidence.cgroup.pod[0];
    const char *mounts = is_in_pod ? procfs_read_of(&borrowed, strings->pid, "mountinfo") : NULL;
    if (mounts)
        container_names_read_mounts(&strings->evidence, mounts);
    buffer_free(&borrowed.contents);
}

void process_strings_free(ProcessStrings *strings)
{
    buffer_free(&strings->command);
    buffer_free(&strings->arguments);
    job_evidence_free(&strings->evidence);
}
