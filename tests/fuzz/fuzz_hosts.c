/* Host lists, host files, token files and Host headers. */
#include "codec/host_list.h"
#include "codec/token.h"
#include "fuzz.h"
#include "serve/listener.h"

static void check_and_free(HostEntries *list)
{
    ARRAY_EACH (entry, *list) {
        REQUIRE(entry->name[0] && entry->target[0] && entry->target[0] != '-');
        REQUIRE(!strpbrk(entry->target, " \t\r\n;&|$`'\"\\(){}<>*?!#"));
        REQUIRE(entry->reach != REACH_SSH || !strstr(entry->target, "@-"));
    }
    ARRAY_FREE(*list);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = fuzz_text(data, size);
    HostEntries list = {0};
    host_list_add(&list, text, &(Error){0});
    check_and_free(&list);
    host_list_add_file(&list, (Span){text, size}, "hostfile", &(Error){0});
    check_and_free(&list);

    Token token;
    if (token_parse(&token, (Span){text, size}))
        REQUIRE(token_matches(&token, token.text) && !strpbrk(token.text, "\r\n"));
    host_header_is_trusted(text, text);
    free(text);
    return 0;
}
