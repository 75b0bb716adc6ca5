#include "compat/smi/original.h"

#include "compat/smi/session.h"
#include "os/console.h"
#include "os/io.h"
#include "os/program.h"
#include "os/signals.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

/* The programs that this request has been handed to so far. A copy of warptop, or a script that
 * calls the link, cannot be told from the real one beforehand, but must not get it twice. */
#define TRIED "WARPTOP_SMI_TRIED"

static bool is_warptop(const char *path, const struct stat *file)
{
    struct stat own;
    char target[PATH_MAX];
    return (stat("/proc/self/exe", &own) == 0 && own.st_dev == file->st_dev &&
            own.st_ino == file->st_ino) ||
           (realpath(path, target) && span_is(span_basename(span_of(target)), "warptop"));
}

static bool find_original(char path[PATH_MAX])
{
    const char *tried = getenv(TRIED);
    tried = tried ? tried : "";
    for (const char *folders = NULL; program_next_on_path(&folders, "nvidia-smi", path);) {
        struct stat file;
        if (stat(path, &file) != 0 || is_warptop(path, &file) ||
            text_position(tried, ":", path) >= 0)
            continue;
        Buffer more = {0};
        buffer_printf(&more, "%s%s%s", tried, *tried ? ":" : "", path);
        bool is_noted = !more.failed && setenv(TRIED, more.data, true) == 0;
        buffer_free(&more);
        return is_noted;
    }
    return false;
}

static int become(char *const *argv)
{
    signals_restore_write_failures();
    execv(argv[0], argv);
    console_complain("cannot run %s: %s", argv[0], strerror(errno));
    return SMI_EXIT_OTHER;
}

/* Its output is collected, since one that is stuck in the driver would hold the caller's pipe open.
 */
static int relay(char *const *argv, double seconds)
{
    Buffer output = {0};
    Buffer errors = {0};
    ProgramResult result = program_collect((const char *const *)argv, seconds, &output, &errors);
    io_write_all(STDERR_FILENO, errors.data, errors.length);
    Error error = {0};
    console_write(&output, &error);
    buffer_free(&output);
    buffer_free(&errors);

    if (result.failure == ETIMEDOUT)
        console_complain("%s is not answering after %s s; see 'warptop doctor', or raise --timeout",
                         argv[0], format_decimal(seconds, 3).text);
    else if (result.failure)
        console_complain("cannot run %s: %s", argv[0], strerror(result.failure));
    else if (error.kind)
        console_complain("%s", error_text(&error).text);
    return result.failure || error.kind ? SMI_EXIT_OTHER : result.exit_code;
}

int smi_run_original(char **words, double seconds)
{
    char path[PATH_MAX];
    if (!find_original(path))
        return -1;
    ARRAY(char *) argv = {0};
    bool is_whole = ARRAY_ADD(argv, path);
    do
        is_whole &= ARRAY_ADD(argv, *words);
    while (*words++);
    int exit_code = !is_whole     ? SMI_EXIT_OTHER
                    : seconds > 0 ? relay(argv.items, seconds)
                                  : become(argv.items);
    ARRAY_FREE(argv);
    return exit_code;
}
