/* Gets a process's stacks from the nearest `warptop run` among its ancestors. Where Yama's scope is
 * 1, only an ancestor may read them. */
#pragma once

#include "base/error.h"
#include "probe/stacks/stacks.h"

typedef struct RelayClient RelayClient;

/* NULL if no ancestor serves this user. `procfs` is a descriptor of /proc. */
RelayClient *relay_client_open(int procfs, int pid, bool native);

/* Replaces the stacks. It waits for a few seconds at most, and not again until that reply comes. */
bool relay_client_read(RelayClient *client, ProcessStacks *stacks, Error *error);

/* Whether the server has gone, after which the client is of no more use. */
bool relay_client_is_lost(const RelayClient *client);

void relay_client_close(RelayClient *client);
