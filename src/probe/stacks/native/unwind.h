/* Finds the chain of calls in a captured thread. */
#pragma once

#include "probe/stacks/native/capture.h"
#include "probe/stacks/native/objects.h"

typedef ARRAY(uint64_t) Addresses;

/* Ties the objects to the place where captures will be. False if none of them can be read. */
bool unwind_prepare(const Objects *objects, Capture *capture);

/* Replaces the addresses, innermost first. A caller's lies within its call instruction. */
void unwind_capture(const Objects *objects, const Capture *capture, Addresses *addresses);
