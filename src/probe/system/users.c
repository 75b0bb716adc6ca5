#include "probe/system/users.h"

#include "base/format.h"

#include <pwd.h>
#include <string.h>

const char *users_name(Users *users, uid_t uid)
{
    ARRAY_EACH (user, users->known)
        if (user->uid == uid)
            return user->name;

    char storage[4096];
    struct passwd entry;
    struct passwd *found = NULL;
    getpwuid_r(uid, &entry, storage, sizeof storage, &found);
    Formatted digits = format_fixed(uid, 0);
    const char *name = found ? found->pw_name : digits.text;

    name = arena_copy(&users->names, name, strlen(name));
    if (name)
        ARRAY_ADD(users->known, (KnownUser){uid, name});
    return name;
}

void users_free(Users *users)
{
    ARRAY_FREE(users->known);
    arena_free(&users->names);
}
