/* An MPI solver that behaves as real_jobs.py orders. */
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* Keeps a function on the stack at -O2. */
#define OWN_FRAME __attribute__((noinline))

typedef struct {
    char number[16], behaviour[32], culprit[16];
    char gate[32]; /* a FIFO that gives nothing while the order lasts, and then an ordinary file */
} Order;

static int rank;
static MPI_Comm team;
static double field[1 << 19];

static FILE *open_or_abort(const char *path, const char *mode)
{
    FILE *file = fopen(path, mode);
    if (!file) {
        perror(path);
        abort();
    }
    return file;
}

static void write_pid(void)
{
    char path[32];
    snprintf(path, sizeof path, "pid.%d", rank);
    FILE *file = open_or_abort(path, "w");
    fprintf(file, "%d", getpid());
    fclose(file);
}

static void report(const Order *order, const char *event)
{
    char path[64];
    snprintf(path, sizeof path, "%s.%s.%d", event, order->number, rank);
    fclose(open_or_abort(path, "w"));
}

static bool asks(const Order *order, const char *behaviour)
{
    return strcmp(order->behaviour, behaviour) == 0;
}

static bool lasts(const Order *order)
{
    struct stat gate;
    return stat(order->gate, &gate) == 0 && S_ISFIFO(gate.st_mode);
}

static Order read_order(void)
{
    Order order = {0};
    if (rank == 0) {
        FILE *file = open_or_abort("order", "r");
        if (fscanf(file, "%15s %31s %15s", order.number, order.behaviour, order.culprit) != 3)
            abort();
        fclose(file);
        snprintf(order.gate, sizeof order.gate, "gate.%s", order.number);
    }
    MPI_Bcast(&order, sizeof order, MPI_BYTE, 0, team); /* mark: broadcast */
    return order;
}

static void wait_for_gpu(void)
{
    usleep(50000); /* mark: gpu */
}

static OWN_FRAME void relax(void)
{
    for (clock_t end = clock() + CLOCKS_PER_SEC / 10; clock() < end;)
        for (size_t i = 1; i < sizeof field / sizeof *field; i++)
            field[i] = (field[i - 1] + field[i]) / 2;
}

static OWN_FRAME void load_boundary(const Order *order)
{
    FILE *file = open_or_abort(order->gate, "r");
    field[0] = fgetc(file); /* mark: read_boundary */
    fclose(file);
}

static OWN_FRAME void step(const Order *order)
{
    if (asks(order, "heavy"))
        relax(); /* mark: relax */
    else
        wait_for_gpu();
    double residual = 0;
    MPI_Allreduce(field, &residual, 1, MPI_DOUBLE, MPI_SUM, team); /* mark: allreduce */
}

/* Even and odd ranks wait for each other on different communicators, for good. */
static OWN_FRAME void deadlock(void)
{
    MPI_Comm other;
    MPI_Comm_dup(team, &other);
    if (rank % 2)
        MPI_Allreduce(field, field + 1, 1, MPI_DOUBLE, MPI_SUM, team); /* mark: odd_collective */
    else
        MPI_Barrier(other); /* mark: even_collective */
    MPI_Comm_free(&other);
}

static OWN_FRAME void checkpoint(const Order *order)
{
    while (rank == 0 && lasts(order)) {
        wait_for_gpu();
        FILE *file = open_or_abort("checkpoint", "w");
        fwrite(field, sizeof field, 1, file); /* mark: save */
        fclose(file);
        report(order, "stepped");
    }
    MPI_Barrier(team); /* mark: barrier */
    report(order, "stepped");
}

/* Returns false if this rank has no more to do. */
static bool solve(Order *order)
{
    bool is_culprit = strtol(order->culprit, NULL, 10) == rank;
    if (asks(order, "finish_early"))
        MPI_Comm_split(team, is_culprit ? MPI_UNDEFINED : 0, rank, &team);
    report(order, "began");
    if (team == MPI_COMM_NULL)
        return false;

    if (asks(order, "blocked") && is_culprit)
        load_boundary(order); /* mark: load_boundary */
    else if (asks(order, "deadlock"))
        deadlock();
    else if (asks(order, "checkpoint"))
        checkpoint(order); /* mark: checkpoint */

    Order began = *order;
    step(order);
    report(order, "stepped");
    while (*order = read_order(), strcmp(order->number, began.number) == 0)
        step(order);
    return true;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    team = MPI_COMM_WORLD;
    MPI_Comm_rank(team, &rank);
    write_pid();
    Order order = read_order();
    while (solve(&order))
        continue;
    MPI_Finalize(); /* mark: finalize */
    return 0;
}
