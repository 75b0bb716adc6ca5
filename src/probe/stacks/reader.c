#include "probe/stacks/reader.h"

#include "os/clock.h"
#include "probe/stacks/direct.h"
#include "probe/stacks/relay/client.h"

struct StackReader {
    int procfs, pid;
    bool native;
    DirectReader *direct;
    RelayClient *relay; /* where the kernel refuses us, and an ancestor serves stacks */
    double connect_at;  /* when to look for such an ancestor again */
};

StackReader *stack_reader_open(int procfs, int pid, bool native)
{
    StackReader *reader = malloc(sizeof *reader);
    DirectReader *direct = reader ? direct_reader_open(procfs, pid, native) : NULL;
    if (!direct) {
        free(reader);
        return NULL;
    }
    *reader = (StackReader){procfs, pid, native, direct};
    return reader;
}

bool stack_reader_read(StackReader *reader, ProcessStacks *stacks, Error *error)
{
    if (reader->relay && relay_client_is_lost(reader->relay)) {
        relay_client_close(reader->relay);
        reader->relay = NULL;
    }
    if (!reader->relay) {
        if (direct_reader_read(reader->direct, stacks, error))
            return true;
        if (error->cause != CAUSE_DENIED || clock_monotonic() < reader->connect_at)
            return false;
        reader->connect_at = clock_monotonic() + STACK_RETRY_SECONDS;
        reader->relay = relay_client_open(reader->procfs, reader->pid, reader->native);
    }
    return reader->relay && relay_client_read(reader->relay, stacks, error);
}

void stack_reader_close(StackReader *reader)
{
    if (!reader)
        return;
    relay_client_close(reader->relay);
    direct_reader_close(reader->direct);
    free(reader);
}
