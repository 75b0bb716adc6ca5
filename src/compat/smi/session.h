/* What smi, dmon and pmon share: nvidia-smi's complaints, its exit codes and its loop. */
#pragma once

#include "compat/commands.h"
#include "compat/poll.h"
#include "compat/smi/cell.h"

/* Beside these, a driver that fails to start gives its own NVML code. */
enum {
    SMI_EXIT_BAD_ARGUMENT = 2,
    SMI_EXIT_NOT_AVAILABLE = 3,
    SMI_EXIT_NO_DEVICE = 6,
    SMI_EXIT_NO_LIBRARY = 12,
    SMI_EXIT_GPU_LOST = 15,
    SMI_EXIT_OTHER = 255,
};

/* The first rows of each command's table of flags. */
enum {
    SMI_FLAG_ID,
    SMI_FLAG_FILE,
    SMI_FLAG_TIMEOUT,
    SMI_FLAG_DEMO,
    SMI_FLAG_HELP,
    SMI_FLAG_OWN
};

#define SMI_COMMON_FLAGS                                                                           \
    {"-i -g --id --gpu", "LIST", "Only these GPUs: indices, UUIDs, bus ids or serials"},           \
        {"-f --filename", "FILE", "Write to this file, which is flushed at every sample"},         \
        FLAG_TIMEOUT, FLAG_DEMO, FLAG_HELP

/* Starts zeroed but for its first three members. */
typedef struct {
    HelpWriter *write_help;
    char **words;     /* of the whole request */
    char *subcommand; /* that stood before them, or NULL */
    Poll poll;
    const char *file;
    int count; /* of samples in a loop; 0 for no end */

    bool is_over; /* an error or the help has been printed, so it only remains to exit */
    int exit_code;
    size_t missing_lists; /* GPUs whose processes could not be listed in the last sample */
} SmiSession;

/* Says it on stdout, as nvidia-smi does, with a blank line after it. */
PRINTF_LIKE(3) void smi_fail(SmiSession *session, int exit_code, const char *format, ...);

/* Lets the real nvidia-smi answer the whole request, if there is one and the request only reads.
 * Returns whether that ended the session. */
bool smi_try_original(SmiSession *session);

/* The same for a request that only the real one can answer. Otherwise it is refused by this name.
 */
void smi_hand_over(SmiSession *session, const char *name);

/* Writes the text and frees it. */
void smi_finish_with(SmiSession *session, Buffer *text);

/* The next flag from SMI_FLAG_OWN on, having dealt with the others; FLAGS_ENDED too once it is
 * over. `lacking` lists the names that a subcommand of nvidia-smi's has and ours does not; it is
 * NULL outside of one. */
int smi_next_flag(SmiSession *session, FlagReader *reader, const char *lacking);

void smi_reject_value(SmiSession *session, const FlagReader *reader, const char *wanted);

/* The flag's value, in units of this many seconds. */
double smi_read_time(SmiSession *session, const FlagReader *reader, double unit);

typedef void SmiWriter(Buffer *out, const void *request, SmiRow row, bool is_first);

/* Prints every sample, unless it is over already, and returns the exit code. */
int smi_run(SmiSession *session, SmiWriter *write, const void *request);
