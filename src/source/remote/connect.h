/* The child processes that reach another host. Each writes snapshots, and any complaint, to its
 * socket; but for plain HTTP it only sends the Addresses of http.h. */
#pragma once

#include "codec/hosts/list.h"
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

/* Begins a line that the child itself adds: an HTTP status as a number, or why it could not run. */
#define CONNECT_REPORT "\x1E"

/* The rows that a host sends only if they are asked for when connecting. */
#define CONNECT_EXTRA_ROWS (ROWS_ANCESTORS | ROWS_DESCENDANTS)

/* Returns 0 or an errno value. Only ssh can be asked for GROUP_STACKS, and its socket then takes
 * lines of the pids to follow. */
int connect_start(Child *child, const HostEntry *host, const ConnectSettings *settings,
                  const Demand *demand);
