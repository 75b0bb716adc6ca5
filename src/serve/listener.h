/* The socket that the server listens on. */
#pragma once

#include "base/error.h"

#define LISTENER_USUAL_ADDRESS "127.0.0.1:9101"

typedef struct {
    int socket;
    bool is_loopback;
    char url[96]; /* with the port that it got, where any would do */
} Listener;

/* From ADDR:PORT, [IPV6]:PORT, :PORT for every interface, or a port or an address alone. */
bool listener_open(Listener *listener, const char *address, Error *error);

/* Whether a Host header can only mean this machine, or has one of the `allowed` names. */
bool host_header_is_trusted(const char *header, const char *allowed);
