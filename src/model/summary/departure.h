/* Which of a command's processes left the GPU first. */
#pragma once

#include "model/summary/stays.h"

typedef struct {
    const char *host;
    GpuMemory memory;
} DepartureGpu;

/* It points into the stays that it was found among. */
typedef struct {
    ARRAY(const Stay *) processes; /* none if none left; several if their order is unknown */
    Moment last_seen, gone;        /* they all left between these two samples */
    bool were_all;                 /* no process stayed longer */
    size_t unseen_count;           /* others that could not be seen by then, and may have left */
    ARRAY(DepartureGpu) gpus;      /* of their hosts, just before; those that the command used */
    char message[512], memory_message[512];
} Departure;

/* Helpers that left long before the end are passed over. */
void departure_find(Departure *departure, const Stays *stays);
void departure_free(Departure *departure);

/* The index of the first GPU that it was on. */
int stay_gpu_index(const Stay *stay);
