#include "codec/hosts/groups.h"

#include <ctype.h>

enum {
    MOST_LEVELS = 8 /* which also ends a circle */
};

bool host_groups_begin_section(HostGroups *groups, const char *line)
{
    if (*line != '[' || !(isalpha((unsigned char)line[1]) || line[1] == '_'))
        return false;
    char name[HOST_TARGET_SIZE];
    size_t length = strcspn(line + 1, ":]");
    static const char *const endings[] = {
        [SECTION_HOSTS] = "]", [SECTION_VARS] = ":vars]", [SECTION_CHILDREN] = ":children]"};
    size_t section = span_position(span_of(line + 1 + length), endings, COUNT_OF(endings));
    if (section == COUNT_OF(endings))
        return false;
    text_copy_span(name, sizeof name, (Span){line + 1, length});
    groups->section = (InventorySection)section;
    groups->current = key_text(name);
    return true;
}

bool host_groups_read_line(HostGroups *groups, const char *line, UnusedSettings *unused,
                           Error *error)
{
    size_t position = index_find(&groups->positions, KEY(groups->current));
    if (position == INDEX_NONE) {
        position = groups->list.count;
        if (position == HOST_LIST_MOST)
            return error_set(error, ERROR_USAGE, "it is past the limit of %d groups",
                             HOST_LIST_MOST);
        if (!ARRAY_ADD(groups->list, (HostGroup){groups->current}))
            return error_out_of_memory(error);
        index_add(&groups->positions, KEY(groups->current), position);
    }
    Span key, value;
    if (groups->section == SECTION_CHILDREN)
        index_add(&groups->parents, KEY(key_text(line)), position);
    else if (host_setting_split(span_of(line), &key, &value))
        return host_setting_apply(&groups->list.items[position].access, key, value, unused, error);
    return true;
}

void host_groups_pass_on(const HostGroups *groups, uint64_t name, HostAccess *access)
{
    size_t position = index_find(&groups->positions, KEY(name));
    for (int level = 0; level < MOST_LEVELS; level++) {
        if (position != INDEX_NONE)
            host_access_inherit(access, &groups->list.items[position].access);
        position = index_find(&groups->parents, KEY(name));
        if (position == INDEX_NONE)
            return;
        name = groups->list.items[position].name;
    }
}

void host_groups_pass_on_all(const HostGroups *groups, HostAccess *access)
{
    host_groups_pass_on(groups, key_text("all"), access);
}

void host_groups_free(HostGroups *groups)
{
    ARRAY_FREE(groups->list);
    index_free(&groups->positions);
    index_free(&groups->parents);
}
