#include "cli/command.h"
#include "cli/session.h"
#include "view/tui/tui.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

/* Where the systemd unit keeps it. */
#define USUAL_HISTORY "/var/lib/warptop"

bool top_show(Watch *watch, const Options *options, InputRequest recordings, Error *error)
{
    Output output = options_output(options);
    if (!output.is_terminal)
        return false;
    bool is_named =
        !watch->source->play && recordings.count && !text_equal(recordings.paths[0], USUAL_HISTORY);
    TuiOutcome outcome =
        tui_run(watch, &(TuiOptions){output.colors > 0, options->given[OPTION_READONLY], recordings,
                                     is_named});
    *error = outcome.error;
    if (outcome.warning.kind && outcome.ran)
        console_complain("%s", error_text(&outcome.warning).text);
    if (outcome.signal && outcome.signal != SIGINT) /* Ctrl-C is just a way to quit */
        raise(outcome.signal);
    return outcome.ran;
}

/* Leaves `folder` NULL where there is none. Only the option's must be readable. */
static bool find_history(const Options *options, char **folder, Error *error)
{
    const char *path = options->history;
    if (path && options_name_hosts(options))
        return error_set(error, ERROR_USAGE, "--history is of this machine, not of other hosts");
    if (path && access(path, R_OK) != 0)
        return error_set(error, ERROR_FAILURE, "cannot read %s: %s", path, strerror(errno));
    if (!path && !options_name_hosts(options) && !options->given[OPTION_DEMO]) {
        path = getenv("WARPTOP_HISTORY");
        path = path ? path : USUAL_HISTORY;
    }
    *folder = path && access(path, R_OK) == 0 ? (char *)path : NULL;
    return true;
}

static ErrorKind run_top(const Options *options, Error *error)
{
    Watch watch = {0};
    char *folder = NULL;
    bool shown = find_history(options, &folder, error) && options_output(options).is_terminal &&
                 session_open(&watch, options,
                              (Demand){TUI_GROUPS, .sparing = true, .usual_vendors = VENDORS_ALL},
                              SESSION_ENDLESS, error) &&
                 top_show(&watch, options, (InputRequest){&folder, folder != NULL}, error);
    watch_close(&watch);
    return shown || error->kind ? error->kind : status_command.run(options, error);
}

const Command top_command = {
    .name = "",
    .summary = "Shows what your jobs are doing on the GPUs. Without a command it starts the live "
               "view, where ? lists the "
               "keys; if stdout is no terminal, it prints the status instead.",
    .options = OPTIONS(OPTION_IGNORE, OPTION_SHOWN_HISTORY, OPTIONS_FILTERS, OPTIONS_HOSTS,
                       OPTIONS_SOURCE, OPTIONS_LOOKS),
    .examples = "warptop                       the live view\n"
                "warptop --demo                try it on any machine\n"
                "warptop -g 0-3 -u $USER       your processes on the first four GPUs\n"
                "warptop --hosts 'n[01-16]'    a cluster, over ssh\n"
                "warptop ps --sort mem         who holds the most memory\n"
                "warptop run -- python t.py    how much GPU a command uses\n"
                "warptop doctor                why the GPUs do not work from here\n",
    .run = run_top,
};
