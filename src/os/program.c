#include "os/program.h"

#include "os/clock.h"
#include "os/io.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define LOOK_PERIOD 0.01 /* seconds */

enum {
    SECOND_INPUT = 3,
    NOT_FOUND = 127,
    MOST_COLLECTED_BYTES = 256 << 20
};

/* Above the numbers that the child will give out. */
static int file_with(Span contents)
{
    int fd = memfd_create("input", MFD_CLOEXEC);
    bool is_filled = fd >= 0 && io_write_all(fd, contents.start, contents.length) == 0 &&
                     lseek(fd, 0, SEEK_SET) == 0;
    int high = is_filled ? fcntl(fd, F_DUPFD_CLOEXEC, SECOND_INPUT + 1) : -1;
    if (fd >= 0)
        close(fd);
    return high;
}

static _Noreturn void become(const char *const *argv, const int inputs[2], int output, int errors)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGPIPE, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    dup2(output, STDOUT_FILENO);
    dup2(errors, STDERR_FILENO);
    dup2(inputs[0], STDIN_FILENO);
    dup2(inputs[1], SECOND_INPUT);
    execvp(argv[0], (char *const *)argv);
    _exit(NOT_FOUND);
}

static int exit_code_of(int status)
{
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

/* What it has started may keep the pipe open, so its end is not told by that. */
static void await_end(ProgramResult *result, pid_t pid, int output, double deadline)
{
    Buffer said = {0};
    int status = 0;
    for (bool has_ended = false; !has_ended;) {
        if (clock_monotonic() >= deadline) {
            result->failure = ETIMEDOUT;
            kill(-pid, SIGKILL);
        }
        has_ended = waitpid(pid, &status, result->failure ? 0 : WNOHANG) != 0;
        if (io_wait(output, has_ended ? 0 : clock_monotonic() + LOOK_PERIOD) &&
            io_read_more(output, &said) != 0)
            output = -1;
        buffer_truncate(&said, MIN(said.length, sizeof result->output - 1));
    }
    result->exit_code = exit_code_of(status);
    text_copy(result->output, sizeof result->output, buffer_text(&said));
    buffer_free(&said);
}

ProgramResult program_run(const char *const *argv, Span input, Span second_input, double seconds)
{
    int inputs[] = {file_with(input), file_with(second_input)};
    int output[] = {-1, -1};
    pid_t pid = inputs[0] >= 0 && inputs[1] >= 0 && pipe2(output, O_CLOEXEC) == 0 ? fork() : -1;
    if (pid == 0)
        become(argv, inputs, output[1], output[1]);
    ProgramResult result = {pid < 0 ? errno : 0};
    int unneeded[] = {inputs[0], inputs[1], output[1]};
    TABLE_EACH (fd, unneeded)
        if (*fd >= 0)
            close(*fd);
    if (pid > 0)
        await_end(&result, pid, output[0], clock_monotonic() + seconds);
    if (output[0] >= 0)
        close(output[0]);
    return result;
}

static ProgramResult await_exit(pid_t pid, double deadline)
{
    int status = 0;
    while (waitpid(pid, &status, WNOHANG) == 0) {
        if (clock_monotonic() >= deadline) {
            kill(-pid, SIGKILL);
            return (ProgramResult){ETIMEDOUT};
        }
        io_wait(-1, clock_monotonic() + LOOK_PERIOD);
    }
    return (ProgramResult){.exit_code = exit_code_of(status)};
}

ProgramResult program_collect(const char *const *argv, double seconds, Buffer *output,
                              Buffer *errors)
{
    const Span nothing = {""};
    int files[] = {file_with(nothing), file_with(nothing), file_with(nothing)};
    signal(SIGCHLD, SIG_DFL); /* a parent may have left it ignored, which loses exit codes */
    pid_t pid = files[0] >= 0 && files[1] >= 0 && files[2] >= 0 ? fork() : -1;
    if (pid == 0)
        become(argv, (int[]){files[0], files[0]}, files[1], files[2]);
    ProgramResult result =
        pid < 0 ? (ProgramResult){errno} : await_exit(pid, clock_monotonic() + seconds);
    if (pid > 0) {
        int failure = io_read_all(files[1], output, MOST_COLLECTED_BYTES);
        io_read_all(files[2], errors, MOST_COLLECTED_BYTES);
        result.failure = result.failure ? result.failure : failure;
    }
    TABLE_EACH (fd, files)
        if (*fd >= 0)
            close(*fd);
    return result;
}

bool program_next_on_path(const char **folders, const char *name, char path[PATH_MAX])
{
    *folders = *folders ? *folders : getenv("PATH");
    *folders = *folders ? *folders : "/bin:/usr/bin";
    for (Span folder; text_next_token(folders, ":", &folder);) {
        struct stat file;
        text_format(path, PATH_MAX, "%.*s/%s", (int)folder.length, folder.start, name);
        if (access(path, X_OK) == 0 && stat(path, &file) == 0 && S_ISREG(file.st_mode))
            return true;
    }
    return false;
}

bool program_is_on_path(const char *name)
{
    char path[PATH_MAX];
    return program_next_on_path(&(const char *){NULL}, name, path);
}
