/* What /proc/PID/fdinfo/FD says of a DRM client, as the kernel's drm-usage-stats.rst has it. */
#pragma once

#include "model/schema/value.h"

typedef enum {
    ENGINE_GRAPHICS,
    ENGINE_COMPUTE,
    ENGINE_COPY,
    ENGINE_DECODER, /* Intel's encodes too */
    ENGINE_ENCODER,
    ENGINE_IMAGE, /* JPEG, and the scaling of video */
    ENGINE_COUNT
} Engine;

typedef struct {
    double busy;     /* nanoseconds, or cycles */
    double total;    /* cycles that have passed; 0 where `busy` is in nanoseconds */
    double capacity; /* engines of this kind */
} EngineTime;

typedef struct {
    double client_id; /* NaN if the text is no DRM client's, or is from a kernel that gives none */
    double pasid;     /* amdgpu's; NaN otherwise */
    char slot[16];    /* its GPU's PCI address; may be empty */
    Value device_bytes, system_bytes; /* resident in the GPU's memory, and in RAM */
    EngineTime engines[ENGINE_COUNT];
    bool is_standard, has_engines; /* amdgpu's first format, before Linux 5.19, has only memory */
} Fdinfo;

Fdinfo fdinfo_parse(const char *text);

/* The share of an engine that a client used between two readings, in percent. */
double fdinfo_busy_percent(EngineTime before, EngineTime after, double seconds);
