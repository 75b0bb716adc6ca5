/* Writes snapshots to a recording, or to numbered ones that follow each other. */
#pragma once

#include "codec/recording/writer.h"
#include "store/output_file.h"

/* 0 sets no limit. With either of the first two, gpus.jsonl.gz becomes gpus.00001.jsonl.gz. */
typedef struct {
    double bytes, seconds; /* of one file */
    int keep;              /* files, those of earlier recorders included */
} Rotation;

/* Starts zeroed but for the first four members. */
typedef struct {
    Subject subject;
    Rotation rotation;
    FileRules rules;
    char path[PATH_MAX];

    OutputFile file;
    RecordingWriter *writer; /* NULL until the file's first sample */
    double file_began;       /* uptime */
    int part;
    ARRAY(int) parts; /* the recordings that `keep` counts, oldest first */
} Recorder;

/* Claims the first file, which stays as it is until there is a sample. Close the recorder
 * afterwards, whatever the result. */
bool recorder_open(Recorder *recorder, Error *error);

/* Masks the snapshot's secrets first. */
bool recorder_add(Recorder *recorder, Snapshot *snapshot, Error *error);

/* Sets the error only if it has none yet. */
void recorder_close(Recorder *recorder, Error *error);
