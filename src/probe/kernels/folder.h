/* The private folder of one `run --kernels`. It holds the tracer, and the files that it writes. */
#pragma once

#include "base/error.h"

#include <dirent.h>
#include <limits.h>

#define INJECTION_VARIABLE "CUDA_INJECTION64_PATH"

/* A zeroed one does not exist. */
typedef struct {
    DIR *listing; /* locked, which tells it from one that a killed warptop left */
    char path[PATH_MAX - 64];
    char library[PATH_MAX];
} TraceFolder;

/* Fails if another tool is injected already. Also removes the folders that were left behind. */
bool trace_folder_make(TraceFolder *folder, Error *error);

/* Has CUDA load the tracer into this process and those that it starts. */
void trace_folder_inject(const TraceFolder *folder);

/* Fails if something else has removed it, which ends the traces. */
bool trace_folder_check(const TraceFolder *folder, Error *error);

void trace_folder_remove(TraceFolder *folder);

/* Visits the folders of this user's runs; for root, everyone's. */
typedef void FolderVisitor(DIR *listing, const char *name, void *context);
void trace_folders_visit(FolderVisitor *visit, void *context);
