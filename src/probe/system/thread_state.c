#include "probe/system/thread_state.h"

Value thread_state_of(char letter)
{
    switch (letter) {
    case 'R':
        return value_number(STATE_RUNNING);
    case 'D':
        return value_number(STATE_BLOCKED);
    case 'T':
    case 't':
        return value_number(STATE_STOPPED);
    case 'Z':
    case 'X':
        return value_number(STATE_ZOMBIE);
    default:
        return value_number(STATE_SLEEPING);
    }
}

/* The kernel's function names change between releases, so fragments are matched. */
static Wait wait_of(const char *channel)
{
    static const struct {
        Wait wait;
        const char *fragments;
    } waits[] = {
        {WAIT_LOCK, "futex semtimedop flock setlk locks_lock"},
        {WAIT_PIPE, "pipe_ fifo_open wait_for_partner"},
        {WAIT_CONNECTION, "accept ep_poll epoll"},
        {WAIT_POLL, "poll select"},
        {WAIT_TIMER, "nanosleep pause sigsuspend sigtimedwait"},
        {WAIT_CHILD, "do_wait wait4"},
        {WAIT_STORAGE,
         "folio_ _page io_schedule blk_ jbd2 ext4 xfs nfs rpc_ fuse request_wait_answer"
         " ceph lustre cl_sync osc_"},
        {WAIT_SOCKET, "sk_ skb_ sock_ unix_stream tcp_ inet_"},
        {WAIT_TERMINAL, "tty"},
    };
    TABLE_EACH (row, waits) {
        const char *fragments = row->fragments;
        for (Span fragment; text_next_token(&fragments, " ", &fragment);)
            if (memmem(channel, strlen(channel), fragment.start, fragment.length))
                return row->wait;
    }
    return WAIT_OTHER;
}

Value thread_wait(Procfs *procfs, int pid, int thread_id, Value state)
{
    if (value_int(state) != STATE_SLEEPING && value_int(state) != STATE_BLOCKED)
        return value_unknown(VALUE_NONE);
    char file[32] = "wchan";
    if (thread_id != pid)
        text_format(file, sizeof file, "task/%d/wchan", thread_id);
    const char *channel = procfs_read_of(procfs, pid, file);
    if (!channel)
        return value_unknown(VALUE_UNSUPPORTED);
    return text_equal(channel, "0") ? value_unknown(VALUE_DENIED) : value_number(wait_of(channel));
}
