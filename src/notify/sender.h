/* The process that sends to one receiver, so that no wait for that delays sampling.
 *
 * It reads messages from its socket, a line each, and writes back a line for each trouble. It ends
 * when its input has, after trying to send what is left. */
#pragma once

#include "notify/receiver.h"

/* A ChildMain, whose argument is a Receiver. */
void sender_run(int socket, const void *receiver);
