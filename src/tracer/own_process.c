#include "tracer/own_process.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    char name[16];
    char state;
    uint64_t thread_count, start_ticks;
} OwnStat;

/* The fields are numbered as in proc(5), where the name is the second. */
static const char *field(const char *name_end, int number)
{
    const char *space = name_end;
    for (int i = 2; space && i < number; i++)
        space = strchr(space + 1, ' ');
    return space ? space + 1 : "";
}

static OwnStat read_stat(void)
{
    OwnStat stat = {0};
    int fd = open("/proc/self/stat", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return stat;
    char text[1024];
    ssize_t length = read(fd, text, sizeof text - 1);
    close(fd);
    text[MAX(length, 0)] = '\0';

    const char *name = strchr(text, '('), *name_end = strrchr(text, ')');
    if (!name || !name_end)
        return stat;
    snprintf(stat.name, sizeof stat.name, "%.*s", (int)(name_end - name - 1), name + 1);
    stat.state = *field(name_end, 3);
    stat.thread_count = strtoull(field(name_end, 20), NULL, 10);
    stat.start_ticks = strtoull(field(name_end, 22), NULL, 10);
    return stat;
}

/* Only small numbers are taken, so that no secret is copied because its name looks right. */
static bool may_give_rank(const char *entry)
{
    static const char *const words[] = {"RANK",         "WORLD_",        "LOCAL_SIZE",
                                        "PMI_SIZE",     "SLURM_PROCID",  "SLURM_LOCALID",
                                        "SLURM_NTASKS", "STEP_NUM_TASKS"};
    static const char torchrun_marker[] = "TORCHELASTIC_RUN_ID=";
    if (strncmp(entry, torchrun_marker, strlen(torchrun_marker)) == 0)
        return strlen(entry) < 256;

    const char *equals = strchr(entry, '=');
    size_t digits = equals ? strspn(equals + 1, "0123456789") : 0;
    if (digits == 0 || digits > 7 || equals[1 + digits] != '\0')
        return false;
    TABLE_EACH (word, words)
        if (strstr(entry, *word))
            return true;
    return false;
}

static void copy_launcher_variables(char *out, size_t room)
{
    for (char **entry = environ; entry && *entry; entry++) {
        size_t size = strlen(*entry) + 1;
        if (size < room && may_give_rank(*entry)) {
            out = mempcpy(out, *entry, size);
            room -= size;
        }
    }
}

void own_process_describe(TraceHeader *header)
{
    OwnStat own = read_stat();
    header->pid = getpid();
    header->start_ticks = own.start_ticks;
    memcpy(header->program, own.name, sizeof header->program);
    struct stat namespace;
    if (stat("/proc/self/ns/pid", &namespace) == 0)
        header->pid_namespace = namespace.st_ino;
    copy_launcher_variables(header->launcher_variables, sizeof header->launcher_variables);
}

bool own_process_is_down_to(unsigned thread_count)
{
    OwnStat own = read_stat();
    return own.state == 'Z' && own.thread_count <= thread_count + 1;
}
