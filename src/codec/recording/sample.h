/* Parses a recording's sample lines: an object of rows of numbers. */
#pragma once

#include "codec/recording/parser.h"

/* Replaces the snapshot's contents. False if the line is malformed or names an unknown id. */
bool sample_parse(const RecordingParser *parser, const char *line, Snapshot *snapshot);

/* A number from a file as a value; stale if the metric could never have it. */
Value sample_checked(const Metric *metric, double number);

ValueStatus sample_status_of(char mark);
