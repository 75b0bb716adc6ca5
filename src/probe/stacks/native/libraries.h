/* Tells code that was installed from the user's own, by where it lies and what it is called. */
#pragma once

#include "base/common.h"

/* A shared object, by the path that the process has for it. `procfs` is a descriptor of /proc. */
bool libraries_have_object(int procfs, int pid, const char *path);

bool libraries_have_interpreter(const char *path); /* Python's executable or library */

/* These two are for library code within the user's objects: inlined, or linked statically. */
bool libraries_have_source(const char *path);
bool libraries_have_function(const char *name);
