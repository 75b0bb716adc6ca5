#include "probe/stacks/reader.h"

#include "os/clock.h"
#include "probe/stacks/denial.h"
#include "probe/stacks/python/reader.h"

#define RETRY_SECONDS 1.0

struct StackReader {
    int procfs, pid;
    PythonReader *python;
    Error failure; /* stands until retry_at */
    double retry_at;
};

StackReader *stack_reader_open(int procfs, int pid, bool native)
{
    (void)native;
    StackReader *reader = malloc(sizeof *reader);
    if (reader)
        *reader = (StackReader){procfs, pid};
    return reader;
}

static bool read_python(StackReader *reader, ProcessStacks *stacks, Error *error)
{
    if (!reader->python)
        reader->python = python_reader_open(reader->procfs, reader->pid, error);
    if (reader->python && python_reader_read(reader->python, stacks, error))
        return true;
    if (reader->python)
        python_reader_close(reader->python);
    reader->python = NULL;
    if (error->cause == CAUSE_DENIED)
        return denial_explain(reader->procfs, reader->pid, error);
    if (error->cause == CAUSE_NO_PYTHON) {
        error_set(error, ERROR_FAILURE, "it runs no Python");
        error->cause = CAUSE_NO_PYTHON;
        error_add_cure(error, "Add --native for C, C++ and Fortran");
    }
    return false;
}

bool stack_reader_read(StackReader *reader, ProcessStacks *stacks, Error *error)
{
    if (clock_monotonic() >= reader->retry_at) {
        if (read_python(reader, stacks, &reader->failure))
            return true;
        reader->retry_at = clock_monotonic() + RETRY_SECONDS;
    }
    process_stacks_clear(stacks);
    *error = reader->failure;
    return false;
}

void stack_reader_close(StackReader *reader)
{
    if (reader && reader->python)
        python_reader_close(reader->python);
    free(reader);
}
