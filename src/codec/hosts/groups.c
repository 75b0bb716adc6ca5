#include "codec/hosts/groups.h"

enum {
    MOST_LEVELS = 8
};

bool host_groups_begin_section(HostGroups *groups, const char *line)
{
    if (*line != '[')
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

static size_t find_or_add(HostGroups *groups, uint64_t name, Error *error)
{
    size_t position = index_find(&groups->positions, KEY(name));
    if (position != INDEX_NONE)
        return position;
    if (groups->list.count == HOST_LIST_MOST)
        error_set(error, ERROR_USAGE, "it is past the limit of %d groups", HOST_LIST_MOST);
    else if (!ARRAY_PUSH(groups->list))
        error_out_of_memory(error);
    else
        index_add(&groups->positions, KEY(name), position = groups->list.count - 1);
    return position;
}

bool host_groups_read_line(HostGroups *groups, const char *line, UnusedSettings *unused,
                           Error *error)
{
    size_t position = find_or_add(groups, groups->current, error);
    if (position == INDEX_NONE)
        return false;
    if (groups->section == SECTION_CHILDREN) {
        size_t child = find_or_add(groups, key_text(line), error);
        return child != INDEX_NONE && (ARRAY_ADD(groups->links, (GroupLink){position, child}) ||
                                       error_out_of_memory(error));
    }
    Span key, value;
    return host_setting_split(span_of(line), &key, &value)
               ? host_setting_apply(&groups->list.items[position], key, value, unused, error)
               : error_set(error, ERROR_USAGE,
                           "it stands among a group's variables, but sets none");
}

void host_groups_settle(HostGroups *groups)
{
    for (int level = 0; level < MOST_LEVELS; level++)
        ARRAY_EACH (link, groups->links)
            if (link->child != link->parent)
                host_access_inherit(&groups->list.items[link->child],
                                    &groups->list.items[link->parent]);
}

void host_groups_pass_on(const HostGroups *groups, uint64_t name, HostAccess *access)
{
    size_t position = index_find(&groups->positions, KEY(name ? name : key_text("ungrouped")));
    if (position != INDEX_NONE)
        host_access_inherit(access, &groups->list.items[position]);
}

void host_groups_pass_on_all(const HostGroups *groups, HostAccess *access)
{
    host_groups_pass_on(groups, key_text("all"), access);
}

void host_groups_free(HostGroups *groups)
{
    ARRAY_FREE(groups->list);
    index_free(&groups->positions);
    ARRAY_FREE(groups->links);
}
