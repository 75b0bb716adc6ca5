/* The names of a rotated recording's parts: gpus.jsonl.gz has gpus.00001.jsonl.gz and so on. */
#pragma once

#include "base/common.h"

#include <limits.h>

void part_name(char path[PATH_MAX], const char *whole, int number);

/* The number of the part that `path` names, and the name of the whole; 0 if it names none. */
int part_parse(const char *path, char whole[PATH_MAX]);

/* Whether both are parts of one recording, in this order. */
bool part_precedes(const char *earlier, const char *later);
