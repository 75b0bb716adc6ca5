#include "codec/summary_tree.h"

#include "model/snapshot/snapshot.h"

json_t *summary_tree_parse(Span text, const char *path, Error *error)
{
    json_error_t flaw;
    json_t *tree = json_loadb(text.start ? text.start : "", text.length, 0, &flaw);
    if (!tree)
        error_set(error, ERROR_FAILURE,
                  "%s is neither a recording nor a summary's JSON (line %d: %s)", path, flaw.line,
                  flaw.text);
    else if (!value_known(tree_number(tree, "samples")) ||
             !value_known(tree_number(tree, "seconds")))
        error_set(error, ERROR_FAILURE,
                  "%s is JSON, but not a summary of 'warptop run --summary' or 'report --json'",
                  path);
    else if (value_or_nan(tree_number(tree, "schema")) > SNAPSHOT_SCHEMA)
        error_set(error, ERROR_FAILURE,
                  "%s is in a newer format than this warptop's; upgrade warptop", path);
    if (!error->kind)
        return tree;
    json_decref(tree);
    return NULL;
}

Value tree_number(const json_t *record, const char *key)
{
    const json_t *number = json_object_get(record, key);
    return json_is_number(number) ? value_number(json_number_value(number)) : (Value){0};
}

const char *tree_text(const json_t *record, const char *key)
{
    const char *text = json_string_value(json_object_get(record, key));
    return text ? text : "";
}

const json_t *summary_tree_phase(const json_t *summary, const char *name)
{
    return *name ? json_object_get(json_object_get(summary, "phases"), name) : summary;
}

bool summary_tree_has_finding(const json_t *summary, const char *kind)
{
    size_t position;
    const json_t *finding;
    json_array_foreach (json_object_get(summary, "findings"), position, finding)
        if (text_equal(tree_text(finding, "kind"), kind))
            return true;
    return false;
}

void summary_tree_drop_findings(json_t *summary, FindingKinds kinds)
{
    json_t *findings = json_object_get(summary, "findings");
    for (size_t position = json_array_size(findings); position-- > 0;) {
        Span kind = span_of(tree_text(json_array_get(findings, position), "kind"));
        if (kinds_include(kinds, (int)unit_position_of(unit_get(UNIT_FINDING_KIND), kind)))
            json_array_remove(findings, position);
    }
}

Value summary_tree_figure(const json_t *summary, const FigureKey *figure)
{
    bool needs_samples = text_position("gap_seconds|processes_left_out", "|", figure->key) >= 0;
    return needs_samples && !value_true(tree_number(summary, "samples"))
               ? (Value){0}
               : tree_number(summary, figure->key);
}

double summary_tree_unknown_percent(const json_t *summary, const FigureKey *figure)
{
    if (!figure->unknown_key)
        return 0;
    double in_samples = MAX(value_or_nan(tree_number(summary, figure->unknown_key)), 0);
    double gaps = value_or_nan(tree_number(summary, "gap_seconds")) /
                  value_or_nan(tree_number(summary, "seconds"));
    return in_samples +
           (*tree_text(summary, "command") && gaps > 0 ? gaps * (100 - in_samples) : 0);
}

const char *summary_tree_explain_unknown(const json_t *summary, const char *key)
{
    if (!summary)
        return "there is no such phase";
    if (!json_object_get(summary, key))
        return "the warptop that wrote that summary did not give it";
    if (text_equal(key, "exit_code"))
        return "no command's end was recorded";
    if (text_starts_with(key, "kernel_") || text_starts_with(key, "copied_") ||
        text_starts_with(key, "communication_"))
        return "no kernels were traced, which takes 'warptop run --kernels'";
    if (!value_true(tree_number(summary, "samples")))
        return "no sample was taken, as when there is no driver";
    if (summary_tree_has_finding(summary, "gpu_unused"))
        return "no GPU use was seen";
    if (!json_array_size(json_object_get(summary, "processes")))
        return "no process was seen on a GPU";
    return "the driver did not give the readings for it";
}
