/* The names of this machine and of its users. */
#pragma once

#include "base/common.h"

typedef struct {
    char text[256];
} HostName;

HostName names_own_host(void);
bool names_has_user(const char *name);

/* NULL if the caller has none. It lasts until the next lookup of a user. */
const char *names_own_user(void);
