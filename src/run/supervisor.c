#include "run/supervisor.h"

#include "os/clock.h"
#include "os/io.h"

#include "os/signals.h"
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

/* A program that takes a process group of its own does so as it starts, and tells no one. */
#define STARTING_SECONDS 1.0
#define STARTING_CHECK_PERIOD 0.02

/* All but those that stand for this process's own faults. */
static sigset_t relayed_set(void)
{
    static const int own[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGPIPE, SIGXFSZ};
    sigset_t set;
    sigfillset(&set);
    TABLE_EACH (number, own)
        sigdelset(&set, *number);
    return set;
}

static _Noreturn void become_command(char *const *argv, const sigset_t *mask, int report)
{
    signals_restore_write_failures();
    sigprocmask(SIG_SETMASK, mask, NULL);
    execvp(argv[0], argv);
    int failure = errno;
    io_write_all(report, &failure, sizeof failure);
    _exit(failure == ENOENT ? 127 : 126);
}

int supervisor_start(Supervisor *supervisor, char *const *argv)
{
    sigset_t mask;
    sigset_t taken = relayed_set();
    sigprocmask(SIG_BLOCK, &taken, &mask);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    void (*on_child)(int) =
        signal(SIGCHLD, SIG_DFL); /* were it ignored, the exit status would be lost */

    int report[2];
    *supervisor = (Supervisor){.signals = signalfd(-1, &taken, SFD_NONBLOCK | SFD_CLOEXEC)};
    if (supervisor->signals < 0 || pipe2(report, O_CLOEXEC) != 0 ||
        (supervisor->command = fork()) < 0)
        return errno;
    if (supervisor->command == 0) {
        signal(SIGCHLD, on_child);
        become_command(argv, &mask, report[1]);
    }
    close(report[1]);
    group_signals_start(&supervisor->group);
    supervisor->started_at = clock_monotonic();
    if (read(report[0], &supervisor->exec_failure, sizeof supervisor->exec_failure) <= 0)
        supervisor->exec_failure = 0;
    close(report[0]);
    stack_server_start(&supervisor->stacks);
    return 0;
}

static void raise_with_default_action(int number)
{
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, number);
    signal(number, SIG_DFL);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &one, NULL);
    sigprocmask(SIG_BLOCK, &one, NULL);
}

/* Only waitid tells a real stop from the brief one in which native stacks are read. */
static void collect_children(Supervisor *supervisor)
{
    const int changes = WEXITED | WSTOPPED | WCONTINUED;
    for (siginfo_t child; waitid(P_ALL, 0, &child, changes | WNOHANG) == 0 && child.si_pid;) {
        if (child.si_pid != supervisor->command || child.si_code == CLD_TRAPPED)
            continue;
        supervisor->stopped_by = child.si_code == CLD_STOPPED ? child.si_status : 0;
        supervisor->ended = child.si_code != CLD_STOPPED && child.si_code != CLD_CONTINUED;
        if (child.si_code == CLD_EXITED)
            supervisor->exit_code = child.si_status;
        else if (supervisor->ended)
            supervisor->killed_by = child.si_status;
    }
}

/* Stops when the command has, so that the shell sees the job stop. Whoever sends SIGSTOP will send
 * SIGCONT only to the command, so that counts only after a request to suspend: top, for one,
 * answers Ctrl-Z by tidying its screen and sending itself SIGSTOP. */
static void stop_with_command(Supervisor *supervisor)
{
    int number = supervisor->stopped_by;
    if (number == SIGSTOP)
        number = supervisor->suspend_request;
    if (!number)
        return;
    supervisor->stopped_by = supervisor->suspend_request = 0;
    raise_with_default_action(number);
}

/* A command that makes its own process group, as timeout does, loses the terminal. It would not
 * have without us, so it gets it back. */
static void pass_terminal_to(pid_t group)
{
    int terminal = getpgrp() == getpid() ? open("/dev/tty", O_RDWR | O_CLOEXEC) : -1;
    if (terminal < 0)
        return;
    if (tcgetpgrp(terminal) == getpgrp() && tcsetpgrp(terminal, group) == 0)
        kill(-group, SIGCONT); /* it may have been stopped for reading already */
    close(terminal);
}

void supervisor_attend(Supervisor *supervisor)
{
    pid_t command = supervisor->command;
    bool leads_own_group = getpgid(command) == command;
    if (leads_own_group)
        pass_terminal_to(command);

    struct signalfd_siginfo signal;
    while (!supervisor->ended &&
           read(supervisor->signals, &signal, sizeof signal) == sizeof signal) {
        int number = (int)signal.ssi_signo;
        if (number == SIGTSTP || number == SIGTTIN || number == SIGTTOU || number == SIGCONT)
            supervisor->suspend_request = number == SIGCONT ? 0 : number;
        if (number == SIGCHLD)
            collect_children(supervisor);
        else if (!group_signals_had(&supervisor->group, number))
            kill(command, number);
        else if (leads_own_group) /* it is not in our group, so it missed the signal */
            kill(-command, number);
    }
    if (supervisor->ended)
        stack_server_stop(&supervisor->stacks);
    else
        stack_server_accept(&supervisor->stacks);
    stop_with_command(supervisor);
    double now = clock_monotonic();
    supervisor->wake_at =
        now < supervisor->started_at + STARTING_SECONDS ? now + STARTING_CHECK_PERIOD : INFINITY;
}

int supervisor_exit_code(const Supervisor *supervisor)
{
    return supervisor->killed_by ? 128 + supervisor->killed_by : supervisor->exit_code;
}

void supervisor_imitate_death(const Supervisor *supervisor)
{
    if (!supervisor->killed_by)
        return;
    prctl(PR_SET_DUMPABLE, 0); /* our core would overwrite the command's */
    raise_with_default_action(supervisor->killed_by);
}
