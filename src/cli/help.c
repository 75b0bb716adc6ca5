/* --help, from the tables of commands and options. */
#include "cli/command.h"
#include "view/text/palette.h"

enum {
    HELP_WIDTH = 80,
    OPTION_COLUMN = 26,
    COMMAND_COLUMN = 15
};

static void add_entry(Page *page, const char *term, const char *meaning, int column)
{
    Line *line = page_add(page);
    line_printf(line, STYLE_PLAIN, "  %s", term);
    if (line->width + 2 > column)
        line = page_add(page);
    line_pad(line, column);
    page_add_wrapped(page, line, STYLE_PLAIN, meaning, column, HELP_WIDTH);
}

static void add_heading(Page *page, const char *heading)
{
    page_add(page);
    line_add(page_add(page), STYLE_PLAIN, heading);
}

static void add_option(Page *page, const Option *option)
{
    char term[64];
    char letter[] = {'-', option->letter, ',', '\0'};
    text_format(term, sizeof term, "%3s --%s%s%s", option->letter ? letter : "", option->name,
                option->argument ? " " : "", option->argument ? option->argument : "");
    add_entry(page, term, option->help, OPTION_COLUMN);
}

static void add_flag(Page *page, const Flag *flag)
{
    Buffer term = {0};
    const char *names = flag->names;
    for (Span name; text_next_token(&names, " ", &name);)
        buffer_printf(&term, "%.*s%s", (int)name.length, name.start, *names ? ", " : "");
    if (flag->argument)
        buffer_printf(&term, " %s", flag->argument);
    add_entry(page, buffer_text(&term), flag->help, OPTION_COLUMN);
    buffer_free(&term);
}

static void add_choices(Page *page, Line *line, const char *choices)
{
    const char *mark = " [";
    for (Span choice; text_next_token(&choices, "|", &choice); mark = "|") {
        if (line->width + (int)choice.length + 3 > HELP_WIDTH)
            line_pad(line = page_add(page), (int)strlen("Usage: "));
        line_printf(line, STYLE_PLAIN, "%s%.*s", mark, (int)choice.length, choice.start);
    }
    line_add(line, STYLE_PLAIN, "]");
}

void command_write_help(Buffer *out, const Command *command)
{
    bool is_top = command == commands[0];
    Page page = {0};
    Line *usage = page_add(&page);
    line_printf(usage, STYLE_PLAIN, "Usage: warptop %s [OPTIONS]",
                is_top ? "[COMMAND]" : command->name);
    static const char *const operands[] = {
        [OPERANDS_NONE] = "",
        [OPERANDS_FILES] = " FILE|FOLDER...",
        [OPERANDS_ANY_FILES] = " [FILE|FOLDER...]",
        [OPERANDS_TWO_RUNS] = " BEFORE AFTER",
        [OPERANDS_COMMAND] = " -- COMMAND...",
    };
    line_add(usage, STYLE_PLAIN, operands[command->operands]);
    if (command->operand)
        add_choices(&page, usage, command->operand);
    page_add(&page);
    page_add_wrapped(&page, page_add(&page), STYLE_PLAIN, command->summary, 0, HELP_WIDTH);
    if (command->link_name)
        line_printf(page_add(&page), STYLE_PLAIN, "A link to warptop named %s runs this command.",
                    command->link_name);

    if (is_top) {
        add_heading(&page, "Commands (each has its own --help):");
        for (const Command *const *other = commands + 1; *other; other++)
            add_entry(&page, (*other)->name, (*other)->summary, COMMAND_COLUMN);
    }
    add_heading(&page, "Options:");
    TABLE_EACH (option, option_table)
        if (options_include(command->options, option))
            add_option(&page, option);
    for (const Flag *flag = command->flags; flag && flag->names; flag++)
        add_flag(&page, flag);

    add_heading(&page, "Examples:");
    const char *examples = command->examples;
    for (Span example; text_next_token(&examples, "\n", &example);)
        line_printf(page_add(&page), STYLE_PLAIN, "  %.*s", (int)example.length, example.start);
    if (is_top) {
        add_heading(&page, "Exit codes: 0 fine, 1 failure, 2 wrong usage, 3 no driver or no GPU,");
        line_add(page_add(&page), STYLE_PLAIN,
                 "4 output printed, but a GPU or host is lost or not answering,");
        line_add(page_add(&page), STYLE_PLAIN, "5 what was checked is not well.");
    }
    page_to_text(out, &page, 0);
    page_free(&page);
}
