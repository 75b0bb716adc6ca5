#include "probe/kernels/demangler.h"

#include "base/arena.h"
#include "base/array.h"
#include "base/index.h"
#include "os/child.h"
#include "os/clock.h"
#include "os/demangle.h"
#include "os/io.h"

#include <sys/prctl.h>
#include <sys/time.h>

#define BATCH_SECONDS 2.0

/* Nothing is forgotten, since a second try might end otherwise. Past a limit, new names stay
 * mangled. */
enum {
    MOST_NAMES = 65536,
    MOST_BYTES = 32 << 20,
    MOST_FAILURES = 16,
    NAME_CPU_MICROSECONDS = 50000, /* this bounds the child's memory too */
};

struct Demangler {
    ARRAY(Span) results; /* empty for a name that stays as it is */
    Index positions;
    Arena texts;
    size_t bytes;
    int failures;
};

typedef struct {
    const Span *symbols;
    size_t count;
    size_t room; /* bytes that their results may take */
} Batch;

Demangler *demangler_new(void)
{
    return calloc(1, sizeof(Demangler));
}

void demangler_free(Demangler *demangler)
{
    if (!demangler)
        return;
    ARRAY_FREE(demangler->results);
    index_free(&demangler->positions);
    arena_free(&demangler->texts);
    free(demangler);
}

static bool may_demangle(Span name)
{
    return span_starts_with(name, "_Z") && name.length <= DEMANGLE_LONGEST_SYMBOL &&
           !memchr(name.start, '\0', name.length);
}

typedef char Symbol[DEMANGLE_LONGEST_SYMBOL + 1];

static Key key_of(Span name)
{
    Symbol symbol;
    text_copy_span(symbol, sizeof symbol, name);
    return KEY(key_text(symbol));
}

/* Sends each result with its NUL. It needs only malloc, which glibc keeps usable in the fork of a
 * program with threads. */
static void send_results(int socket, const void *argument)
{
    const struct itimerval limit = {.it_value.tv_usec = NAME_CPU_MICROSECONDS};
    Batch batch = *(const Batch *)argument;
    prctl(PR_SET_DUMPABLE, 0);
    signal(SIGPROF, SIG_DFL);
    for (size_t i = 0; i < batch.count; i++) {
        Symbol symbol;
        text_copy_span(symbol, sizeof symbol, batch.symbols[i]);
        setitimer(ITIMER_PROF, &limit, NULL);
        char *name = demangle(symbol);
        bool fits = name && strlen(name) <= MIN(batch.room, DEMANGLER_LONGEST_NAME);
        size_t length = fits ? strlen(name) : 0;
        batch.room -= length;
        io_send_all(socket, fits ? name : "", length + 1);
        free(name);
    }
}

/* Runs one child, and returns how many of the symbols it got through. */
static size_t collect_results(Demangler *demangler, Batch batch, double seconds, Span *results)
{
    Buffer reply = {0};
    child_collect(send_results, &batch, seconds, &reply);
    size_t count = 0;
    for (size_t at = 0; at < reply.length && count < batch.count; at++) {
        size_t length = strlen(reply.data + at);
        if (at + length == reply.length) /* it was cut off */
            break;
        const char *copy = arena_copy(&demangler->texts, reply.data + at, length);
        results[count++] = (Span){copy, copy ? length : 0};
        demangler->bytes += length;
        at += length;
    }
    buffer_free(&reply);
    return count;
}

/* After a symbol that kills its child, another child goes on with the next. */
static void demangle_all(Demangler *demangler, const Span *symbols, size_t count, Span *results)
{
    double deadline = clock_monotonic() + BATCH_SECONDS;
    for (size_t done = 0; done < count && demangler->failures < MOST_FAILURES; done++) {
        double seconds = deadline - clock_monotonic();
        if (seconds <= 0)
            return;
        Batch batch = {symbols + done, count - done, MOST_BYTES - demangler->bytes};
        done += collect_results(demangler, batch, seconds, results + done);
        demangler->failures += done < count;
    }
}

static void learn_new_names(Demangler *demangler, const Span *names, size_t count)
{
    size_t first = demangler->results.count;
    ARRAY(Span) symbols = {0};
    for (size_t i = 0; i < count && demangler->results.count < MOST_NAMES; i++) {
        if (!may_demangle(names[i]) || index_has(&demangler->positions, key_of(names[i])))
            continue;
        if (!ARRAY_PUSH(demangler->results))
            break;
        index_add(&demangler->positions, key_of(names[i]), demangler->results.count - 1);
        if (!ARRAY_ADD(symbols, names[i]))
            break;
    }
    if (symbols.count && demangle_is_available())
        demangle_all(demangler, symbols.items, symbols.count, demangler->results.items + first);
    ARRAY_FREE(symbols);
}

void demangler_run(Demangler *demangler, Span *names, size_t count)
{
    learn_new_names(demangler, names, count);
    for (Span *name = names; name < names + count; name++) {
        size_t at =
            may_demangle(*name) ? index_find(&demangler->positions, key_of(*name)) : INDEX_NONE;
        if (at != INDEX_NONE && demangler->results.items[at].length)
            *name = demangler->results.items[at];
    }
}
