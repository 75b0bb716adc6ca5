#include "codec/smi_log/round.h"

#include "model/schema/records.h"

enum {
    NO_PROCESS = -1,
    ANY_PROCESS = -2
};

static Key key_of(const Row *row, int pid)
{
    return (Key){{row->series, row->kind, (uint64_t)pid}};
}

static int pid_of(const Row *row)
{
    return row->kind == ROW_PROCESS ? value_int(row_get(row, PROCESS_METRIC(pid))) : NO_PROCESS;
}

bool round_repeats(const Round *round, const Row *row)
{
    int pid = pid_of(row);
    return row->kind <= ROW_PROCESS &&
           (index_has(round, key_of(row, pid)) ||
            index_has(round, key_of(row, pid == NO_PROCESS ? ANY_PROCESS : NO_PROCESS)));
}

void round_add(Round *round, const Row *row)
{
    int pid = pid_of(row);
    index_add(round, key_of(row, pid), 0);
    if (pid != NO_PROCESS)
        index_add(round, key_of(row, ANY_PROCESS), 0);
}
