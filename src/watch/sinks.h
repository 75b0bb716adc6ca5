/* What a watch can feed. Each must last until the watch is closed. */
#pragma once

#include "model/summary/means.h"
#include "model/why/inquiry.h"
#include "store/recorder.h"
#include "watch/watch.h"

Sink sink_to_recorder(Recorder *recorder);

/* It masks the snapshot's secrets first. */
Sink sink_to_summary(Summary *summary);

Sink sink_to_means(Means *means);

/* It also has the source sample the stacks that the inquiry wants. */
Sink sink_to_inquiry(Inquiry *inquiry);
