/* So that the one file that people copy to a cluster carries its notices. */
#include "cli/command.h"

static ErrorKind run_licenses(const Options *options, Error *error)
{
    (void)options;
    static const unsigned char notices[] = {
#include "notices.inc"
    };
    Buffer text = {0};
    buffer_add(&text, notices, sizeof notices);
    console_write(&text, error);
    buffer_free(&text);
    return error->kind;
}

const Command licenses_command = {
    .name = "licenses",
    .summary = "warptop's licence and, in a packaged build, those of the libraries in it.",
    .options = OPTIONS(OPTION_HELP),
    .examples = "warptop licenses | less\n",
    .run = run_licenses,
};
