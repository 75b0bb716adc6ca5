/* The devices of KFD, amdgpu's interface for ROCm: one for each GPU, or for each of its partitions.
 */
#pragma once

#include "probe/gpu/drm/cards.h"

typedef struct {
    int number;     /* of its folder, by which ROCm orders them */
    int rocm_index; /* its place among those that this process may use */
    double gpu_id;  /* its name in the files of processes; NaN if unknown, as are the next two */
    double render_minor, memory_bytes;
    double domain, location; /* bus << 8 | device << 3 | function or partition */
} KfdNode;

typedef ARRAY(KfdNode) KfdNodes;

/* Opens KFD's folder in sysfs. */
int kfd_open(Procfs *kfd);

typedef struct {
    KfdNodes nodes;    /* in ROCm's order */
    bool hides_some;   /* a device cgroup denies others */
    unsigned revision; /* from 1; another after any change */
} KfdTopology;

/* Brings the caller's copy, which starts zeroed, up to date. Returns whether that changed it. The
 * files are read once for all callers, and any thread may be one. */
bool kfd_topology_update(KfdTopology *topology);

/* Returns whether the `properties` are a GPU's. */
bool kfd_node_parse(const char *properties, KfdNode *node);

/* `cards` are all of the machine's. */
bool kfd_node_is_on(const KfdNode *node, const DrmCard *card, const DrmCards *cards);
