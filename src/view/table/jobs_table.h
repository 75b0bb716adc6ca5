/* Jobs with their members side by side, and totals per user. */
#pragma once

#include "model/snapshot/snapshot.h"
#include "view/text/line.h"

void jobs_table_render(Page *page, const Snapshot *snapshot, int width);

/* A job in one line: whose it is, how large, and what it uses. */
void cell_job_title(Line *line, const Job *job);
