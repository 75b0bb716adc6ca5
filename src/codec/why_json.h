/* The JSON of `warptop why`. docs/why.md describes it. */
#pragma once

#include "model/why/explanation.h"

void why_json_write(Buffer *out, const Inquiry *inquiry, const Explanations *explanations);
