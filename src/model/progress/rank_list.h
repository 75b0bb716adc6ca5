/* Lists of ranks as people write them: 0-1,3-7. */
#pragma once

#include "base/array.h"
#include "base/buffer.h"

typedef ARRAY(int) RankList;

/* Sorts the list, and appends it to the text. */
void rank_list_write(Buffer *out, RankList *ranks);

/* The same after "rank " or "ranks ", and cut short where it is very long. */
void rank_list_word(Buffer *out, RankList *ranks);

/* Appends those in such a text, which may come from another host. */
void rank_list_parse(RankList *ranks, const char *text);
