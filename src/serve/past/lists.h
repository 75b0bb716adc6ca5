/* The jobs and findings in an overview of the past. */
#pragma once

#include "serve/past/digest.h"

/* Writes into an open object. The digests are of files that follow each other, and what goes on
 * from one to the next is listed once. */
void lists_write(Buffer *out, Digests digests, const PastQuery *query);
