#include "codec/export/accounts.h"

#include "codec/csv.h"
#include "model/summary/summary_fields.h"

void accounts_csv_write(Buffer *out, const Summary *summary, AccountKind kind)
{
    const Account none = {0};
    Fields fields = account_fields(&none, kind);
    for (const Field *field = fields.items; field->key; field++)
        csv_text(out, field->key);
    csv_end_row(out);
    ARRAY_EACH (account, summary->accounts[kind].list) {
        fields = account_fields(account, kind);
        for (const Field *field = fields.items; field->key; field++)
            csv_value(out, field->unit, field->value);
        csv_end_row(out);
    }
}
