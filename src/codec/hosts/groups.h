/* The groups of an Ansible inventory, whose settings their hosts inherit. */
#pragma once

#include "codec/hosts/settings.h"

typedef enum {
    SECTION_HOSTS,
    SECTION_VARS,
    SECTION_CHILDREN
} InventorySection;

typedef struct {
    size_t parent, child; /* positions */
} GroupLink;

/* Starts zeroed. Groups go by the hashes of their names. */
typedef struct {
    InventorySection section; /* that is being read, and its group */
    uint64_t current;
    ARRAY(HostAccess) list;
    Index positions; /* in the list, by a group's name */
    ARRAY(GroupLink) links;
} HostGroups;

/* Takes a line such as [gpu], [gpu:vars] or [gpu:children]. False for any other. */
bool host_groups_begin_section(HostGroups *groups, const char *line);

/* Takes a line of a section that has no hosts. */
bool host_groups_read_line(HostGroups *groups, const char *line, UnusedSettings *unused,
                           Error *error);

/* Once all lines are read: gives each group what it lacks from those above it. */
void host_groups_settle(HostGroups *groups);

/* Gives a host what it lacks from a group, where 0 is none, or from the group of all. */
void host_groups_pass_on(const HostGroups *groups, uint64_t name, HostAccess *access);
void host_groups_pass_on_all(const HostGroups *groups, HostAccess *access);

void host_groups_free(HostGroups *groups);
