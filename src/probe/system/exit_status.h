/* How a process that is no child of ours has ended. */
#pragma once

#include "model/schema/value.h"
#include "probe/system/procfs.h"

/* A descriptor to ask later, which the caller closes; negative where there can be none. */
int exit_status_watch(Procfs *procfs, int pid);

/* As from waitpid, once its parent has collected it. Linux keeps that from 6.15 on. */
Value exit_status_read(int watch);
