/* A GPU's processes, from the fdinfo of their descriptors and from KFD. */
#pragma once

#include "probe/gpu/drm/census.h"
#include "probe/gpu/drm/partitions.h"
#include "probe/gpu/drm/user.h"

/* One opening of the device, however many descriptors and processes share it. */
typedef struct {
    DrmDescriptor owner;
    Fdinfo info;
} DrmClient;

typedef ARRAY(DrmClient) DrmClientList;

/* Starts zeroed. */
typedef struct {
    Procfs procfs;
    Census census;
    DrmClientList latest, before;
    double read_at, seconds; /* monotonic; and since the reading before, or 0 */
    ARRAY(DrmUser) users;
    Index bystanders; /* pids of ROCm's processes on other GPUs, which are read less often */
    double all_read_at;
    double explained_from; /* memory in use beyond the users', when all processes were last seen */
    double beyond_before;  /* the same at the last reading */
    bool may_lack_one;     /* much has been allocated since by no listed process */
} Clients;

/* What they are judged against. */
typedef struct {
    const DrmIdentity *identity;
    const Partitions *partitions;
    const Gpu *record;
} ClientsGpu;

void clients_read(Clients *clients, ClientsGpu gpu);

/* For while fdinfo must not be read. */
void clients_drop_ended(Clients *clients);

/* Whether it is certain, without fdinfo, that nobody has the GPU open. */
bool clients_are_none(Clients *clients, ClientsGpu gpu);

/* For a GPU that sleeps or is lost: the next reading has nothing to be compared with. */
void clients_forget(Clients *clients);

bool clients_are_all_seen(const Clients *clients);

/* As drm_users_percent, and NaN too unless all are seen. */
double clients_percent(const Clients *clients, Engine first, Engine last);

/* Whether one has used an engine since the last reading, or is ROCm's, which holds a GPU awake. */
bool clients_keep_awake(const Clients *clients);

/* Sets the lists, and the GPU's processes_state. */
void clients_describe(const Clients *clients, ClientsGpu gpu, GpuReading *reading);
