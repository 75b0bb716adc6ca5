/* The host files of MPI, Slurm, PBS, LSF, Grid Engine and Ansible, /etc/hosts, and tables. */
#pragma once

#include "base/buffer.h"
#include "codec/hosts/list.h"

enum {
    HOST_FILE_MOST_BYTES = 4 << 20
};

/* `path` is for messages. `warnings` gets a line for each kind of thing that was passed over. */
bool host_file_read(HostEntries *list, Span contents, const char *path, Buffer *warnings,
                    Error *error);
