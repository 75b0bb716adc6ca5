#include "compat/flags.h"

#include <ctype.h>
#include <string.h>

bool flags_include(const char *names, const char *name)
{
    return text_position(names, " ", name) >= 0;
}

static bool abbreviates(const char *names, const char *name)
{
    for (Span known; text_next_token(&names, " ", &known);)
        if (span_starts_with(known, name))
            return true;
    return false;
}

static int find(const FlagReader *reader)
{
    bool may_be_cut = reader->is_argparse && text_starts_with(reader->name, "--");
    int candidate = FLAGS_UNKNOWN;
    int candidates = 0;
    for (int id = 0; reader->table[id].names; id++) {
        if (flags_include(reader->table[id].names, reader->name))
            return id;
        if (may_be_cut && abbreviates(reader->table[id].names, reader->name)) {
            candidate = id;
            candidates++;
        }
    }
    return candidates == 1 ? candidate : FLAGS_UNKNOWN;
}

/* A name ends at "=", or after a single dash at a number, as in -i0 and -lms500. */
static size_t name_length(const char *word)
{
    bool has_one_dash = word[0] == '-' && isalpha((unsigned char)word[1]);
    return strcspn(word, has_one_dash ? "=0123456789" : "=");
}

/* Returns what follows the name in the same word. */
static const char *take_name(FlagReader *reader)
{
    const char *letters = reader->cluster;
    const char *word = letters ? NULL : *reader->words++;
    if (word && reader->is_argparse && word[0] == '-' && word[1] && word[1] != '-')
        letters = word + 1;
    reader->cluster = NULL;
    if (letters) {
        text_format(reader->name, sizeof reader->name, "-%c", *letters);
        return letters + 1;
    }
    size_t length = name_length(word);
    text_copy_span(reader->name, sizeof reader->name, (Span){word, length});
    return word + length;
}

int flags_next(FlagReader *reader)
{
    reader->value = NULL;
    if (!reader->cluster && !*reader->words)
        return FLAGS_ENDED;
    const char *rest = take_name(reader);
    int id = find(reader);
    if (id == FLAGS_UNKNOWN)
        return id;

    const char *argument = reader->table[id].argument;
    if (!argument) {
        reader->cluster = reader->is_argparse && *rest && *rest != '=' ? rest : NULL;
        return *rest && !reader->cluster ? FLAGS_TAKES_NO_VALUE : id;
    }
    if (*rest)
        reader->value = rest + (*rest == '=');
    else if (*reader->words && !(**reader->words == '-' && argument[0] == '['))
        reader->value = *reader->words++;
    return reader->value || argument[0] == '[' ? id : FLAGS_LACKS_VALUE;
}
