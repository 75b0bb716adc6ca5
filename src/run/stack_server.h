/* Serves the stacks of this process's descendants to the same user's other warptops, which Yama may
 * forbid to read them. It has a thread for each connection, and none until someone connects. */
#pragma once

typedef struct {
    int listener, file; /* negative while it does not serve */
} StackServer;

/* From now on this process gets a SIGCHLD when someone connects, and after each native read, which
 * can hide a child's change of state. Where there can be no socket, it serves no one. */
void stack_server_start(StackServer *server);

/* Takes the connections that wait. Never blocks. */
void stack_server_accept(StackServer *server);

/* Takes no more. A read can be stuck, so the threads are left to end with the process. */
void stack_server_stop(StackServer *server);
