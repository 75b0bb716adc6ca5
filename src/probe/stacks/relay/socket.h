/* The socket on which `warptop run` serves stacks.
 *
 * Its file is deleted at once, and is reached through the descriptor that the server keeps of it,
 * in /proc/PID/fd. So nothing is left behind, no other user can take its name or open it, and,
 * unlike an abstract socket, it works across network namespaces. */
#pragma once

#include "probe/system/procfs.h"

/* Gives a listening socket and that descriptor of its file. False if no folder will hold it. */
bool relay_socket_listen(int *listener, int *file);

/* A connection to that process, if it serves stacks and is this user's; otherwise -1. */
int relay_socket_connect(Procfs *procfs, int pid);

/* The pid at the other end, 0 if it has none here, or -1 if it is another user's. */
int relay_socket_peer(int socket);
