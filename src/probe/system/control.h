/* What a user may ask of one local process. Each request first checks that the pid still belongs to
 * the process that the row describes. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "model/schema/records.h"

/* `procfs_root` is the /proc that the row was read from. */
bool control_send_signal(const char *procfs_root, const Process *process, int signal, Error *error);

/* Gives NAME=VALUE entries that each end in a NUL, raw. Forks, as the read can hang. */
bool control_read_environment(const char *procfs_root, const Process *process, Buffer *entries,
                              Error *error);
