/* The /proc that processes are read from, or a folder of /sys, and the small reads that every probe
 * needs. */
#pragma once

#include "base/buffer.h"
#include "base/text.h"

#include <dirent.h>

typedef struct {
    int root;        /* directory descriptor; negative if it could not be opened */
    bool is_kernels; /* as opposed to a folder of plain files, such as a test's */
    Buffer contents; /* of the latest read */
} Procfs;

/* The folders that WARPTOP_PROC_ROOT and WARPTOP_SYS_ROOT name, or the usual ones. */
const char *procfs_path(void);
const char *sysfs_path(void);

/* Returns 0 or an errno value. A Procfs that failed to open fails every read. */
int procfs_open(Procfs *procfs, const char *path);
int procfs_open_under(Procfs *procfs, const Procfs *parent, const char *path);
void procfs_close(Procfs *procfs);

/* These give the file's text, which lasts until the next read, or NULL with errno set. */
const char *procfs_read(Procfs *procfs, const char *path);
const char *procfs_read_of(Procfs *procfs, int pid, const char *file);

/* For a file that is read again and again: `*fd` starts at -1 and is kept open where that works. */
const char *procfs_reread(Procfs *procfs, const char *path, int *fd);

bool procfs_read_link(const Procfs *procfs, const char *path, char *target, size_t size);

/* Lists a folder under the root; the caller closes it with closedir. NULL with errno set. */
DIR *procfs_list(const Procfs *procfs, const char *path);

/* The next entry of a listing whose name is a number, such as a pid; false at the end. */
bool procfs_next_number(DIR *listing, int *number);

/* The number after `label` at the start of a line, such as "Tgid:"; NaN if there is none. */
double procfs_labelled_number(const char *text, const char *label);

/* Reads up to `count` whole numbers that blanks separate, and returns how many there were. */
size_t procfs_scan_numbers(const char *text, double *numbers, size_t count);

/* Whether it numbers processes as our system calls do. */
bool procfs_has_our_pids(Procfs *procfs);
