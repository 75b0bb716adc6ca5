/* The commands that stand in for other programs. */
#include "cli/command.h"

const Command smi_command = {
    .name = "smi",
    .summary = "nvidia-smi's flags and output, for all that only reads.",
    .link_name = "nvidia-smi",
    .flags = smi_flags,
    .examples = "warptop smi --query-gpu=index,utilization.gpu,memory.used --format=csv -l 1\n"
                "warptop smi --query-compute-apps=pid,user,job_id,rank,sm_percent --format=csv\n"
                "warptop smi -q -d POWER,CLOCK -i 0\n"
                "warptop smi dmon        the same as 'warptop dmon'; pmon likewise\n",
    .main = smi_main,
};

const Command dmon_command = {
    .name = "dmon",
    .summary = "A line for each GPU at every interval, as 'nvidia-smi dmon'.",
    .flags = dmon_flags,
    .examples = "warptop dmon -s pucvmet -o DT -f gpus.log\n",
    .main = dmon_main,
};

const Command pmon_command = {
    .name = "pmon",
    .summary = "A line for each process, as 'nvidia-smi pmon'.",
    .flags = pmon_flags,
    .examples = "warptop pmon -s um -c 10 -i 0\n",
    .main = pmon_main,
};

const Command gpustat_command = {
    .name = "gpustat",
    .summary = "gpustat's flags, lines and JSON.",
    .link_name = "gpustat",
    .flags = gpustat_flags,
    .examples = "warptop gpustat -cpu --watch\n"
                "warptop gpustat --json | jq '.gpus[].\"memory.used\"'\n",
    .main = gpustat_main,
};

void command_write_compat_help(Buffer *out, const Flag *flags, const char *shell)
{
    const Command *const *command = commands;
    while ((*command)->flags != flags)
        command++;
    if (shell)
        command_write_link_completion(out, *command, shell);
    else
        command_write_help(out, *command);
}
