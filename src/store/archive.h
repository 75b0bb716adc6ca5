/* The folder of `serve --history`: a recording in parts, within a size, that outlasts any failure
 * to write it. */
#pragma once

#include "store/recorder.h"

#define ARCHIVE_USUAL_BYTES GIB

typedef struct {
    Recorder recorder;
    char folder[PATH_MAX];
    int lock;         /* a descriptor; negative while the folder is not in use */
    Error trouble;    /* why it is not recording; no kind while it is */
    double retry_at;  /* uptime */
    double most_held; /* bytes */
} Archive;

/* Makes the folder if need be. A full or failing disk is only trouble, and any other failure an
 * error. Close it afterwards, whatever the result. */
bool archive_open(Archive *archive, const char *folder, Subject subject, double most_bytes,
                  Error *error);

/* Reads the last sample that an earlier server left there; and if its driver did not answer then,
 * the last in which it did. Both start zeroed, and one that is not found has no groups. */
void archive_recall(const Archive *archive, Snapshot *answering, Snapshot *last);

/* Returns whether `trouble` has begun or ended. */
bool archive_add(Archive *archive, Snapshot *snapshot);

void archive_close(Archive *archive);
