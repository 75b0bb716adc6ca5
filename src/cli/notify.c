#include "cli/notify.h"

#include <errno.h>
#include <unistd.h>

#define URL_VARIABLE "WARPTOP_NOTIFY"

enum {
    LONGEST_URL_FILE = 16384
};

/* `source` says where it came from, since no message may quote it. */
static bool add_url(Notifier *notifier, const char *text, const char *source, Error *error)
{
    const char *blanks = " \t\r\n";
    Span word = {"", 0};
    Buffer url = {0};
    text_next_token(&text, blanks, &word);
    buffer_add(&url, word.start, word.length);
    bool ok = !text[strspn(text, blanks)] && receiver_url_is_valid(buffer_text(&url))
                  ? notifier_add_receiver(notifier, (Receiver){url.data}, error)
                  : error_set(error, ERROR_USAGE,
                              "%s must have one URL, which begins with http:// or https:// and has "
                              "no blanks or quotes",
                              source);
    buffer_free(&url);
    return ok;
}

static bool add_url_file(Notifier *notifier, const char *path, Error *error)
{
    if (receiver_url_is_valid(path))
        return error_set(error, ERROR_USAGE, "--notify-file takes a file; --notify takes the URL");
    if (!text_equal(path, "-") && access(path, F_OK) != 0) /* it may be a URL all the same */
        return error_set(error, ERROR_USAGE, "cannot read the file of --notify-file: %s",
                         strerror(errno));
    Buffer contents = {0};
    bool ok = options_read_input(path, &contents, LONGEST_URL_FILE, error) &&
              add_url(notifier, buffer_text(&contents), path, error);
    buffer_free(&contents);
    return ok;
}

/* /proc/PID/environ goes on showing a variable that is only unset. */
static void take_variable(Buffer *url)
{
    char *value = getenv(URL_VARIABLE);
    if (!value)
        return;
    buffer_add_text(url, value);
    memset(value, '*', strlen(value));
    unsetenv(URL_VARIABLE);
}

bool notify_open(Notifier *notifier, const Options *options, NotifyVariable use, Error *error)
{
    *notifier = (Notifier){{.mildest = (Severity)options->notify_level,
                            .tells_of_jobs = options->given[OPTION_NOTIFY_JOBS]},
                           options->ignored};
    Buffer inherited = {0};
    take_variable(&inherited);
    bool has_variable = use != VARIABLE_IGNORED && inherited.length &&
                        !options->notify_urls.count && !options->notify_files.count;
    Error warning = {0};
    if (has_variable)
        add_url(notifier, inherited.data, URL_VARIABLE, use == VARIABLE_TRIED ? &warning : error);
    if (warning.kind)
        console_complain("warning: no webhook is notified: %s", error_text(&warning).text);
    buffer_free(&inherited);

    bool ok = !error->kind;
    ARRAY_EACH (url, options->notify_urls)
        ok = ok && add_url(notifier, *url, "--notify", error);
    ARRAY_EACH (path, options->notify_files)
        ok = ok && add_url_file(notifier, *path, error);
    ARRAY_EACH (command, options->notify_commands)
        ok = ok && notifier_add_receiver(notifier, (Receiver){*command, true}, error);

    if (ok && !notifier->channels.count && !has_variable &&
        (options->given[OPTION_NOTIFY_LEVEL] || options->given[OPTION_NOTIFY_JOBS]))
        return error_set(error, ERROR_USAGE,
                         "say whom to notify, with --notify, --notify-file or "
                         "--notify-command");
    return ok;
}

void notify_point_to(Notifier *notifier, const char *recordings)
{
    if (!realpath(recordings, notifier->recordings))
        notifier->recordings[0] = '\0';
}
