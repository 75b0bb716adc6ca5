/* The commands. Each has a file of its own, and a row in main.c. */
#pragma once

#include "cli/options.h"
#include "compat/commands.h"
#include "source/files/inputs.h"
#include "watch/watch.h"

typedef enum {
    OPERANDS_NONE,
    OPERANDS_FILES,     /* one or more */
    OPERANDS_ANY_FILES, /* or none */
    OPERANDS_TWO_RUNS,
    OPERANDS_COMMAND
} Operands;

typedef struct {
    const char *name; /* empty for the live view */
    const char *summary;
    const OptionId *options;
    Operands operands;
    const char *operand;  /* the words that one optional operand may be, with | between; or NULL */
    const char *examples; /* lines of a command, two spaces or more, and what it does */

    /* Returns the exit code. An error with a message is printed for it. */
    ErrorKind (*run)(const Options *options, Error *error);

    /* A command that stands in for another program has these in place of `options` and `run`. */
    const Flag *flags;
    CompatMain *main;
    const char *link_name; /* the program is this command when it is run by that name */
} Command;

extern const Command top_command, status_command, ps_command, jobs_command, why_command,
    kernels_command, stream_command, doctor_command, pick_command, fields_command,
    completions_command, licenses_command, run_command, record_command, replay_command,
    report_command, export_command, events_command, compare_command, serve_command, smi_command,
    dmon_command, pmon_command, gpustat_command;

/* Ends in NULL. The live view comes first. */
extern const Command *const commands[];

int library_helper_main(int argc, char **argv);

void command_write_help(Buffer *out, const Command *command);
HelpWriter command_write_compat_help;

/* A script for bash, zsh or tcsh that completes the command under its link's name. */
void command_write_link_completion(Buffer *out, const Command *command, const char *shell);

/* Shows the live view over a watch. False, having done nothing, if there is no terminal for it.
 * The recordings are read for the time before the watch's first snapshot. */
bool top_show(Watch *watch, const Options *options, InputRequest recordings, Error *error);
