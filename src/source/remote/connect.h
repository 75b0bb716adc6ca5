/* The child processes that reach another host. Each writes snapshots, and any complaint, to its
 * socket; but for plain HTTP it only connects, and hands the connection back. */
#pragma once

#include "codec/host_list.h"
#include "codec/token.h"
#include "model/snapshot/demand.h"
#include "os/child.h"

/* Texts are borrowed, and may be NULL. */
typedef struct {
    const char *ssh_command;    /* shell text, in place of "ssh" */
    const char *remote_command; /* text for the remote shell, in place of "warptop" */
    double timeout;             /* seconds that a host has for its first snapshot */
    Token token;                /* for servers */
} ConnectSettings;

/* The rows that a host sends only if they are asked for when connecting. */
#define CONNECT_EXTRA_ROWS (ROWS_ANCESTORS | ROWS_DESCENDANTS)

/* Returns 0 or an errno value. */
int connect_start(Child *child, const HostEntry *host, const ConnectSettings *settings,
                  const Demand *demand);

/* As io_read_more. If the child has sent its connection instead, that is put in `connection`. */
int connect_receive(const Child *child, Buffer *inbox, int *connection);
