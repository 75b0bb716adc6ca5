/* Hides values that look secret. It goes by names and known prefixes, so it can miss one. */
#pragma once

#include "base/buffer.h"
#include "model/snapshot/snapshot.h"

#define SECRET_MASK "********"

/* Appends one NAME=VALUE entry of an environment. Where a secret ends cannot be known, so the mask
 * covers all that follows its start; only a URL's password is masked in place. */
void secrets_mask_variable(Buffer *out, const char *entry);

/* Appends a command line, in which a secret that a word announces is taken to last until the next
 * flag. */
void secrets_mask_command(Buffer *out, const char *command);

/* Masks the commands of all its processes. */
void secrets_mask_snapshot(Snapshot *snapshot);

/* Leaves what other people may see: nothing straight from an environment, and commands either
 * masked or, in findings too, replaced by the kernel's short names. Stacks go with them. */
void secrets_prepare_for_others(Snapshot *snapshot, bool keeps_commands);
