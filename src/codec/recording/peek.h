/* A look at a recording's first line alone, for choosing among thousands of files. */
#pragma once

#include "base/common.h"

/* Its first sample's Unix time, or NaN. No checksum is tested. */
double recording_peek_start(const char *path);
