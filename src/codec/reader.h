/* Reads snapshots from one file: a recording, or a log of nvidia-smi's. */
#pragma once

#include "base/error.h"
#include "model/summary/subject.h"

typedef struct {
    double log_interval; /* above 0, the seconds between a log's rows, whatever times they give */
    void (*warn)(const char *message); /* may be NULL */
    Buffer *warnings;                  /* gets each as a line; may be NULL */
} ReaderOptions;

void reader_warn(const ReaderOptions *options, const char *message);

typedef struct Reader Reader;

/* `path` and `options` must outlive it. NULL if the file is of neither kind. */
Reader *reader_open(const char *path, const ReaderOptions *options, Error *error);
void reader_close(Reader *reader);

/* False at the end, and on an error, which is then set. */
bool reader_next(Reader *reader, Snapshot *snapshot, Error *error);

/* Goes to shortly before a Unix time, or to the start where the file does not allow better. */
void reader_seek(Reader *reader, double time);

/* A command's end is known once the last snapshot has been read. */
const Subject *reader_subject(const Reader *reader);
bool reader_is_log(const Reader *reader);
double reader_bytes_done(const Reader *reader);
double reader_bytes(const Reader *reader);
