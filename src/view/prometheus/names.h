/* How a row of the metric table appears in Prometheus. */
#pragma once

#include "model/schema/metric.h"

typedef enum {
    FORM_NONE,
    FORM_NUMBER,
    FORM_STATES, /* a series for each name that it can have, at 1 or 0 */
    FORM_INFO,   /* a label of the scope's _info series */
} SeriesForm;

typedef struct {
    SeriesForm form;
    char name[96];
    double scale; /* to its base unit */
} SeriesName;

SeriesName series_name_of(const Scope *scope, const Metric *metric);
