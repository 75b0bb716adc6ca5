/* Whose code a Python file name stands for. */
#pragma once

typedef enum {
    ORIGIN_USER,
    ORIGIN_LIBRARY,
    ORIGIN_GENERATED, /* such as "<string>", which may be either */
} Origin;

Origin origin_of(const char *file);
