/* One AMD or Intel GPU. All of it belongs to the thread that is reading it, but for its identity,
 * which never changes. */
#pragma once

#include "model/snapshot/rate.h"
#include "probe/gpu/backend.h"
#include "probe/gpu/drm/amd_metrics.h"
#include "probe/gpu/drm/clients.h"
#include "probe/gpu/drm/hwmon.h"
#include "probe/gpu/drm/identity.h"
#include "probe/gpu/drm/partitions.h"

typedef struct DrmGpu DrmGpu;

/* What differs between the vendors. Each sets values in the GPU's record. */
typedef struct {
    /* Reads nothing that wakes the GPU or keeps it awake. May be NULL. */
    void (*read_quietly)(DrmGpu *gpu);

    /* For every snapshot, and every few seconds. */
    void (*read_sensors)(DrmGpu *gpu, MetricGroups groups, double now);
    void (*read_slow_sensors)(DrmGpu *gpu, MetricGroups groups);
} DrmSensors;

struct DrmGpu {
    DrmIdentity identity;
    const DrmSensors *sensors;

    Procfs folder, device; /* the card's and the PCI device's; closed while it is lost */
    Hwmon hwmon;
    Partitions partitions;
    Clients clients;
    Gpu record;

    /* Monotonic. */
    double sensors_read_at, slow_sensors_read_at;
    double pause_seconds; /* for which its sensors are left alone, so that it can fall asleep */

    unsigned sensor_readings; /* since it woke */
    double bytes_when_read;
    MetricGroups slow_groups;

    /* The vendors' own. */
    double ram_bytes;
    AmdMetrics metrics;
    Rate energy, idle_time;
    char serial[32], vbios_version[64];
};

void drm_gpu_init(DrmGpu *gpu, const DrmIdentity *identity, const DrmSensors *sensors);
void drm_gpu_read(DrmGpu *gpu, const Demand *demand, GpuReading *reading);

extern const DrmSensors amd_sensors, intel_sensors;
