/* The launchers that warptop knows. A new one is a row in launchers.c. */
#pragma once

#include "base/common.h"

/* All but `name` and `starters` are names of environment variables, and may be NULL. */
typedef struct {
    const char *name;
    const char *marker; /* set by this launcher and by no other */
    const char *id;
    const char *rank, *local_rank, *size, *size_otherwise, *local_size;
    const char *node_rank;   /* where `rank` counts only within a node, which has this number */
    const char *starters[5]; /* programs or Python modules whose children are its ranks */
} Launcher;

/* Innermost first: where launchers nest, the first that matches gives the rank. */
extern const Launcher launchers[];
extern const size_t launcher_count;

/* The launcher that this process is the starter of, or NULL. */
const Launcher *launcher_started_by(const char *name, const char *command);
