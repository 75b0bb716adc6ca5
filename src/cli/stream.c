#include "cli/command.h"
#include "cli/session.h"
#include "codec/snapshot_json.h"

#include <unistd.h>

enum {
    LONGEST_PID_LINE = 1 << 16
};

/* What --stacks reads. */
typedef struct {
    int fd; /* negative once there is no more */
    Buffer unread;
} PidInput;

static bool follow_line(Source *source, const char *line, Error *error)
{
    PidList pids = {0};
    int pid;
    for (Span word; !error->kind && text_next_token(&line, " ,\t\r", &word);)
        if (parse_index(word, &pid))
            ARRAY_ADD(pids, pid);
        else
            error_set(error, ERROR_USAGE, "--stacks reads pids, and '%.*s' is none",
                      (int)word.length, word.start);
    source_follow_stacks(source, 0, &pids);
    ARRAY_FREE(pids);
    return !error->kind;
}

static bool read_pids(PidInput *input, Source *source, Error *error)
{
    Buffer *unread = &input->unread;
    if (io_read_more(input->fd, unread) != 0) {
        input->fd = -1;
        return !unread->length || follow_line(source, unread->data, error);
    }
    for (char *end; (end = memchr(unread->data, '\n', unread->length));) {
        *end++ = '\0';
        if (!follow_line(source, unread->data, error))
            return false;
        size_t rest = unread->length - (size_t)(end - unread->data);
        memmove(unread->data, end, rest);
        buffer_truncate(unread, rest);
    }
    return unread->length <= LONGEST_PID_LINE ||
           error_set(error, ERROR_USAGE, "a line of pids for --stacks is over 64 KiB long");
}

static bool await_snapshot(Watch *watch, PidInput *input, Error *error)
{
    while (input->fd >= 0) {
        Wakeup wakeup = {input->fd, INFINITY};
        SourceEvent event = watch_wait(watch, &wakeup, error);
        if (event == SOURCE_FAILED ||
            ((wakeup.has_input || wakeup.has_closed) && !read_pids(input, watch->source, error)))
            return false;
        if (event == SOURCE_SNAPSHOT)
            return true;
    }
    return watch_next(watch, error);
}

static ErrorKind run_stream(const Options *options, Error *error)
{
    bool has_stacks = options->given[OPTION_STACKS];
    if (options->given[OPTION_NATIVE] && !has_stacks) {
        error_set(error, ERROR_USAGE, "--native needs --stacks");
        return error->kind;
    }
    Demand demand = {
        GROUPS_CHEAP | GROUP_ALLOCATIONS | (options->given[OPTION_PCIE] ? GROUP_PCIE : 0) |
            (has_stacks ? GROUP_STACKS | GROUP_FRAMES | GROUP_TRACES : 0),
        options_rows(options), .native = options->given[OPTION_NATIVE], .eager = has_stacks};
    Watch watch;
    Buffer line = {0};
    PidInput input = {has_stacks ? STDIN_FILENO : -1};
    bool going = session_open(&watch, options, demand, SESSION_ENDLESS, error);
    for (int64_t sent = 0; going && (!options->count || sent < options->count); sent++) {
        going = await_snapshot(&watch, &input, error);
        watch.snapshot.interval = options->interval;
        if (going)
            snapshot_json_write(&line, &watch.snapshot);
        going = going && console_write(&line, error);
    }
    buffer_free(&input.unread);
    buffer_free(&line);
    return session_close(&watch, error);
}

const Command stream_command = {
    .name = "stream",
    .summary = "One JSON snapshot a line, at every interval.",
    .options = OPTIONS(OPTION_IGNORE, OPTION_COUNT, OPTION_PCIE, OPTION_STACKS, OPTION_NATIVE,
                       OPTION_TREE, OPTION_ALL, OPTIONS_FILTERS, OPTIONS_SOURCE),
    .examples = "warptop stream --count 60 > minute.jsonl\n"
                "warptop stream -d 5 | jq -c '[.gpus[].util_percent]'\n",
    .run = run_stream,
};
