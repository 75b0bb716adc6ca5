/* The commands that stand in for other programs, with those programs' flags and exit codes. */
#pragma once

#include "base/buffer.h"
#include "compat/flags.h"

/* Appends the help of the command that has these flags or, given a shell, its completion script. */
typedef void HelpWriter(Buffer *out, const Flag *flags, const char *shell);

/* Is given what follows the command's name, up to a NULL. Returns the exit code. */
typedef int CompatMain(char **words, HelpWriter *write_help);

CompatMain smi_main, dmon_main, pmon_main, gpustat_main;
extern const Flag smi_flags[], dmon_flags[], pmon_flags[], gpustat_flags[];
