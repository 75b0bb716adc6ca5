/* Snapshots as Prometheus metrics. docs/prometheus.md describes them. */
#pragma once

#include "base/buffer.h"
#include "model/snapshot/snapshot.h"

typedef struct {
    size_t most_processes; /* rows of one host that get series */
    bool as_dcgm, as_pgme; /* in addition */
} MetricsOptions;

typedef struct {
    const Snapshot *hosts;
    size_t host_count;     /* 0 until the first snapshot */
    const Snapshot *whole; /* with the jobs of all of them */
    bool names_hosts;      /* in a label of every series */

    /* About the exporter itself. */
    const char *version;
    double samples, stale_samples;
    Value last_sample_time;
} MetricsInput;

void metrics_write(Buffer *out, const MetricsInput *input, const MetricsOptions *options);

/* These write what dcgm-exporter and PGME would. */
void metrics_write_dcgm(Buffer *out, const MetricsInput *input);
void metrics_write_pgme(Buffer *out, const MetricsInput *input);

#define METRICS_EACH_HOST(host, input)                                                             \
    for (const Snapshot *host = (input)->hosts;                                                    \
         host && host < (input)->hosts + (input)->host_count; host++)
