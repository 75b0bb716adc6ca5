/* The files that paths stand for, where a folder stands for the recordings in it. */
#pragma once

#include "base/arena.h"
#include "base/array.h"
#include "base/error.h"
#include "base/times.h"

typedef struct {
    const char *path; /* the list's */
    bool is_named;    /* by the user, as opposed to found in a folder */
} ListedFile;

/* A zeroed one is ready to use. */
typedef struct {
    ARRAY(ListedFile) files; /* in the order of their names, so parts follow each other */
    Arena text;
} FileList;

/* Folders are not searched in depth, and their hidden files are left out. */
bool file_list_make(FileList *list, char *const *paths, size_t count, Error *error);

/* Drops the parts of rotated recordings that are outside the range, most by their first lines
 * alone. */
void file_list_narrow(FileList *list, TimeRange range);

void file_list_free(FileList *list);
