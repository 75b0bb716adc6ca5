/* The replies in which `warptop run` sends stacks. */
#include "probe/stacks/relay/protocol.h"
#include "unit.h"

#include <string.h>

/* From a copy of just that size, so that a sanitizer sees a read past its end. */
static bool parses(const Buffer *reply, size_t size, ProcessStacks *stacks, Error *error)
{
    char *body = memcpy(malloc(size), reply->data + sizeof(RelayHeader), size);
    bool ok = relay_parse_body(body, size, stacks, error);
    free(body);
    return ok;
}

static Buffer reply_with(size_t depth, const char *function)
{
    ProcessStacks stacks = {0};
    ARRAY_ADD(stacks.threads, (ThreadStack){41, true, 0, depth});
    while (depth--)
        ARRAY_ADD(stacks.frames, (ThreadFrame){function, "train.py", 15, true});
    Buffer reply = {0};
    relay_write_stacks(&reply, &stacks);
    process_stacks_free(&stacks);
    return reply;
}

static void a_reply_counts_only_if_it_is_whole(void **state)
{
    Buffer reply = reply_with(2, "step");
    size_t size = reply.length - sizeof(RelayHeader);
    ProcessStacks stacks = {0};
    Error error;
    assert_true(parses(&reply, size, &stacks, &error));
    assert_int_equal(stacks.frames.count, 2);
    assert_false(parses(&reply, size + 1, &stacks, &error));
    while (--size) {
        assert_false(parses(&reply, size, &stacks, &error));
        assert_int_equal(stacks.threads.count + stacks.frames.count, 0);
    }
    process_stacks_free(&stacks);
    buffer_free(&reply);
}

static void names_and_depths_are_bounded(void **state)
{
    char name[2 * RELAY_LONGEST_TEXT] = "";
    memset(name, 'x', sizeof name - 1);
    ProcessStacks stacks = {0};
    Error error;
    for (size_t depth = STACK_MOST_FRAMES; depth <= STACK_MOST_FRAMES + 1; depth++) {
        Buffer reply = reply_with(depth, name);
        bool ok = relay_parse_body(reply.data + sizeof(RelayHeader),
                                   reply.length - sizeof(RelayHeader), &stacks, &error);
        assert_int_equal(ok, depth == STACK_MOST_FRAMES);
        ARRAY_EACH (frame, stacks.frames)
            assert_int_equal(strlen(frame->function), RELAY_LONGEST_TEXT);
        buffer_free(&reply);
    }
    process_stacks_free(&stacks);
}

static void a_failure_keeps_its_cause_and_is_cleaned(void **state)
{
    Buffer reply = {0};
    relay_write_failure(&reply,
                        &(Error){.cause = CAUSE_DENIED, .problem = "a\nb", .cure = "\033c"});
    Error error;
    assert_false(parses(&reply, reply.length - sizeof(RelayHeader), &(ProcessStacks){0}, &error));
    assert_int_equal(error.cause, CAUSE_DENIED);
    assert_string_equal(error_text(&error).text, "a b. \uFFFDc");
    buffer_free(&reply);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reply_counts_only_if_it_is_whole),
        cmocka_unit_test(names_and_depths_are_bounded),
        cmocka_unit_test(a_failure_keeps_its_cause_and_is_cleaned),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
