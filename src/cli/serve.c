#include "cli/command.h"
#include "cli/session.h"
#include "serve/server.h"

#include <unistd.h>

static bool choose_compat(const char *list, MetricsOptions *metrics, Error *error)
{
    for (Span name; text_next_token(&list, ",", &name);) {
        if (!span_is(name, "dcgm") && !span_is(name, "pgme"))
            return error_set(error, ERROR_USAGE, "--compat takes dcgm or pgme, not '%.*s'",
                             (int)name.length, name.start);
        metrics->as_dcgm |= span_is(name, "dcgm");
        metrics->as_pgme |= span_is(name, "pgme");
    }
    return true;
}

static void announce(const ServerOptions *server, const void *context)
{
    const Options *options = context;
    console_complain("serving %son %s", options->given[OPTION_DEMO] ? "the demo " : "",
                     server->listener.url);
    if (!server->listener.is_loopback && !server->token.text[0])
        console_complain("whoever can reach that sees users and process names; --token-file "
                         "requires a token");
}

static ErrorKind run_serve(const Options *options, Error *error)
{
    ServerOptions server = {
        .prefix = options->prefix,
        .allowed_hosts = options->allowed_hosts.data,
        .token = options->token,
        .shows_commands = options->given[OPTION_SHOW_COMMANDS],
        .metrics.most_processes = (size_t)options->max_processes,
        .version = WARPTOP_VERSION,
        .announce = announce,
        .context = options,
    };
    if (options->given[OPTION_PCIE] && options_name_hosts(options))
        error_set(error, ERROR_USAGE,
                  "--pcie is about this machine; give it to each host's server");
    if (error->kind || !choose_compat(buffer_text(&options->compat), &server.metrics, error) ||
        !listener_open(&server.listener, options->listen ? options->listen : LISTENER_USUAL_ADDRESS,
                       error))
        return error->kind;

    Watch watch;
    MetricGroups groups = GROUPS_CHEAP | (options->given[OPTION_PCIE] ? GROUP_PCIE : 0);
    if (session_open(&watch, options, (Demand){groups}, SESSION_ENDLESS, error))
        server_run(&watch, &server, error);
    else
        close(server.listener.socket);
    watch_close(&watch);
    return error->kind;
}

const Command serve_command = {
    .name = "serve",
    .summary = "Prometheus metrics, JSON and a live web page, from one sampler.",
    .options = OPTIONS(OPTION_IGNORE, OPTION_LISTEN, OPTION_PREFIX, OPTION_ALLOW_HOST,
                       OPTION_SHOW_COMMANDS, OPTION_MAX_PROCESSES, OPTION_COMPAT, OPTION_PCIE,
                       OPTIONS_FILTERS, OPTIONS_HOSTS, OPTIONS_SOURCE),
    .examples = "warptop serve                                then open http://127.0.0.1:9101\n"
                "warptop serve --listen :9101 --token-file /etc/warptop/token\n"
                "warptop serve --listen :9400 --compat dcgm   in place of dcgm-exporter\n"
                "warptop serve --hosts 'node[01-16]'          one page for a cluster\n",
    .run = run_serve,
};
