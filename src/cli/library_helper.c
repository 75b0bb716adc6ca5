/* What libwarptop spawns this program for. People do not type it, so no help lists it. */
#include "cli/command.h"

int library_helper_main(int argc, char **argv)
{
    if (argc == 1)
        source_be_sampler();
    console_complain("'%s' is for libwarptop to run; see 'warptop --help'", argv[0]);
    return ERROR_USAGE;
}
