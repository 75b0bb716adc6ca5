/* Which version a loaded CPython is. */
#pragma once

#include "probe/stacks/python/image.h"

typedef struct {
    int major, minor;
    bool is_final;
    char text[24]; /* such as "3.16.0rc1" */
} PythonVersion;

/* Before 3.11, it fails until the interpreter has started. */
bool python_version_read(PythonVersion *version, const Image *image);
