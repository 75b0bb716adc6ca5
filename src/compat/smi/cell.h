/* One value as nvidia-smi writes it, and where in a snapshot it comes from. */
#pragma once

#include "base/buffer.h"
#include "base/format.h"
#include "model/snapshot/snapshot.h"

/* The releases whose layouts we know, as bits. 595 is laid out as 590 is. */
typedef enum {
    SMI_535 = 1 << 0,
    SMI_590 = 1 << 1,
    SMI_610 = 1 << 2,
} SmiRelease;

typedef enum {
    SMI_TEXT,
    SMI_WHOLE, /* cut, not rounded */
    SMI_TENTHS,
    SMI_PERCENT,
    SMI_MIB,      /* rounded up */
    SMI_MIB_DOWN, /* for what a process holds, and for what is left of BAR1 */
    SMI_MB_PER_SECOND,
    SMI_KB_PER_SECOND,
    SMI_LANES,
    SMI_BANKS,
    SMI_WATTS,
    SMI_MHZ,
    SMI_CELSIUS,
    SMI_SECONDS,
    SMI_MICROSECONDS,
    SMI_ENABLED,
    SMI_SUPPORTED,
    SMI_YES,
    SMI_YES_AFTER_535, /* 0 or 1 until then */
    SMI_ACTIVE,
    SMI_PSTATE,
    SMI_COMPUTE_MODE,
    SMI_PROCESS_TYPE,
    SMI_RECOVERY_ACTION,
    SMI_HEX_1, /* by their least number of digits */
    SMI_HEX_2,
    SMI_HEX_4,
    SMI_HEX_8,
    SMI_HEX_16,
} SmiStyle;

/* What a line of output is about. */
typedef struct {
    const Snapshot *snapshot; /* with only the chosen GPUs, in the order of their choice */
    size_t gpu_count;         /* before any were chosen */
    const Gpu *gpu;
    const Process *process;
    const MigInstance *mig;
} SmiRow;

typedef Value SmiDerivation(const SmiRow *row, Value metric, unsigned which);

/* A zeroed one stands for something that warptop does not read. */
typedef struct {
    SmiStyle style;
    const Scope *scope;
    size_t metric;         /* index in the scope */
    SmiDerivation *derive; /* NULL to take the metric as it is */
    unsigned which;
    bool is_retired; /* from 590 on, nvidia-smi gives a notice in its place */
} SmiSource;

#define SMI_METRIC(name, Record, key) &name##_scope, offsetof(Record, key) / sizeof(Value)
#define OF_HOST(key) SMI_METRIC(host, Host, key)
#define OF_GPU(key) SMI_METRIC(gpu, Gpu, key)
#define OF_PROCESS(key) SMI_METRIC(process, Process, key)
#define OF_MIG(key) SMI_METRIC(mig, MigInstance, key)
#define RETIRED .is_retired = true

/* The first number of the loaded driver's version. */
int smi_driver_major(const Snapshot *snapshot);

/* The one nearest to the loaded driver. */
SmiRelease smi_release(const Snapshot *snapshot);

/* NULL where it has none. */
const Metric *smi_source_metric(const SmiSource *source);
MetricGroups smi_source_groups(const SmiSource *source);
Value smi_source_value(const SmiSource *source, const SmiRow *row);

/* Empty for a style without one. */
const char *smi_unit(SmiStyle style);

/* A number without its unit, or `unknown`. */
Formatted smi_number(Value value, SmiStyle style, const char *unknown);

/* Adds the source's value, or the words for its absence between `brackets`: "[]" or "". */
void smi_add_value(Buffer *out, const SmiSource *source, const SmiRow *row, bool with_unit,
                   const char *brackets);

/* Replaces `name` with the process's first argument, folders and all. */
const char *smi_process_name(Buffer *name, const Process *process);

/* Copies of the rows of one GPU's processes, by pid. The caller frees the list. */
ProcessList smi_processes_on(const Snapshot *snapshot, const Gpu *gpu);

/* The MIG instance that it runs on; one with no known value where there is none. */
const MigInstance *smi_instance_of(const Snapshot *snapshot, const Process *process);
