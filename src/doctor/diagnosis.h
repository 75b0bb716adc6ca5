/* Answers "can I use the GPUs from here?" as a list of checks, each problem with its cure. */
#pragma once

#include "base/error.h"
#include "model/why/explanation.h"
#include "probe/gpu/cuda/inventory.h"

typedef enum {
    VERDICT_OK,
    VERDICT_NOTE, /* normal, but worth knowing */
    VERDICT_WARNING,
    VERDICT_PROBLEM
} Verdict;

typedef struct {
    const char *name;
    Verdict verdict;
    const char *message;
    const char *cure; /* NULL where there is nothing to do */
} Check;

/* One GPU or MIG instance as CUDA numbers it. */
typedef struct {
    Value name, uuid;
    Value gpu; /* NVML's index for it */
} CudaOrdinal;

/* A zeroed one is ready to use. Its texts are its own, and clean. */
typedef struct {
    ARRAY(Check) checks;
    Vendor main_vendor;                /* the first that the machine has, working or not */
    bool cuda_answered, cuda_is_stuck; /* the latter hung or crashed, and is best left alone */
    ARRAY(CudaOrdinal) cuda_devices;
    Value
        computing; /* whether the process tree is, where one was asked about and it can be known */
    Arena text;
} Diagnosis;

/* Each adds its checks. `snapshot` is NULL when the driver did not start, and `failure` says why.
 */
void diagnose_machine(Diagnosis *diagnosis, const Snapshot *snapshot, const Error *failure);
void diagnose_gpus(Diagnosis *diagnosis, const Snapshot *snapshot);
void diagnose_cuda(Diagnosis *diagnosis, const Snapshot *snapshot, double seconds);
void diagnose_tracing(Diagnosis *diagnosis, double seconds);

/* Whether the checks of NVIDIA's driver, CUDA and tracing apply. */
bool diagnosis_is_for_nvidia(const Snapshot *snapshot, const Error *failure, Vendors chosen);

/* Whether only other vendors' GPUs are in the snapshot, because NVIDIA's driver has failed. */
bool diagnosis_misses_nvidia(const Snapshot *snapshot, Vendors chosen);

void diagnose_other_vendors(Diagnosis *diagnosis, const Snapshot *snapshot, Vendors chosen);

/* The snapshot has a GPU of this vendor, which is AMD or Intel. */
void diagnose_drm(Diagnosis *diagnosis, const Snapshot *snapshot, Vendor vendor);

/* What was seen of a process tree over a few snapshots. It starts zeroed. */
typedef struct {
    bool on_gpu, unresolved_seen, list_missing, list_is_partial;
    Vendor vendor; /* of the first GPU */
    Value peak_sm_percent, peak_gpu_percent, memory_bytes;
    int gpu;
} TreeActivity;

void tree_activity_add(TreeActivity *activity, const Snapshot *snapshot, int pid);

/* `why` is what an inquiry makes of the tree, or NULL. */
void diagnose_process(Diagnosis *diagnosis, const TreeActivity *activity, const Explanation *why,
                      int pid, double seconds);

/* For the checks themselves. `cure` may be NULL. */
PRINTF_LIKE(5) void diagnosis_add(Diagnosis *diagnosis, const char *name, Verdict verdict,
                                  const char *cure, const char *format, ...);
const char *diagnosis_text(Diagnosis *diagnosis, const char *raw);

/* Graphics that sit beside the GPUs for work are no reason to fail. */
static inline Verdict diagnosis_at_worst(const Diagnosis *diagnosis, Vendor vendor)
{
    return vendor == diagnosis->main_vendor ? VERDICT_PROBLEM : VERDICT_WARNING;
}

Verdict diagnosis_worst(const Diagnosis *diagnosis);
void diagnosis_free(Diagnosis *diagnosis);
