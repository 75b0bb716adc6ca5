#include "codec/recording/format.h"

const char *const recording_subject_names[SUBJECT_GPUS + 1] = {"machine", "selection", "command",
                                                               "gpus"};

const char *const recording_unknown_marks[VALUE_STATUS_COUNT] = {
    [VALUE_UNSUPPORTED] = "u",
    [VALUE_DENIED] = "d",
    [VALUE_STALE] = "s",
};
