/* Sums up a run of snapshots, in memory that does not grow with its length.
 *
 * A snapshot's readings stand for the time since the one before, on the steady clock. A gap of
 * several intervals counts towards the length alone: not towards any mean, nor towards energy. */
#pragma once

#include "model/kernels/profile.h"
#include "model/summary/accounts.h"
#include "model/summary/coverage.h"
#include "model/summary/departure.h"
#include "model/summary/phases.h"
#include "model/summary/stack_summary.h"
#include "model/summary/subject.h"
#include "model/summary/timeline.h"

enum {
    SUMMARY_MOST_PROCESSES = 1000,
    SUMMARY_MOST_FINDINGS = 200
};

typedef struct {
    GpuKey key;
    char host[64], uuid[96], name[96];
    int index;                  /* on its host */
    bool counts;                /* the subject used it, or is the whole machine */
    bool shared, may_be_shared; /* others used it at the same time; or its list was partial */
    Value memory_total_bytes, power_limit_watts, energy_joules;
    Timeline util, memory, power;

    /* As of the previous snapshot. */
    size_t last_sample, allocated_in;
    double last_seconds; /* only in a log */
    bool was_in_use, has_answered;
    Value last_watts;
    Value last_counter;      /* the latest that was known, since any gap */
    double estimated_joules; /* from power readings, since then */
} GpuSummary;

typedef struct {
    ProcessKey
        key; /* but its `gpu` is a position among the summary's GPUs, before they are sorted */
    const GpuSummary *gpu;
    char host[64]; /* containers that share a GPU each have their own name and index for it */
    int gpu_index;
    Value rank;
    char user[64], job[96], command[256], name[32];
    double seconds;
    size_t last_sample;
    Timeline sm, memory;
} ProcessSummary;

typedef struct {
    FindingKey key;
    FindingKind kind;
    Severity severity;            /* the gravest that it reached */
    char message[384], cure[256]; /* its latest at that severity */
    char id[32], host[64], gpu_uuid[96], job[96];
    Value gpu, pid, rank, since;
    double first_at, seconds; /* from the start; and for how long it stood */
    size_t last_sample;
} FindingSummary;

/* Starts zeroed but for `subject` and `ignored`, and perhaps the accounts' limits. */
typedef struct Summary {
    Subject subject;
    FindingKinds ignored;
    bool is_demo, is_phase;
    bool is_cut;      /* a range of time left out some of the subject's files */
    char job[96];     /* that alone was selected, and which then has stays too; or empty */
    bool spans_hosts; /* set when it is finished */
    size_t samples,
        blind_samples; /* in the latter, the subject's processes could have been hidden */
    double start_time, seconds, gap_seconds;
    double bucket_seconds; /* of every timeline */
    double last_uptime;

    Value memory_peak_bytes, memory_peak_per_gpu_bytes;
    Value peak_gpu_total_bytes; /* the size of the GPU that had the latter */
    double sm_seconds[101];     /* GPU time at each whole percent of the subject's SM use */
    double sm_sum;
    Timeline sm, memory; /* of all the subject's processes together, as in a Usage */
    Coverage coverage;

    ARRAY(GpuSummary *) gpus;
    ARRAY(ProcessSummary *) processes;
    size_t processes_left_out; /* the shortest-lived, past the limit; they count in all totals */
    Index unlisted, unlisted_before; /* those of them in this snapshot, and in the one before */
    size_t full_in_sample;           /* the latest in which no listed process had ended */
    ARRAY(FindingSummary) findings;
    Accounts accounts[ACCOUNT_KIND_COUNT];
    Sharing sharing; /* of the next snapshot, before it was filtered */
    Phases phases;
    Stays stays;            /* only a command's or a job's */
    bool has_several_files; /* of a command, from each of which its stays are read */
    Departure departure;    /* set when it is finished */
    StackSummary stacks;
    KernelProfile kernels; /* has samples only if kernels were traced; a copy leaves it out */
    Index gpu_index, process_index, finding_index; /* until it is finished */
} Summary;

/* Whether so long a time between two samples is a gap in them. */
bool summary_is_gap(double seconds, double interval);

/* For qsort: the most urgent first, and then the earliest. */
int finding_summary_compare(const void *first, const void *second);

void summary_add(Summary *summary, const Snapshot *snapshot);

/* A snapshot has levels, such as memory, which hold at its moment; and means, such as SM use and
 * energy, which cover the time since the one before. Where the subject is a period of time within
 * a process's life, only one of the two is the subject's at either end. */
typedef enum {
    SAMPLE_WITHIN,
    SAMPLE_OPENING, /* only its levels count, and no time has passed since the one before */
    SAMPLE_CLOSING, /* only its means count */
} SamplePlace;

void summary_add_at(Summary *summary, const Snapshot *snapshot, SamplePlace place);

/* For a look at a command's summary, which has no accounts, while it goes on. False when memory
 * runs out; the copy must be freed either way. */
bool summary_copy(Summary *copy, const Summary *summary);

/* Call it once, after the last snapshot and after the subject's end is known. */
void summary_finish(Summary *summary);

void summary_free(Summary *summary);

/* A server's history has only the names of programs. */
static inline const char *summary_command_of(const ProcessSummary *process)
{
    return process->command[0] ? process->command : process->name;
}

/* The command's run time, or else the time that the snapshots span. */
double summary_seconds(const Summary *summary);

/* These three weigh by time, per GPU in use. */
Value summary_sm_mean(const Summary *summary);
Value summary_sm_p95(const Summary *summary);
Value summary_idle_percent(const Summary *summary);

Value summary_energy(const Summary *summary);
Value summary_energy_shared(const Summary *summary);
Value gpu_summary_shared(const GpuSummary *gpu);

/* Whether it could not be seen if the command used a GPU. */
bool summary_is_blind(const Summary *summary);

/* How many buckets of each timeline the time so far covers. */
size_t summary_bucket_count(const Summary *summary);
