/* A condition of --fail-if, such as idle_percent>20, phases.train.seconds>5m or seconds>+10%. */
#pragma once

#include "base/error.h"
#include "model/summary/figure_keys.h"

typedef enum {
    LIMIT_ON_FIGURE,
    LIMIT_ON_CHANGE,
    LIMIT_ON_CHANGE_PERCENT,
} LimitKind;

typedef struct {
    const FigureKey *figure;
    char phase[256]; /* empty for the whole run */
    bool is_upper, includes_equal;
    LimitKind kind;
    double bound;
} Limit;

/* A bound with a sign is a change, which only two runs have. */
bool limit_parse(Limit *limit, const char *text, bool has_two_runs, Error *error);

/* What the bound is compared with, which may be unknown. */
Value limit_subject(const Limit *limit, Value before, Value after);

bool limit_is_passed(const Limit *limit, double subject);
