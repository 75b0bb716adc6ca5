/* User names by uid, looked up once each: the lookup may go over the network. */
#pragma once

#include "base/arena.h"
#include "base/array.h"

#include <sys/types.h>

typedef struct {
    uid_t uid;
    const char *name;
} KnownUser;

/* A zeroed one is ready to use. */
typedef struct {
    ARRAY(KnownUser) known;
    Arena names;
} Users;

/* The name, or the uid in digits where it has none. Lives as long as `users`. */
const char *users_name(Users *users, uid_t uid);

void users_free(Users *users);
