#include "os/signals.h"

#include "base/text.h"
#include "os/io.h"

#include <sys/signalfd.h>
#include <unistd.h>

static struct {
    int number;
    void (*before)(int);
} write_failures[] = {{SIGPIPE}, {SIGXFSZ}};

void signals_ignore_write_failures(void)
{
    TABLE_EACH (failure, write_failures)
        failure->before = signal(failure->number, SIG_IGN);
}

void signals_restore_write_failures(void)
{
    TABLE_EACH (failure, write_failures)
        signal(failure->number, failure->before);
}

int signals_catch_endings(void)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGTERM};
    sigset_t set;
    sigemptyset(&set);
    TABLE_EACH (number, numbers) {
        struct sigaction action;
        if (sigaction(*number, NULL, &action) == 0 &&
            action.sa_handler != SIG_IGN) /* as under nohup */
            sigaddset(&set, *number);
    }
    sigprocmask(SIG_BLOCK, &set, NULL);
    return signalfd(-1, &set, SFD_CLOEXEC);
}

static Span last_words;

static void leave(int number)
{
    (void)number;
    io_write_all(STDOUT_FILENO, last_words.start, last_words.length);
    _exit(0);
}

void signals_exit_on_interrupt(const char *farewell)
{
    last_words = span_of(farewell);
    struct sigaction action = {.sa_handler = leave};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}
