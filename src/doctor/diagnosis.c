#include "doctor/diagnosis.h"

#include "base/utf8.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    LONGEST_TEXT = 1024
};

const char *diagnosis_text(Diagnosis *diagnosis, const char *raw)
{
    char clean[LONGEST_TEXT];
    size_t length = utf8_clean(clean, sizeof clean, raw, strlen(raw));
    const char *copy = arena_copy(&diagnosis->text, clean, length);
    return copy ? copy : "(out of memory)";
}

void diagnosis_add(Diagnosis *diagnosis, const char *name, Verdict verdict, const char *cure,
                   const char *format, ...)
{
    char message[LONGEST_TEXT];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    ARRAY_ADD(diagnosis->checks, (Check){name, verdict, diagnosis_text(diagnosis, message),
                                         cure ? diagnosis_text(diagnosis, cure) : NULL});
}

Verdict diagnosis_worst(const Diagnosis *diagnosis)
{
    Verdict worst = VERDICT_OK;
    ARRAY_EACH (check, diagnosis->checks)
        worst = MAX(worst, check->verdict);
    return worst;
}

void diagnosis_free(Diagnosis *diagnosis)
{
    ARRAY_FREE(diagnosis->checks);
    ARRAY_FREE(diagnosis->cuda_devices);
    arena_free(&diagnosis->text);
}
