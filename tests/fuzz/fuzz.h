/* What the libFuzzer targets share. */
#pragma once

#include "model/snapshot/snapshot.h"

#include <stdlib.h>

#define REQUIRE(condition) ((condition) ? (void)0 : abort())

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The input with a NUL after it, in memory of just that size. The caller frees it. */
char *fuzz_text(const uint8_t *data, size_t size);

/* Puts a snapshot through the views, and checks that their JSON is JSON. */
void fuzz_show(const Snapshot *snapshot);
