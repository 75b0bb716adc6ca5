/* Usage: python_stacks PROC PID
 *
 * For each line of input, which is a count, it reads the process's Python stacks that often, and
 * prints each read as a line of JSON. An error is printed likewise, and ends it. */
#include "os/clock.h"
#include "probe/stacks/python/reader.h"

#include <fcntl.h>
#include <jansson.h>
#include <stdio.h>

static void print(json_t *value)
{
    json_dumpf(value, stdout, JSON_COMPACT);
    puts("");
    fflush(stdout);
    json_decref(value);
}

static void print_error(const Error *error)
{
    const char *cause = error->cause == CAUSE_DENIED      ? "denied"
                        : error->cause == CAUSE_NO_PYTHON ? "no_python"
                                                          : "other";
    print(json_pack("{ss ss}", "error", error->problem, "cause", cause));
}

static json_t *thread_json(const ProcessStacks *stacks, const ThreadStack *thread)
{
    json_t *frames = json_array();
    for (size_t i = 0; i < thread->count; i++) {
        const ThreadFrame *frame = &stacks->frames.items[thread->first + i];
        json_array_append_new(frames, json_pack("[ssib]", frame->function, frame->file, frame->line,
                                                frame->is_library));
    }
    return json_pack("{si sb so}", "id", thread->thread_id, "is_main", thread->is_main, "frames",
                     frames);
}

static bool print_read(PythonReader *reader, ProcessStacks *stacks, Error *error)
{
    double start = clock_monotonic();
    if (!python_reader_read(reader, stacks, error))
        return false;
    double seconds = clock_monotonic() - start;
    json_t *threads = json_array();
    ARRAY_EACH (thread, stacks->threads)
        json_array_append_new(threads, thread_json(stacks, thread));
    print(json_pack("{so sf}", "threads", threads, "seconds", seconds));
    return true;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return ERROR_USAGE;
    Error error;
    int procfs = open(argv[1], O_RDONLY | O_DIRECTORY);
    PythonReader *reader = python_reader_open(procfs, (int)strtol(argv[2], NULL, 10), &error);
    ProcessStacks stacks = {0};
    bool is_well = reader;
    for (char line[32]; is_well && fgets(line, sizeof line, stdin);)
        for (long count = strtol(line, NULL, 10); is_well && count > 0; count--)
            is_well = print_read(reader, &stacks, &error);
    if (!is_well)
        print_error(&error);
    process_stacks_free(&stacks);
    python_reader_close(reader);
    return !is_well;
}
