/* A source that plays recordings at the pace at which they were taken, and can be steered. */
#pragma once

#include "source/files/playback.h"
#include "source/source.h"

/* Takes over the playback, even when it fails. */
Source *source_open_replay(Playback *playback, Error *error);
