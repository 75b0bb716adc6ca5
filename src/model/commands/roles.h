/* Processes that are on a GPU for some other reason than a job's work, known by their names. */
#pragma once

#include "model/snapshot/snapshot.h"

/* One of the driver's daemons or a node's agents, which keep the devices open and must go on. */
bool process_is_system_service(const Process *process);

/* A compositor, a browser or the like. Many are listed as computing too. */
bool process_is_desktop(const Process *process);

/* One that computes, and is neither of those. */
bool process_is_job(const Process *process);

/* Whether its arguments speak of pipeline parallelism. */
bool process_names_pipeline(const Process *process);

/* Whether it looks like a server, which is idle between requests. */
bool process_is_server(const Process *process);
