#include "scene.h"

#include <math.h>
#include <pthread.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static json_t *scene;
static struct stat loaded;

double sim_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static bool has_changed(const struct stat *file)
{
    return file->st_ino != loaded.st_ino || file->st_size != loaded.st_size ||
           file->st_mtim.tv_sec != loaded.st_mtim.tv_sec ||
           file->st_mtim.tv_nsec != loaded.st_mtim.tv_nsec;
}

json_t *scene_acquire(void)
{
    pthread_mutex_lock(&lock);
    const char *path = getenv("WARPTOP_SIM_SCENE");
    struct stat file;
    if (path && stat(path, &file) == 0 && has_changed(&file)) {
        json_t *fresh = json_load_file(path, 0, NULL);
        if (fresh) {
            json_decref(scene);
            scene = fresh;
            loaded = file;
        }
    }
    if (!scene)
        scene = json_object();
    return scene;
}

void scene_release(void)
{
    pthread_mutex_unlock(&lock);
}

json_t *scene_rule(const json_t *node, const char *table, const char *function)
{
    json_t *rules = json_object_get(node, table);
    json_t *best = json_object_get(rules, "*");
    size_t best_length = 0;
    const char *prefix;
    json_t *rule;
    json_object_foreach (rules, prefix, rule) {
        size_t length = strlen(prefix);
        if (length > best_length && strncmp(function, prefix, length) == 0) {
            best = rule;
            best_length = length;
        }
    }
    return best;
}

static double element(const json_t *array, size_t index)
{
    return json_number_value(json_array_get(array, index));
}

/* A new whole number ten times a second. */
static double noise(const json_t *range, double now)
{
    uint64_t hash = ((uint64_t)(now * 10) ^ (uint64_t)(uintptr_t)range) * 0x9E3779B97F4A7C15U;
    hash = (hash ^ hash >> 31) * 0xBF58476D1CE4E5B9U;
    uint64_t span = (uint64_t)(element(range, 1) - element(range, 0)) + 1;
    return element(range, 0) + (double)((hash >> 20) % span);
}

/* Each step is [Unix time, value], and holds until the next. Before the first, the value is 0. */
static double mean_of_steps(const json_t *steps, double from, double to)
{
    double area = 0;
    double latest = 0;
    for (size_t i = 0; i < json_array_size(steps); i++) {
        const json_t *step = json_array_get(steps, i);
        const json_t *next = json_array_get(steps, i + 1);
        double start = element(step, 0) > from ? element(step, 0) : from;
        double end = next && element(next, 0) < to ? element(next, 0) : to;
        if (end > start)
            area += element(step, 1) * (end - start);
        if (element(step, 0) <= to)
            latest = element(step, 1);
    }
    return to > from ? area / (to - from) : latest;
}

double scene_mean_since(const json_t *node, const char *key, double since)
{
    const json_t *value = json_object_get(node, key);
    if (json_is_number(value))
        return json_number_value(value);
    if (json_is_boolean(value))
        return json_is_true(value);
    if (json_object_get(value, "between"))
        return noise(json_object_get(value, "between"), sim_now());
    if (json_object_get(value, "steps"))
        return mean_of_steps(json_object_get(value, "steps"), since, sim_now());
    const json_t *growth = json_object_get(value, "per_second");
    return growth ? json_number_value(growth) * (sim_now() - scene_number_or(value, "since", 0))
                  : NAN;
}

double scene_number(const json_t *node, const char *key)
{
    return scene_mean_since(node, key, INFINITY);
}

double scene_number_or(const json_t *node, const char *key, double fallback)
{
    double number = scene_number(node, key);
    return isnan(number) ? fallback : number;
}

const char *scene_text_or(const json_t *node, const char *key, const char *fallback)
{
    const char *text = json_string_value(json_object_get(node, key));
    return text ? text : fallback;
}

json_t *scene_item(const json_t *node, const char *list, size_t index)
{
    json_t *item = json_array_get(json_object_get(node, list), index);
    return json_is_null(item) ? NULL : item;
}

void scene_uuid(const json_t *node, int gpu, int slot, char *uuid, size_t size)
{
    const char *given = scene_text_or(node, "uuid", NULL);
    if (given)
        snprintf(uuid, size, "%s", given);
    else
        snprintf(uuid, size, "%s-5e%04x%02x-0000-4000-8000-000000000000", slot < 0 ? "GPU" : "MIG",
                 gpu, slot + 1);
}
