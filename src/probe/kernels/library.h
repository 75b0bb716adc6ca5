/* The program carries the tracer within itself, so that no package can lack it. */
#pragma once

#include "base/text.h"

/* The bytes of the shared library. */
Span tracer_library(void);
