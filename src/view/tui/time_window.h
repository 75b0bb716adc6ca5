/* The view's place in time: what it remembers, how far its graphs reach, and the moment on show. */
#pragma once

#include "source/files/backfill.h"
#include "watch/watch.h"

/* Starts zeroed but for `watch`, and the backfill's settings. */
typedef struct {
    Watch *watch;
    Backfill backfill;
    PastClock clock;
    ARRAY(Past) pasts;  /* one for each host; in a cluster, then one for the whole */
    int usual_samples;  /* that graphs cover until the user zooms */
    double chosen_span; /* seconds; 0 until the user zooms */
    bool seeks_finding; /* among recordings that are still being read */

    /* A replay is never back: it takes its source along. */
    bool is_back;
    double wanted_at, shown_at;
    ARRAY(Snapshot) recalled; /* one for each past */
} TimeWindow;

Sink time_window_sink(TimeWindow *window);

/* `host` is a position among the hosts, or negative for the whole. There must be a snapshot. */
const Past *time_window_past(const TimeWindow *window, int host);
const Snapshot *time_window_snapshot(const TimeWindow *window, int host);
Hosts time_window_hosts(const TimeWindow *window);

/* The time on show, on the clock's line. */
double time_window_time(const TimeWindow *window);

/* The seconds that graphs cover, and where they end: now, unless that leaves out the moment on
 * show. */
double time_window_span(const TimeWindow *window);
double time_window_end(const TimeWindow *window);

/* A positive direction covers more. False if too little is kept of the moment on show. */
bool time_window_zoom(TimeWindow *window, int direction);

/* Shows a host's latest moment up to a time, or else its first. From now on, it is the present. */
void time_window_go_to(TimeWindow *window, int host, double at);

/* Whether the moment on show is later than the one that was asked for. */
bool time_window_falls_short(const TimeWindow *window);

/* Whether there are recordings to read for what is on show. The second reads for a few
 * milliseconds, and returns whether that has changed anything. */
bool time_window_is_loading(const TimeWindow *window);
bool time_window_load(TimeWindow *window);

void time_window_free(TimeWindow *window);
