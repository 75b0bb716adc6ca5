/* elfutils' libdw, loaded when it is first needed. */
#pragma once

#include "base/error.h"
#include "probe/stacks/native/abi.h"

#include <elf.h>

typedef struct {
#define FUNCTION(Result, name, ...) Result (*name)(__VA_ARGS__);
#include "probe/stacks/native/functions.def"
} Libdw;

/* Usable once libdw_load has succeeded. */
extern Libdw libdw;

/* Any thread may call it, and only the first call costs anything. */
bool libdw_load(Error *error);
