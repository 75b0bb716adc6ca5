/* The line in /proc/PID/stat. */
#pragma once

#include "model/schema/value.h"

typedef struct {
    char name[64];
    char state;
    int ppid;
    bool is_kernel_thread;
    bool is_exiting;        /* or a zombie; its stack and its environment go meanwhile */
    bool is_surely_process; /* as opposed to a thread of one */
    double cpu_ticks, start_ticks, rss_pages;
    double ended_children_ticks; /* of those that it has waited for */
    Value exit_status;           /* a zombie's, as from waitpid */
    double stack_address;        /* which moves when it executes another program */
} ProcStat;

/* `text` may be NULL, as from a failed read. */
bool proc_stat_parse(const char *text, ProcStat *stat);
