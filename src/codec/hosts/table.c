#include "codec/hosts/table.h"

#include "codec/cells.h"

#define ADDRESS_TITLES "ip ipaddress ipv4 ipv6"

static void split(Cells *cells, Buffer *copy, Span line, char separator)
{
    buffer_clear(copy);
    buffer_add(copy, line.start, line.length);
    cells->count = 0;
    if (copy->length)
        cells_split(cells, copy->data, separator, 0);
}

static bool is_title(const char *cell, const char *titles)
{
    char simple[32];
    cell_simplify(simple, sizeof simple, cell);
    return host_setting_is(span_of(simple), titles);
}

/* Among words with only blanks between them, "host" may as well be one. */
bool host_table_begin(HostTable *table, Span line)
{
    char separator = ' ';
    for (const char *known = "\t;,"; *known; known++)
        if (memchr(line.start, *known, line.length))
            separator = *known;
    Cells cells;
    split(&cells, &table->scratch, line, separator);

    bool is_table = separator != ' ' && cells.count > 1;
    for (size_t i = 0; i < cells.count; i++)
        is_table |= is_title(cells.items[i], "user port address status");
    const char *const choices[] = {"hostname hostnames nodelist nodename",
                                   is_table ? "host hosts name node" : "",
                                   is_table ? "address " ADDRESS_TITLES : ""};
    TABLE_EACH (titles, choices) {
        for (size_t i = 0; i < cells.count && !memchr(line.start, '=', line.length); i++) {
            if (is_title(cells.items[i], *titles)) {
                *table = (HostTable){table->titles, separator, i, cells.count, table->scratch};
                buffer_add(&table->titles, line.start, line.length);
                return true;
            }
        }
    }
    return false;
}

bool host_table_read_line(HostTable *table, Span line, Span *hosts, HostAccess *access,
                          UnusedSettings *unused, Error *error)
{
    Buffer copy = {0};
    Cells titles;
    Cells cells;
    split(&titles, &copy, span_of(buffer_text(&table->titles)), table->separator);
    split(&cells, &table->scratch, line, table->separator);
    *hosts = span_of(table->host_column < cells.count ? cells.items[table->host_column] : "");
    bool ok =
        hosts->length || error_set(error, ERROR_USAGE, "it has no name in the column of hosts");
    for (size_t i = 0; ok && i < MIN(titles.count, cells.count); i++) {
        const char *key = is_title(titles.items[i], ADDRESS_TITLES) ? "address" : titles.items[i];
        if (i != table->host_column && *key && *cells.items[i])
            ok = host_setting_apply(access, span_of(key), span_of(cells.items[i]), unused, error);
    }
    buffer_free(&copy);
    return ok;
}

void host_table_free(HostTable *table)
{
    buffer_free(&table->titles);
    buffer_free(&table->scratch);
}
