/* Events and episodes as JSON. docs/events.md lists the keys. */
#pragma once

#include "model/events/episode.h"

/* Both write into an open object. */
void event_json_write(Buffer *out, const Event *event, const char *text);
void episode_json_write(Buffer *out, const Episode *episode);
