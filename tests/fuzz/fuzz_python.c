/* A process whose memory is the input. A libpython is mapped at its start, and its end is also the
 * auxv. */
#include "fuzz.h"
#include "probe/stacks/python/reader.h"

#include "base/text.h"
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static int make_file(const char *path)
{
    int file = memfd_create("input", 0);
    char target[64];
    text_format(target, sizeof target, "/proc/self/fd/%d", file);
    unlink(path);
    REQUIRE(symlink(target, path) == 0);
    return file;
}

static void fill(int file, const void *bytes, size_t size)
{
    REQUIRE(ftruncate(file, 0) == 0 && pwrite(file, bytes, size, 0) == (ssize_t)size);
}

static void check(const ProcessStacks *stacks)
{
    REQUIRE(stacks->threads.count <= STACK_MOST_THREADS);
    ARRAY_EACH (thread, stacks->threads)
        REQUIRE(thread->count && thread->count <= STACK_MOST_FRAMES &&
                thread->first + thread->count <= stacks->frames.count);
    ARRAY_EACH (frame, stacks->frames)
        REQUIRE(frame->line >= 0 && strlen(frame->function) <= 4096 && strlen(frame->file) <= 4096);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    enum {
        AUXV_SIZE = 32
    };
    static const char maps[] = "0-1000 r--p 00000000 00:00 1 /libpython3.so\n";
    static int memory, auxv;
    if (!memory) {
        mkdir("7", S_IRWXU);
        fill(make_file("7/maps"), maps, strlen(maps));
        memory = make_file("7/mem");
        auxv = make_file("7/auxv");
    }
    fill(memory, data, size);
    fill(auxv, data + size - MIN(size, AUXV_SIZE), MIN(size, AUXV_SIZE));

    Error error;
    ProcessStacks stacks = {0};
    PythonReader *reader = python_reader_open(AT_FDCWD, 7, &error);
    for (int read = 0; reader && read < 2 && python_reader_read(reader, &stacks, &error); read++)
        check(&stacks);
    process_stacks_free(&stacks);
    python_reader_close(reader);
    return 0;
}
