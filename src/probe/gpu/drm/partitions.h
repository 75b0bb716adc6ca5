/* An AMD GPU's nodes in KFD. Where it is split, as MI300 can be, each is a partition. */
#pragma once

#include "probe/gpu/backend.h"
#include "probe/gpu/drm/identity.h"
#include "probe/gpu/drm/kfd_processes.h"

enum {
    MOST_PARTITIONS = 8
};

/* Starts zeroed. */
typedef struct {
    KfdTopology topology;
    KfdNode nodes[MOST_PARTITIONS]; /* its own among those */
    size_t count;
    bool is_split;
    char profile[24];
    char uuids[MOST_PARTITIONS][56];
} Partitions;

/* Reads the topology if it has changed. */
void partitions_update(Partitions *partitions, const DrmIdentity *identity, Procfs *device);

/* Which of the nodes has this id, or this render node; negative if none. */
int partitions_find_id(const Partitions *partitions, double gpu_id);
int partitions_find_minor(const Partitions *partitions, int minor);

/* The UUID of a set of nodes, with bit 1 << N for each, if that is one partition. */
Value partitions_uuid(const Partitions *partitions, unsigned nodes);

void partitions_describe_gpu(const Partitions *partitions, Gpu *record);

/* Adds their records. The reading has its GPU's. */
void partitions_describe(const Partitions *partitions, const KfdUses *uses, GpuReading *reading);
