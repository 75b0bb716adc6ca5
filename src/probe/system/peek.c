#include "probe/system/peek.h"

#include "model/snapshot/snapshot.h"

#include <errno.h>

static void escape_arguments(Buffer *out, const char *raw, size_t length)
{
    for (const char *byte = raw; byte < raw + length; byte++) {
        if (*byte && strchr("\\ \t\n\v\f\r", *byte)) /* cleaning turns each blank into a space */
            buffer_add_char(out, '\\');
        buffer_add(out, *byte ? byte : " ", 1);
    }
}

static void read_command(Peek *peek, Procfs *procfs)
{
    if (!procfs_read_of(procfs, peek->pid, "cmdline") && errno != EFBIG)
        return;

    /* A process that sets its title pads it with NULs. */
    const Buffer *raw = &procfs->contents;
    size_t length = MIN(raw->length, SNAPSHOT_TEXT_LIMIT - 1);
    while (length && (raw->data[length - 1] == '\0' || raw->data[length - 1] == ' '))
        length--;
    if (peek->wants_arguments)
        escape_arguments(&peek->arguments, raw->data, length);
    buffer_add(&peek->command, raw->data, length);
    for (size_t i = 0; i < peek->command.length; i++)
        if (!peek->command.data[i])
            peek->command.data[i] = ' ';
}

static void read_clues(Peek *peek, Procfs *procfs)
{
    JobClues *clues = &peek->clues;
    if (procfs_read_of(procfs, peek->pid, "environ")) {
        job_environment_keep(&clues->environment, procfs->contents.data, procfs->contents.length);
        clues->environment_status = VALUE_KNOWN;
    } else {
        clues->environment_status = errno == EACCES || errno == EPERM ? VALUE_DENIED : VALUE_STALE;
    }

    const char *cgroup = procfs_read_of(procfs, peek->pid, "cgroup");
    if (cgroup)
        cgroup_parse(cgroup, &clues->cgroup);
}

void peek_take(Peek *peek)
{
    Procfs borrowed = {.root = peek->procfs_root};
    read_command(peek, &borrowed);
    if (peek->wants_clues)
        read_clues(peek, &borrowed);
    buffer_free(&borrowed.contents);
}

void peek_free(Peek *peek)
{
    buffer_free(&peek->command);
    buffer_free(&peek->arguments);
    job_clues_free(&peek->clues);
}
