#include "cli/command.h"
#include "cli/session.h"
#include "view/tui/tui.h"
#include <signal.h>

bool top_show(Watch *watch, const Options *options, Error *error)
{
    Output output = options_output(options);
    if (!output.is_terminal)
        return false;
    TuiOutcome outcome =
        tui_run(watch, &(TuiOptions){output.colors > 0, options->given[OPTION_READONLY]});
    *error = outcome.error;
    if (outcome.warning.kind && outcome.ran)
        console_complain("%s", error_text(&outcome.warning).text);
    if (outcome.signal && outcome.signal != SIGINT) /* Ctrl-C is just a way to quit */
        raise(outcome.signal);
    return outcome.ran;
}

static ErrorKind run_top(const Options *options, Error *error)
{
    Watch watch = {0};
    bool shown = options_output(options).is_terminal &&
                 session_open(&watch, options, (Demand){TUI_GROUPS}, SESSION_ENDLESS, error) &&
                 top_show(&watch, options, error);
    watch_close(&watch);
    return shown || error->kind ? error->kind : status_command.run(options, error);
}

const Command top_command = {
    .name = "",
    .summary = "Shows what your jobs are doing on the GPUs. Without a command it starts the live "
               "view, where ? lists the "
               "keys; if stdout is no terminal, it prints the status instead.",
    .options =
        OPTIONS(OPTION_IGNORE, OPTIONS_FILTERS, OPTIONS_HOSTS, OPTIONS_SOURCE, OPTIONS_LOOKS),
    .examples = "warptop                       the live view\n"
                "warptop --demo                try it on any machine\n"
                "warptop -g 0-3 -u $USER       your processes on the first four GPUs\n"
                "warptop --hosts 'n[01-16]'    a cluster, over ssh\n"
                "warptop ps --sort mem         who holds the most memory\n"
                "warptop run -- python t.py    how much GPU a command uses\n"
                "warptop doctor                why the GPUs do not work from here\n",
    .run = run_top,
};
