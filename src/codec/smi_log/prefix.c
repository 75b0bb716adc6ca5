#include "codec/smi_log/prefix.h"

#include "codec/smi_log/header.h"

#include <ctype.h>
#include <stdlib.h>

#define DIGITS "0123456789"
#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._-@/"

static void add_label(Prefix *prefix, Span label)
{
    size_t length = strlen(prefix->label);
    text_format(prefix->label + length, sizeof prefix->label - length, "%s%.*s", length ? " " : "",
                (int)MIN(label.length, sizeof prefix->label), label.start);
}

/* [0], [rank0]:, [1,0]<stdout>: and Ray's (train pid=12), but not the cell [N/A]. */
static const char *skip_bracketed(const char *text, Prefix *prefix)
{
    const char *end = strchr(text, *text == '[' ? ']' : ')');
    if (!end || !end[1] || strchr(",;\t", end[1]))
        return NULL;
    char inner[sizeof prefix->label];
    text_copy_span(inner, sizeof inner, (Span){text + 1, (size_t)(end++ - text - 1)});
    TimeReading stamp = log_time_read(inner, DATES_UNKNOWN);
    char *rest;
    double uptime = strtod(inner, &rest);
    if (stamp.result == TIME_READ) {
        prefix->time = stamp.time;
    } else if (!*rest && strchr(inner, '.') && uptime >= 0 && uptime < 1e10) { /* as from dmesg */
        prefix->time = (LogTime){uptime, TIME_ELAPSED};
    } else {
        add_label(prefix, span_of(inner));
        prefix->may_be_task = true;
    }
    end += text_starts_with(end, "<std") ? strcspn(end, ":") : 0;
    return end + (*end == ':');
}

/* node01: and 3:, but not 14:05:00; and Compose's "name  | ". */
static const char *skip_label(const char *text, Prefix *prefix)
{
    text += strspn(text, " ");
    if (*text == '[' || *text == '(')
        return skip_bracketed(text, prefix);
    Span name = {text, strspn(text, NAME_CHARACTERS)};
    const char *end = text + name.length;
    if (*end == '[' && end[1 + strspn(end + 1, DIGITS)] == ']') /* syslog's pid */
        end = strchr(end, ']') + 1;
    const char *mark = end + strspn(end, " ");
    bool has_colon =
        *end == ':' && !(isdigit((unsigned char)*text) && isdigit((unsigned char)mark[1]));
    bool has_bar = isalpha((unsigned char)*text) && text_starts_with(mark, "| ");
    if (!name.length || !(has_colon || has_bar))
        return NULL;
    char word[64];
    text_copy_span(word, sizeof word, name);
    if (has_bar && log_is_title(word))
        return NULL;
    add_label(prefix, name);
    prefix->may_be_task |= has_bar || span_has_only_digits(name) || span_starts_with(name, "rank");
    return mark + 1;
}

static const char *skip_labels(const char *text, Prefix *prefix, size_t *count)
{
    const size_t most = 4;
    for (const char *rest; *count < most && (rest = skip_label(text, prefix)); ++*count)
        text = rest;
    return text;
}

static const char *skip_time(const char *text, int words, Prefix *prefix)
{
    const char *end = text;
    for (Span word; words && text_next_token(&end, " \t;", &word); words--)
        end = word.start + word.length;
    char stamp[80];
    text_copy_span(stamp, sizeof stamp, (Span){text, (size_t)(end - text)});
    TimeReading reading = log_time_read(stamp + strspn(stamp, " "), DATES_UNKNOWN);
    prefix->time = reading.time;
    return words || reading.result ? NULL : end + (*end != '\0');
}

const char *prefix_skip(const char *line, PrefixForm form, Prefix *prefix)
{
    size_t labels = 0;
    *prefix->label = '\0';
    prefix->may_be_task = false;
    prefix->time = (LogTime){0};
    if (form.has_labels)
        line = skip_labels(line, prefix, &labels);
    if (form.time_words && !(line = skip_time(line, form.time_words, prefix)))
        return NULL;
    if (form.has_word) {
        line += strspn(line, " ");
        Span name = {line, strspn(line, NAME_CHARACTERS)};
        if (!name.length || !isblank((unsigned char)line[name.length]))
            return NULL;
        if (!span_has_only_digits(name)) /* which counts lines */
            add_label(prefix, name);
        line += name.length + 1;
    }
    if (form.has_labels && form.time_words)
        line = skip_labels(line, prefix, &labels);
    return form.has_labels && !labels ? NULL : line;
}

/* A longer time comes before its own beginning. */
bool prefix_next_form(PrefixForm *form)
{
    form->has_labels = !form->has_labels;
    if (form->has_labels)
        return true;
    form->time_words = form->time_words ? form->time_words - 1 : PREFIX_MOST_TIME_WORDS;
    if (form->time_words)
        return true;
    form->has_word = !form->has_word;
    return form->has_word;
}
