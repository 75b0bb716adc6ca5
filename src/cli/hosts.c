#include "cli/hosts.h"

#include "codec/hosts/file.h"
#include "os/console.h"

#define HOST_TIMEOUT 20.0 /* seconds to log in, and for the driver there to start */

bool hosts_check_options(const Options *options, Error *error)
{
    if (!options_name_hosts(options))
        return !(options->given[OPTION_REMOTE_COMMAND] || options->given[OPTION_SSH_COMMAND]) ||
               error_set(error, ERROR_USAGE,
                         "--remote-command and --ssh-command need --hosts or --hostfile");
    if (options->given[OPTION_DEMO])
        return error_set(error, ERROR_USAGE, "--demo makes up one machine, and reaches no hosts");
    return !options->given[OPTION_VISIBLE] ||
           error_set(error, ERROR_USAGE, "--visible is about this machine; use --gpu with hosts");
}

static bool list_hosts(const Options *options, HostEntries *hosts, Error *error)
{
    Buffer file = {0};
    Buffer warnings = {0};
    bool ok = host_list_add(hosts, buffer_text(&options->hosts), error) &&
              (!options->hostfile ||
               (options_read_input(options->hostfile, &file, HOST_FILE_MOST_BYTES, error) &&
                host_file_read(hosts, (Span){file.data, file.length}, options->hostfile, &warnings,
                               error)));
    const char *rest = buffer_text(&warnings);
    for (Span line; text_next_token(&rest, "\n", &line);)
        console_complain("warning: %.*s", (int)line.length, line.start);
    buffer_free(&warnings);
    buffer_free(&file);
    return ok && (hosts->count || error_set(error, ERROR_USAGE, "--hosts names no host"));
}

Source *hosts_open(const Options *options, Demand demand, double window, Error *error)
{
    ClusterPlan plan = {
        .connect = {options->ssh_command, options->remote_command,
                    options->given[OPTION_TIMEOUT] ? options->timeout : HOST_TIMEOUT,
                    options->token},
        .filter = options_filter(options),
        .window = window,
    };
    if (list_hosts(options, &plan.hosts, error))
        return source_open_cluster(plan, demand, error);
    ARRAY_FREE(plan.hosts);
    return NULL;
}
