#include "cli/command.h"

#include "os/console.h"
#include "os/signals.h"
#include <signal.h>

const Command *const commands[] = {
    &top_command,     &status_command, &ps_command,          &jobs_command,     &why_command,
    &kernels_command, &stream_command, &doctor_command,      &pick_command,     &run_command,
    &record_command,  &replay_command, &report_command,      &export_command,   &events_command,
    &compare_command, &serve_command,  &smi_command,         &dmon_command,     &pmon_command,
    &gpustat_command, &fields_command, &completions_command, &licenses_command, NULL,
};

static const Command *find_command(const char *name, Error *error)
{
    for (const Command *const *command = commands + 1; *command; command++)
        if (text_equal((*command)->name, name))
            return *command;
    error_set(error, ERROR_USAGE, "unknown command '%s'; see 'warptop --help'", name);
    return NULL;
}

static bool check_operands(const Command *command, const Options *options, const char *invocation,
                           Error *error)
{
    if (command->operands == OPERANDS_TWO_RUNS)
        return options->operand_count == 2 ||
               error_set(
                   error, ERROR_USAGE,
                   "name two runs, with a folder for one that has several files; see '%s --help'",
                   invocation);
    if (command->operands != OPERANDS_NONE)
        return options->operand_count || command->operands == OPERANDS_ANY_FILES ||
               error_set(error, ERROR_USAGE, "name %s; see '%s --help'",
                         command->operands == OPERANDS_FILES ? "a file or a folder"
                                                             : "the command to run",
                         invocation);
    if (command->operand && options->operand_count == 1 &&
        text_position(command->operand, "|", options->operands[0]) >= 0)
        return true;
    return !options->operand_count ||
           error_set(error, ERROR_USAGE, "unexpected argument '%s'; see '%s --help'",
                     options->operands[options->operand_count - 1], invocation);
}

static ErrorKind print_about(const Command *command, bool help, Error *error)
{
    Buffer text = {0};
    if (help)
        command_write_help(&text, command);
    else
        buffer_add_text(&text, "warptop " WARPTOP_VERSION "\n");
    console_write(&text, error);
    buffer_free(&text);
    return error->kind;
}

/* A webhook's URL may have been put where something else belongs, and its path is the secret. */
static void mask_url_paths(char *text)
{
    while ((text = strstr(text, "://"))) {
        text += strlen("://");
        text += strcspn(text, "/ ");
        if (*text == '/')
            memset(text + 1, '*', strcspn(text + 1, "' "));
    }
}

static ErrorKind run(const Command *command, int argc, char **argv, Error *error)
{
    char invocation[64];
    text_format(invocation, sizeof invocation, "warptop%s%s", command->name[0] ? " " : "",
                command->name);
    Options options;
    ErrorKind result;
    if (!options_parse(&options, argc, argv, command->options,
                       command->operands == OPERANDS_COMMAND, invocation, error))
        result = error->kind;
    else if (options.given[OPTION_HELP] || options.given[OPTION_VERSION])
        result = print_about(command, options.given[OPTION_HELP], error);
    else
        result = check_operands(command, &options, invocation, error)
                     ? command->run(&options, error)
                     : error->kind;
    if (options_include(command->options, &option_table[OPTION_NOTIFY]))
        mask_url_paths(error->problem);
    options_free(&options);
    return result;
}

/* Returns the exit code. */
static int dispatch(int argc, char **argv, Error *error)
{
    for (const Command *const *command = commands; argc > 0 && *command; command++)
        if ((*command)->link_name &&
            span_is(span_basename(span_of(argv[0])), (*command)->link_name))
            return (*command)->main(argv + 1, command_write_compat_help);

    int position = options_find_command(argc, argv);
    if (!position)
        return (int)run(&top_command, argc, argv, error);

    bool asks_for_help = text_equal(argv[position], "help");
    const char *name = argv[position + asks_for_help];
    const Command *command = name ? find_command(name, error) : &top_command;
    if (!command)
        return (int)error->kind;
    if (asks_for_help)
        return (int)print_about(command, true, error);

    /* Options may stand before the command too. */
    memmove(argv + position, argv + position + 1, (size_t)(argc - position) * sizeof *argv);
    return command->main ? command->main(argv + 1, command_write_compat_help)
                         : (int)run(command, argc - 1, argv, error);
}

int main(int argc, char **argv)
{
    if (argc > 1 && text_equal(argv[1], "library-helper"))
        return library_helper_main(argc - 1, argv + 1);

    console_reserve();
    signals_ignore_write_failures();
    Error error = {0};
    int exit_code = dispatch(argc, argv, &error);
    if (error.kind)
        console_complain("%s", error_text(&error).text);
    return exit_code;
}
