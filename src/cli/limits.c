#include "cli/limits.h"

#include "codec/summary_json.h"
#include "codec/summary_tree.h"
#include "model/summary/limit.h"
#include "view/report/figures.h"

bool limits_check_usage(const Options *options, bool has_two_runs, Error *error)
{
    Limit limit;
    ARRAY_EACH (text, options->limits)
        if (!limit_parse(&limit, *text, has_two_runs, error))
            return false;
    return true;
}

/* With all its digits, as it may be only just over the limit. */
static Worded word(UnitId unit, double number)
{
    Worded worded;
    Formatted digits = format_decimal(number, unit == UNIT_BYTES ? 0 : 3);
    if (unit == UNIT_BYTES)
        text_format(worded.text, sizeof worded.text, "%s (%s)", digits.text,
                    format_bytes_in_words(number).text);
    else
        text_copy(worded.text, sizeof worded.text, digits.text);
    return worded;
}

/* A figure that is within its limit may have passed it while it was not read. */
static bool is_partial(const char *text, const json_t *summary, const FigureKey *figure,
                       const char *when)
{
    double percent = summary_tree_unknown_percent(summary, figure);
    if (percent > UNKNOWN_TOLERATED_PERCENT)
        console_complain("failed: %s cannot be judged, as the figure is partly unknown%s: readings "
                         "for it were missing for %.0f%% of the time",
                         text, when, percent);
    return percent > UNKNOWN_TOLERATED_PERCENT;
}

static bool fails(const char *text, const json_t *before, const json_t *after)
{
    Limit limit;
    if (!limit_parse(&limit, text, before, &(Error){0}))
        return true;
    const char *key = limit.figure->key;
    UnitId unit = limit.figure->unit;
    before = summary_tree_phase(before, limit.phase);
    after = summary_tree_phase(after, limit.phase);
    Value old = summary_tree_figure(before, limit.figure);
    Value fresh = summary_tree_figure(after, limit.figure);
    Value subject = limit_subject(&limit, old, fresh);

    if (!value_known(subject))
        console_complain("failed: %s cannot be judged, as the figure is unknown%s: %s", text,
                         value_known(fresh) ? " before" : "",
                         summary_tree_explain_unknown(value_known(fresh) ? before : after, key));
    else if (!limit_is_passed(&limit, subject.number))
        return is_partial(text, after, limit.figure, "") ||
               (limit.kind != LIMIT_ON_FIGURE && is_partial(text, before, limit.figure, " before"));
    else if (limit.kind == LIMIT_ON_FIGURE)
        console_complain("failed: %s holds, as it is %s", text, word(unit, fresh.number).text);
    else
        console_complain("failed: %s holds, as it went from %s to %s", text,
                         word(unit, old.number).text, word(unit, fresh.number).text);
    return true;
}

ErrorKind limits_judge(const Options *options, const json_t *before, const json_t *after)
{
    bool any_fails = false;
    ARRAY_EACH (text, options->limits)
        any_fails |= fails(*text, before, after);
    return any_fails ? ERROR_NOT_WELL : ERROR_NONE;
}

ErrorKind limits_judge_summary(const Options *options, const Summary *summary)
{
    json_t *tree = options->limits.count ? summary_json_tree(summary) : NULL;
    ErrorKind result = limits_judge(options, NULL, tree);
    json_decref(tree);
    return result;
}
