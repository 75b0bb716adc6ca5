/* The scene file that drives the simulated driver. sim/README.md describes its format. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#define SIM_MIB 1048576.0

/* The scene as it is on disk now; an empty one if there is none. It stays locked, and so valid,
 * until scene_release. A file that does not parse leaves the previous scene in place. */
json_t *scene_acquire(void);
void scene_release(void);

/* The entry of a table such as "faults" for a function: its longest prefix there, or "*". */
json_t *scene_rule(const json_t *node, const char *table, const char *function);

/* A value now, or its mean since a Unix time. NaN where the scene gives none. */
double scene_number(const json_t *node, const char *key);
double scene_mean_since(const json_t *node, const char *key, double since);
double scene_number_or(const json_t *node, const char *key, double fallback);

const char *scene_text_or(const json_t *node, const char *key, const char *fallback);
json_t *scene_item(const json_t *node, const char *list, size_t index);

/* The UUID that the scene gives a GPU (slot -1) or a MIG instance, or one made from its place. */
void scene_uuid(const json_t *node, int gpu, int slot, char *uuid, size_t size);

double sim_now(void);
