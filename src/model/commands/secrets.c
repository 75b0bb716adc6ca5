#include "model/commands/secrets.h"

#include "base/text.h"

#include "model/snapshot/lookup.h"
#include "model/snapshot/wording.h"
#include <ctype.h>
#include <string.h>
#include <strings.h>

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"

static bool ends_with(Span word, const char *ending)
{
    size_t length = strlen(ending);
    return word.length >= length &&
           strncasecmp(word.start + word.length - length, ending, length) == 0;
}

static bool is_word(Span word, const char *whole)
{
    return word.length == strlen(whole) && ends_with(word, whole);
}

/* By whole words or their endings, so that HF_TOKEN and PGPASSWORD are, and MAX_TOKENS is not. */
static bool is_secret_name(Span name)
{
    static const char *const endings[] = {"token",  "secret",     "secrets",    "password",
                                          "passwd", "passphrase", "pass",       "key",
                                          "keys",   "cookie",     "credential", "credentials"};
    static const char *const words[] = {"auth", "authorization", "bearer", "dsn",
                                        "jwt",  "pat",           "pw",     "salt",
                                        "sas",  "webhook",       "notify"};
    const char *end = name.start + name.length;
    for (const char *cursor = name.start; cursor < end; cursor++) {
        Span word = {cursor, 0};
        while (cursor < end && isalpha((unsigned char)*cursor))
            cursor++;
        word.length = (size_t)(cursor - word.start);
        TABLE_EACH (ending, endings)
            if (ends_with(word, *ending))
                return true;
        TABLE_EACH (whole, words)
            if (is_word(word, *whole))
                return true;
        if (word.start != name.start && ends_with(word, "pwd")) /* MYSQL_PWD, but not PWD */
            return true;
    }
    return false;
}

/* Tokens that a known prefix gives away, whatever their variable is called. */
static bool is_secret_shape(Span word)
{
    static const char *const prefixes[] = {"hf_",         "sk-",    "ghp_",  "gho_",   "ghs_",
                                           "github_pat_", "glpat-", "xoxb-", "xoxp-",  "AKIA",
                                           "ASIA",        "AIza",   "eyJ",   "nvapi-", "pypi-"};
    const size_t shortest = 20;
    TABLE_EACH (prefix, prefixes)
        if (word.length >= shortest && span_starts_with(word, *prefix))
            return true;
    return span_is(word, "-----BEGIN");
}

/* Names that are secret only as parameters: a signature in a URL's query or a connection string,
 * and Pwd wherever it is not the shell's working folder. */
static bool is_secret_parameter(Span name, char before)
{
    bool follows_another = before == '?' || before == '&' || before == ';';
    if (is_word(name, "pwd"))
        return follows_another || !text_starts_with(name.start, "PWD=/");
    return follows_another &&
           (ends_with(name, "signature") || ends_with(name, "hmac") || is_word(name, "sig"));
}

/* Where the secret starts that this word is or introduces; NULL if it does neither. It introduces
 * one as in token=x, "token": x, --token x or Bearer x, and not as a folder in a list of paths. */
static const char *secret_at(Span word, char before)
{
    if (is_secret_shape(word))
        return word.start;
    const char *next = word.start + word.length;
    const char *mark = next + strspn(next, "\"' ");
    bool is_label = *mark == '=' || (*mark == ':' && before != '/');
    bool is_flag =
        (*next == ' ' || *mark == ',') && (word.start[0] == '-' || span_is(word, "Bearer"));
    if (*mark == '=' && is_secret_parameter(word, before))
        return mark + 1;
    if ((is_label || is_flag) && is_secret_name(word))
        return is_label ? mark + 1 : next + 1;
    bool is_hook = span_is(word, "webhooks") || text_starts_with(word.start, "hooks.slack.com/");
    return is_hook && strchr(next, '/') ? strchr(next, '/') + 1 : NULL;
}

/* After "://": the password in user:password@host, or the lone token in token@host. */
static Span url_secret(const char *authority)
{
    const char *at = memrchr(authority, '@', strcspn(authority, " "));
    const char *colon = at ? memchr(authority, ':', (size_t)(at - authority)) : NULL;
    if (!at || (!colon && memchr(authority, '/', (size_t)(at - authority))))
        return (Span){0};
    const char *start = colon ? colon + 1 : authority;
    return (Span){start, (size_t)(at - start)};
}

void secrets_mask_variable(Buffer *out, const char *entry)
{
    for (const char *cursor = entry; *cursor;) {
        Span word = {cursor, strspn(cursor, NAME_CHARACTERS)};
        const char *secret =
            word.length ? secret_at(word, *(cursor > entry ? cursor - 1 : "")) : NULL;
        Span in_url = text_starts_with(cursor, "://") ? url_secret(cursor + 3) : (Span){0};
        if (in_url.length)
            secret = in_url.start;

        const char *shown_until = secret ? secret : cursor + MAX(word.length, 1);
        buffer_add(out, cursor, (size_t)(shown_until - cursor));
        cursor = shown_until + in_url.length;
        if (secret && *secret)
            buffer_add_text(out, SECRET_MASK);
        if (secret && !in_url.length)
            return;
    }
}

/* "--api-key", "Authorization:", "token =", "wandb login" or curl's "-u user:password". */
static bool announces_secret(Span word, const char *rest)
{
    rest += strspn(rest, " ");
    bool is_label = word.start[0] == '-' || word.start[word.length - 1] == ':' || *rest == '=' ||
                    span_is(word, "Bearer");
    bool is_login =
        (span_is(word, "-u") || span_is(word, "--user")) && memchr(rest, ':', strcspn(rest, " "));
    return is_login || span_is(word, "login") ||
           (is_label && !memchr(word.start, '=', word.length) && is_secret_name(word));
}

void secrets_mask_command(Buffer *out, const char *command)
{
    Buffer alone = {0};
    size_t hidden = 0; /* words since one announced a secret, counting that one */
    for (Span word; text_next_token(&command, " ", &word);) {
        if (hidden && !span_starts_with(word, hidden == 1 ? "--" : "-")) {
            buffer_add_text(out, hidden++ == 1 ? " " SECRET_MASK : "");
            continue;
        }
        buffer_add_text(out, alone.length ? " " : "");
        buffer_clear(&alone);
        buffer_add(&alone, word.start, word.length);
        secrets_mask_variable(out, buffer_text(&alone));
        hidden = announces_secret(word, command);
    }
    buffer_free(&alone);
}

void secrets_mask_snapshot(Snapshot *snapshot)
{
    Buffer masked = {0};
    EACH_PROCESS_ROW (process, snapshot) {
        buffer_clear(&masked);
        secrets_mask_command(&masked, value_text_or(process->command, ""));
        if (value_known(process->command))
            process->command = snapshot_text(snapshot, span_of(buffer_text(&masked)));
    }
    buffer_free(&masked);
}

/* An idle holder is named after its script, which is an argument. */
static void word_without_commands(Snapshot *snapshot)
{
    Lookup lookup = {snapshot};
    ARRAY_EACH (finding, snapshot->findings) {
        const Process *process = value_int(finding->kind) == FINDING_IDLE_HOLDER
                                     ? lookup_subject(&lookup, finding)
                                     : NULL;
        if (!process || !value_known(process->command))
            continue;
        finding_recover_predicate(finding, process);
        if (!value_known(finding->predicate))
            finding->predicate = value_text("holds GPU memory, and is idle");
        Process unnamed = *process;
        unnamed.command = value_unknown(VALUE_DENIED);
        finding_word(snapshot, finding, &unnamed);
    }
    lookup_free(&lookup);
}

void secrets_prepare_for_others(Snapshot *snapshot, bool keeps_commands)
{
    if (!keeps_commands) {
        word_without_commands(snapshot);
        snapshot->stacks.count = snapshot->frames.count = 0;
    }
    EACH_PROCESS_ROW (process, snapshot) {
        process->visible_devices = process->arguments = value_unknown(VALUE_DENIED);
        if (!keeps_commands && value_known(process->command))
            process->command = value_unknown(VALUE_DENIED);
    }
    if (keeps_commands)
        secrets_mask_snapshot(snapshot);
}
