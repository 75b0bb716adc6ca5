#include "notify/receiver.h"

#include "base/buffer.h"
#include "base/utf8.h"
#include "os/program.h"

#include <errno.h>
#include <strings.h>

#define COMMAND_SECONDS 30.0
#define WEBHOOK_SECONDS "10"

static const char *after_scheme(const char *url)
{
    bool is_web = strncasecmp(url, "http://", 7) == 0 || strncasecmp(url, "https://", 8) == 0;
    return is_web ? text_after(url, "://") : NULL;
}

bool receiver_url_is_valid(const char *url)
{
    const char *host = after_scheme(url);
    for (const char *byte = url; *byte; byte++)
        if ((unsigned char)*byte <= ' ' || *byte == '"' || *byte == '\\')
            return false;
    return host && *host && *host != '/';
}

/* A cluster's proxy, which curl takes from the environment, cannot reach this machine's own ports.
 */
static bool is_loopback(const char *url)
{
    const char *host = after_scheme(url);
    size_t length = strcspn(host, ":/");
    return span_is((Span){host, length}, "localhost") || text_starts_with(host, "[::1]") ||
           (text_starts_with(host, "127.") && strspn(host, "0123456789.") == length);
}

/* curl's own messages quote the address. */
static const char *explain_curl(int exit_code)
{
    switch (exit_code) {
    case 3:
        return "the URL is malformed";
    case 5:
    case 6:
        return "its host or proxy cannot be found";
    case 7:
        return "it refuses connections";
    case 28:
        return "it did not answer within " WEBHOOK_SECONDS " s";
    case 35:
    case 60:
        return "TLS failed, or its certificate is not trusted";
    default:
        return "the connection failed";
    }
}

static Delivery post(const char *url, Span json)
{
    Buffer settings = {0};
    buffer_printf(&settings, "url = \"%s\"\n%s", url, is_loopback(url) ? "noproxy = \"*\"\n" : "");
    const char *argv[] = {"curl",
                          "--disable",
                          "--silent",
                          "--globoff",
                          "--config",
                          PROGRAM_SECOND_INPUT,
                          "--max-time",
                          WEBHOOK_SECONDS,
                          "--header",
                          "Content-Type: application/json",
                          "--header",
                          "Expect:",
                          "--data-binary",
                          "@-",
                          "--output",
                          "/dev/null",
                          "--write-out",
                          "%{http_code}",
                          NULL};
    ProgramResult curl = program_run(argv, json, span_of(buffer_text(&settings)), COMMAND_SECONDS);
    buffer_free(&settings);

    int status = 0;
    parse_index(span_of(curl.output), &status);
    Delivery delivery = {status / 100 == 2, true};
    if (curl.failure) {
        text_format(delivery.reason, sizeof delivery.reason, "cannot run curl: %s",
                    strerror(curl.failure));
    } else if (status) {
        text_format(delivery.reason, sizeof delivery.reason, "it answered with HTTP status %d",
                    status);
        delivery.may_succeed_later = status >= 500 || status == 408 || status == 429;
    } else {
        text_format(delivery.reason, sizeof delivery.reason, "%s (curl's code %d)",
                    explain_curl(curl.exit_code), curl.exit_code);
    }
    return delivery;
}

static Delivery run_command(const char *command, Span json)
{
    ProgramResult shell = program_run((const char *[]){"/bin/sh", "-c", command, NULL}, json,
                                      (Span){0}, COMMAND_SECONDS);
    Delivery delivery = {!shell.failure && !shell.exit_code, true};
    char said[sizeof shell.output];
    utf8_clean(said, sizeof said, shell.output, strcspn(shell.output, "\n"));
    if (shell.failure == ETIMEDOUT)
        text_format(delivery.reason, sizeof delivery.reason, "it did not end within %g s",
                    COMMAND_SECONDS);
    else if (shell.failure)
        text_copy(delivery.reason, sizeof delivery.reason, strerror(shell.failure));
    else
        text_format(delivery.reason, sizeof delivery.reason, "it exited with %d%s%s",
                    shell.exit_code, *said ? ": " : "", said);
    return delivery;
}

Delivery receiver_deliver(Receiver receiver, Span json)
{
    return (receiver.is_command ? run_command : post)(receiver.target, json);
}
