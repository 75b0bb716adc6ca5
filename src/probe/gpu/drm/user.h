/* One process on one GPU, and what follows from all that fdinfo and KFD say of it. */
#pragma once

#include "probe/gpu/backend.h"
#include "probe/gpu/drm/fdinfo.h"

/* ROCm and Level Zero open every GPU, which takes page tables and a little more on each. */
#define LEAST_USED_BYTES (4 * MIB)

typedef struct {
    int pid;
    bool is_from_procfs; /* as in a GpuClient */
    Value fdinfo_bytes, kfd_bytes;
    double percents[ENGINE_COUNT]; /* NaN until each of its clients has been read twice */
    bool has_used[ENGINE_COUNT];
    bool counts_time; /* the kernel gives its engines' times */
    bool is_on_kfd, has_kfd_open;
    bool may_use_kfd; /* it may be one of the host's pids that KFD lists here */
    unsigned nodes;   /* bit 1 << N for each partition that it uses */
} DrmUser;

/* As opposed to only having it open. */
bool drm_user_uses_gpu(const DrmUser *user);

Value drm_user_memory(const DrmUser *user, const Gpu *record);

/* Their sum on the busiest of these engines; NaN where one's share is not known. */
double drm_users_percent(const DrmUser *users, size_t count, Engine first, Engine last);

/* Adds it to the lists of a reading that has its GPU's record. */
void drm_user_describe(const DrmUser *user, Value partition, bool has_encoder, GpuReading *reading);
