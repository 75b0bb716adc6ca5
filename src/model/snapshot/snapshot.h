/* A host, its GPUs, processes and jobs at one moment. Every view reads this and nothing else. */
#pragma once

#include "base/arena.h"
#include "base/array.h"
#include "model/schema/metric.h"
#include "model/snapshot/demand.h"

enum {
    SNAPSHOT_SCHEMA = 1,
    SNAPSHOT_TEXT_LIMIT = 4096,       /* bytes in one text value, with its NUL */
    SNAPSHOT_LONG_TEXT_LIMIT = 16384, /* the same for a kernel's name */
};

typedef enum {
    ORIGIN_LIVE,
    ORIGIN_RECORDING,
    ORIGIN_DEMO
} Origin;

/* GpuList, ProcessList and so on. The second step expands RECORD. */
#define LIST_OF(Record) LIST_NAMED(Record)
#define LIST_NAMED(Record) Record##List
#define SCOPE(name) typedef ARRAY(RECORD) LIST_OF(RECORD);
#include "model/schema/tables.def"

typedef ARRAY(int) PidList;

/* A zeroed snapshot is empty and ready to use. */
typedef struct {
    double time;     /* Unix seconds */
    double uptime;   /* seconds on a clock that never steps; only differences mean anything */
    double interval; /* that it was meant to follow the one before by; 0 where its source says */
    Origin origin;
    MetricGroups groups; /* metrics of other groups were not read, and are VALUE_NONE */
    ExtraRows rows;

    Host host;
#define TABLE(id, member, ...) LIST_OF(RECORD) member;
#include "model/schema/tables.def"
    Arena text;
} Snapshot;

/* Walks a snapshot's ancestors and then its processes. `break` leaves only the table at hand. */
#define EACH_PROCESS_ROW(row, snapshot)                                                            \
    for (int is_listed_ = 0; is_listed_ < 2; is_listed_++)                                         \
        ARRAY_EACH (row, *(is_listed_ ? &(snapshot)->processes : &(snapshot)->ancestors))

/* Empties the snapshot, and keeps its arrays' memory for the next one. */
void snapshot_clear(Snapshot *snapshot);
void snapshot_free(Snapshot *snapshot);

/* The gate for text from outside: a cleaned, bounded copy that lives as long as the snapshot. */
Value snapshot_text(Snapshot *snapshot, Span raw);
Value snapshot_long_text(Snapshot *snapshot, Span raw);
PRINTF_LIKE(2) Value snapshot_printf(Snapshot *snapshot, const char *format, ...);

/* Makes a record's texts, which are clean already, the snapshot's own. */
void snapshot_adopt_texts(Snapshot *snapshot, const Scope *scope, void *record);

/* The host of a GPU or process whose `host` this is. */
Value snapshot_host_of(const Snapshot *snapshot, Value host);

/* Lookups give NULL when there is no such thing. */
const Gpu *snapshot_gpu(const Snapshot *snapshot, Value index);
const MigInstance *snapshot_mig(const Snapshot *snapshot, Value uuid);

/* The first row of a resolved process or ancestor. To find many, use a Lookup. */
const Process *snapshot_process(const Snapshot *snapshot, Value pid);

/* Whether there is a finding of this kind about a GPU, or about anything if that is NULL. */
bool findings_include(const FindingList *findings, FindingKind kind, const Gpu *gpu);
bool snapshot_has_finding(const Snapshot *snapshot, FindingKind kind, const Gpu *gpu);

/* Whether the host and all its GPUs answer. */
bool snapshot_answers(const Snapshot *snapshot);

Vendors snapshot_vendors(const Snapshot *snapshot);

/* That of its first GPU, whose driver the host's figures are about; NVIDIA while it has none. */
Vendor snapshot_main_vendor(const Snapshot *snapshot);

/* Whether it merges several hosts' GPUs. */
static inline bool snapshot_spans_hosts(const Snapshot *snapshot)
{
    return snapshot->gpus.count && value_known(snapshot->gpus.items->host);
}

/* Turns the last good snapshot into what is known while its source is silent. */
void snapshot_mark_stale(Snapshot *snapshot, const char *reason);

const char *origin_name(Origin origin);

/* Leaves a GPU with its identity and a state that explains why there are no readings. */
void gpu_mark_unreadable(Gpu *gpu, GpuState state);

#define EMPTY_DEVICE_BYTES (256 * MIB) /* what a device with nobody on it has in use, at most */

/* Whether there is a list, whole or partial. Either shows when a listed process leaves. */
bool list_is_given(Value processes_state);

bool gpu_lists_in_part(const Gpu *gpu);

/* Whether no unlisted process can be at work on it: its list is whole, or its own readings show
 * that it is empty. */
bool gpu_accounts_for_all(const Gpu *gpu);

/* Whether it may have processes, and neither it nor any MIG instance of it gives their list. */
bool gpu_hides_processes(const Snapshot *snapshot, const Gpu *gpu);

/* Its index on its own host, which merging may have had to change. */
Value gpu_own_index(const Gpu *gpu);
Value snapshot_own_gpu_index(const Snapshot *snapshot, Value index);

size_t gpu_count_computing(const Snapshot *snapshot, const Gpu *gpu);

/* The throttle bits; none when they are unknown. */
uint64_t gpu_throttle_bits(const Gpu *gpu);

/* Whether it is a warning or worse, and so is drawn to catch the eye. */
bool finding_warns(const Finding *finding);

/* Whether its kind is about how a job gets on, whichever of its processes it names. */
bool finding_is_about_job(const Finding *finding);

/* Whether the driver lists it, as opposed to a holder or a relative. */
bool process_uses_gpu(const Process *process);
bool process_computes(const Process *process);

void process_forget_gpu_readings(Process *process, ValueStatus status);

/* The same process, without what ties its row to a GPU. */
Process process_off_gpu(const Process *process);

/* A process on no GPU that stands for the job, so that it can be matched and keyed as one. */
Process allocation_as_process(const Allocation *allocation);

/* CPU use over the last interval or, where there is none yet, over its life. */
Value process_cpu_or_average(const Process *process);
Value process_children_cpu_or_average(const Process *process);
