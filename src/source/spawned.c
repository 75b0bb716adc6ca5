/* Samplers for the library, which lives in someone else's process and so cannot simply fork. */
#include "os/io.h"
#include "sampler/protocol.h"
#include "sampler/sampler.h"
#include "source/local.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

#define PROGRAM "warptop"

typedef struct {
    Starter starter;
    char program[PATH_MAX];
    ARRAY(char *) environment; /* a copy, as the process may change its own from any thread */
    Arena text;
} Spawner;

/* The samplers of closed sources that have not died yet. Atomic, since a lock would not survive
 * fork. While it is full no more are started, so that stuck ones do not pile up. */
static _Atomic pid_t dying[4];

static bool find_in(Spawner *spawner, Span folder, const char *relative)
{
    char path[PATH_MAX];
    text_format(path, sizeof path, "%.*s/%s", (int)folder.length, folder.start, relative);
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode) && access(path, X_OK) == 0 &&
           realpath(path, spawner->program);
}

static Span folder_of(Span path)
{
    const char *slash = memrchr(path.start, '/', path.length);
    return (Span){path.start, slash ? (size_t)(slash - path.start) : 0};
}

/* In a Python package it is in the same folder. In a prefix it is in bin, and the library is in
 * lib, lib64 or lib/ARCHITECTURE. */
static bool find_beside_library(Spawner *spawner)
{
    Dl_info library;
    char path[PATH_MAX];
    if (!dladdr(dying, &library) || !strchr(library.dli_fname, '/') ||
        !realpath(library.dli_fname, path))
        return false;
    Span folder = folder_of(span_of(path));
    Span lib = span_is(span_basename(folder_of(folder)), "lib") ? folder_of(folder) : folder;
    return find_in(spawner, folder, PROGRAM) ||
           ((span_is(span_basename(lib), "lib") || span_is(span_basename(lib), "lib64")) &&
            find_in(spawner, lib, "../bin/" PROGRAM));
}

static bool find_program(Spawner *spawner, Error *error)
{
    const char *chosen = secure_getenv("WARPTOP_PROGRAM");
    if (chosen && *chosen) {
        if (!realpath(chosen, spawner->program))
            text_copy(spawner->program, sizeof spawner->program, chosen); /* for the message */
        return true;
    }
    if (find_beside_library(spawner))
        return true;
    const char *folders = secure_getenv("PATH");
    for (Span folder; folders && text_next_token(&folders, ":", &folder);)
        if (find_in(spawner, folder, PROGRAM))
            return true;
    error_set(error, ERROR_FAILURE,
              "the library needs the warptop program, which is neither beside it nor on PATH");
    return error_add_cure(error, "Install it, or set WARPTOP_PROGRAM to its path");
}

static bool copy_environment(Spawner *spawner, Error *error)
{
    for (char **entry = environ; entry && *entry; entry++) {
        char *copy = arena_copy(&spawner->text, *entry, strlen(*entry));
        if (!copy || !ARRAY_ADD(spawner->environment, copy))
            return error_out_of_memory(error);
    }
    return ARRAY_PUSH(spawner->environment) || error_out_of_memory(error);
}

/* Returns whether there is room for another. */
static bool reap_dying(void)
{
    bool has_room = false;
    TABLE_EACH (slot, dying) {
        pid_t pid = *slot;
        if (child_reap(&(Child){.pid = pid}) && atomic_compare_exchange_strong(slot, &pid, 0))
            has_room = true;
    }
    return has_room;
}

static bool spawn_sampler(Starter *starter, Child *sampler, Error *error)
{
    Spawner *spawner = (Spawner *)starter;
    if (!reap_dying())
        return error_set(error, ERROR_NOT_ANSWERING,
                         "the driver is not answering: earlier samplers are stuck in the kernel");
    char *argv[] = {spawner->program, "library-helper", NULL};
    int failure = child_spawn(sampler, argv, spawner->environment.items);
    return !failure || error_set(error, ERROR_FAILURE, "cannot run the warptop program, %s: %s",
                                 spawner->program, strerror(failure));
}

static void free_spawner(Spawner *spawner)
{
    ARRAY_FREE(spawner->environment);
    arena_free(&spawner->text);
    free(spawner);
}

/* The process may live for months, so it is left no zombie. */
static void finish(Starter *starter, Child *sampler)
{
    if (!child_reap_soon(sampler))
        TABLE_EACH (slot, dying)
            if (atomic_compare_exchange_strong(slot, &(pid_t){0}, sampler->pid))
                break;
    free_spawner((Spawner *)starter);
}

Source *source_open_spawned(Demand demand, Error *error)
{
    Spawner *spawner = calloc(1, sizeof *spawner);
    if (!spawner) {
        error_out_of_memory(error);
        return NULL;
    }
    spawner->starter = (Starter){spawn_sampler, finish, spawner->program};
    Source *source = find_program(spawner, error) && copy_environment(spawner, error)
                         ? local_open(&spawner->starter, demand, error)
                         : NULL;
    if (!source)
        free_spawner(spawner);
    return source;
}

void source_be_sampler(void)
{
    Greeting greeting = protocol_greeting();
    if (io_send_all(CHILD_SOCKET, &greeting, sizeof greeting) != 0)
        return;
    child_settle();
    sampler_run(CHILD_SOCKET);
}
