/* The files that commands write. One that exists is never overwritten without --force. */
#pragma once

#include "base/error.h"
#include "model/summary/summary.h"

#include <limits.h>
#include <sys/types.h>

/* A zeroed one stands for a file that was not asked for. */
typedef struct {
    char path[PATH_MAX];
    int fd;
    bool is_open, is_new, is_postponed, overwrites;
    bool is_shared; /* it is stdout or stderr */
} OutputFile;

typedef struct {
    bool overwrites;
    char *const *inputs; /* which are never overwritten */
    int input_count;
    mode_t mode; /* of a new file, before the umask; 0 for the usual */
} FileRules;

/* In a pattern, %h is the host, %r the rank, %p this process's pid, and %% a percent sign. `rank`
 * is negative where there is none. */
bool file_expand(char path[PATH_MAX], const char *pattern, int rank, Error *error);

/* Opens a file for writing and locks it, but changes none that exists until file_take. A NULL path
 * does nothing. */
bool file_claim(OutputFile *file, const char *path, FileRules rules, Error *error);

/* Whether someone has claimed it, and has not closed it yet. */
bool file_is_being_written(const char *path);

/* Whether a descriptor is the regular file that a path names. */
bool file_is(int fd, const char *path);

/* Empties the file and gives its descriptor, which the caller closes. */
int file_take(OutputFile *file);

/* Gives up a claim that was not taken, and removes the file if the claim created it. */
void file_abandon(OutputFile *file);

/* Removes the empty file that a claim created, until there is a text for it. A program
 * that is killed meanwhile thus leaves none. */
void file_postpone(OutputFile *file);

typedef void SummaryWriter(Buffer *out, const Summary *summary);

/* Both fill a claimed file and close it, and do nothing for one that was not asked for. */
bool file_write_text(OutputFile *file, const Buffer *text, Error *error);
bool file_write_summary(OutputFile *file, SummaryWriter *write, const Summary *summary,
                        Error *error);

/* Returns false. */
bool file_error(const char *path, int failure, Error *error);
