/* The flags of the commands that stand in for other programs, which follow those programs' rules.
 */
#pragma once

#include "base/text.h"

/* A table of them ends in a zeroed row. */
typedef struct {
    const char *names;    /* with spaces between */
    const char *argument; /* NULL for none; in brackets where it may be left out */
    const char *help;
} Flag;

#define FLAG_TIMEOUT {"--timeout", "SECONDS", "How long to wait for a driver that does not answer"}
#define FLAG_DEMO {"--demo", NULL, "Show a made-up machine with 8 GPUs"}
#define FLAG_HELP {"-h --help", NULL, "Show this help"}

enum {
    FLAGS_ENDED = -1,
    FLAGS_UNKNOWN = -2,
    FLAGS_LACKS_VALUE = -3,
    FLAGS_TAKES_NO_VALUE = -4,
};

typedef struct {
    const Flag *table;
    char **words;     /* those still to read, up to a NULL */
    bool is_argparse; /* -cp is -c -p, -edec is -e dec, and a long name may be cut short */

    char name[64];       /* of the latest flag, as it was typed */
    const char *value;   /* its argument, or NULL */
    const char *cluster; /* the letters that are left of the latest word */
} FlagReader;

/* The next flag's place in the table, or one of the codes above. */
int flags_next(FlagReader *reader);

/* Whether a list with spaces between its words has this one. */
bool flags_include(const char *names, const char *name);
