#include "os/names.h"

#include <pwd.h>
#include <unistd.h>

HostName names_own_host(void)
{
    HostName name = {""};
    gethostname(name.text, sizeof name.text - 1);
    return name;
}

bool names_has_user(const char *name)
{
    return getpwnam(name);
}

const char *names_own_user(void)
{
    const struct passwd *entry = getpwuid(geteuid());
    return entry ? entry->pw_name : NULL;
}
