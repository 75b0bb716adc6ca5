#include "source/remote/connect.h"

#include "base/format.h"
#include "os/io.h"

#include "source/remote/http.h"
#include <stdio.h>
#include <sys/socket.h>

typedef struct {
    const HostEntry *host;
    const ConnectSettings *settings;
    const Demand *demand;
} Call;

static void exec_on_socket(int socket, const char *const *argv)
{
    int failure = child_exec(socket, argv);
    dprintf(socket, CONNECT_REPORT "cannot run %s: %s\n", argv[0], strerror(failure));
}

/* The destination is one argument after "--", so it is neither an option nor shell text. */
static void run_ssh(int socket, const void *argument)
{
    const Call *call = argument;
    const char *program = call->settings->remote_command;
    Buffer remote = {0};
    buffer_printf(&remote, "%s stream --interval %s%s%s%s%s", program ? program : "warptop",
                  format_decimal(call->demand->interval, 6).text,
                  call->demand->rows & ROWS_ANCESTORS ? " --tree" : "",
                  call->demand->rows & ROWS_DESCENDANTS ? " --all" : "",
                  call->demand->groups & GROUP_STACKS ? " --stacks" : "",
                  call->demand->groups & GROUP_STACKS && call->demand->native ? " --native" : "");
    if (call->demand->vendors) { /* only then, as older releases do not know the option */
        buffer_add_text(&remote, " --vendor ");
        unit_add_flag_names(&remote, UNIT_VENDOR, call->demand->vendors, ",");
    }

    const char *own_ssh = call->settings->ssh_command;
    Buffer script = {0};
    buffer_printf(&script, "%s \"$@\"", own_ssh ? own_ssh : "");
    char timeout[32];
    text_format(timeout, sizeof timeout, "-oConnectTimeout=%d", CONNECT_SECONDS);
    const char *argv[] = {
        "/bin/sh",
        "-c",
        buffer_text(&script),
        "ssh",
        "-Tx",
        "-oBatchMode=yes",
        "-oClearAllForwardings=yes",
        "-oControlMaster=no", /* others must not come to depend on what we will kill */
        "-oRemoteCommand=none",
        timeout,
        "--",
        call->host->target,
        buffer_text(&remote),
        NULL};
    exec_on_socket(socket, own_ssh ? argv : argv + 3);
}

/* curl reads the token's header from its stdin, as arguments are there for all to see. */
static void run_curl(int socket, const void *argument)
{
    const Call *call = argument;
    const char *report_status = "\n" CONNECT_REPORT "%{http_code}\n";
    char url[HOST_TARGET_SIZE + 16];
    text_format(url, sizeof url, "%s/api/stream", call->host->target);
    exec_on_socket(socket, (const char *[]){"curl", "--silent", "--show-error", "--fail",
                                            "--no-buffer", "--globoff", "--header", "@-",
                                            "--write-out", report_status, "--url", url, NULL});
}

static void run_resolver(int socket, const void *argument)
{
    Addresses addresses;
    http_resolve(((const Call *)argument)->host->target, &addresses);
    io_send_all(socket, &addresses, sizeof addresses);
}

int connect_start(Child *child, const HostEntry *host, const ConnectSettings *settings,
                  const Demand *demand)
{
    static ChildMain *const runs[] = {
        [REACH_SSH] = run_ssh, [REACH_HTTP] = run_resolver, [REACH_HTTPS] = run_curl};
    int failure = child_start(child, runs[host->reach], &(Call){host, settings, demand});
    if (failure)
        return failure;
    Buffer input = {0};
    if (host->reach == REACH_HTTPS && settings->token.text[0])
        buffer_printf(&input, "Authorization: Bearer %s\r\n", settings->token.text);
    io_send_all(child->socket, input.data, input.length);
    if (!(demand->groups & GROUP_STACKS))
        shutdown(child->socket, SHUT_WR);
    buffer_free(&input);
    return 0;
}
