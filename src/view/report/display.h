/* Snapshots and summaries for Python's repr and for notebooks.
 *
 * They come as JSON, because Python keeps them as plain data that can be pickled or sent by a Dask
 * worker. include/warptop.h lists the keys. */
#pragma once

#include "base/buffer.h"

#include <jansson.h>

/* HTML has no script and no style sheet, and takes its text's colour from the page. */
void display_write(Buffer *out, const json_t *document, bool as_html);
