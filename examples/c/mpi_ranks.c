/* Each rank measures its own GPU use, even on a GPU that ranks share, and rank 0 prints a table.
 *
 *     mpicc mpi_ranks.c $(pkg-config --cflags --libs warptop) -o mpi_ranks
 *     mpirun -n 4 ./mpi_ranks */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <warptop.h>

enum {
    SM_PERCENT,
    PEAK_BYTES,
    FIGURE_COUNT
};

static void solve(void)
{
    sleep(2); /* your kernels go here */
}

/* A figure that is unknown is NaN, so a failure needs no path of its own. */
static void measure(int rank, double figures[FIGURE_COUNT])
{
    warptop_tracker *tracker;
    warptop_code started = warptop_tracker_start(0, 0, -1, &tracker);
    solve();
    if (started != WARPTOP_OK || warptop_tracker_stop(tracker) != WARPTOP_OK)
        fprintf(stderr, "rank %d: %s\n", rank, warptop_error_message());

    warptop_summary *summary;
    warptop_tracker_summarize(tracker, NULL, &summary);
    figures[SM_PERCENT] = warptop_summary_get(summary, WARPTOP_TOP, 0, "sm_percent_mean").number;
    figures[PEAK_BYTES] =
        warptop_summary_get(summary, WARPTOP_TOP, 0, "gpu_memory_peak_bytes").number;
    warptop_summary_free(summary);
    warptop_tracker_free(tracker);
}

int main(int argc, char **argv)
{
    int rank;
    int size;
    int threading;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading); /* a tracker has a thread */
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    double own[FIGURE_COUNT];
    measure(rank, own);

    double(*all)[FIGURE_COUNT] = calloc((size_t)size, sizeof own);
    if (!all)
        return MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    MPI_Gather(own, FIGURE_COUNT, MPI_DOUBLE, all, FIGURE_COUNT, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    for (int i = 0; rank == 0 && i < size; i++)
        printf("rank %d: mean SM %.0f%%, peak %.0f MiB\n", i, all[i][SM_PERCENT],
               all[i][PEAK_BYTES] / (1 << 20));
    free(all);
    return MPI_Finalize();
}
