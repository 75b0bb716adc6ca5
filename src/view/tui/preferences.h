/* What the live view remembers between runs, in $XDG_CONFIG_HOME/warptop/preferences.json. */
#pragma once

#include "view/table/columns.h"

typedef struct {
    SortOrder sort;
    Columns columns; /* none means that they are chosen to fit */
    bool tree, full_commands, graphs, braille, mouse;
} Preferences;

/* Always gives usable preferences. Returns false if the file, or part of it, had to be ignored. */
bool preferences_load(Preferences *preferences, Error *error);

/* Writes what differs from `before`, and leaves every other key in the file as it is. A file that
 * cannot be understood is never replaced. */
bool preferences_save(const Preferences *preferences, const Preferences *before, Error *error);
