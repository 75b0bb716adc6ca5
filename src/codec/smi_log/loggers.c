#include "codec/smi_log/loggers.h"

Logger *loggers_find(const LoggerTable *loggers, const char *label)
{
    size_t position = index_find(&loggers->labels, KEY(key_text(label)));
    return position == INDEX_NONE ? NULL : &loggers->list.items[position];
}

Logger *loggers_make(LoggerTable *loggers, const char *label)
{
    Logger *logger = loggers_find(loggers, label);
    if (logger || loggers->list.count > LOG_MOST_HOSTS)
        return logger;
    logger = ARRAY_PUSH(loggers->list);
    if (logger)
        index_add(&loggers->labels, KEY(key_text(label)), loggers->list.count - 1);
    return logger;
}

LogHeader *loggers_header_of(const LoggerTable *loggers, Logger *logger)
{
    Logger *owner = logger && logger->header.columns.count ? logger
                    : loggers->list.count                  ? &loggers->list.items[loggers->latest]
                                                           : NULL;
    return owner && owner->header.columns.count ? &owner->header : NULL;
}

/* It takes the place of its equal, or else of the last that never had a row. */
static void keep_earlier(LoggerTable *loggers, const LogHeader *header)
{
    EarlierHeader *earlier = loggers->earlier;
    size_t place = LOG_MOST_EARLIER_HEADERS - 1;
    for (size_t i = 0; i < LOG_MOST_EARLIER_HEADERS; i++)
        place = earlier[i].header.has_rows ? place : i;
    for (size_t i = 0; i < LOG_MOST_EARLIER_HEADERS; i++)
        place = earlier[i].header.hash == header->hash ? i : place;
    for (; place; place--)
        SWAP(earlier[place], earlier[place - 1]);

    __auto_type columns = earlier->header.columns;
    columns.count = 0;
    ARRAY_EACH (column, header->columns)
        ARRAY_ADD(columns, *column);
    *earlier = (EarlierHeader){*header, loggers->form};
    earlier->header.columns = columns;
}

void loggers_take_header(LoggerTable *loggers, Logger *logger, LogHeader *header, PrefixForm form)
{
    const LogHeader *replaced = loggers_header_of(loggers, NULL);
    if (replaced && (replaced->hash != header->hash || !prefix_forms_equal(form, loggers->form)))
        keep_earlier(loggers, replaced);
    SWAP(logger->header, *header);
    loggers->latest = (size_t)(logger - loggers->list.items);
    loggers->form = form;
}

void loggers_free(LoggerTable *loggers)
{
    ARRAY_EACH (logger, loggers->list)
        ARRAY_FREE(logger->header.columns);
    TABLE_EACH (earlier, loggers->earlier)
        ARRAY_FREE(earlier->header.columns);
    ARRAY_FREE(loggers->list);
    index_free(&loggers->labels);
}
