/* Host lists, host files, token files and Host headers. */
#include "codec/hosts/file.h"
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
    Buffer warnings = {0};
    host_file_read(&list, (Span){text, size}, "hostfile", &warnings, &(Error){0});
    buffer_free(&warnings);
    check_and_free(&list);

    Token token;
    if (token_parse(&token, (Span){text, size}))
        REQUIRE(token_matches(&token, token.text) && !strpbrk(token.text, "\r\n"));
    host_header_is_trusted(text, text);
    free(text);
    return 0;
}
