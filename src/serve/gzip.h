/* Compresses a reply. */
#pragma once

#include "base/buffer.h"

void gzip_pack(Buffer *out, const Buffer *plain);
