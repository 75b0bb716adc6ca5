/* Parses a recording's sample lines: an object of rows of numbers. */
#pragma once

#include "codec/recording/parser.h"

/* Replaces the snapshot's contents. False if the line is malformed or names an unknown id. */
bool sample_parse(const RecordingParser *parser, const char *line, Snapshot *snapshot);
