#include "probe/stacks/native/capture.h"

#include "os/clock.h"

#include <elf.h>
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

/* Between looks at whether the thread has stopped, in seconds. */
#define FIRST_PAUSE 20e-6
#define LONGEST_PAUSE 1e-3

enum {
    RED_ZONE = 128 /* bytes below the stack pointer, in which registers may be saved */
};

typedef struct {
    Capture *capture;
    const MemoryMap *map;
    double deadline;
    int failure;
} TraceRequest;

#if defined(__x86_64__) || defined(__aarch64__)
static int read_registers(Capture *capture, uint64_t *stack_pointer)
{
    struct user_regs_struct r;
    struct iovec room = {&r, sizeof r};
    if (ptrace(PTRACE_GETREGSET, capture->thread_id, (long)NT_PRSTATUS, &room) != 0)
        return errno;
    if (room.iov_len != sizeof r)
        return ENOEXEC;
#ifdef __x86_64__
    const uint64_t ordered[] = {r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8,
                                r.r9,  r.r10, r.r11, r.r12, r.r13, r.r14, r.r15, r.rip};
    capture->pc = r.rip;
    *stack_pointer = r.rsp;
#else
    uint64_t ordered[32] = {[31] = r.sp};
    memcpy(ordered, r.regs, sizeof r.regs);
    capture->pc = r.pc;
    *stack_pointer = r.sp;
#endif
    memcpy(capture->registers, ordered, sizeof ordered);
    capture->register_count = COUNT_OF(ordered);
    return 0;
}
#else
#define read_registers(capture, stack_pointer) ENOEXEC
#endif

/* It stays within the stack's mapping, as the next one may be a file's or a GPU's. */
static void copy_stack(Capture *capture, const MemoryMap *map, uint64_t stack_pointer)
{
    const Mapping *stack = memory_map_find(map, stack_pointer);
    capture->stack_size = 0;
    if (!stack)
        return;
    uint64_t start = MAX(stack_pointer - RED_ZONE, stack->start);
    capture->stack_address = start;
    capture->stack_size = memory_copy(capture->thread_id, start, capture->stack,
                                      MIN(stack->end - start, sizeof capture->stack));
}

/* Asks rather than waits. A wait has no deadline, another thread's wait could take the news first,
 * and taking it makes the kernel forget a signal that it would deliver if we died. */
static bool await_stop(int thread_id, double deadline, siginfo_t *reason)
{
    double pause = FIRST_PAUSE;
    while (ptrace(PTRACE_GETSIGINFO, thread_id, NULL, reason) != 0) {
        if (clock_monotonic() > deadline)
            return false;
        struct timespec length = clock_timespec(pause);
        nanosleep(&length, NULL);
        pause = MIN(2 * pause, LONGEST_PAUSE);
    }
    return true;
}

static int trace(Capture *capture, const MemoryMap *map, double deadline)
{
    int id = capture->thread_id;
    if (ptrace(PTRACE_SEIZE, id, NULL, NULL) != 0 || ptrace(PTRACE_INTERRUPT, id, NULL, NULL) != 0)
        return errno;
    siginfo_t reason;
    if (!await_stop(id, deadline, &reason))
        return ETIMEDOUT;

    uint64_t stack_pointer = 0;
    int failure = read_registers(capture, &stack_pointer);
    if (!failure)
        copy_stack(capture, map, stack_pointer);

    long intercepted_signal = reason.si_code >> 8 == PTRACE_EVENT_STOP ? 0 : reason.si_signo;
    ptrace(PTRACE_DETACH, id, NULL, intercepted_signal);
    return failure;
}

static void *run_tracer(void *argument)
{
    TraceRequest *request = argument;
    request->failure = trace(request->capture, request->map, request->deadline);
    return NULL;
}

/* A thread that has not stopped yet, or has died, cannot be detached. But the kernel releases it
 * when its tracer ends, so each capture has a tracer thread of its own. */
int capture_thread(Capture *capture, int thread_id, const MemoryMap *map, double deadline)
{
    capture->thread_id = thread_id;
    TraceRequest request = {capture, map, deadline};
    pthread_t tracer;
    int failure = pthread_create(&tracer, NULL, run_tracer, &request);
    if (failure)
        return failure;
    pthread_join(tracer, NULL);
    return request.failure;
}
