/* Which GPU of which host each row of a log is about. All rows about one GPU are a series. */
#pragma once

#include "base/error.h"
#include "codec/smi_log/flaws.h"
#include "codec/smi_log/placing.h"

enum {
    LOG_MOST_GPUS_PER_HOST = 256,
    LOG_MOST_GPUS = 16384
};

/* What its rows have said of a GPU: hashes, or 0 where they have not. */
typedef enum {
    NAME_UUID,
    NAME_SERIAL,
    NAME_BUS,   /* in the order of bus ids */
    NAME_INDEX, /* and 1 more */
    NAME_MODEL, /* which finds a GPU only where there is nothing better */
    NAME_SIZE,  /* likewise: its memory, in GiB */
    NAME_KINDS
} GpuName;

typedef struct {
    size_t host;
    uint64_t names[NAME_KINDS];
    bool has_gpu_rows;
    int number; /* that it is reported under; see series_number */
    SeriesPlace place;
} Series;

typedef struct {
    char name[96]; /* empty where the log gives none */
    size_t first_series, series_count;
    HostPlace place;
} LogHost;

/* Starts zeroed. */
typedef struct {
    ARRAY(LogHost) hosts;
    ARRAY(Series) series;
    Index names;
    bool has_guessed; /* at a row that names its GPU by other fields than those before it */
} SeriesTable;

/* Sets the row's series. False if it is only a remark on a GPU that has had no row, and on an
 * error. */
bool series_find(SeriesTable *table, const LogPlan *plan, Row *row, const char *host, Error *error);

static inline bool series_has_name(const Series *series)
{
    return series->names[NAME_UUID] || series->names[NAME_BUS] || series->names[NAME_INDEX];
}

/* Gives each the index that the log does, or else the lowest that is free on its host. */
void series_number(SeriesTable *table, Flaws *flaws);

void series_free(SeriesTable *table);
