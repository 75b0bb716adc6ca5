/* What libwarptop spawns this program for. People do not type it, so no help lists it. */
#include "cli/command.h"

enum {
    LIBRARY_SOCKET = 3
};

int library_helper_main(int argc, char **argv)
{
    (void)argv;
    if (argc != 1)
        return ERROR_USAGE;
    source_be_sampler(LIBRARY_SOCKET);
}
