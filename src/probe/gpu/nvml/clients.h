/* The driver's lists of the processes that use a GPU. Their pids are the driver's own numbers. */
#pragma once

#include "base/array.h"
#include "probe/gpu/backend.h"
#include "probe/gpu/nvml/result.h"

enum {
    CLIENT_NO_MIG = -1
};

typedef struct {
    int pid;
    unsigned kinds; /* the lists that it is on, as ClientKind bits */
    Value memory;
    unsigned gpu_instance, compute_instance; /* NV_NO_INSTANCE where the driver does not say */
    int mig_slot;                            /* of the handle that listed it, or CLIENT_NO_MIG */
} NvClient;

typedef ARRAY(NvClient) NvClientList;

/* Reads one list of a GPU or MIG instance into `clients`. A pid that is there already is merged:
 * each list repeats the process's whole memory, so adding them up would count it twice. */
NvResult nv_clients_read(NvClientList *clients, const Nvml *api, NvDevice device, ClientKind kind,
                         int mig_slot);
