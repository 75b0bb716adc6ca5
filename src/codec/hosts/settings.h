/* The settings beside a host's name, such as port=2222. */
#pragma once

#include "base/buffer.h"
#include "base/index.h"
#include "codec/hosts/list.h"

/* Those that may bear on how a host is reached, but are not obeyed. Starts zeroed. */
typedef struct {
    bool is_in_inventory;
    Index known;
    Buffer names; /* of the first few; never their values, which may be secrets */
} UnusedSettings;

/* Takes a word such as slots=4 apart. False for any other word. */
bool host_setting_split(Span word, Span *key, Span *value);

/* Whether a list with blanks between its words has this one, in any case. */
bool host_setting_is(Span key, const char *keys);

/* False, with the error, for a value that cannot be obeyed. */
bool host_setting_apply(HostAccess *access, Span key, Span value, UnusedSettings *unused,
                        Error *error);

/* Gives it what it lacks. */
void host_access_inherit(HostAccess *access, const HostAccess *from);
