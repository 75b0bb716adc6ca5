#include "model/kernels/short_names.h"

#include "base/array.h"
#include "base/index.h"
#include "model/kernels/names/abbreviation.h"
#include "model/kernels/names/outline.h"
#include "model/kernels/names/readable.h"

enum {
    LEAST_WIDTH = 16
};

typedef struct Name {
    const char *whole;
    const char *text, *shortened; /* before the present step, and after it */
    Differences differences;

    struct Name *leader; /* the first of those that are shortened to the same */
    size_t shared;       /* in a leader: the length of their common beginning; SIZE_MAX if alone */
} Name;

typedef struct {
    ARRAY(Name) names;
    int width;
    Buffer scratch;
    Arena texts;
} Shortener;

typedef enum {
    STEP_OUTLINE,
    STEP_ABBREVIATION
} Step;

static const char *keep_scratch(Shortener *shortener, const char *fallback)
{
    const Buffer *scratch = &shortener->scratch;
    const char *copy = scratch->failed
                           ? NULL
                           : arena_copy(&shortener->texts, buffer_text(scratch), scratch->length);
    return copy ? copy : fallback;
}

static void shorten(Shortener *shortener, Name *name, Step step)
{
    buffer_clear(&shortener->scratch);
    if (step == STEP_OUTLINE)
        kernel_name_add_outline(&shortener->scratch, name->text, &name->differences);
    else
        kernel_name_add_abbreviated(&shortener->scratch, name->text, &name->differences,
                                    shortener->width);
    name->shortened = keep_scratch(shortener, name->text);
}

static size_t common_length(const char *a, const char *b)
{
    size_t length = 0;
    while (a[length] && a[length] == b[length])
        length++;
    return length;
}

static void group_alike(Shortener *shortener)
{
    Index leaders = {0};
    ARRAY_EACH (name, shortener->names) {
        Key key = KEY(key_text(name->shortened));
        name->shared = SIZE_MAX;
        name->leader = name;
        if (index_add(&leaders, key, (size_t)(name - shortener->names.items)))
            continue;
        Name *leader = name->leader = &shortener->names.items[index_find(&leaders, key)];
        size_t length = common_length(leader->text, name->text);
        leader->shared = MIN(leader->shared, length);
    }
    index_free(&leaders);
}

static bool add_difference(Differences *differences, size_t offset)
{
    for (size_t i = 0; i < differences->count; i++)
        if (differences->offsets[i] == offset)
            return false;
    if (offset == SIZE_MAX || differences->count == MOST_DIFFERENCES)
        return false;
    differences->offsets[differences->count++] = offset;
    return true;
}

/* Names that come out alike are shortened again, and must now keep the first thing that they differ
 * in. */
static void take_step(Shortener *shortener, Step step)
{
    ARRAY_EACH (name, shortener->names) {
        name->text = name->shortened;
        name->differences.count = 0;
        shorten(shortener, name, step);
    }
    bool has_changed = true;
    for (int round = 0; round < 2 * MOST_DIFFERENCES && has_changed; round++) {
        group_alike(shortener);
        has_changed = false;
        ARRAY_EACH (name, shortener->names) {
            if (add_difference(&name->differences, name->leader->shared)) {
                shorten(shortener, name, step);
                has_changed = true;
            }
        }
    }
}

static int by_whole_name(const void *a, const void *b)
{
    return strcmp((*(Name *const *)a)->whole, (*(Name *const *)b)->whole);
}

/* The last resort. Numbers follow the alphabet, so they stay when the list is sorted anew. */
static void number_alike(Shortener *shortener)
{
    ARRAY(Name *) alike = {0};
    Index taken = {0};
    group_alike(shortener);
    ARRAY_EACH (name, shortener->names)
        if (name->leader->shared == SIZE_MAX)
            index_add(&taken, KEY(key_text(name->shortened)), 0);
        else
            ARRAY_ADD(alike, name);
    ARRAY_SORT(alike, by_whole_name);

    Buffer *scratch = &shortener->scratch;
    size_t number = 0;
    ARRAY_EACH (entry, alike) {
        Name *name = *entry;
        do {
            char tag[32];
            text_format(tag, sizeof tag, " #%zu", ++number);
            buffer_clear(scratch);
            kernel_name_add_abbreviated(scratch, name->text, &name->differences,
                                        shortener->width - (int)strlen(tag));
            buffer_add_text(scratch, tag);
        } while (!scratch->failed && index_has(&taken, KEY(key_text(buffer_text(scratch)))));
        name->shortened = keep_scratch(shortener, name->shortened);
    }
    ARRAY_FREE(alike);
    index_free(&taken);
}

void kernel_names_shorten(const char *const *names, size_t count, int width, Arena *texts,
                          const char **short_names)
{
    Shortener shortener = {.width = MAX(width, LEAST_WIDTH)};
    for (size_t i = 0; i < count; i++) {
        buffer_clear(&shortener.scratch);
        bool is_rewritten = kernel_name_add_readable(&shortener.scratch, names[i]);
        const char *readable = is_rewritten ? keep_scratch(&shortener, names[i]) : names[i];
        if (!ARRAY_ADD(shortener.names, (Name){.whole = names[i], .shortened = readable}))
            break;
    }
    take_step(&shortener, STEP_OUTLINE);
    take_step(&shortener, STEP_ABBREVIATION);
    number_alike(&shortener);

    for (size_t i = 0; i < count; i++) {
        const char *text = i < shortener.names.count ? shortener.names.items[i].shortened : NULL;
        const char *copy = text ? arena_copy(texts, text, strlen(text)) : NULL;
        short_names[i] = copy ? copy : names[i];
    }
    ARRAY_FREE(shortener.names);
    buffer_free(&shortener.scratch);
    arena_free(&shortener.texts);
}
