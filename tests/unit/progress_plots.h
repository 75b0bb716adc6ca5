/* What seeded, simulated jobs really do at each moment. progress_scene.h watches them. */
#pragma once

#include "model/snapshot/snapshot.h"

enum {
    PLAY_SECONDS = 900,
    PLAY_MOST_RANKS = 8,
    PLAY_WORKERS = 4, /* of each rank's loader */
    HEALTHY = -1,
};

typedef struct Play Play;

/* One rank at one moment, in percent but for the last three. */
typedef struct {
    double sm;
    double work; /* the part of `sm` that is not spinning */
    double cpu, cpu_wait, throttled;
    double workers_cpu, workers_busy, workers_wait; /* of each worker */
    double io;                                      /* bytes a second */
    int waits_for;                                  /* or 0 while it runs */
    bool is_absent;
} Conduct;

typedef enum {
    PLOT_ONE_RANK_AT_FAULT = 1 << 0,
    PLOT_MANY_RANKS = 1 << 1,
    PLOT_HALF_IN_VIEW = 1 << 2,
    PLOT_MPI = 1 << 3,
    PLOT_SERVER = 1 << 4,
    PLOT_LOADER = 1 << 5, /* other jobs have one by chance */
    PLOT_LIGHT_KERNELS = 1 << 6,
    PLOT_QUOTA = 1 << 7,
    PLOT_CORE_EACH = 1 << 8,
    PLOT_ONE_CORE = 1 << 9,
    PLOT_STATUS_KNOWN = 1 << 10, /* of a rank that ends */
    PLOT_CPU_BOUND = 1 << 11,
    PLOT_YOUNG = 1 << 12, /* it starts with the play */
} PlotTrait;

typedef struct {
    const char *name;
    int kind; /* of the finding that it deserves, or HEALTHY */
    unsigned traits;
    double promised_seconds;
    Conduct (*conduct)(const Play *play, int rank, double time); /* a sick job's, in its fault */
    double (*memory)(const Play *play, int rank, double time);   /* a share of the card, or NULL */
} Plot;

typedef struct {
    double bytes, limit_watts, spinning_watts, idle_watts;
} Card;

struct Play {
    const Plot *plot;
    unsigned seed;
    const Card *card;
    int ranks, culprit; /* -1 unless one rank is at fault */
    bool has_loader;
    double fault_from, fault_until;
};

extern const Plot plots[];
extern const size_t plot_count;

Play play_cast(const Plot *plot, unsigned seed);
Conduct play_conduct(const Play *play, int rank, double time);
double play_memory_bytes(const Play *play, int rank, double time);

/* The mean while its fault lasts. */
double play_leak_bytes_per_second(const Play *play);

/* Evenly between two numbers, and always the same for one play, `what` and `which`. */
double play_draw(const Play *play, int what, double which, double low, double high);

/* A draw that no other line of its file repeats. */
#define DRAW(which, low, high) play_draw(play, __COUNTER__ + FIRST_DRAW, which, low, high)
