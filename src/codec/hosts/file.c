#include "codec/hosts/file.h"

#include "codec/hosts/groups.h"
#include "codec/hosts/lines.h"
#include "codec/hosts/table.h"

#include <arpa/inet.h>
#include <ctype.h>

#define DIGITS "0123456789"

enum {
    MOST_MENTIONS = 8 * HOST_LIST_MOST, /* an inventory names a host in each of its groups */
    MOST_LINES_BEFORE_TITLES = 3,
    SSH_PORT = 22,
    SHOWN = 80 /* bytes of a faulty line that a message quotes */
};

/* A host as one line names it. */
typedef struct {
    HostEntry entry;
    HostAccess access;
    uint64_t group;
    size_t line;
    bool is_repeat;
} Mention;

typedef struct {
    HostLines lines;
    HostTable table;
    ARRAY(Mention) mentions;
    Index mentioned, excluded;
    size_t first_exclusion;

    HostGroups groups;
    UnusedSettings unused;
    size_t added, good_lines, bad_lines, first_bad_line;
    size_t port_like_line, pair_line; /* the first that is unclear in each way */
    int port_like;
    Error first_fault; /* or the one for which the whole file is refused */
    bool is_refused;
} HostFile;

static bool refuse_line(const char *line, const char *why, Error *error)
{
    return error_set(error, ERROR_USAGE, "'%.*s' %s", (int)MIN(strlen(line), SHOWN), line, why);
}

static bool is_address(Span word)
{
    char text[INET6_ADDRSTRLEN + 1];
    struct in6_addr unused;
    text_copy_span(text, sizeof text, word);
    return inet_pton(AF_INET, text, &unused) == 1 || inet_pton(AF_INET6, text, &unused) == 1;
}

static bool mention(HostFile *file, const HostEntry *entry, const HostAccess *access, Error *error)
{
    HostEntries trial = {0};
    bool is_sound = host_list_add_entry(&trial, entry, access, error);
    bool is_new =
        is_sound && index_add(&file->mentioned,
                              (Key){{key_text(entry->target), key_text(trial.items->target),
                                     file->groups.current}},
                              0);
    ARRAY_FREE(trial);
    if (is_new && file->mentions.count == MOST_MENTIONS) {
        error_set(error, ERROR_USAGE, "it names more than the %d hosts that can be watched",
                  HOST_LIST_MOST);
        error->cause = CAUSE_TOO_MANY;
        return false;
    }
    return is_sound && (!is_new ||
                        ARRAY_ADD(file->mentions, (Mention){*entry, *access, file->groups.current,
                                                            file->lines.number}) ||
                        error_out_of_memory(error));
}

/* Slurm gives each name of a range the address at the same place in another. */
static bool mention_all(HostFile *file, const HostEntries *names, HostAccess access, Error *error)
{
    HostEntries addresses = {0};
    bool ok = host_list_expand(&addresses, span_of(access.address), error);
    if (ok && addresses.count > 1 && addresses.count != names->count)
        ok = refuse_line(access.address, "does not have an address for each name", error);
    for (size_t i = 0; ok && i < names->count; i++) {
        text_copy(access.address, sizeof access.address,
                  addresses.count ? addresses.items[MIN(i, addresses.count - 1)].name : "");
        ok = mention(file, &names->items[i], &access, error);
    }
    file->good_lines += ok && names->count;
    ARRAY_FREE(addresses);
    return ok;
}

/* A count of slots at the end of a word that may have been meant as a port; otherwise 0. */
static int port_like_number(const char *word)
{
    const char *last = word + strlen(word);
    while (last > word && isdigit((unsigned char)last[-1]))
        last--;
    int number = 0;
    if (last == word || last[-1] == ',' || (last[-1] == ':' && strchr(word, ':') == last - 1))
        parse_index(span_of(last), &number);
    return number == SSH_PORT || (number > HOST_MOST_SLOTS && number <= HOST_MOST_PORT) ? number
                                                                                        : 0;
}

/* Ansible writes its ranges as node[01:04], and a port after a colon, where MPI has its slots. */
static bool expand_word(HostFile *file, Span word, HostEntries *names, HostAccess *access,
                        Error *error)
{
    Buffer text = {0};
    buffer_add(&text, word.start, word.length);
    for (char *open = text.data; open && (open = strchr(open + 1, '['));) {
        char *colon = open + 1 + strspn(open + 1, DIGITS);
        if (*colon == ':' && colon[1 + strspn(colon + 1, DIGITS)] == ']')
            *colon = '-';
    }
    const char *colon = strchr(buffer_text(&text), ':');
    int number = 0;
    if (colon && parse_index(span_of(colon + 1), &number) && file->unused.is_in_inventory &&
        number <= HOST_MOST_PORT) {
        access->port = number;
        buffer_truncate(&text, (size_t)(colon - text.data));
    } else if (!file->port_like_line && (file->port_like = port_like_number(buffer_text(&text)))) {
        file->port_like_line = file->lines.number;
    }
    bool ok = host_list_expand(names, span_of(buffer_text(&text)), error);
    if (!ok && file->unused.is_in_inventory && memchr(word.start, '[', word.length) &&
        !error->cause)
        error_add_cure(error, "Of Ansible's ranges, only those like node[01:16] are read");
    for (size_t i = 0; !ok && i < word.length; i++)
        if (!isascii(word.start[i]))
            error_add_cure(error,
                           "Host names are ASCII; if the file mixes encodings, save it in one");
    buffer_free(&text);
    return ok;
}

/* Hydra's node:4:user=me has its settings within the word. */
static bool read_settings_within(HostFile *file, Span word, HostAccess *access, Error *error)
{
    const char *end = word.start + word.length;
    for (Span part, key, value; word.start < end && text_next_token(&word.start, ": ", &part);)
        if (part.start < end && host_setting_split(part, &key, &value) &&
            !host_setting_apply(access, key, value, &file->unused, error))
            return false;
    return true;
}

/* Host names come first on a line. No word after a setting or a queue is a host, nor after the
 * first name of an address. */
static bool read_plain_line(HostFile *file, const char *line, HostEntries *names,
                            HostAccess *access, Error *error)
{
    bool after_count = false;
    bool has_ended = false;
    for (Span word, key, value; text_next_token(&line, " ", &word);
         after_count = span_has_only_digits(word)) {
        bool has_setting = host_setting_split(word, &key, &value);
        bool is_setting = has_setting && !memchr(key.start, ':', key.length);
        has_ended |= is_setting || (after_count && memchr(word.start, '@', word.length)) ||
                     (*access->address && names->count);
        if (!has_ended && !expand_word(file, word, names, access, error))
            return false;
        if (has_setting && names->count &&
            !(is_setting ? host_setting_apply(access, key, value, &file->unused, error)
                         : read_settings_within(file, word, access, error)))
            return false;
    }
    return true;
}

/* Its other settings describe the node, and its Port is slurmd's. */
static bool read_slurm_line(const char *line, HostEntries *names, HostAccess *access, Error *error)
{
    for (Span word, key, value; text_next_token(&line, " ", &word);) {
        if (!host_setting_split(word, &key, &value))
            continue;
        if (host_setting_is(key, "NodeName") && !host_setting_is(value, "DEFAULT") &&
            !host_list_expand(names, value, error))
            return false;
        if (host_setting_is(key, "NodeAddr") ||
            (host_setting_is(key, "NodeHostname") && !*access->address))
            text_copy_span(access->address, sizeof access->address, value);
    }
    return true;
}

/* A line of /etc/hosts has an address and then the names of one machine. Gives the first of those.
 */
static Span name_after_address(const char *line)
{
    Span address, name;
    bool is_such = text_next_token(&line, " ", &address) && is_address(address) &&
                   text_next_token(&line, " ", &name) && !is_address(name) &&
                   !span_has_only_digits(name) && strcspn(name.start, "=@:[,*") >= name.length;
    return is_such ? name : (Span){0};
}

static bool find_names(HostFile *file, const char *line, HostEntries *names, HostAccess *access,
                       Error *error)
{
    Span first = {line, strcspn(line, " =")};
    Span own_name = name_after_address(line);
    Span cell;
    if (file->table.column_count > 1)
        return host_table_read_line(&file->table, file->lines.raw, &cell, access, &file->unused,
                                    error) &&
               expand_word(file, cell, names, access, error);
    if (line[first.length] == ' ' && host_setting_is(first, "Include"))
        return refuse_line(line, "is not followed; name that file instead", error);
    if (span_is(first, "rank") && strchr(line, '='))
        return refuse_line(line, "is from a rank file, and a host file is needed", error);
    if (strcasestr(line, "NodeName="))
        return read_slurm_line(line, names, access, error);
    if (!own_name.length)
        return read_plain_line(file, line, names, access, error);
    text_copy_span(access->address, sizeof access->address, first);
    return span_starts_with(own_name, "localhost") || span_starts_with(own_name, "ip6-") ||
           span_is(own_name, "broadcasthost") ||
           read_plain_line(file, own_name.start, names, access, error);
}

static bool read_line(HostFile *file, const char *line, Error *error)
{
    if (host_groups_begin_section(&file->groups, line) || !line[strspn(line, ",;")])
        return true;
    if (file->groups.section != SECTION_HOSTS)
        return host_groups_read_line(&file->groups, line, &file->unused, error);

    HostEntries names = {0};
    HostAccess access = {0};
    bool excludes = *line == '^'; /* in Open MPI's files */
    bool ok = find_names(file, line + excludes, &names, &access, error) &&
              (excludes || mention_all(file, &names, access, error));
    bool is_pair = names.count == 2 && !is_address(span_of(names.items[0].name)) &&
                   is_address(span_of(names.items[1].name));
    if (ok && is_pair && !file->pair_line)
        file->pair_line = file->lines.number;
    for (size_t i = 0; ok && excludes && i < names.count; i++) {
        index_add(&file->excluded, KEY(key_text(names.items[i].name)), 0);
        file->first_exclusion = file->first_exclusion ? file->first_exclusion : file->lines.number;
    }
    ARRAY_FREE(names);
    return ok;
}

static void note_bad_line(HostFile *file, size_t number, const Error *fault)
{
    file->is_refused |= fault->cause == CAUSE_TOO_MANY || fault->cause == CAUSE_FOREIGN;
    if (!file->bad_lines++ || file->is_refused) {
        file->first_bad_line = number;
        file->first_fault = *fault;
    }
}

/* What stood above its titles was a heading, and is named in case it was more. */
static void forget_heading(HostFile *file)
{
    Error fault = {0};
    if (file->mentions.count) {
        refuse_line(file->mentions.items->entry.name, "stands above the titles of a table", &fault);
        note_bad_line(file, file->mentions.items->line, &fault);
    }
    file->mentions.count = file->good_lines = 0;
    index_clear(&file->mentioned);
}

static void read_lines(HostFile *file)
{
    for (size_t count = 0; !file->is_refused && host_lines_next(&file->lines); count++) {
        const char *line = file->lines.text.data;
        Error fault = {0};
        bool may_be_titles = count <= MOST_LINES_BEFORE_TITLES && !file->table.column_count &&
                             !file->unused.is_in_inventory;
        if (may_be_titles && host_table_begin(&file->table, file->lines.raw)) {
            forget_heading(file);
        } else if (text_starts_with(line, "Host ") && !file->table.column_count) {
            refuse_line(line,
                        "is from ssh's configuration; list only the names, which ssh then looks up",
                        &fault);
            fault.cause = CAUSE_FOREIGN;
            note_bad_line(file, file->lines.number, &fault);
        } else if (!read_line(file, line, &fault)) {
            note_bad_line(file, file->lines.number, &fault);
        }
    }
    if (file->lines.is_in_block_comment && !file->is_refused)
        note_bad_line(
            file, file->lines.block_comment_line,
            &(Error){ERROR_USAGE, CAUSE_FOREIGN, .problem = "its comment is never closed"});
}

/* An inventory's host has the settings of all its lines, then of their groups, and then of all. */
static void unite_mentions(HostFile *file)
{
    Index firsts = {0};
    host_groups_settle(&file->groups);
    INDEX_ARRAY(&firsts, each, file->mentions, KEY(key_text(each->entry.target)));
    for (int pass = 0; pass < 2; pass++) {
        ARRAY_EACH (each, file->mentions) {
            size_t position = index_find(&firsts, KEY(key_text(each->entry.target)));
            Mention *first = position == INDEX_NONE ? each : &file->mentions.items[position];
            each->is_repeat = each != first;
            if (pass == 1)
                host_groups_pass_on(&file->groups, each->group, &first->access);
            else if (each->is_repeat)
                host_access_inherit(&first->access, &each->access);
        }
    }
    ARRAY_EACH (each, file->mentions)
        host_groups_pass_on_all(&file->groups, &each->access);
    index_free(&firsts);
}

static void add_mentions(HostFile *file, HostEntries *list)
{
    if (file->unused.is_in_inventory)
        unite_mentions(file);
    ARRAY_EACH (each, file->mentions) {
        Error fault = {0};
        if (file->is_refused)
            return;
        if (each->is_repeat || index_has(&file->excluded, KEY(key_text(each->entry.name))))
            continue;
        if (host_list_add_entry(list, &each->entry, &each->access, &fault))
            file->added++;
        else
            note_bad_line(file, each->line, &fault);
    }
}

static bool report(const HostFile *file, const char *path, Buffer *warnings, Error *error)
{
    ErrorText fault = error_text(&file->first_fault);
    if (file->is_refused ||
        (file->bad_lines && (file->bad_lines >= file->good_lines || !file->added)))
        return error_set(error, file->first_fault.kind, "%s, line %zu: %s", path,
                         file->first_bad_line, fault.text);
    if (!file->added && file->first_exclusion)
        return error_set(error, ERROR_USAGE,
                         "%s, line %zu: its ^ leaves a host out, and no other is left", path,
                         file->first_exclusion);
    if (!file->added)
        return error_set(error, ERROR_USAGE, "%s names no host", path);

    if (file->bad_lines)
        buffer_printf(warnings,
                      "%s: skipped lines that could not be read (%zu in all, from line %zu): %s\n",
                      path, file->bad_lines, file->first_bad_line, fault.text);
    if (file->unused.names.length)
        buffer_printf(warnings, "%s: it has %s that are not used: %s%s\n", path,
                      file->table.column_count ? "columns" : "settings", file->unused.names.data,
                      file->table.column_count ? "" : "; ~/.ssh/config can give ssh what it needs");
    if (file->port_like_line)
        buffer_printf(
            warnings,
            "%s, line %zu: %d is taken for a number of slots; for a port, write port=%d\n", path,
            file->port_like_line, file->port_like, file->port_like);
    if (file->pair_line)
        buffer_printf(warnings,
                      "%s, line %zu: its name and its address are taken for two hosts; for one, "
                      "put the address first\n",
                      path, file->pair_line);
    return true;
}

static bool is_inventory(Span contents)
{
    HostLines lines = {contents};
    bool is_one = false;
    while (!is_one && host_lines_next(&lines))
        is_one = host_groups_begin_section(&(HostGroups){0}, lines.text.data) ||
                 strstr(lines.text.data, " ansible_");
    buffer_free(&lines.text);
    return is_one;
}

bool host_file_read(HostEntries *list, Span contents, const char *path, Buffer *warnings,
                    Error *error)
{
    HostFile file = {{contents}, .unused.is_in_inventory = is_inventory(contents)};
    size_t before = list->count;
    read_lines(&file);
    add_mentions(&file, list);
    host_list_tell_namesakes_apart(list, before);
    bool ok = report(&file, path, warnings, error);

    Index *indices[] = {&file.mentioned, &file.excluded, &file.unused.known};
    TABLE_EACH (index, indices)
        index_free(*index);
    buffer_free(&file.lines.text);
    host_table_free(&file.table);
    buffer_free(&file.unused.names);
    ARRAY_FREE(file.mentions);
    host_groups_free(&file.groups);
    return ok;
}
