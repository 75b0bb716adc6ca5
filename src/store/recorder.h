/* Writes snapshots to a recording, or to numbered parts that follow each other. */
#pragma once

#include "codec/recording/writer.h"
#include "store/output_file.h"

/* 0 sets no limit. With either of the first two, gpus.jsonl.gz becomes gpus.00001.jsonl.gz. The
 * last two count the parts of earlier recorders too. */
typedef struct {
    double bytes, seconds; /* of one part */
    int keep;
    double all_bytes;
} Rotation;

typedef struct {
    int number;
    double bytes;
} RecordedPart;

/* Starts zeroed but for the first four members. */
typedef struct {
    Subject subject;
    Rotation rotation;
    FileRules rules;
    char path[PATH_MAX];

    OutputFile file;
    RecordingWriter *writer;      /* NULL until the file's first sample */
    double file_began;            /* uptime */
    bool has_sample;              /* the file has a whole one */
    int file_number, number;      /* of the part at hand, and of the latest that was claimed */
    ARRAY(RecordedPart) finished; /* those that the limits count, oldest first */
    double finished_bytes;
} Recorder;

/* Claims the first file, which stays as it is until there is a sample. It fails if another recorder
 * is writing to that name. Close the recorder afterwards, whatever the result. */
bool recorder_open(Recorder *recorder, Error *error);

/* Masks the snapshot's secrets first. After a failure, a recorder of parts tries a new one. */
bool recorder_add(Recorder *recorder, Snapshot *snapshot, Error *error);

void recorder_drop_oldest(Recorder *recorder);

/* Sets the error only if it has none yet. */
void recorder_close(Recorder *recorder, Error *error);
