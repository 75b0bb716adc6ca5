/* Reports whose processes all speak of about the same length of time. */
#pragma once

#include "model/kernels/report.h"

/* As kernel_report_make. But a long trace that has been silent since it was first read has only its
 * totals, which would swamp the recent figures of others. Beside those, it gets no lines. One
 * that has fallen silent since keeps its lines, but is left out of the kernels and the sums. */
KernelReport kernel_report_make_comparable(const KernelProfile *profile, KernelSelection selection);
