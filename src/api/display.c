#include "view/report/display.h"
#include "api/api.h"
#include "view/text/line.h"

#include <locale.h>

warptop_code warptop_display(const char *json, warptop_format format, char **text)
{
    *text = NULL;
    json_t *document = json ? json_loads(json, JSON_DECODE_INT_AS_REAL, NULL) : NULL;
    if (!json_is_object(document) || (format != WARPTOP_TEXT && format != WARPTOP_HTML)) {
        json_decref(document);
        return api_fail(WARPTOP_ERROR_USAGE,
                        "give a JSON object, and WARPTOP_TEXT or WARPTOP_HTML");
    }

    /* Widths and decimal points must not follow the caller's locale. This is for one thread alone.
     */
    locale_t own = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t callers = uselocale(own);
    Buffer out = {0};
    line_set_unicode(true);
    display_write(&out, document, format == WARPTOP_HTML);
    uselocale(callers);
    if (own)
        freelocale(own);
    json_decref(document);

    if (out.failed) {
        buffer_free(&out);
        return api_out_of_memory();
    }
    *text = out.data;
    return WARPTOP_OK;
}

void warptop_text_free(char *text)
{
    free(text);
}
