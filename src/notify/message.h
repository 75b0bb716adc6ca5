/* What a receiver is sent: an event's JSON, with a text that no chat program acts on. */
#pragma once

#include "model/events/episode.h"

#include <jansson.h>

/* Appends one line. `recordings` is the file or folder in which to look for more, or NULL. */
void message_write(Buffer *out, const Event *event, const char *recordings);

/* Several such messages as one, for the caller to free: the gravest, with a text that lists the
 * first few, and with "events". NULL when memory runs out. */
json_t *messages_merge(json_t *messages);
