/* A tracer's file, from its folder to every view. */
#include "fuzz.h"
#include "os/io.h"
#include "probe/kernels/reader.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define FOLDER "trace-folder"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    mkdir(FOLDER, 0700);
    int fd = open(FOLDER "/1-a", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    REQUIRE(fd >= 0 && io_write_all(fd, data, size) == 0 && close(fd) == 0);

    TraceFolder folder = {opendir(FOLDER)};
    TraceReader reader = {0};
    Snapshot snapshot = {.groups = GROUP_TRACES | GROUP_KERNELS};
    REQUIRE(folder.listing);
    trace_reader_add_own(&reader, &folder, true, &snapshot);
    REQUIRE(snapshot.traces.count);
    fuzz_show(&snapshot);

    snapshot_free(&snapshot);
    trace_reader_free(&reader);
    closedir(folder.listing);
    return 0;
}
