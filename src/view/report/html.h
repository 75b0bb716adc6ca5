/* A finished summary as one page that loads nothing from elsewhere. */
#pragma once

#include "base/buffer.h"
#include "model/summary/summary.h"

void report_html_write(Buffer *out, const Summary *summary);
