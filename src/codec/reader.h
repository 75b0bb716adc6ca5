/* Reads snapshots from one file: a recording, or a log of nvidia-smi's. */
#pragma once

#include "base/error.h"
#include "model/summary/subject.h"

typedef struct LogSurvey LogSurvey; /* see smi_log/survey.h */

typedef struct {
    double log_interval; /* above 0, the seconds between a log's rows, whatever times they give */
    void (*warn)(const char *message); /* may be NULL */
    Buffer *warnings;                  /* gets each as a line; may be NULL */
    bool expects_open_ends;            /* so that a file without an end gets no warning */
    LogSurvey **survey; /* keeps that of a log from one reader to the next; may be NULL */
} ReaderOptions;

void reader_warn(const ReaderOptions *options, const char *message);

typedef struct Reader Reader;

/* `path` and `options` must outlive it. NULL if the file is of neither kind, with CAUSE_DAMAGED if
 * it looks like what is left of a recording. */
Reader *reader_open(const char *path, const ReaderOptions *options, Error *error);
void reader_close(Reader *reader);

/* False at the end, and on an error, which is then set. */
bool reader_next(Reader *reader, Snapshot *snapshot, Error *error);

/* Goes to shortly before a Unix time, or to the start where the file does not allow better. */
void reader_seek(Reader *reader, double time);

/* A recording's last sample, which takes a seek. False if it has none. */
bool reader_read_last(Reader *reader, Snapshot *snapshot);

/* Makes it wait for more of a recording that has no end yet. Once reader_next has given false,
 * reader_look_for_more tells whether to call it again. */
void reader_follow(Reader *reader);
bool reader_look_for_more(Reader *reader);

/* See lines_spare_descriptor. */
void reader_spare_descriptor(Reader *reader);

/* A command's end is known once the last snapshot has been read, and a log's interval after its
 * first. */
const Subject *reader_subject(const Reader *reader);
bool reader_has_ended(const Reader *reader); /* its writer closed it, as far as has been read */
bool reader_is_log(const Reader *reader);
double reader_bytes_done(const Reader *reader);
double reader_bytes(const Reader *reader);
