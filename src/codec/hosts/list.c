#include "codec/hosts/list.h"

#include <arpa/inet.h>

#define DIGITS "0123456789"
#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz" DIGITS "._-"

enum {
    MOST_EXPANSIONS = 16 * HOST_LIST_MOST,
    SHOWN = 80, /* bytes of a faulty entry that a message quotes */
};

typedef struct {
    HostEntries *list;
    Span written; /* the entry at hand, before its ranges are expanded */
    size_t expansions;
    Error *error;
} Adder;

static bool refuse(const Adder *adder, const char *why)
{
    return error_set(adder->error, ERROR_USAGE, "'%.*s' %s", (int)MIN(adder->written.length, SHOWN),
                     adder->written.start, why);
}

static bool refuse_as_too_many(const Adder *adder)
{
    refuse(adder, "makes more than the 4096 hosts that can be watched");
    adder->error->cause = CAUSE_TOO_MANY;
    return false;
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
    if (!host.length || take_number_after(&rest, ':') > HOST_MOST_PORT || (*rest && *rest != '/') ||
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
    Span user = at ? (Span){rest, (size_t)(at - rest)} : span_of("");
    rest = at ? at + 1 : rest;
    Span host = take_host(&rest, is_uri);

    /* MPI counts slots as node:4 and Slurm as node*4. Hydra may add more after another colon. */
    int number = take_number_after(&rest, *rest == '*' && !is_uri ? '*' : ':');
    bool has_more = *rest && !(*rest == ':' && number >= 0 && !is_uri);
    if (!host.length || has_more || (at && !is_user(user)))
        return refuse(adder, "is no host name, ssh destination or URL of 'warptop serve'");
    if (number > (is_uri ? HOST_MOST_PORT : HOST_MOST_SLOTS))
        return refuse(adder, "has a port; write ssh://HOST:PORT, or http://HOST:PORT for a server");

    text_copy_span(entry->name, sizeof entry->name, host);
    entry->port = is_uri ? MAX(number, 0) : 0;
    if (is_uri)
        text_copy(entry->target, sizeof entry->target, text);
    else
        text_format(entry->target, sizeof entry->target, "%.*s%s%s", (int)user.length, user.start,
                    user.length ? "@" : "", entry->name);
    return true;
}

static bool add_described(const Adder *adder, const HostEntry *entry)
{
    for (size_t i = adder->list->count; i-- > 0;) /* repeats tend to be neighbours */
        if (text_equal(adder->list->items[i].target, entry->target))
            return true;
    if (adder->list->count == HOST_LIST_MOST)
        return refuse_as_too_many(adder);
    return ARRAY_ADD(*adder->list, *entry) || error_out_of_memory(adder->error);
}

static bool add_one(const Adder *adder, const char *text)
{
    HostEntry entry = {REACH_SSH};
    bool is_url = text_starts_with(text, "http://") || text_starts_with(text, "https://");
    return (is_url ? describe_url : describe_destination)(adder, text, &entry) &&
           add_described(adder, &entry);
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
        return refuse_as_too_many(adder);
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
        if (entry->length + 1 >= sizeof text)
            return refuse(adder, "is too long for a host");
        if (!span_has_only_digits(*entry) && !add_expanded(adder, text))
            return false;
    }
    return true;
}

void host_list_tell_namesakes_apart(const HostEntries *list, size_t first_new)
{
    for (size_t i = first_new; i < list->count; i++) {
        HostEntry *entry = &list->items[i];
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

bool host_list_expand(HostEntries *list, Span entries, Error *error)
{
    return add_entries(&(Adder){list, .error = error}, entries);
}

bool host_list_add(HostEntries *list, const char *entries, Error *error)
{
    size_t before = list->count;
    bool is_added = host_list_expand(list, span_of(entries), error);
    if (is_added)
        host_list_tell_namesakes_apart(list, before);
    return is_added;
}

bool host_list_add_entry(HostEntries *list, const HostEntry *entry, const HostAccess *access,
                         Error *error)
{
    Adder adder = {list, span_of(entry->target), .error = error};
    if (entry->reach != REACH_SSH || !(*access->user || *access->address || access->port))
        return add_described(&adder, entry);

    const char *own = text_starts_with(entry->target, "ssh://") ? text_after(entry->target, "://")
                                                                : entry->target;
    const char *at = strrchr(own, '@');
    Span user = at ? (Span){own, (size_t)(at - own)} : span_of(access->user);
    const char *host = *access->address ? access->address : entry->name;
    int port = entry->port ? entry->port : access->port;
    bool has_brackets = port && strchr(host, ':');
    char port_text[16] = "";
    char text[4 * HOST_TARGET_SIZE];
    if (port)
        text_format(port_text, sizeof port_text, ":%d", port);
    text_format(text, sizeof text, "%s%.*s%s%s%s%s%s", port ? "ssh://" : "", (int)user.length,
                user.start, user.length ? "@" : "", has_brackets ? "[" : "", host,
                has_brackets ? "]" : "", port_text);

    HostEntry reached = {REACH_SSH};
    adder.written = span_of(text);
    if (adder.written.length >= HOST_TARGET_SIZE)
        return refuse(&adder, "is too long for a host");
    if (!describe_destination(&adder, text, &reached))
        return false;
    text_copy(reached.name, sizeof reached.name, entry->name);
    return add_described(&adder, &reached);
}
