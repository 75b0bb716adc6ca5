/* Where the time went while the GPU was idle. */
#pragma once

#include "model/summary/kept_place.h"
#include "model/summary/sampled.h"

typedef struct {
    KeptPlace place;
    double seconds, samples;
    double launcher_seconds; /* the part that may have been a launcher's */
} IdlePlace;

/* A zeroed one is ready to use. When it is full, the half with the least time is forgotten. */
typedef struct {
    ARRAY(IdlePlace) list;
    double seconds, launcher_seconds; /* at any place, listed or not */
    Index index;
} IdlePlaces;

/* Adds a row's share of these seconds. */
void idle_places_add(IdlePlaces *places, const Stack *row, double seconds, bool may_be_launcher);

void idle_places_leave_out_launchers(IdlePlaces *places);

/* Keeps the few that took longest, in that order. Nothing can be added afterwards. */
void idle_places_finish(IdlePlaces *places);

static inline Value idle_places_percent(const IdlePlaces *places, const IdlePlace *idle)
{
    return value_percent(value_number(idle->seconds), value_number(places->seconds));
}

void idle_places_free(IdlePlaces *places);
