/* Names the frames at an address, and remembers them. */
#pragma once

#include "base/index.h"
#include "probe/stacks/native/objects.h"
#include "probe/stacks/stacks.h"

/* A zeroed one is empty and ready to use. It is valid for as long as the objects are. */
typedef struct {
    Index by_address; /* of each address's first frame */
    ARRAY(struct NamedFrame) frames;
    Arena texts;
} Symbols;

/* Appends the frames to those of `stacks`, innermost first: several where calls were inlined, and
 * none for an address in no object. */
void symbols_add_frames(Symbols *symbols, const Objects *objects, uint64_t address,
                        ProcessStacks *stacks);

void symbols_clear(Symbols *symbols);
