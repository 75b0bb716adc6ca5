/* Follows a process and its descendants through a run of snapshots. One that has been seen on a GPU
 * stays in the tree when its parent exits, and a stranger that gets a member's pid does not join.
 */
#pragma once

#include "model/snapshot/keys.h"

enum {
    TREE_OF_MONITOR = 0 /* a root: the process that takes the snapshots */
};

/* Starts zeroed but for `root`. */
typedef struct {
    int root;
    Value root_start_ticks;
    Index members; /* the ProcessKeys of the previous snapshot */
} Tree;

/* Replaces `part` with what `whole` says of the tree, whose texts it borrows. All GPUs stay.
 * Needs ROWS_ANCESTORS. */
void tree_select(Tree *tree, const Snapshot *whole, Snapshot *part);

void tree_free(Tree *tree);
