/* A body is made of 32-bit numbers and of texts that end in a NUL:
 *
 *     FAILED, cause, problem, cure
 *     the count of threads; for each its id, is_main and the count of frames;
 *         for each of those its function, file, line and is_library */
#include "probe/stacks/relay/protocol.h"

#include "base/utf8.h"

#include <string.h>

enum {
    FAILED = -1
};

/* A cause is sent as its position here, so that ErrorCause is free to change. */
static const ErrorCause causes[] = {CAUSE_OTHER, CAUSE_DENIED, CAUSE_NO_PYTHON, CAUSE_NO_LIBRARY};

static void add_number(Buffer *reply, int32_t number)
{
    buffer_add(reply, &number, sizeof number);
}

static void add_text(Buffer *reply, const char *text)
{
    buffer_add(reply, text, MIN(strlen(text), RELAY_LONGEST_TEXT));
    buffer_add_char(reply, '\0');
}

static void begin(Buffer *reply)
{
    buffer_clear(reply);
    buffer_add_repeated(reply, '\0', sizeof(RelayHeader));
}

static void finish(Buffer *reply)
{
    RelayHeader header = {RELAY_VERSION, (uint32_t)(reply->length - sizeof header)};
    if (!reply->failed)
        memcpy(reply->data, &header, sizeof header);
}

void relay_write_stacks(Buffer *reply, const ProcessStacks *stacks)
{
    begin(reply);
    add_number(reply, (int32_t)stacks->threads.count);
    ARRAY_EACH (thread, stacks->threads) {
        add_number(reply, thread->thread_id);
        add_number(reply, thread->is_main);
        add_number(reply, (int32_t)thread->count);
        for (size_t i = 0; i < thread->count; i++) {
            const ThreadFrame *frame = &stacks->frames.items[thread->first + i];
            add_text(reply, frame->function);
            add_text(reply, frame->file);
            add_number(reply, frame->line);
            add_number(reply, frame->is_library);
        }
    }
    finish(reply);
}

void relay_write_failure(Buffer *reply, const Error *error)
{
    int32_t position = COUNT_OF(causes) - 1;
    while (position && causes[position] != error->cause)
        position--;
    begin(reply);
    add_number(reply, FAILED);
    add_number(reply, position);
    add_text(reply, error->problem);
    add_text(reply, error->cure);
    finish(reply);
}

/* Once it has failed, it gives zeros and empty texts. */
typedef struct {
    const char *next;
    size_t left;
    bool failed;
} Cursor;

static int take_number(Cursor *cursor, int least, int most)
{
    int32_t number = 0;
    cursor->failed |= cursor->left < sizeof number;
    if (cursor->failed)
        return 0;
    memcpy(&number, cursor->next, sizeof number);
    cursor->next += sizeof number;
    cursor->left -= sizeof number;
    cursor->failed = number < least || number > most;
    return cursor->failed ? 0 : number;
}

static const char *take_text(Cursor *cursor)
{
    const char *text = cursor->next;
    size_t length = strnlen(text, cursor->left);
    cursor->failed |= length == cursor->left || length > RELAY_LONGEST_TEXT;
    if (cursor->failed)
        return "";
    cursor->next += length + 1;
    cursor->left -= length + 1;
    return text;
}

static void take_failure(Cursor *cursor, Error *error)
{
    ErrorCause cause = causes[take_number(cursor, 0, COUNT_OF(causes) - 1)];
    error_set(error, ERROR_FAILURE, "%s", take_text(cursor));
    error->cause = cause;
    const char *cure = take_text(cursor);
    utf8_clean(error->cure, sizeof error->cure, cure, strlen(cure));
}

static void take_thread(Cursor *cursor, ProcessStacks *stacks)
{
    ThreadStack thread = {.first = stacks->frames.count};
    thread.thread_id = take_number(cursor, 0, INT32_MAX);
    thread.is_main = take_number(cursor, false, true);
    thread.count = (size_t)take_number(cursor, 1, STACK_MOST_FRAMES);
    for (size_t i = 0; i < thread.count; i++) {
        ThreadFrame frame;
        frame.function = take_text(cursor);
        frame.file = take_text(cursor);
        frame.line = take_number(cursor, 0, INT32_MAX);
        frame.is_library = take_number(cursor, false, true);
        cursor->failed |= !ARRAY_ADD(stacks->frames, frame);
    }
    cursor->failed |= !ARRAY_ADD(stacks->threads, thread);
}

bool relay_parse_body(const char *body, size_t size, ProcessStacks *stacks, Error *error)
{
    Cursor cursor = {body, size};
    process_stacks_clear(stacks);
    int count = take_number(&cursor, FAILED, STACK_MOST_THREADS);
    if (count == FAILED)
        take_failure(&cursor, error);
    for (int i = 0; i < count; i++)
        take_thread(&cursor, stacks);
    if (!cursor.failed && !cursor.left)
        return count != FAILED;
    process_stacks_clear(stacks);
    return error_set(error, ERROR_FAILURE, "the 'warptop run' that started it sent a bad reply");
}
