#include "compat/smi/log_form.h"

#include "base/text.h"

enum {
    INDENT = 4
};

/* Snapshots hold no control characters, so this leaves two more that XML forbids. */
static void add_escaped(Buffer *out, const char *text)
{
    static const char *const escapes[][2] = {
        {"&", "&amp;"},
        {"<", "&lt;"},
        {">", "&gt;"},
        {"\"", "&quot;"},
        {"\xEF\xBF\xBE", "\xEF\xBF\xBD"},
        {"\xEF\xBF\xBF", "\xEF\xBF\xBD"},
    };
    while (*text) {
        size_t i = 0;
        while (i < COUNT_OF(escapes) && !text_starts_with(text, escapes[i][0]))
            i++;
        if (i < COUNT_OF(escapes)) {
            buffer_add_text(out, escapes[i][1]);
            text += strlen(escapes[i][0]);
        } else {
            buffer_add_char(out, *text++);
        }
    }
}

static void open_tag(const SmiForm *form, const char *slash, const char *tag)
{
    buffer_add_repeated(form->out, '\t', (size_t)form->nesting);
    buffer_printf(form->out, "<%s%s", slash, tag);
}

void smi_form_begin(SmiForm *form, SmiPlace place, const char *id)
{
    if (!form->is_xml && place.label)
        buffer_printf(form->out, "%*s%s%s%s\n", place.depth * INDENT, "", place.label,
                      id ? " " : "", id ? id : "");
    if (!form->is_xml || !place.tag)
        return;
    open_tag(form, "", place.tag);
    if (id) {
        buffer_add_text(form->out, " id=\"");
        add_escaped(form->out, id);
    }
    buffer_add_text(form->out, id ? "\">\n" : ">\n");
    form->nesting++;
}

void smi_form_end(SmiForm *form, SmiPlace place)
{
    if (!form->is_xml || !place.tag)
        return;
    form->nesting--;
    open_tag(form, "/", place.tag);
    buffer_add_text(form->out, ">\n");
}

void smi_form_add(SmiForm *form, SmiPlace place, const char *value)
{
    int indent = place.depth * INDENT;
    if (!form->is_xml && place.label)
        buffer_printf(form->out, "%*s%-*s: %s\n", indent, "", form->colon - indent, place.label,
                      value);
    if (!form->is_xml || !place.tag)
        return;
    open_tag(form, "", place.tag);
    buffer_add_char(form->out, '>');
    add_escaped(form->out, value);
    buffer_printf(form->out, "</%s>\n", place.tag);
}
