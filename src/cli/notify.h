/* Sets up a notifier from the options. */
#pragma once

#include "cli/options.h"
#include "notify/notifier.h"

/* Call it before any other child is started, as it takes WARPTOP_NOTIFY out of the environment, and
 * close the notifier afterwards, whatever the result. That variable counts only if it `is_live`. */
bool notify_open(Notifier *notifier, const Options *options, bool is_live, Error *error);

/* Has its messages say how to get a report from this file or folder. */
void notify_point_to(Notifier *notifier, const char *recordings);
