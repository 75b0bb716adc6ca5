/* A summary as a tree of JSON, which is all that is left of a run that was not recorded. */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "model/schema/records.h"
#include "model/summary/figure_keys.h"

#include <jansson.h>

/* From UTF-8, for the caller to free. `path` is for the error. */
json_t *summary_tree_parse(Span text, const char *path, Error *error);

/* A missing member, or one of another type, is unknown or "". The record may be NULL. */
Value tree_number(const json_t *record, const char *key);
const char *tree_text(const json_t *record, const char *key);

/* The summary itself for an empty name, and NULL if it has no such phase. */
const json_t *summary_tree_phase(const json_t *summary, const char *name);

bool summary_tree_has_finding(const json_t *summary, const char *kind);

void summary_tree_drop_findings(json_t *summary, FindingKinds kinds);

/* As tree_number, but what is counted in samples is unknown where there were none. */
Value summary_tree_figure(const json_t *summary, const FigureKey *figure);

/* The share of the time in which a figure lacked readings. A command's gaps count too, while a
 * machine's are just time that was not recorded. */
double summary_tree_unknown_percent(const json_t *summary, const FigureKey *figure);

/* Why that figure is unknown, as a clause. */
const char *summary_tree_explain_unknown(const json_t *summary, const char *key);
