/* Kernels' names, one a line, after a byte that gives the width. */
#include "base/index.h"
#include "base/utf8.h"
#include "fuzz.h"
#include "model/kernels/short_names.h"
#include "view/text/line.h"

enum {
    MOST_NAMES = 32,
    LEAST_WIDTH = 16
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!size)
        return 0;
    int width = LEAST_WIDTH + data[0] % 100;
    char *text = fuzz_text(data + 1, size - 1);
    char *names[MOST_NAMES];
    size_t count = 0;
    Index seen = {0};
    const char *rest = text;
    for (Span line; count < MOST_NAMES && text_next_token(&rest, "\n", &line);) {
        char clean[4096];
        utf8_clean(clean, sizeof clean, line.start, line.length);
        if (index_add(&seen, KEY(key_text(clean)), 0))
            names[count++] = strdup(clean);
    }

    const char *short_names[MOST_NAMES];
    Arena texts = {0};
    kernel_names_shorten((const char *const *)names, count, width, &texts, short_names);
    index_clear(&seen);
    for (size_t i = 0; i < count; i++) {
        char clean[4096];
        utf8_clean(clean, sizeof clean, short_names[i], strlen(short_names[i]));
        REQUIRE(text_equal(clean, short_names[i]) && text_width(clean) <= width);
        REQUIRE(index_add(&seen, KEY(key_text(clean)), 0));
        free(names[i]);
    }
    arena_free(&texts);
    index_free(&seen);
    free(text);
    return 0;
}
