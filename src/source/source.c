#include "source/source.h"

#include "os/clock.h"

void source_hurry(Source *source)
{
    source->due_at = source->wake_at = clock_monotonic();
}

void source_advance(Source *source, double now)
{
    source->due_at += source->demand.interval;
    if (source->due_at < now + source->demand.interval / 2)
        source->due_at = now + source->demand.interval;
}
