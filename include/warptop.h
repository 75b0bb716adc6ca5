/* libwarptop: what the GPUs are doing, and how much of it is yours.
 *
 * The library installs no signal handlers, prints nothing, never exits, and loads no driver and no
 * CUDA into your process. It reads the GPUs through a child process, the warptop program, which it
 * looks for at WARPTOP_PROGRAM, then beside itself, then on PATH.
 *
 * Ownership. A handle that a function gives through its last argument is yours to close or free,
 * and is NULL after a failure. Closing or freeing NULL does nothing. No handle depends on another.
 * Strings are UTF-8, and belong to the handle that they came from.
 *
 * Threads. Any number of threads may use a tracker at once. Each other handle is for one thread at
 * a time.
 *
 * Fork. A child may use and free all that it inherits. There, a source of this machine starts a
 * sampler of its own, and a tracker has no readings and leaves the parent's recording alone. */
#ifndef WARPTOP_H
#define WARPTOP_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* Such as "0.1.0". */
const char *warptop_version(void);

/* ---- Errors ---- */

/* Later versions may add errors. */
typedef enum {
    WARPTOP_OK = 0,
    WARPTOP_ERROR_FAILURE = 1,       /* such as a file that cannot be read */
    WARPTOP_ERROR_USAGE = 2,         /* a wrong argument */
    WARPTOP_ERROR_NO_GPU = 3,        /* no driver, or no GPU */
    WARPTOP_ERROR_NOT_ANSWERING = 4, /* the driver hangs */
    WARPTOP_ERROR_BUSY = 5,          /* too few GPUs are free for now */
    WARPTOP_END = 6,                 /* the recordings have no more snapshots */
    WARPTOP_PENDING = 7              /* only after warptop_source_wait_in_steps; has no message */
} warptop_code;

/* What went wrong in this thread's latest call that did not return WARPTOP_OK, and the cure where
 * there is one. It is one line, and lasts until the next such call. */
const char *warptop_error_message(void);

/* ---- Values ---- */

typedef enum {
    WARPTOP_KNOWN = 0,
    WARPTOP_UNSUPPORTED = 1, /* this GPU, driver or platform does not give it */
    WARPTOP_DENIED = 2,      /* it needs more privilege, or a container hides it */
    WARPTOP_STALE = 3,       /* there is no current reading */
    WARPTOP_ABSENT = 4,      /* there is nothing to know, such as the rank of a lone process */
    WARPTOP_NOT_FOUND = 5    /* there is no such key or row */
} warptop_status;

/* A number is in the unit that its key names. Booleans are 0 and 1, times are Unix seconds, and
 * throttle_reasons has NVML's bits. A choice, such as a GPU's state, is a text. */
typedef struct {
    warptop_status status;
    double number;    /* NaN unless it is a known number */
    const char *text; /* NULL unless it is a known text */
} warptop_value;

/* Snapshots and summaries are tables, whose values have the same keys as in their JSON. A table
 * that one does not have has no rows. */
typedef enum {
    WARPTOP_TOP = 0,       /* one row: a snapshot's time and source, or a summary's totals */
    WARPTOP_GPUS = 1,      /* in a summary, those that were used */
    WARPTOP_PROCESSES = 2, /* a row for each process and GPU */
    WARPTOP_FINDINGS = 3,
    WARPTOP_HOST = 4,    /* one row; snapshots only */
    WARPTOP_MIGS = 5,    /* snapshots only */
    WARPTOP_JOBS = 6,    /* snapshots only */
    WARPTOP_TIMELINE = 7 /* summaries only: time, seconds, sm_percent and gpu_memory_bytes */
} warptop_table;

/* ---- Snapshots: a host, its GPUs, processes and jobs at one moment ---- */

typedef struct warptop_snapshot warptop_snapshot;

size_t warptop_snapshot_count(const warptop_snapshot *snapshot, warptop_table table);

/* `warptop fields` lists the keys. */
warptop_value warptop_snapshot_get(const warptop_snapshot *snapshot, warptop_table table,
                                   size_t row, const char *key);

/* With WARPTOP_TOP, all of it, as from `warptop status --json`. With WARPTOP_GPUS or
 * WARPTOP_PROCESSES, a line for each row, as from `warptop export --format jsonl`. The text lasts
 * until the next call of this on the snapshot. */
warptop_code warptop_snapshot_json(warptop_snapshot *snapshot, warptop_table table,
                                   const char **json);

void warptop_snapshot_free(warptop_snapshot *snapshot);

/* ---- Summaries: what was used over a period of time ---- */

typedef struct warptop_summary warptop_summary;

size_t warptop_summary_count(const warptop_summary *summary, warptop_table table);
warptop_value warptop_summary_get(const warptop_summary *summary, warptop_table table, size_t row,
                                  const char *key);

/* As from `warptop report --json`. */
warptop_code warptop_summary_json(warptop_summary *summary, const char **json);

void warptop_summary_free(warptop_summary *summary);

/* ---- Displays: tables and plots for people, whose look may change ---- */

typedef enum {
    WARPTOP_TEXT = 0,
    WARPTOP_HTML = 1
} warptop_format;

/* Draws the JSON of a snapshot or a summary, as UTF-8 text or as a fragment of HTML. A summary may
 * also have "phases", which maps names to summaries, and "timeline", a list of WARPTOP_TIMELINE's
 * rows. Any other object is drawn from its "title", "timeline", "workers" (as "phases") and
 * "notes". */
warptop_code warptop_display(const char *json, warptop_format format, char **text);
void warptop_text_free(char *text);

/* ---- Sources: where snapshots come from ---- */

typedef struct warptop_source warptop_source;

/* This machine. The first read starts a sampler, which then sleeps between reads. */
warptop_code warptop_source_open(warptop_source **source);

/* Recordings or folders of them, of which those of one time are merged; or one log of nvidia-smi's.
 */
warptop_code warptop_source_open_files(const char *const *paths, size_t count,
                                       warptop_source **source);

/* The same from one time to another, each as for the program's --since: "2h", "yesterday",
 * "2026-12-25 14:05" or RFC 3339. NULL leaves that end open. */
warptop_code warptop_source_open_period(const char *const *paths, size_t count, const char *since,
                                        const char *until, warptop_source **source);

/* The next snapshot of recordings, or a fresh one of this machine. A GPU that has not answered
 * after `timeout` seconds is in it as stale; a driver that has not started by then is an error. A
 * timeout of 0 means 5 s for the one and 30 s for the other. */
warptop_code warptop_source_read(warptop_source *source, double timeout,
                                 warptop_snapshot **snapshot);

/* Reads the rest of the recordings, and sums it up. */
warptop_code warptop_source_summarize(warptop_source *source, warptop_summary **summary);

/* The flaws met in the files so far, such as a damaged part that was skipped, each ending in a
 * newline. The text lasts until the next call on the source. */
const char *warptop_source_warnings(const warptop_source *source);

/* Chooses `count` free and healthy GPUs of this machine, as `warptop pick` does, and gives their
 * UUIDs as a value for CUDA_VISIBLE_DEVICES, which lasts until the next call on the source. With
 * `min_free`, such as "20G", one in use will do if it has that much room. `among` limits the
 * choice, and is itself a value of CUDA_VISIBLE_DEVICES. Both may be NULL. Where WARPTOP_VENDOR is
 * amd or intel, the values are those of ROCR_VISIBLE_DEVICES or ZE_AFFINITY_MASK. */
warptop_code warptop_source_pick(warptop_source *source, size_t count, const char *min_free,
                                 const char *among, const char **devices);

/* Makes the next read or pick of this machine one that you can give up, as on a signal. It returns
 * WARPTOP_PENDING whenever it has waited for `seconds`; repeat the call, with the same arguments,
 * to go on. Its timeout counts from now. To give it up, close the source or call this again. */
warptop_code warptop_source_wait_in_steps(warptop_source *source, double seconds);

void warptop_source_close(warptop_source *source);

/* ---- Trackers: the GPU use of one process and its descendants ----
 *
 * All trackers of a process share one sampler and one thread, which blocks every signal. Only
 * starting and stopping wait for the driver, and for half a second at most. */

typedef struct warptop_tracker warptop_tracker;

/* Tracks `pid`, or this process for 0, with a sample at least every `interval` seconds, or 0.5 for
 * 0. Unless `recording_fd` is -1, a recording is written to a duplicate of that descriptor.
 * It succeeds without a driver too, and all readings are then unknown. */
warptop_code warptop_tracker_start(int pid, double interval, int recording_fd,
                                   warptop_tracker **tracker);

/* From now on it also samples the Python stacks of the tracked processes, for the "stacks" in its
 * summaries' JSON, which also says why if they cannot be read. */
warptop_code warptop_tracker_sample_stacks(warptop_tracker *tracker);

/* Tells why readings are unknown, or why the recording has stopped. Tracking goes on regardless. */
warptop_code warptop_tracker_check(warptop_tracker *tracker);

/* Gives a value for each key, over the time since the previous call; or the latest sample's, if
 * there has been none since.
 *
 *   gpu/sm_percent                 its SM use, as a mean by time and per GPU in use
 *   gpu/memory_bytes               the GPU memory that it holds now
 *   gpu/memory_peak_bytes          the most that it held
 *   gpu/memory_run_peak_bytes      the most since the tracker started
 *   gpu/device_util_percent        the mean utilisation of its GPUs, by anyone
 *   gpu/device_memory_total_bytes  the size of its GPUs
 *
 * Every value is set, whatever the result, which is what warptop_tracker_check would return. */
warptop_code warptop_tracker_read(warptop_tracker *tracker, const char *const *keys, size_t count,
                                  warptop_value *values);

/* A phase is a named part of the run, with a summary of its own. Phases may nest, overlap and
 * recur. A tracker takes up to 1,000 names. */
warptop_code warptop_tracker_begin_phase(warptop_tracker *tracker, const char *name);
warptop_code warptop_tracker_end_phase(warptop_tracker *tracker, const char *name);

/* Sums up a phase, or the whole run for NULL, so far. */
warptop_code warptop_tracker_summarize(warptop_tracker *tracker, const char *phase,
                                       warptop_summary **summary);

/* Takes a last sample, and waits up to 2 s more for a recording to be finished. The figures stay.
 * Returns what warptop_tracker_check would. */
warptop_code warptop_tracker_stop(warptop_tracker *tracker);

/* Stops it too, if need be. No other thread may still be using it. */
void warptop_tracker_free(warptop_tracker *tracker);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
