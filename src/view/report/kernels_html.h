/* The part of a report's page that is about kernels. */
#pragma once

#include "base/buffer.h"
#include "model/kernels/profile.h"

/* Adds nothing unless kernels were traced. */
void kernels_html_write(Buffer *out, const KernelProfile *profile);
