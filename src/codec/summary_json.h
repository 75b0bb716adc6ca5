/* A finished summary as the JSON that docs/recording.md describes. */
#pragma once

#include "base/buffer.h"
#include "model/summary/summary.h"

void summary_json_write(Buffer *out, const Summary *summary);
