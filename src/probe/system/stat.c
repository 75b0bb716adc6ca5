#include "probe/system/stat.h"

#include "probe/system/procfs.h"

#include <limits.h>
#include <signal.h>
#include <string.h>

bool proc_stat_parse(const char *text, ProcStat *stat)
{
    /* Positions among the numbers that follow the state. */
    enum {
        PPID = 0,
        FLAGS = 5,
        USER = 10,
        SYSTEM = 11,
        CHILDREN_USER = 12,
        CHILDREN_SYSTEM = 13,
        START = 18,
        RSS = 20,
        STACK = 24,
        EXIT_SIGNAL = 34,
        EXIT_STATUS = 48,
        FIELDS
    };
    const uint32_t exiting_flag = 0x00000004;
    const uint32_t kernel_thread_flag = 0x00200000;

    /* The name may hold anything, parentheses included, so it ends at the last one. */
    const char *open = text ? strchr(text, '(') : NULL;
    const char *close = open ? strrchr(open, ')') : NULL;
    double fields[FIELDS] = {0};
    if (!close || close[1] != ' ' || !close[2])
        return false;
    size_t count =
        procfs_scan_numbers(close + 3, fields, close[2] == 'Z' ? FIELDS : EXIT_SIGNAL + 1);
    if (count <= RSS)
        return false;

    uint32_t flags = (uint32_t)CLAMP(fields[FLAGS], 0, UINT32_MAX);
    *stat = (ProcStat){
        .state = close[2],
        .ppid = (int)CLAMP(fields[PPID], 0, INT_MAX),
        .is_kernel_thread = flags & kernel_thread_flag,
        .is_exiting = (flags & exiting_flag) || close[2] == 'Z',
        .is_surely_process = fields[EXIT_SIGNAL] == SIGCHLD, /* threads end without a signal */
        .cpu_ticks = fields[USER] + fields[SYSTEM],
        .start_ticks = fields[START],
        .rss_pages = fields[RSS],
        .ended_children_ticks = fields[CHILDREN_USER] + fields[CHILDREN_SYSTEM],
        .exit_status = count == FIELDS ? value_number(CLAMP(fields[EXIT_STATUS], 0, UINT16_MAX))
                                       : value_unknown(VALUE_UNSUPPORTED),
        .stack_address = fields[STACK],
    };
    text_copy_span(stat->name, sizeof stat->name, (Span){open + 1, (size_t)(close - open - 1)});
    return true;
}
