/* The hosts of --hosts and --hostfile, one entry at a time. */
#pragma once

#include "base/array.h"
#include "base/error.h"
#include "base/text.h"

enum {
    HOST_LIST_MOST = 4096,
    HOST_TARGET_SIZE = 256,
    HOST_MOST_SLOTS = 1023, /* a larger number after a colon was surely meant as a port */
    HOST_MOST_PORT = 65535,
};

typedef enum {
    REACH_SSH,
    REACH_HTTP,
    REACH_HTTPS
} Reach;

/* Neither text starts with a dash, or holds anything that a shell would act on. */
typedef struct {
    Reach reach;
    char target[HOST_TARGET_SIZE]; /* an ssh destination, or a server's URL with no final slash */
    char name[HOST_TARGET_SIZE];   /* the bare host, unless another entry has the same */
    int port;                      /* of an ssh:// target; 0 where it has none */
} HostEntry;

/* In the order given, without repeats. */
typedef ARRAY(HostEntry) HostEntries;

/* Adds entries such as "node[01-04,07],me@login,http://gpu1:9101". */
bool host_list_add(HostEntries *list, const char *entries, Error *error);

/* The same, but leaves each its bare name. Too many hosts give CAUSE_TOO_MANY. */
bool host_list_expand(HostEntries *list, Span entries, Error *error);

/* How ssh gets to a host, where a host file says so beside its name. Empty and 0 where it does not.
 */
typedef struct {
    char user[HOST_TARGET_SIZE], address[HOST_TARGET_SIZE];
    int port;
} HostAccess;

/* Adds an expanded entry. A user or port of its own comes before that of `access`. */
bool host_list_add_entry(HostEntries *list, const HostEntry *entry, const HostAccess *access,
                         Error *error);

/* Two entries for one machine, such as two ports or accounts, get their whole text as names. */
void host_list_tell_namesakes_apart(const HostEntries *list, size_t first_new);
