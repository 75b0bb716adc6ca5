#include "view/tui/preferences.h"

#include "os/io.h"

#include "os/encoding.h"
#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#define BUSY_ORDER "busy"

enum {
    FORMAT_VERSION = 1,
    LARGEST_FILE = 65536
};

static const struct {
    const char *key;
    size_t offset;
} switches[] = {
    {"tree", offsetof(Preferences, tree)},
    {"full_commands", offsetof(Preferences, full_commands)},
    {"graphs", offsetof(Preferences, graphs)},
    {"braille", offsetof(Preferences, braille)},
    {"mouse", offsetof(Preferences, mouse)},
};

static bool find_path(char path[PATH_MAX])
{
    const char *folder = getenv("XDG_CONFIG_HOME");
    bool is_set = folder && folder[0] == '/'; /* the specification says to ignore relative ones */
    if (!is_set)
        folder = getenv("HOME");
    text_format(path, PATH_MAX, "%s%s/warptop/preferences.json", folder ? folder : "",
                is_set ? "" : "/.config");
    return folder && *folder;
}

/* A missing or blank file is an empty object. NULL, with the error set, if it is unreadable. */
static json_t *read_document(const char *path, Error *error)
{
    Buffer contents = {0};
    int failure = io_read_file(AT_FDCWD, path, &contents, LARGEST_FILE);
    encoding_decode(&contents);
    const char *text = buffer_text(&contents);
    bool is_blank = strspn(text, " \t\r\n") == contents.length;

    json_t *document = NULL;
    json_error_t problem;
    if (failure && failure != ENOENT && failure != ENOTDIR)
        error_set(error, ERROR_FAILURE, "cannot read %s: %s", path, strerror(failure));
    else if (is_blank)
        document = json_object();
    else if (memchr(text, '\0', contents.length))
        error_set(error, ERROR_FAILURE, "%s is not UTF-8 text; save it as that, or delete it",
                  path);
    else if (!(document = json_loads(text, 0, &problem)))
        error_set(error, ERROR_FAILURE, "%s, line %d: %s; mend or delete it", path, problem.line,
                  problem.text);
    buffer_free(&contents);

    if (document && !json_is_object(document)) {
        json_decref(document);
        error_set(error, ERROR_FAILURE, "%s should hold a JSON object; mend or delete it", path);
        return NULL;
    }
    return document;
}

static bool parse_sort(SortOrder *order, const char *text)
{
    if (!text_equal(text + (*text == '+' || *text == '-'), BUSY_ORDER))
        return sort_order_parse(order, text, &(Error){0});
    *order = (SortOrder){NULL, *text != '+'};
    return true;
}

/* Returns the key of a setting that was ignored, or NULL. */
static const char *apply(Preferences *preferences, const json_t *document)
{
    const char *ignored = NULL;
    TABLE_EACH (row, switches) {
        const json_t *value = json_object_get(document, row->key);
        if (json_is_boolean(value))
            *(bool *)((char *)preferences + row->offset) = json_is_true(value);
        else if (value)
            ignored = row->key;
    }

    Error unused;
    const json_t *sort = json_object_get(document, "sort");
    if (sort && !(json_is_string(sort) && parse_sort(&preferences->sort, json_string_value(sort))))
        ignored = "sort";

    const json_t *columns = json_object_get(document, "columns");
    const char *list = json_string_value(columns);
    bool automatic = !columns || (list && !*list);
    if (!automatic && !(list && columns_parse(&preferences->columns, list, &unused))) {
        preferences->columns.count = 0;
        ignored = "columns";
    }
    return ignored;
}

bool preferences_load(Preferences *preferences, Error *error)
{
    *preferences =
        (Preferences){.sort.descending = true, .graphs = true, .braille = true, .mouse = true};
    char path[PATH_MAX];
    if (!find_path(path))
        return true;
    json_t *document = read_document(path, error);
    if (!document)
        return false;
    const char *ignored = apply(preferences, document);
    json_decref(document);
    return !ignored || error_set(error, ERROR_FAILURE, "ignored a bad \"%s\" in %s", ignored, path);
}

static json_t *describe(const Preferences *preferences)
{
    json_t *document = json_object();
    TABLE_EACH (row, switches)
        json_object_set_new(document, row->key,
                            json_boolean(*(const bool *)((const char *)preferences + row->offset)));
    json_object_set_new(
        document, "sort",
        json_sprintf("%c%s", preferences->sort.descending ? '-' : '+',
                     preferences->sort.metric ? preferences->sort.metric->key : BUSY_ORDER));
    Buffer list = {0};
    columns_to_list(&preferences->columns, &list);
    json_object_set_new(document, "columns", json_string(buffer_text(&list)));
    buffer_free(&list);
    return document;
}

static json_t *describe_changes(const Preferences *preferences, const Preferences *before)
{
    json_t *changes = describe(preferences);
    json_t *old = describe(before);
    const char *key;
    json_t *value;
    json_object_foreach (old, key, value)
        if (json_equal(value, json_object_get(changes, key)))
            json_object_del(changes, key);
    json_decref(old);
    return changes;
}

static void make_folders(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
}

/* Through a temporary file, so that a full disk leaves the old one whole; and through a link. */
static int write_document(char path[PATH_MAX], const json_t *document)
{
    make_folders(path);
    char target[PATH_MAX];
    char temporary[PATH_MAX + 8];
    if (!realpath(path, target))
        text_copy(target, sizeof target, path);
    text_format(temporary, sizeof temporary, "%s.XXXXXX", target);
    int fd = mkostemp(temporary, O_CLOEXEC);
    if (fd < 0)
        return errno;

    char *text = json_dumps(document, JSON_INDENT(2));
    int failure = text ? io_write_all(fd, text, strlen(text)) : ENOMEM;
    free(text);
    if (!failure)
        failure = io_write_all(fd, "\n", 1);
    if (close(fd) != 0 && !failure)
        failure = errno;
    if (!failure && rename(temporary, target) != 0)
        failure = errno;
    if (failure)
        unlink(temporary);
    return failure;
}

bool preferences_save(const Preferences *preferences, const Preferences *before, Error *error)
{
    char path[PATH_MAX];
    json_t *changes = describe_changes(preferences, before);
    bool ok = !json_object_size(changes) || !find_path(path);
    json_t *document = ok ? NULL : read_document(path, error);
    if (document) {
        if (!json_object_get(document, "version"))
            json_object_set_new(document, "version", json_integer(FORMAT_VERSION));
        json_object_update(document, changes);
        int failure = write_document(path, document);
        ok = !failure ||
             error_set(error, ERROR_FAILURE, "cannot write %s: %s", path, strerror(failure));
    }
    json_decref(document);
    json_decref(changes);
    return ok;
}
