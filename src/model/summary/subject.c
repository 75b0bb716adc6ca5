#include "model/summary/subject.h"

#include "base/utf8.h"
#include "model/commands/secrets.h"

void subject_set_command(Subject *subject, Span words)
{
    char clean[SNAPSHOT_TEXT_LIMIT];
    Buffer masked = {0};
    utf8_clean(clean, sizeof clean, words.start, words.length);
    secrets_mask_command(&masked, clean);
    utf8_clean(subject->command, sizeof subject->command, buffer_text(&masked), masked.length);
    buffer_free(&masked);
}
