/* What the tracer's own work on CUPTI's records costs, in CPU time and in memory.
 *
 * Usage: tracer LIBRARY. The time includes bringing the file's contents up to date, as often as in
 * a program with 500,000 launches a second, but not writing them. The bare walk only steps through
 * the same buffers and adds up their times. */
#include "tracer/buffer_pool.h"
#include "tracer/trace_totals.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    RECORD_SIZE = 216, /* a kernel's, in CUDA 13.0 */
    RECORDS_PER_BUFFER = POOL_BUFFER_SIZE / RECORD_SIZE,
    BUFFERS_PER_WRITE = 32,
    STREAM_COUNT = 4,
    NAME_COUNT = 200,
    LONGEST_NAME = 3100,
};

typedef struct {
    const char *title;
    unsigned millions;      /* of records */
    bool is_disordered;     /* streams drift apart, and every fourth buffer is held back */
    unsigned passing_names; /* used once each, as in autotuning */
} Scenario;

typedef struct {
    Scenario scenario;
    uint64_t random, passing_count;
    char names[NAME_COUNT][LONGEST_NAME], passing_name[LONGEST_NAME];
    _Alignas(8) uint8_t buffer[POOL_BUFFER_SIZE];
} Program;

static uint64_t random_below(Program *program, uint64_t limit)
{
    program->random = program->random * 6364136223846793005U + 1442695040888963407U;
    return (program->random >> 33) % limit;
}

/* As in a recorded PyTorch step: 200 names of 330 bytes on average, and some of thousands. */
static void make_name(Program *program, char *name, uint64_t number)
{
    const char *start = number % 50 == 0 ? "_Z25ncclDevKernel_AllReduce_" : "_ZN2at6native";
    size_t length = 40 + random_below(program, number % 10 == 1 ? LONGEST_NAME - 100 : 300);
    memset(name, 'x', length);
    memcpy(name, start, strlen(start)); // NOLINT(bugprone-not-null-terminated-result)
    snprintf(name + length, LONGEST_NAME - length, "%llu", (unsigned long long)number);
}

/* A launch comes every 2 us. */
static void fill_buffer(Program *program, uint64_t number, uint64_t buffer_count)
{
    bool is_disordered = program->scenario.is_disordered;
    if (is_disordered && number % 4 != 0)
        number += 200; /* so that the others are a quarter of a second late */
    uint64_t launch = 1700000000 * SECOND + number * RECORDS_PER_BUFFER * 2000;
    ActivityKernel *kernel = NULL;
    for (size_t i = 0; i < RECORDS_PER_BUFFER; i++, launch += 2000) {
        kernel = (ActivityKernel *)(program->buffer + i * RECORD_SIZE);
        uint64_t name = random_below(program, NAME_COUNT);
        uint64_t start = launch + (is_disordered ? name % STREAM_COUNT * 3 * MILLISECOND : 0);
        uint64_t length = name % 50 == 0 ? 5 * MILLISECOND : 500 + random_below(program, 2000);
        *kernel = (ActivityKernel){ACTIVITY_KERNEL, .start = start, .end = start + length,
                                   .name = program->names[name]};
    }
    uint64_t due = MIN(program->scenario.passing_names,
                       (number + 1) * program->scenario.passing_names / buffer_count);
    if (program->passing_count < due) {
        make_name(program, program->passing_name, NAME_COUNT + program->passing_count++);
        kernel->name = program->passing_name;
    }
}

static int next_record(uint8_t *bytes, size_t size, ActivityRecord **record)
{
    uint8_t *next = *record ? (uint8_t *)*record + RECORD_SIZE : bytes;
    *record = (ActivityRecord *)next;
    return next + RECORD_SIZE <= bytes + size ? ACTIVITY_OK : ACTIVITY_NO_MORE_RECORDS;
}

static uint64_t bare_walk(const volatile RecordBuffer *buffer)
{
    uint64_t time = 0;
    ActivityRecord *record = NULL;
    while (buffer->next_record(buffer->bytes, buffer->size, &record) == ACTIVITY_OK)
        time += ((ActivityKernel *)record)->end - ((ActivityKernel *)record)->start;
    return time;
}

static uint64_t cpu_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

static double peak_mib(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (double)usage.ru_maxrss / KIB;
}

static bool is_exact(const TraceImage *image, uint64_t kernel_time)
{
    const TraceKernel *kernels = (const TraceKernel *)(image->rest + sizeof(TraceDevice));
    for (size_t i = 0; i < image->header.kernel_count; i++)
        kernel_time -= kernels[i].time;
    return kernel_time == 0 && image->header.dropped_count == 0 && image->header.late_count == 0;
}

static bool measure(Scenario scenario)
{
    static Program program;
    static TraceTotals totals;
    static TraceImage image;
    program.scenario = scenario;
    for (size_t i = 0; i < NAME_COUNT; i++)
        make_name(&program, program.names[i], i);
    RecordBuffer buffer = {program.buffer, sizeof program.buffer, next_record};

    uint64_t buffer_count = scenario.millions * UINT64_C(1000000) / RECORDS_PER_BUFFER + 1;
    uint64_t own = 0, bare = 0, clock = 0, kernel_time = 0;
    double before = peak_mib(), after_a_tenth = 0;
    for (uint64_t i = 0; i < buffer_count; i++) {
        fill_buffer(&program, i, buffer_count);
        uint64_t first = cpu_time(), second = cpu_time();
        kernel_time += bare_walk(&buffer);
        uint64_t third = cpu_time();
        trace_totals_add(&totals, &buffer);
        if ((buffer_count - 1 - i) % BUFFERS_PER_WRITE == 0)
            trace_totals_write(&totals, &image);
        own += cpu_time() - third;
        bare += third - second;
        clock += second - first;
        if (i == buffer_count / 10)
            after_a_tenth = peak_mib();
    }
    double records = (double)(buffer_count * RECORDS_PER_BUFFER);
    double own_ns = ((double)own - (double)clock) / records;
    double bare_ns = ((double)bare - (double)clock) / records;
    printf("%-28s %6uM %8.1f %8.1f %6.1fx %12.1f %8.1f\n", scenario.title, scenario.millions,
           own_ns, bare_ns, own_ns / bare_ns, after_a_tenth - before, peak_mib() - before);
    return is_exact(&image, kernel_time);
}

int main(int argc, char **argv)
{
    static const Scenario scenarios[] = {
        {"in order", 20},
        {"disordered", 20, true},
        {"disordered, 100,000 names", 100, true, 100000},
    };
    struct stat library;
    if (argc != 2 || stat(argv[1], &library) != 0) {
        fputs("Usage: tracer LIBRARY\n", stderr);
        return 2;
    }
    printf("The library has %lld bytes.\n", (long long)library.st_size);
    printf("%-28s %7s %8s %8s %7s %12s %8s\n", "", "records", "ns each", "bare ns", "ratio",
           "MiB at 10%", "at end");
    TABLE_EACH (scenario, scenarios) {
        fflush(stdout);
        if (fork() == 0) /* so that each starts with untouched memory */
            return measure(*scenario) ? 0 : 1;
        int status;
        if (wait(&status) < 0 || status != 0) {
            fputs("The totals are wrong.\n", stderr);
            return 1;
        }
    }
    return 0;
}
