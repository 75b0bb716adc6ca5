/* One attempt to hand a notification to a webhook or a command. */
#pragma once

#include "base/text.h"

typedef struct {
    const char *target; /* a URL, which is a secret; or a command for the shell */
    bool is_command;
} Receiver;

typedef struct {
    bool succeeded;
    bool may_succeed_later;
    char reason[256]; /* of a failure; it never has any part of a URL */
} Delivery;

/* Whether curl would take it as an http or https address, and nothing more. */
bool receiver_url_is_valid(const char *url);

/* Blocks for up to half a minute. */
Delivery receiver_deliver(Receiver receiver, Span json);
