/* Times as nvidia-smi, date, pandas and spreadsheets write them. */
#pragma once

#include "base/text.h"

#define HOUR 3600.0 /* seconds */
#define DAY 86400.0

typedef enum {
    TIME_NONE,
    TIME_ELAPSED,  /* from some start */
    TIME_CLOCK,    /* since midnight */
    TIME_LOCAL,    /* a date and a time without a zone, counted as if they were UTC's */
    TIME_ABSOLUTE, /* Unix seconds */
    TIME_KINDS
} LogTimeKind;

typedef struct {
    double seconds;
    LogTimeKind kind;
    bool is_whole; /* it was written without a fraction */
} LogTime;

typedef enum {
    DATES_UNKNOWN,
    DATES_DAY_FIRST,
    DATES_MONTH_FIRST
} DateOrder;

typedef enum {
    TIME_READ,
    TIME_WITHOUT_SECONDS,
    TIME_AMBIGUOUS,
    TIME_UNREADABLE
} TimeResult;

typedef struct {
    TimeResult result;
    LogTime time;
    DateOrder order;      /* that its date shows, as 25/12/2026 does */
    char foreign_zone[8]; /* a name that was passed over, such as PST, unless it is our zone's */
} TimeReading;

/* Takes only the whole text. `order` is for dates that do not show theirs. */
TimeReading log_time_read(const char *text, DateOrder order);

/* The Unix time of a TIME_LOCAL. Of the two in the night that summer time ends, it gives the one
 * nearer to `near`. */
double log_time_to_unix(double local, double near);

/* By how many seconds our zone's clocks were put forward between two TIME_LOCALs. */
double log_time_zone_shift(double from, double to);
