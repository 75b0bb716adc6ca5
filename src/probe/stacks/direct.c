#include "probe/stacks/direct.h"

#include "os/clock.h"
#include "probe/stacks/denial.h"
#include "probe/stacks/join.h"
#include "probe/stacks/native/reader.h"
#include "probe/stacks/python/reader.h"

/* One kind of frames. */
typedef struct {
    ProcessStacks stacks;
    Error failure; /* stands until retry_at */
    double retry_at;
} Part;

struct DirectReader {
    int procfs, pid;
    bool wants_native;
    PythonReader *python_reader;
    NativeReader *native_reader;
    Part python, native;
    Index places;
};

DirectReader *direct_reader_open(int procfs, int pid, bool native)
{
    DirectReader *reader = malloc(sizeof *reader);
    if (reader)
        *reader = (DirectReader){procfs, pid, native};
    return reader;
}

static bool note_failure(const DirectReader *reader, Part *part)
{
    Error *error = &part->failure;
    part->retry_at = clock_monotonic() + STACK_RETRY_SECONDS;
    if (error->cause == CAUSE_DENIED)
        return denial_explain(reader->procfs, reader->pid, error);
    if (error->cause == CAUSE_NO_PYTHON) {
        error_set(error, ERROR_FAILURE, "it runs no Python");
        error->cause = CAUSE_NO_PYTHON;
        error_add_cure(error, "For C, C++ and Fortran, use 'warptop why --native'");
    }
    return false;
}

static void close_python(DirectReader *reader)
{
    if (reader->python_reader)
        python_reader_close(reader->python_reader);
    reader->python_reader = NULL;
}

static bool read_python(DirectReader *reader, ProcessStacks *stacks)
{
    Part *part = &reader->python;
    process_stacks_clear(stacks);
    if (clock_monotonic() < part->retry_at)
        return false;
    if (!reader->python_reader)
        reader->python_reader = python_reader_open(reader->procfs, reader->pid, &part->failure);
    if (reader->python_reader && python_reader_read(reader->python_reader, stacks, &part->failure))
        return true;
    process_stacks_clear(stacks);
    close_python(reader);
    return note_failure(reader, part);
}

static bool read_native(DirectReader *reader)
{
    Part *part = &reader->native;
    process_stacks_clear(&part->stacks);
    if (clock_monotonic() < part->retry_at)
        return false;
    if (!reader->native_reader)
        reader->native_reader = native_reader_open(reader->procfs, reader->pid, &part->failure);
    return (reader->native_reader &&
            native_reader_read(reader->native_reader, &part->stacks, &part->failure)) ||
           note_failure(reader, part);
}

static bool read_both(DirectReader *reader, ProcessStacks *stacks)
{
    ProcessStacks *python = &reader->python.stacks;
    bool has_python = read_python(reader, python);
    stacks_note_places(&reader->places, python);
    bool has_native = read_native(reader);
    has_python = has_python && read_python(reader, python);
    stacks_join(stacks, &reader->native.stacks, has_python ? python : NULL, &reader->places);
    return has_python || has_native;
}

bool direct_reader_read(DirectReader *reader, ProcessStacks *stacks, Error *error)
{
    if (reader->wants_native ? read_both(reader, stacks) : read_python(reader, stacks))
        return true;
    *error = reader->wants_native ? reader->native.failure : reader->python.failure;
    return false;
}

void direct_reader_close(DirectReader *reader)
{
    if (!reader)
        return;
    close_python(reader);
    native_reader_close(reader->native_reader);
    process_stacks_free(&reader->python.stacks);
    process_stacks_free(&reader->native.stacks);
    index_free(&reader->places);
    free(reader);
}
