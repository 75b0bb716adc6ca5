/* Writes snapshots to a recording. Each is on its way to the disk when the call returns. */
#pragma once

#include "codec/recording/format.h"

typedef struct RecordingWriter RecordingWriter;

/* Takes over the descriptor, even when it fails for lack of memory and gives NULL. */
RecordingWriter *recording_writer_open(int fd, const Subject *subject);

/* The first masks the secrets in the snapshot's commands.
 * Both return 0 or an errno value. After a failure nothing more is written, and all that came
 * before can still be read. `ended` has a command's exit code and run time, if those are known. */
int recording_writer_add(RecordingWriter *writer, Snapshot *snapshot);
int recording_writer_close(RecordingWriter *writer, const Subject *ended);

double recording_writer_bytes(const RecordingWriter *writer);

/* Makes it forget its descriptor, which is no longer its own. Every later call fails with EBADF. */
void recording_writer_disown(RecordingWriter *writer);
