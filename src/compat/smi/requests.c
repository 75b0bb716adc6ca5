#include "compat/smi/requests.h"

/* The flags that only read. Any other is taken to change something, as each release adds more. */
typedef struct {
    const char *name;
    const char *switches, *valued; /* NULL switches stand for any words at all */
    const char *looping;           /* these may have a value */
    bool always_loops;
} Subcommand;

#define ID "-i --id "

static const Subcommand main_command = {
    "",
    "-L --list-gpus -B --list-excluded-gpus --list-blacklist-gpus -col --columns -q --query -a "
    "--all-gpus -u --unit -x --xml-format --dtd --show-all-processes --version -eow "
    "--error-on-warning -lmci --lock-memory-clocks-info -gvfd --get-vf-derate-info --get-hostname "
    "--help-query-gpu --help-query-compute-apps --help-query-supported-clocks "
    "--help-query-accounted-apps --help-query-retired-pages --help-query-remapped-rows",
    ID
    "-g --gpu -f --filename -d --display --debug --format --query-gpu --query-compute-apps "
    "--query-supported-clocks --query-accounted-apps --query-retired-pages --query-remapped-rows",
    "-l --loop -lms --loop-ms",
};

static const char changing[] =
    "-pm --persistence-mode -e --ecc-config -p --reset-ecc-errors -c --compute-mode --gom -r "
    "--gpu-reset -vm --virt-mode -lgc --lock-gpu-clocks -m --mode -rgc --reset-gpu-clocks -lmc "
    "--lock-memory-clocks -rmc --reset-memory-clocks -lmcd --lock-memory-clocks-deferred -rmcd "
    "--reset-memory-clocks-deferred -ac --applications-clocks --application-clocks -rac "
    "--reset-applications-clocks --reset-application-clocks -acp --applications-clocks-permission "
    "-svfd --set-vf-derate -pl --power-limit -sc --scope -cc --cuda-clocks -am --accounting-mode "
    "-caa --clear-accounted-apps --auto-boost-default --auto-boost-default-force "
    "--auto-boost-permission -mig --multi-instance-gpu -gtt --gpu-target-temp -den "
    "--dram-encryption --set-hostname -t --toggle-led -dm --driver-model -fdm --force-driver-model";

static const Subcommand subcommands[] = {
    {"topo"},
    {"replay"},
    {"base-clocks", "", ID},
    {"power-hint"},
    {"event-log", "", ID},
    {"cper", "", ID},
    {"dmon", .always_loops = true},
    {"pmon", .always_loops = true},
    {"stats", .always_loops = true},
    {"encodersessions", .always_loops = true},
    {"fbcsessions", .always_loops = true},
    {"nvlink",
     "-s --status -c --capabilities -p --pcibusid -R --remotelinkinfo -e --errorcounters -ec "
     "--crcerrorcounters -esc --sublinkcrcerrorcounters -get --getlinkerrorthreshold -gLowPwrInfo "
     "--getLowPowerInfo -gBwMode --getBandwidthMode -cBridge --checkBridge -gLWidth "
     "--getLinkWidth -info --info",
     ID "-l --link -gc --getcontrol -g --getcounters -gt --getthroughput"},
    {"c2c", "-s --status -e --errorCounters -gLowPwrInfo --getLowPowerInfo", ID "-l --link"},
    {"mig",
     "-lgip --list-gpu-instance-profiles -lgipp --list-gpu-instance-possible-placements -lgi "
     "--list-gpu-instances -lcip --list-compute-instance-profiles -lcipp "
     "--list-compute-instance-possible-placements -lci --list-compute-instances",
     ID "-gi --gpu-instance-id -ci --compute-instance-id"},
    {"drain", "-q --query", "-p --pciid"},
    {"clocks", "--sync-boost-list", ID},
    {"vgpu",
     "-q --query -s --supported -c --creatable -v --verbose -m --migrationcap -ss --schedulerstate "
     "-sc --schedulercaps -ghm --get-heterogeneous-mode",
     ID "--query-accounted-apps --format",
     "-l --loop -u --utilization -p --pmon -es --encodersessions -fs --fbcsessions -sl "
     "--schedulerlogs"},
    {"compute-policy", "-l --list", ID},
    {"boost-slider", "-l --list", ID},
    {"conf-compute",
     "-q --query-conf-compute -gc --get-cpu-caps -gg --get-gpus-caps -d --get-devtools-mode -e "
     "--get-environment -f --get-cc-feature -gm --get-mem-size-info -grs --get-gpus-ready-state "
     "-mgm --get-multigpu-mode -gkr --get-key-rotation-threshold-info",
     ID},
    {"gpm", "-g --get-stream-state", ID},
    {"pci", "-gErrCnt --getErrorCounters -gCnt --getCounters", ID},
    {"power-smoothing", "-q --query -ppd --print-profile-definitions", ID},
    {"power-profiles", "-l --list -ld --list-detailed -gr --get-requested -ge --get-enforced", ID},
    {"prm", "-l --list", ID},
    {"soc", "", ""},
    {"rusd", "", ID},
    {"daemon", "", ""},
};

static const Subcommand *find_subcommand(const char *word)
{
    TABLE_EACH (subcommand, subcommands)
        if (word && text_equal(word, subcommand->name))
            return subcommand;
    return NULL;
}

bool smi_knows_word(const char *word)
{
    return find_subcommand(word) || flags_include(changing, word) ||
           flags_include(main_command.switches, word) || flags_include(main_command.valued, word);
}

static SmiJudgement blame(const Subcommand *command, const char *word)
{
    bool is_known = command == &main_command && flags_include(changing, word);
    SmiJudgement judgement = {is_known ? SMI_CHANGES : SMI_MAY_CHANGE};
    text_format(judgement.culprit, sizeof judgement.culprit, "%s%s%s", command->name,
                *command->name && *word ? " " : "", word);
    return judgement;
}

static bool asks_for_one_sample(char **words)
{
    static const Flag count[] = {{"-c --count", "N"}, {0}};
    FlagReader reader = {count, words};
    for (int id; (id = flags_next(&reader)) != FLAGS_ENDED;)
        if (id == 0)
            return text_equal(reader.value, "1");
    return false;
}

SmiJudgement smi_judge(char **words)
{
    const Subcommand *command = find_subcommand(*words);
    words += command != NULL;
    command = command ? command : &main_command;
    if (text_equal(command->name, "daemon") && !*words) /* which starts one */
        return blame(command, "");

    enum {
        LOOPING
    };
    const Flag flags[] = {
        [LOOPING] = {command->looping ? command->looping : "", "[VALUE]"},
        {command->switches},
        {command->valued, "VALUE"},
        FLAG_HELP,
        {0},
    };
    bool loops = command->always_loops && !asks_for_one_sample(words);
    FlagReader reader = {flags, words};
    for (int id; command->switches && (id = flags_next(&reader)) != FLAGS_ENDED;) {
        if (id == FLAGS_UNKNOWN || id == FLAGS_TAKES_NO_VALUE)
            return blame(command, reader.name);
        if (reader.value && reader.value[0] == '-') /* which nvidia-smi may take for a flag */
            return blame(command, reader.value);
        loops |= id == LOOPING;
    }
    return (SmiJudgement){loops ? SMI_READS_IN_A_LOOP : SMI_READS_ONCE};
}
