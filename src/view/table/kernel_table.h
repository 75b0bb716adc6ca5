/* A report on kernels as text: which ran, where each rank's time went, and what limits the trace.
 */
#pragma once

#include "base/format.h"
#include "model/kernels/report.h"
#include "view/text/line.h"

typedef struct {
    int width;
    size_t most_kernels, most_ranks; /* one more line stands for the rest of each */
    size_t first_kernel;             /* for a list that scrolls */
    bool has_whole_names;            /* wrapped, so a kernel may take several lines */
} KernelLayout;

/* The three parts below, with a blank line after the first. Each adds nothing if it is empty. */
void kernel_table_render(Page *page, const KernelReport *report, KernelLayout layout);

/* A header, and a line for each kernel. */
void kernel_table_add_kernels(Page *page, const KernelReport *report, KernelLayout layout);

/* A header, a bar for each process on each GPU, and a legend with the shares of them all. Of too
 * many, it shows those that are least like the whole. */
void kernel_table_add_ranks(Page *page, const KernelReport *report, KernelLayout layout);

/* Lost and late records, the data's age, and faults with their cures. */
void kernel_table_add_notes(Page *page, const KernelReport *report, int width);

/* How much of what time the kernels took; nothing if none was traced. */
void cell_kernel_time(Line *line, const KernelReport *report, bool is_recent);

/* Whose kernels they are, and then the same. The report has a process. */
void cell_kernel_title(Line *line, const KernelReport *report, bool is_recent, int width);

/* A sentence that says why there is nothing to show, and then how to get a trace. */
void page_add_no_trace(Page *page, const char *reason, int width);

/* With three digits: 850ns, 12.4us, 1.20ms, 38.0s, 27.9min, 1.63h. */
Formatted format_kernel_time(double seconds);

/* 0.25, 12.5, 840, 12.4k, 3.10M. */
Formatted format_launches(double count);
