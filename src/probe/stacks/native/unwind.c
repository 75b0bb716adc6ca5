#include "probe/stacks/native/unwind.h"

#include <string.h>

enum {
    MOST_CALLS = 4096 /* a damaged stack can be a loop */
};

static pid_t list_no_threads(Dwfl *session, void *capture, void **thread_context)
{
    (void)session, (void)capture, (void)thread_context;
    return 0;
}

static bool get_thread(Dwfl *session, pid_t thread_id, void *capture, void **thread_context)
{
    (void)session, (void)thread_id;
    *thread_context = capture;
    return true;
}

/* What lies beyond the copy belongs to outer calls, which seldom return meanwhile. */
static bool read_word(Dwfl *session, uint64_t address, uint64_t *word, void *context)
{
    (void)session;
    const Capture *capture = context;
    uint64_t offset = address - capture->stack_address;
    if (offset >= capture->stack_size || capture->stack_size - offset < sizeof *word)
        return memory_copy(capture->thread_id, address, word, sizeof *word) == sizeof *word;
    memcpy(word, capture->stack + offset, sizeof *word);
    return true;
}

static bool set_registers(Dwfl_Thread *thread, void *context)
{
    const Capture *capture = context;
    libdw.dwfl_thread_state_register_pc(thread, capture->pc);
    return libdw.dwfl_thread_state_registers(thread, 0, capture->register_count,
                                             capture->registers);
}

bool unwind_prepare(const Objects *objects, Capture *capture)
{
    static const DwThreadCallbacks callbacks = {list_no_threads, get_thread, read_word,
                                                set_registers};
    return libdw.dwfl_attach_state(objects->session, NULL, objects->pid, &callbacks, capture);
}

static int add_address(Dwfl_Frame *frame, void *context)
{
    Addresses *addresses = context;
    uint64_t pc;
    bool was_interrupted_here; /* as opposed to having this address to return to */
    bool goes_on = libdw.dwfl_frame_pc(frame, &pc, &was_interrupted_here) &&
                   ARRAY_ADD(*addresses, was_interrupted_here ? pc : pc - 1) &&
                   addresses->count < MOST_CALLS;
    return goes_on ? LIBDW_GO_ON : LIBDW_STOP;
}

void unwind_capture(const Objects *objects, const Capture *capture, Addresses *addresses)
{
    addresses->count = 0;
    libdw.dwfl_getthread_frames(objects->session, capture->thread_id, add_address, addresses);
}
