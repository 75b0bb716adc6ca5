/* Makes one stack of each thread's native frames and Python frames. */
#pragma once

#include "base/index.h"
#include "probe/stacks/stacks.h"

/* Makes `places` stand for where each thread is, in a form that outlasts the texts. */
void stacks_note_places(Index *places, const ProcessStacks *python);

/* Replaces `joined`, which shares the others' texts. A thread that runs Python has the native calls
 * that the interpreter is making, and then its Python frames. They belong together only if it
 * has stayed put, so `earlier` has the places from before `native` was read, and `python` is from
 * after. `python` is NULL where no Python was read, and then an interpreter's own frames stay. */
void stacks_join(ProcessStacks *joined, const ProcessStacks *native, const ProcessStacks *python,
                 const Index *earlier);
