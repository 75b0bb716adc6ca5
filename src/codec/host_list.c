#include "codec/host_list.h"

#include "base/buffer.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"
#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz" DIGITS "._-"

enum {
    MOST_SLOTS = 1023, /* a larger number after a colon was surely meant as a port */
    MOST_PORT = 65535,
    MOST_EXPANSIONS = 16 * HOST_LIST_MOST,
    SHOWN = 80, /* bytes of a faulty entry that a message quotes */
};

typedef struct {
    HostEntries *list;
    Span written; /* the entry at hand, before its ranges are expanded */
    Span user;    /* that its line gives; may be empty */
    size_t expansions;
    Error *error;
} Adder;

static bool refuse(const Adder *adder, const char *why)
{
    return error_set(adder->error, ERROR_USAGE, "'%.*s' %s", (int)MIN(adder->written.length, SHOWN),
                     adder->written.start, why);
}

static bool is_name(Span text)
{
    return text.length && text.start[0] != '-' &&
           strspn(text.start, NAME_CHARACTERS) >= text.length;
}

/* A directory's accounts look like first.last@corp.example. */
static bool is_user(Span text)
{
    return text.length && text.start[0] != '-' &&
           strspn(text.start, NAME_CHARACTERS "@") >= text.length &&
           !memmem(text.start, text.length, "@-", 2);
}

static bool is_ipv6(Span text)
{
    char copy[INET6_ADDRSTRLEN + 1];
    struct in6_addr unused;
    text_copy_span(copy, sizeof copy, text);
    return inet_pton(AF_INET6, copy, &unused) == 1;
}

/* Takes a name, or an IPv6 address with or without its brackets. Empty if neither comes next. */
static Span take_host(const char **cursor, bool needs_brackets)
{
    const char *start = *cursor;
    Span inner = {start + 1, *start == '[' ? strcspn(start + 1, "]") : 0};
    if (inner.length && inner.start[inner.length] && is_ipv6(inner)) {
        *cursor += inner.length + 2;
        return inner;
    }
    bool is_bare_address = !needs_brackets && is_ipv6(span_of(start));
    Span host = {start, is_bare_address ? strlen(start) : strspn(start, NAME_CHARACTERS)};
    *cursor += host.length;
    return is_bare_address || is_name(host) ? host : (Span){start, 0};
}

/* Takes a mark and the number after it; -1 if they do not come next. */
static int take_number_after(const char **cursor, char mark)
{
    int number;
    Span digits = {*cursor + 1, **cursor == mark ? strspn(*cursor + 1, DIGITS) : 0};
    if (!parse_index(digits, &number))
        return -1;
    *cursor += 1 + digits.length;
    return number;
}

/* People paste the address of whichever route they last looked at. */
static size_t length_without_route(const char *url)
{
    static const char *const routes[] = {"/metrics", "/api/snapshot", "/api/stream", "/"};
    size_t length = strlen(url);
    TABLE_EACH (route, routes)
        if (length >= strlen(*route) && text_starts_with(url + length - strlen(*route), *route))
            length -= strlen(*route);
    return length;
}

static bool describe_url(const Adder *adder, const char *text, HostEntry *entry)
{
    entry->reach = text_starts_with(text, "https:") ? REACH_HTTPS : REACH_HTTP;
    const char *rest = text_after(text, "://");
    Span host = take_host(&rest, true);
    if (!host.length || take_number_after(&rest, ':') > MOST_PORT || (*rest && *rest != '/') ||
        rest[strspn(rest, NAME_CHARACTERS "/%~@")])
        return refuse(adder,
                      "is not a URL such as http://node01:9101; a token goes in --token-file");
    text_copy_span(entry->name, sizeof entry->name, host);
    text_copy_span(entry->target, sizeof entry->target,
                   (Span){text, (size_t)(rest - text) + length_without_route(rest)});
    return true;
}

static bool describe_destination(const Adder *adder, const char *text, HostEntry *entry)
{
    bool is_uri = text_starts_with(text, "ssh://");
    const char *rest = is_uri ? text_after(text, "://") : text;
    const char *at = strrchr(rest, '@');
    Span user = at ? (Span){rest, (size_t)(at - rest)} : adder->user;
    rest = at ? at + 1 : rest;
    Span host = take_host(&rest, is_uri);

    /* MPI counts slots as node:4 and Slurm as node*4. Hydra may add more after another colon. */
    int number = take_number_after(&rest, *rest == '*' && !is_uri ? '*' : ':');
    bool has_more = *rest && !(*rest == ':' && number >= 0 && !is_uri);
    if (!host.length || has_more || ((at || user.length) && !is_user(user)))
        return refuse(adder, "is no host name, ssh destination or URL of 'warptop serve'");
    if (number > (is_uri ? MOST_PORT : MOST_SLOTS))
        return refuse(adder, "has a port; write ssh://HOST:PORT, or http://HOST:PORT for a server");

    text_copy_span(entry->name, sizeof entry->name, host);
    if (is_uri)
        text_copy(entry->target, sizeof entry->target, text);
    else
        text_format(entry->target, sizeof entry->target, "%.*s%s%s", (int)user.length, user.start,
                    user.length ? "@" : "", entry->name);
    return true;
}

static bool add_one(const Adder *adder, const char *text)
{
    HostEntry entry = {REACH_SSH};
    bool is_url = text_starts_with(text, "http://") || text_starts_with(text, "https://");
    if (!(is_url ? describe_url : describe_destination)(adder, text, &entry))
        return false;
    for (size_t i = adder->list->count; i-- > 0;) /* repeats tend to be neighbours */
        if (text_equal(adder->list->items[i].target, entry.target))
            return true;
    if (adder->list->count == HOST_LIST_MOST)
        return refuse(adder, "makes more than the 4096 hosts that can be watched");
    return ARRAY_ADD(*adder->list, entry) || error_out_of_memory(adder->error);
}

/* The next opening bracket that does not hold an IPv6 address. */
static const char *find_range(const char *text)
{
    const char *open = strchr(text, '[');
    while (open && memchr(open, ':', strcspn(open, "]")))
        open = strchr(open + 1, '[');
    return open;
}

static bool parse_bounds(Span range, int *first, int *last, int *width)
{
    Span low = {range.start, strspn(range.start, DIGITS)};
    bool is_pair = low.length < range.length && low.start[low.length] == '-';
    Span high = is_pair ? (Span){low.start + low.length + 1, range.length - low.length - 1} : range;
    *width = (int)low.length;
    return parse_index(low, first) && parse_index(high, last) && *first <= *last;
}

static bool add_expanded(Adder *adder, const char *text)
{
    if (++adder->expansions > MOST_EXPANSIONS)
        return refuse(adder, "makes more than the 4096 hosts that can be watched");
    const char *open = find_range(text);
    if (!open)
        return add_one(adder, text);

    const char *close = open + strcspn(open, "]");
    for (const char *cursor = open; cursor < close;) {
        Span range = {cursor + 1, strcspn(cursor + 1, ",]")};
        int first;
        int last;
        int width;
        if (!*close || !parse_bounds(range, &first, &last, &width))
            return refuse(adder, "has a range that is not like node[01-16] or node[1,3-5]");
        for (int64_t number = first; number <= last; number++) {
            char expanded[2 * HOST_TARGET_SIZE];
            text_format(expanded, sizeof expanded, "%.*s%0*d%s", (int)(open - text), text, width,
                        (int)number, close + 1);
            if (!add_expanded(adder, expanded))
                return false;
        }
        cursor = range.start + range.length;
    }
    return true;
}

static bool is_number(Span word)
{
    return strspn(word.start, DIGITS) >= word.length;
}

/* Adds entries with commas between them. Bare numbers are the slot counts of LSF and Grid Engine.
 */
static bool add_entries(Adder *adder, Span entries)
{
    const char *end = entries.start + entries.length;
    for (const char *cursor = entries.start; cursor < end; cursor++) {
        Span *entry = &adder->written;
        *entry = (Span){cursor, 0};
        for (bool in_range = false; cursor < end && (in_range || *cursor != ','); cursor++)
            in_range = *cursor == '[' || (in_range && *cursor != ']');
        entry->length = (size_t)(cursor - entry->start);

        char text[HOST_TARGET_SIZE];
        text_copy_span(text, sizeof text, *entry);
        adder->expansions = 0;
        if (entry->length + adder->user.length + 1 >= sizeof text)
            return refuse(adder, "is too long for a host");
        if (!is_number(*entry) && !add_expanded(adder, text))
            return false;
    }
    return true;
}

/* Two entries for one machine, such as two ports or accounts, are named by their whole text. */
static void tell_namesakes_apart(const HostEntries *list, size_t first_new)
{
    for (HostEntry *entry = list->items + first_new; entry < list->items + list->count; entry++) {
        bool has_namesake = false;
        ARRAY_EACH (other, *list) {
            if (other != entry && text_equal(other->name, entry->name)) {
                has_namesake = true;
                text_copy(other->name, sizeof other->name, other->target);
            }
        }
        if (has_namesake)
            text_copy(entry->name, sizeof entry->name, entry->target);
    }
}

bool host_list_add(HostEntries *list, const char *entries, Error *error)
{
    size_t before = list->count;
    if (!add_entries(&(Adder){list, .error = error}, span_of(entries)))
        return false;
    if (list->count > before)
        tell_namesakes_apart(list, before);
    return true;
}

/* Gives the value of a word such as slots=4; the start is NULL for other words. */
static Span value_of(Span word)
{
    size_t key = strspn(word.start, NAME_CHARACTERS);
    return key < word.length && word.start[key] == '='
               ? (Span){word.start + key + 1, word.length - key - 1}
               : (Span){0};
}

static bool is_ascii(Span text)
{
    for (size_t i = 0; i < text.length; i++)
        if (!isascii(text.start[i]))
            return false;
    return true;
}

/* Host names come first on a line. No word after a setting or a queue is a host. */
static bool add_line(Adder *adder, const char *line)
{
    adder->written = span_of(line);
    if (strncasecmp(line, "include ", strlen("include ")) == 0)
        return refuse(adder, "is not followed; name that file instead");
    if (text_starts_with(line, "rank ") && strchr(line, '='))
        return refuse(adder, "is from a rank file, and a host file is needed");

    const char *cursor = line;
    adder->user = (Span){"", 0};
    for (Span word; text_next_token(&cursor, " ", &word);)
        if (span_starts_with(word, "user=") || span_starts_with(word, "username="))
            adder->user = value_of(word);

    bool after_count = false;
    for (Span word; text_next_token(&line, " ", &word); after_count = is_number(word)) {
        if (strncasecmp(word.start, "NodeName=", strlen("NodeName=")) == 0)
            return span_is(value_of(word), "DEFAULT") || add_entries(adder, value_of(word));
        bool is_queue = after_count && memchr(word.start, '@', word.length);
        if (value_of(word).start || is_queue || span_is(word, "\\"))
            break;
        if (!add_entries(adder, word)) {
            if (!is_ascii(adder->written))
                error_add_cure(adder->error,
                               "Host names are ASCII; if the file mixes encodings, save it in one");
            return false;
        }
    }
    return true;
}

/* Leaves a line's words with one blank between them, none around an equals sign, and no comment.
 * Files that were joined keep their byte-order marks, which count as blanks. */
static void take_line(Span *rest, Buffer *line)
{
    static const char *const blanks[] = {" ", "\t", "\"", "\xC2\xA0", "\xEF\xBB\xBF", "\xFF\xFE"};
    bool in_comment = false;
    bool after_blank = false;
    buffer_clear(line);
    while (rest->length && *rest->start != '\n' && *rest->start != '\r') {
        char next = *rest->start;
        size_t blank = 0;
        TABLE_EACH (mark, blanks)
            blank += span_starts_with(*rest, *mark) ? strlen(*mark) : 0;
        *rest = (Span){rest->start + MAX(blank, 1), rest->length - MAX(blank, 1)};
        in_comment |= next == '#';
        after_blank |= blank > 0;
        if (in_comment || blank || !next)
            continue;
        if (after_blank && line->length && next != '=' && line->data[line->length - 1] != '=')
            buffer_add_char(line, ' ');
        buffer_add_char(line, next);
        after_blank = false;
    }
}

bool host_list_add_file(HostEntries *list, Span contents, const char *path, Error *error)
{
    Error cause = {0};
    Buffer line = {0};
    size_t before = list->count;
    size_t number = 1;
    bool has_words = false;
    for (bool after_return = false; contents.length; contents.start++, contents.length--) {
        take_line(&contents, &line);
        has_words |= line.length > 0;
        if (!add_line(&(Adder){list, .error = &cause}, buffer_text(&line)) || !contents.length)
            break;
        number += !(after_return && !line.length && *contents.start == '\n');
        after_return = *contents.start == '\r';
    }
    buffer_free(&line);
    if (cause.kind)
        return error_set(error, cause.kind, "%s, line %zu: %s", path, number,
                         error_text(&cause).text);
    if (list->count > before)
        tell_namesakes_apart(list, before);
    return (has_words && list->count) || error_set(error, ERROR_USAGE, "%s names no host", path);
}
