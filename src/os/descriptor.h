/* For the library, whose host program may close all descriptors and open files under their numbers.
 */
#pragma once

#include "base/common.h"

#include <sys/types.h>

/* A descriptor, with what tells its file from a later one of that number. */
typedef struct {
    int fd;
    dev_t device;
    ino_t inode;
    int mark;
} Descriptor;

Descriptor descriptor_note(int fd);

/* The same for an eventfd, which it marks, since they all share one inode. */
Descriptor descriptor_note_event(int fd);

/* Whether its number still stands for the file that was noted. */
bool descriptor_is_intact(const Descriptor *descriptor);
