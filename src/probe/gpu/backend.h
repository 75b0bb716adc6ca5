/* What the sampler needs of a GPU vendor. Nothing outside a backend's folder sees its types.
 *
 * A backend lives in the sampler process, for as long as that does, so its state may be static. It
 * numbers its own devices from 0. Any function that is called on a worker thread may hang. */
#pragma once

#include "base/error.h"
#include "model/snapshot/snapshot.h"
#include "probe/system/pid_policy.h"

typedef enum {
    CLIENT_COMPUTE = 1,
    CLIENT_GRAPHICS = 2,
    CLIENT_MPS = 4
} ClientKind;

/* A process, or one thread of it, that the driver lists. The PidPolicy says what its pid means. */
typedef struct {
    int pid;
    unsigned kinds; /* ClientKind bits; none where it is only known to have the device open */
    Value memory_bytes, mig_uuid;
    bool is_from_procfs; /* so its pid means that process, whatever the policy says */
} GpuClient;

/* A client's use of the GPU, in percent; NaN for what the driver does not measure. Drivers may give
 * it under a thread's pid or a process's. */
typedef struct {
    int pid;
    double sm, memory_bus, encoder, decoder;
} ClientUsage;

/* One device at one moment. Its texts are the backend's, and last until the device's next reading.
 */
typedef struct {
    Gpu gpu; /* the sampler sets the index here, and `gpu` in the partitions */
    MigInstanceList partitions;

    ARRAY(GpuClient) clients;
    bool clients_complete; /* every list that the driver has was read just now */
    bool clients_failed;   /* a list failed, so someone may be missing */

    ARRAY(ClientUsage) usage;
    ValueStatus usage_status; /* VALUE_KNOWN where the driver gives it */
    SmSource usage_source;
    bool absent_means_idle; /* a client that has no entry in `usage` used nothing */
} GpuReading;

/* Its texts last as long as the process. */
typedef struct {
    unsigned device_count;
    Value version, library, cuda_version;
} GpuDriver;

typedef struct {
    char bus_id[32];
    bool is_asleep;
} BoundGpu;

typedef ARRAY(BoundGpu) BoundGpus;

/* Beside minor numbers: a file of the driver's that belongs to no one GPU, and any other file. */
enum {
    DEVICE_CONTROL = -1,
    DEVICE_NONE = -2
};

typedef struct {
    Vendor vendor;
    const char *driver_name; /* NULL where its readings say */

    /* On a worker. It fails with CAUSE_NO_LIBRARY where this vendor's driver is not installed. */
    bool (*start)(GpuDriver *driver, Error *error);

    /* On a worker, and never twice at once for a device. `reading` is as the last call left it, but
     * with empty lists. Values that it leaves as VALUE_NONE are shown as stale. */
    void (*read)(unsigned device, const Demand *demand, GpuReading *reading);

    /* All that follows may be NULL. These run on a worker. */

    /* A device's first contact, where that is slow enough to count as part of starting. */
    void (*attach)(unsigned device);

    /* Work for all devices, once a round and beside their readings, if `sweep_groups` is wanted. */
    void (*sweep)(void);
    MetricGroups sweep_groups;

    /* Slow, so it runs only on demand and between rounds, perhaps beside `read`. */
    void (*read_pcie_traffic)(unsigned device, Value *rx, Value *tx);

    /* These must not call the driver, and may run while a reading hangs. */

    /* Adds what the sweeps have found, such as error events. No sweep runs meanwhile. */
    void (*add_swept)(unsigned device, Gpu *gpu);

    /* The UUID, name and bus id, as far as they are known, of a device that does not answer. */
    void (*add_identity)(unsigned device, Gpu *gpu);

    /* When the driver last returned from a call; monotonic. It tells a slow driver from a hung one.
     */
    double (*last_answer_time)(void);

    /* The GPUs that the kernel has bound to the driver, in bus order, for a backend whose `start`
     * wakes them all. They stand in for its devices until it has started. */
    void (*list_bound)(BoundGpus *gpus);

    /* Whether the machine has this vendor's hardware or driver, working or not. */
    bool (*is_present)(void);

    /* The minor number of the GPU that a path leads to, DEVICE_CONTROL or DEVICE_NONE. The path may
     * be followed by a newline or by " (deleted)". */
    int (*device_of_path)(const char *path);

    ContainerPids *pids_in_container;
} GpuBackend;

extern const GpuBackend nvml_backend, amd_backend, intel_backend;

/* All of them, in the order in which their GPUs are numbered, and then NULL. */
enum {
    MOST_BACKENDS = 4
};
extern const GpuBackend *const gpu_backends[MOST_BACKENDS + 1];

#define EACH_BACKEND(backend)                                                                      \
    for (const GpuBackend *const *next_ = gpu_backends, *backend; (backend = *next_++);)
