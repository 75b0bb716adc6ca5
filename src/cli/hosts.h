/* The options that concern other machines: which they are, and how to reach them. */
#pragma once

#include "cli/options.h"
#include "source/cluster.h"

/* Refuses those that contradict each other or would do nothing. */
bool hosts_check_options(const Options *options, Error *error);

Source *hosts_open(const Options *options, Demand demand, double window, Error *error);
