#include "codec/stack_summary_json.h"

#include "codec/json.h"
#include "model/summary/keep.h"

static void put_place(Buffer *out, const KeptPlace *place)
{
    json_pair_if_any(out, "file", place->file);
    json_field(out, "line", UNIT_ID, place->line);
    json_pair_if_any(out, "function", place->function);
    json_pair_if_any(out, "call", place->call);
}

static void write_idle_places(Buffer *out, const char *key, const IdlePlaces *places)
{
    json_key(out, key);
    json_open(out, '[');
    ARRAY_EACH (idle, places->list) {
        json_open(out, '{');
        put_place(out, &idle->place);
        json_field(out, "seconds", UNIT_SECONDS, value_number(idle->seconds));
        json_field(out, "share_percent", UNIT_PERCENT, idle_places_percent(places, idle));
        json_close(out, '}');
    }
    json_close(out, ']');
}

static void write_numbers(Buffer *out, const char *key, const Numbers *numbers)
{
    json_key(out, key);
    json_open(out, '[');
    ARRAY_EACH (number, *numbers)
        json_number(out, *number, 0);
    json_close(out, ']');
}

static void write_last_group(Buffer *out, const LastGroup *group)
{
    json_open(out, '{');
    write_numbers(out, "ranks", &group->ranks);
    write_numbers(out, "pids", &group->pids);
    json_field(out, "is_worker", UNIT_BOOLEAN, value_number(group->at.of_workers));
    put_place(out, &group->at.place);
    json_field(out, "state", UNIT_PROCESS_STATE, group->at.state);
    json_field(out, "waits_for", UNIT_WAIT, group->at.waits_for);
    json_field(out, "hung", UNIT_BOOLEAN, value_number(group->at.was_hung));
    json_field(out, "time", UNIT_TIME, value_number(group->at.seen.time));
    json_field(out, "seconds", UNIT_SECONDS, value_number(group->at.seen.seconds));
    json_close(out, '}');
}

void stack_summary_json_write(Buffer *out, const StackSummary *stacks)
{
    json_open(out, '{');
    json_field(out, "idle_seconds", UNIT_SECONDS,
               stacks->any_was_read ? value_number(stacks->own.seconds) : (Value){0});
    json_field(out, "unknown_seconds", UNIT_SECONDS, value_number(stacks->unknown_seconds));
    write_idle_places(out, "idle_places", &stacks->own);
    json_field(out, "worker_seconds", UNIT_SECONDS,
               stacks->any_was_read ? value_number(stacks->workers.seconds) : (Value){0});
    write_idle_places(out, "worker_places", &stacks->workers);
    json_key(out, "last_places");
    json_open(out, '[');
    ARRAY_EACH (group, stacks->groups)
        write_last_group(out, group);
    json_close(out, ']');
    json_pair_if_any(out, "unread_reason", stacks->unread_reason);
    json_pair_if_any(out, "unread_cure", stacks->unread_cure);
    json_close(out, '}');
}

static Value text_at(const json_t *object, const char *key)
{
    return value_text(json_string_value(json_object_get(object, key)));
}

/* All of them are counts or seconds, and fit an int. */
static Value number_of(const json_t *json)
{
    double number = json_number_value(json);
    return json_is_number(json) && number >= 0 && number <= INT32_MAX ? value_number(number)
                                                                      : (Value){0};
}

static Value number_at(const json_t *object, const char *key)
{
    return number_of(json_object_get(object, key));
}

static Value choice_at(const json_t *object, const char *key, UnitId id)
{
    const Unit *unit = unit_get(id);
    size_t choice = unit_position_of(unit, span_of(value_text_or(text_at(object, key), "")));
    return choice < unit->name_count ? value_number((double)choice) : (Value){0};
}

static KeptPlace read_place(const json_t *object)
{
    return kept_place_of(&(Stack){.file = text_at(object, "file"),
                                  .line = number_at(object, "line"),
                                  .function = text_at(object, "function"),
                                  .call = text_at(object, "call")});
}

static void read_idle_places(IdlePlaces *places, const json_t *list, Value seconds)
{
    places->seconds = seconds.number;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *idle = json_array_get(list, i);
        ARRAY_ADD(places->list, (IdlePlace){read_place(idle), number_at(idle, "seconds").number});
    }
}

static void read_numbers(Numbers *numbers, const json_t *list)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        ARRAY_ADD(*numbers, value_int(number_of(json_array_get(list, i))));
    numbers_settle(numbers);
}

static void read_last_group(LastGroups *groups, const json_t *object)
{
    LastGroup *group = ARRAY_PUSH(*groups);
    if (!group)
        return;
    group->at = (LastPlace){
        .of_workers = json_is_true(json_object_get(object, "is_worker")),
        .was_hung = json_is_true(json_object_get(object, "hung")),
        .place = read_place(object),
        .state = choice_at(object, "state", UNIT_PROCESS_STATE),
        .waits_for = choice_at(object, "waits_for", UNIT_WAIT),
        .seen.seconds = number_at(object, "seconds").number,
    };
    read_numbers(&group->ranks, json_object_get(object, "ranks"));
    read_numbers(&group->pids, json_object_get(object, "pids"));
}

void stack_summary_json_read(StackSummary *stacks, const json_t *object)
{
    stacks->any_was_read = value_known(number_at(object, "idle_seconds"));
    stacks->unknown_seconds = number_at(object, "unknown_seconds").number;
    read_idle_places(&stacks->own, json_object_get(object, "idle_places"),
                     number_at(object, "idle_seconds"));
    read_idle_places(&stacks->workers, json_object_get(object, "worker_places"),
                     number_at(object, "worker_seconds"));
    const json_t *groups = json_object_get(object, "last_places");
    for (size_t i = 0; i < json_array_size(groups); i++)
        read_last_group(&stacks->groups, json_array_get(groups, i));
    KEEP_TEXT(stacks->unread_reason, text_at(object, "unread_reason"));
    KEEP_TEXT(stacks->unread_cure, text_at(object, "unread_cure"));
}
