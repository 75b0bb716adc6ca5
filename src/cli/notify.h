/* Sets up a notifier from the options. */
#pragma once

#include "cli/options.h"
#include "notify/notifier.h"

/* What WARPTOP_NOTIFY is to a command. */
typedef enum {
    VARIABLE_IGNORED,
    VARIABLE_OBEYED,
    VARIABLE_TRIED, /* a job must not fail to start over it, so a fault is only a warning */
} NotifyVariable;

/* Call it before any other child is started, as it takes WARPTOP_NOTIFY out of the environment, and
 * close the notifier afterwards, whatever the result. */
bool notify_open(Notifier *notifier, const Options *options, NotifyVariable use, Error *error);

/* Has its messages say how to get a report from this file or folder. */
void notify_point_to(Notifier *notifier, const char *recordings);
