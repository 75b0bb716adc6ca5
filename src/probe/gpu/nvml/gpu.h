/* Everything that is read from one GPU. Any call can hang. One thread at a time may use an NvGpu,
 * but for its atomic members.
 */
#pragma once

#include "model/snapshot/demand.h"
#include "model/snapshot/rate.h"
#include "probe/gpu/nvml/clients.h"
#include "probe/gpu/nvml/gpm.h"
#include "probe/gpu/nvml/mig.h"
#include "probe/gpu/nvml/usage.h"

#include <stdatomic.h>

enum {
    NV_HEALTH_FIELDS = 6,
    NV_MOST_READINGS = 48,
    NV_MOST_RARE_READINGS = 80
};

/* Once it is known it never changes, so any thread may read it, even while another is stuck in the
 * driver. */
typedef struct {
    atomic_bool is_known;
    _Atomic NvResult failure; /* of the latest try, while it is not known */
    char text[NV_TEXT_SIZE];
} NvFixedText;

/* Starts zeroed but for `api`, `driver_version` and `index`, and never moves. */
typedef struct {
    const Nvml *api;
    const char *driver_version;
    unsigned index;
    _Atomic(NvDevice) handle;       /* NULL while the GPU is lost or denied */
    _Atomic(NvDevice) first_handle; /* from the start of the driver, until it is first read */
    double timeout;                 /* of the demand that is being read for */
    bool is_sparing;                /* the same */

    NvFixedText uuid, name, bus_id;

    Gpu record;
    char serial[NV_TEXT_SIZE], vbios_version[NV_TEXT_SIZE];    /* which `record` borrows */
    char part_number[NV_TEXT_SIZE], gsp_version[NV_TEXT_SIZE]; /* likewise */
    SampleStats samples[NV_SAMPLES_MEMORY_CLOCK + 1];          /* the same, by kind */
    NvClientList clients;
    bool clients_complete; /* every list that the driver has was read in this round */
    NvUsage usage;
    NvMig mig;
    _Atomic ValueStatus xid_status; /* VALUE_KNOWN while its Xid events are being delivered */
    _Atomic(NvDevice) watched;      /* the handle that they come under, even once it is lost */

    /* What one round remembers for the next. Times are monotonic, and 0 means never. */
    double read_at[NV_MOST_READINGS], rare_read_at[NV_MOST_RARE_READINGS];
    double identified_at, rare_lists_read_at, memory_beyond_compute;
    double idle_since; /* it has had no work, no process and the same clock and memory */
    double busy_since; /* it has worked, with the same P-state and link */
    double compute_read_at;
    int64_t compute_pid_sum;
    Value health_fields[NV_HEALTH_FIELDS]; /* see unchanged.h */
    bool rare_lists_failed;                /* so someone may be missing from the clients */
    bool rare_lists_in_use;
    Rate nvlink_rx, nvlink_tx, capped[NV_POLICY_THERMAL + 1];
    NvGpm gpm;
    bool gpm_has_rested; /* a turn of it was left out */
} NvGpu;

/* Brings the demanded readings up to date. `events` may be NULL. */
void nv_gpu_read(NvGpu *gpu, const Demand *demand, NvEventSet events);

/* Writes the index and whatever identity is known. Safe from any thread. */
void nv_gpu_describe_identity(const NvGpu *gpu, Gpu *record);
