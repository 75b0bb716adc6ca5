/* The MIG instances of one GPU. Each is asked through its own handle, which needs no privilege. */
#pragma once

#include "model/snapshot/demand.h"
#include "probe/gpu/nvml/clients.h"
#include "probe/gpu/nvml/gpm.h"

typedef struct {
    NvDevice handle;
    MigInstance record; /* without its texts, which would not survive the array's growth */
    char uuid[NV_TEXT_SIZE], profile[NV_TEXT_SIZE];
    NvGpm gpm;
    bool found;
} NvMigSlot;

/* A zeroed one is ready to use. */
typedef struct {
    ARRAY(NvMigSlot) slots;
    double listed_at; /* monotonic; 0 asks for a new listing */
} NvMig;

/* Reads every instance's memory, and adds its processes to `clients`. */
void nv_mig_read(NvMig *mig, const Nvml *api, NvDevice parent, const Demand *demand,
                 NvClientList *clients);

/* The instance that a process runs on, or NULL. */
const NvMigSlot *nv_mig_of(const NvMig *mig, const NvClient *client);

/* The instance's record, with texts borrowed from the slot. */
MigInstance nv_mig_record(const NvMigSlot *slot);

void nv_mig_clear(NvMig *mig, const Nvml *api);
