/* The process in which the driver lives. protocol.h describes what it says. */
#pragma once

/* Answers demands until the socket closes, then exits without waiting for the driver. */
_Noreturn void sampler_run(int socket);

/* The /proc that a sampler reads processes from, given the driver's version. */
const char *sampler_procfs_root(const char *driver_version);
