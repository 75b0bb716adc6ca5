/* A CUDA program that follows a script: `cuda_job SCRIPT.json`. tests/program/cuda_jobs.py writes
 * the scripts, and describes their steps. */
#include "cuda_job_profiler.h"
#include "libcuda.h"

#include <dlfcn.h>
#include <err.h>
#include <jansson.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_THREADS = 256,
    MOST_WORDS = 64,
    BATCH_NS = 1000000, /* a sleep lasts this much longer, so that tiny kernels share one */
    BROKEN = 99,        /* the exit code when the script cannot be followed */
};

int cuInit(unsigned flags);

static uint64_t origin;
static _Thread_local uint64_t cursor; /* where this thread's next work starts */

static void run_steps(const json_t *steps);

static uint64_t number(const json_t *step, const char *key)
{
    return (uint64_t)json_integer_value(json_object_get(step, key));
}

static const char *text(const json_t *step, const char *key)
{
    return json_string_value(json_object_get(step, key));
}

static void advance(uint64_t time)
{
    cursor = time;
    if (time > sim_cuda_now())
        sim_cuda_sleep_until(time + BATCH_NS);
}

/* A name is Latin-1 in the script, so that it can hold any bytes. The caller frees the result. */
static char *decode_name(const char *given)
{
    char *name = given ? strdup(given) : NULL;
    char *end = name;
    for (const char *at = name; at && *at; at++) {
        if (*at & 0x80) {
            *end++ = (char)((at[0] & 3) << 6 | (at[1] & 0x3f));
            at++;
        } else {
            *end++ = *at;
        }
    }
    if (end)
        *end = '\0';
    return name;
}

static void do_work(const json_t *step)
{
    char *name = decode_name(text(step, "name"));
    uint64_t start = json_object_get(step, "at") ? origin + number(step, "at") : cursor;
    SimWork work = {
        .kind = (SimWorkKind)number(step, "kind"),
        .name = name,
        .start = start,
        .end = start + number(step, "ns"),
        .bytes = number(step, "bytes"),
        .device = (uint32_t)number(step, "device"),
        .direction = (uint8_t)number(step, "direction"),
        .source = (uint8_t)number(step, "source"),
        .destination = (uint8_t)number(step, "destination"),
    };
    advance(work.end);
    if (json_object_get(step, "raw_start")) {
        work.start = number(step, "raw_start");
        work.end = number(step, "raw_end");
    }
    sim_cuda_report(&work);
    free(name);
}

static void do_idle(const json_t *step)
{
    advance(cursor + number(step, "ns"));
}

static void do_load(const json_t *step)
{
    if (!dlopen(text(step, "path"), RTLD_NOW | RTLD_GLOBAL))
        errx(BROKEN, "%s", dlerror());
}

static void do_init(const json_t *step)
{
    int result = cuInit(0);
    if (result)
        errx(BROKEN, "cuInit gave %d", result);
    origin = cursor = sim_cuda_now() - number(step, "past");
}

static void do_repeat(const json_t *step)
{
    const char *until = text(step, "until");
    for (uint64_t i = 0; until ? access(until, F_OK) != 0 : i < number(step, "times"); i++)
        run_steps(json_object_get(step, "steps"));
}

typedef struct {
    pthread_t id;
    const json_t *steps;
    uint64_t cursor;
} Thread;

static void *run_thread(void *argument)
{
    Thread *thread = argument;
    cursor = thread->cursor;
    run_steps(thread->steps);
    thread->cursor = cursor;
    return NULL;
}

static void do_threads(const json_t *step)
{
    const json_t *scripts = json_object_get(step, "scripts");
    size_t count = json_array_size(scripts);
    Thread threads[MOST_THREADS];
    for (size_t i = 0; i < count; i++) {
        if (i == MOST_THREADS)
            errx(BROKEN, "too many threads");
        threads[i] = (Thread){.steps = json_array_get(scripts, i), .cursor = cursor};
        if (pthread_create(&threads[i].id, NULL, run_thread, &threads[i]))
            errx(BROKEN, "cannot start a thread");
    }
    for (size_t i = 0; i < count; i++) {
        pthread_join(threads[i].id, NULL);
        cursor = threads[i].cursor > cursor ? threads[i].cursor : cursor;
    }
}

/* A link appears whole, and takes no room that a limit would count. */
static void do_mark(const json_t *step)
{
    char pid[16];
    snprintf(pid, sizeof pid, "%d", getpid());
    unlink(text(step, "path"));
    if (symlink(pid, text(step, "path")) != 0)
        err(BROKEN, "%s", text(step, "path"));
}

static void do_wait(const json_t *step)
{
    while (access(text(step, "path"), F_OK) != 0)
        usleep(5000);
    cursor = sim_cuda_now();
}

static void do_say(const json_t *step)
{
    puts(text(step, "text"));
}

static void do_fork(const json_t *step)
{
    pid_t child = fork();
    if (child == 0) {
        run_steps(json_object_get(step, "steps"));
        exit(0);
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0 || status)
        errx(BROKEN, "the child failed with status %d", status);
}

static void do_exec(const json_t *step)
{
    const json_t *command = json_object_get(step, "command");
    char *words[MOST_WORDS + 1] = {""};
    for (size_t i = 0; i < MOST_WORDS && i < json_array_size(command); i++)
        words[i] = (char *)json_string_value(json_array_get(command, i));
    execvp(words[0], words);
    err(BROKEN, "%s", words[0]);
}

static void do_close(const json_t *step)
{
    closefrom(STDERR_FILENO + 1);
}

static void do_exit(const json_t *step)
{
    if (!json_object_get(step, "code"))
        pthread_exit(NULL);
    if (json_is_true(json_object_get(step, "abruptly")))
        _exit((int)number(step, "code"));
    exit((int)number(step, "code"));
}

static void do_crash(const json_t *step)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal((int)number(step, "signal"), SIG_DFL); /* a sanitizer would report it */
    raise((int)number(step, "signal"));
}

static void do_profile(const json_t *step)
{
    profiler_start();
    run_steps(json_object_get(step, "steps"));
    profiler_stop();
}

static const struct {
    const char *name;
    void (*run)(const json_t *step);
} actions[] = {
    {"work", do_work},     {"idle", do_idle},       {"load", do_load},       {"init", do_init},
    {"repeat", do_repeat}, {"threads", do_threads}, {"mark", do_mark},       {"wait", do_wait},
    {"say", do_say},       {"fork", do_fork},       {"exec", do_exec},       {"close", do_close},
    {"exit", do_exit},     {"crash", do_crash},     {"profile", do_profile},
};

static void run_steps(const json_t *steps)
{
    for (size_t i = 0; i < json_array_size(steps); i++) {
        const json_t *step = json_array_get(steps, i);
        size_t action = 0;
        while (strcmp(actions[action].name, text(step, "do")) != 0)
            if (++action == sizeof actions / sizeof *actions)
                errx(BROKEN, "there is no step called %s", text(step, "do"));
        actions[action].run(step);
    }
}

int main(int argc, char **argv)
{
    static json_t *volatile script; /* so that an early exit leaks nothing */
    json_error_t error = {.text = "Usage: cuda_job SCRIPT.json"};
    script = argc >= 2 ? json_load_file(argv[1], 0, &error) : NULL;
    if (!script)
        errx(BROKEN, "%s", error.text);
    setlinebuf(stdout);
    run_steps(script);
    return 0;
}
