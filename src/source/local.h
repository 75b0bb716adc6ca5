/* The local source, for each way of starting its sampler. */
#pragma once

#include "os/child.h"
#include "source/source.h"

typedef struct Starter Starter;

struct Starter {
    bool (*start)(Starter *starter, Child *sampler, Error *error);

    /* Called as the source closes, with its sampler stopped. May be NULL. */
    void (*finish)(Starter *starter, Child *sampler);

    const char *program; /* NULL where the sampler is a fork, which needs no greeting */
};

/* Unless it fails, the starter must last until the source closes. */
Source *local_open(Starter *starter, Demand demand, Error *error);

/* Makes it a snapshot of this moment that knows only the host's name. */
void local_begin_blank_snapshot(Snapshot *snapshot, const Demand *demand);
