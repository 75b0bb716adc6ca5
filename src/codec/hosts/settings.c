#include "codec/hosts/settings.h"

#include "base/hash.h"

enum {
    MOST_NAMED = 6,
    SHOWN = 40 /* bytes of a key or a value that a message quotes */
};

bool host_setting_split(Span word, Span *key, Span *value)
{
    const char *sign = memchr(word.start, '=', word.length);
    if (!sign)
        return false;
    *key = (Span){word.start, (size_t)(sign - word.start)};
    *value = (Span){sign + 1, (size_t)(word.start + word.length - sign - 1)};
    return true;
}

bool host_setting_is(Span key, const char *keys)
{
    return text_position_any_case(keys, " ", key) >= 0;
}

static void pass_over(Span key, UnusedSettings *unused)
{
    size_t count = unused->known.count;
    if (count > MOST_NAMED ||
        !index_add(&unused->known, KEY(hash_bytes(HASH_START, key.start, key.length)), 0))
        return;
    key = count < MOST_NAMED ? key : span_of("and more");
    buffer_printf(&unused->names, "%s%.*s", count ? ", " : "", (int)MIN(key.length, SHOWN),
                  key.start);
}

bool host_setting_apply(HostAccess *access, Span key, Span value, UnusedSettings *unused,
                        Error *error)
{
    if (unused->is_in_inventory &&
        !span_starts_with(key, "ansible_")) /* a playbook's own variable */
        return true;
    if (host_setting_is(key, "user username user-name user_name ansible_user ansible_ssh_user")) {
        text_copy_span(access->user, sizeof access->user, value);
    } else if (host_setting_is(key, "ansible_host ansible_ssh_host address ip")) {
        text_copy_span(access->address, sizeof access->address, value);
    } else if (host_setting_is(key, "port ansible_port ansible_ssh_port")) {
        if (value.length > 2 &&
            memcmp(value.start + value.length - 2, ".0", 2) == 0) /* from pandas */
            value.length -= 2;
        if (!parse_index(value, &access->port) || !access->port || access->port > HOST_MOST_PORT)
            return error_set(error, ERROR_USAGE, "'%.*s' is no port", (int)MIN(value.length, SHOWN),
                             value.start);
    } else if (!host_setting_is(
                   key,
                   "slots max_slots max-slots slots_max slots-max count cpu cpus np ppn gpus mics "
                   "ifhn binding boards sockets cores ansible_python_interpreter")) {
        pass_over(key, unused);
    }
    return true;
}

void host_access_inherit(HostAccess *access, const HostAccess *from)
{
    if (!*access->user)
        memcpy(access->user, from->user, sizeof access->user);
    if (!*access->address)
        memcpy(access->address, from->address, sizeof access->address);
    access->port = access->port ? access->port : from->port;
}
