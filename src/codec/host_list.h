/* The hosts of --hosts and --hostfile, as people and schedulers write them. */
#pragma once

#include "base/array.h"
#include "base/error.h"
#include "base/text.h"

enum {
    HOST_LIST_MOST = 4096,
    HOST_TARGET_SIZE = 256,
    HOST_FILE_MOST_BYTES = 4 << 20,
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
} HostEntry;

/* In the order given, without repeats. */
typedef ARRAY(HostEntry) HostEntries;

/* Adds entries such as "node[01-04,07],me@login,http://gpu1:9101". */
bool host_list_add(HostEntries *list, const char *entries, Error *error);

/* Adds those of an MPI, Slurm, PBS, LSF or Grid Engine host file. `path` is for messages. */
bool host_list_add_file(HostEntries *list, Span contents, const char *path, Error *error);
