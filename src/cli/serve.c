#include "cli/command.h"
#include "cli/notify.h"
#include "cli/session.h"
#include "model/commands/secrets.h"
#include "model/findings/kinds.h"
#include "os/clock.h"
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

static bool record(void *context, Watch *watch, Error *error)
{
    (void)error;
    Archive *archive = context;
    if (!archive_add(archive, &watch->snapshot))
        return true;
    if (archive->trouble.kind)
        console_complain("warning: the history has stopped, and will go on when it can: %s",
                         error_text(&archive->trouble).text);
    else
        console_complain("the history is being written again");
    return true;
}

static bool open_history(Archive *archive, ServerOptions *server, const Options *options,
                         Error *error)
{
    if (!options->history)
        return !options->given[OPTION_HISTORY_SIZE] ||
               error_set(error, ERROR_USAGE, "--history-size needs --history");
    Filter filter = options_filter(options);
    Subject subject = {filter_narrows_processes(&filter) ? SUBJECT_SELECTION : SUBJECT_MACHINE,
                       options->interval};
    server->archive = archive;
    server->sinks[server->sink_count++] = (Sink){record, archive};
    return archive_open(
        archive, options->history, subject,
        options->given[OPTION_HISTORY_SIZE] ? options->history_size : ARCHIVE_USUAL_BYTES, error);
}

/* So that a job that died with its machine, or while warptop was down, is told of too. */
static void recall_history(Notifier *notifier, const Archive *archive, const Watch *watch,
                           bool shows_commands)
{
    Snapshot samples[2] = {0};
    if (notifier->channels.count)
        archive_recall(archive, &samples[0], &samples[1]);
    TABLE_EACH (sample, samples) {
        if (sample->groups) {
            sample->uptime = clock_monotonic() - (clock_unix() - sample->time); /* on this boot */
            findings_settle(sample);
            filter_apply(&watch->filter, sample);
            secrets_prepare_for_others(sample, shows_commands);
            notifier_recall(notifier, sample);
        }
        snapshot_free(sample);
    }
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

    Watch watch = {0};
    Notifier notifier;
    Archive archive = {.lock = -1};
    MetricGroups groups =
        GROUPS_CHEAP | GROUP_ALLOCATIONS | (options->given[OPTION_PCIE] ? GROUP_PCIE : 0);
    bool ok = notify_open(&notifier, options, VARIABLE_OBEYED, error) &&
              open_history(&archive, &server, options, error);

    /* A driver that does not come back after a reboot is when both are needed most. */
    Demand demand = {groups, .patient = options->history || notifier.channels.count};
    if (ok && session_open(&watch, options, demand, SESSION_ENDLESS, error)) {
        notify_point_to(&notifier, archive.folder);
        recall_history(&notifier, &archive, &watch, server.shows_commands);
        server.sinks[server.sink_count++] = sink_to_notifier(&notifier);
        server_run(&watch, &server, error);
    } else {
        close(server.listener.socket);
    }
    archive_close(&archive);
    watch_close(&watch);
    notifier_close(&notifier, NOTIFIER_USUAL_PATIENCE);
    return error->kind;
}

const Command serve_command = {
    .name = "serve",
    .summary = "Prometheus metrics, JSON and a live web page, from one sampler.",
    .options = OPTIONS(OPTION_IGNORE, OPTION_LISTEN, OPTION_PREFIX, OPTION_ALLOW_HOST,
                       OPTION_SHOW_COMMANDS, OPTION_MAX_PROCESSES, OPTION_COMPAT, OPTION_PCIE,
                       OPTION_HISTORY, OPTION_HISTORY_SIZE, OPTIONS_NOTIFY, OPTIONS_FILTERS,
                       OPTIONS_HOSTS, OPTIONS_SOURCE),
    .examples = "warptop serve                                then open http://127.0.0.1:9101\n"
                "warptop serve --listen :9101 --token-file /etc/warptop/token\n"
                "warptop serve --history /var/lib/warptop --notify-file /etc/warptop/webhook\n"
                "warptop serve --listen :9400 --compat dcgm   in place of dcgm-exporter\n"
                "warptop serve --hosts 'node[01-16]'          one page for a cluster\n",
    .run = run_serve,
};
