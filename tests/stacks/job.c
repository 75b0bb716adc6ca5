/* A program whose stacks are read. It prints its pid, and then does what its argument names until a
 * line of input comes. The tests find lines by the comments that end them. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef WITH_MPI
#include <mpi.h>
#endif

#define APART __attribute__((noinline))

static volatile long steps; /* counting keeps calls from being tail calls */
static volatile sig_atomic_t signals;

static inline __attribute__((always_inline)) void await_line(void)
{
    while (getchar() > '\n') /* await_line */
        continue;
}

APART void load_batch(void)
{
    await_line(); /* load_batch */
    steps++;
}

APART static void descend(int depth)
{
    if (depth)
        descend(depth - 1);
    else
        load_batch();
    steps++;
}

APART static void use_large_array(void)
{
    volatile char array[2 << 20];
    array[0] = 0;
    load_batch();
    steps += array[0];
}

APART static void *spin(void *unused)
{
    while (steps >= 0)
        steps++;
    return unused;
}

static void *rest(void *unused)
{
    pause();
    return unused;
}

static void count_signal(int number)
{
    (void)number;
    signals++;
}

/* Prints how many signals went missing. */
static void signal_self(int count)
{
    signal(SIGUSR1, count_signal);
    for (int i = 0; i < count; i++)
        raise(SIGUSR1);
    printf("%d\n", count - signals);
}

/* The parent is in state D for as long as the child lasts. */
static void sleep_uninterruptibly(void)
{
    // NOLINTBEGIN(clang-analyzer-*)
    if (vfork() == 0)
        _exit(read(STDIN_FILENO, &(char){0}, 1) < 0);
    // NOLINTEND(clang-analyzer-*)
}

#ifdef WITH_MPI
APART static void reduce(void)
{
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 1)
        rest(NULL);
    MPI_Allreduce(MPI_IN_PLACE, &rank, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD); /* reduce */
    steps++;
}
#endif

int main(int count, char **words)
{
    const char *task = count > 1 ? words[1] : "";
    setvbuf(stdout, NULL, _IOLBF, 0);
    printf("%d\n", getpid());
#ifdef WITH_MPI
    reduce();
#endif
    if (strcmp(task, "descend") == 0) {
        descend(1000);
    } else if (strcmp(task, "large") == 0) {
        use_large_array();
    } else if (strcmp(task, "spin") == 0) {
        spin(NULL);
    } else if (strcmp(task, "threads") == 0) {
        pthread_create(&(pthread_t){0}, NULL, rest, NULL);
        pthread_create(&(pthread_t){0}, NULL, spin, NULL);
    } else if (strcmp(task, "signals") == 0) {
        load_batch();
        signal_self(300000);
    } else if (strcmp(task, "vfork") == 0) {
        sleep_uninterruptibly();
    }
    load_batch(); /* main */
    return 7;
}
