/* Splits the lines of nvidia-smi's logs, and reads their numbers, also as spreadsheets rewrite
 * them.
 */
#pragma once

#include "base/text.h"
#include "model/schema/unit.h"

enum {
    LOG_MOST_CELLS = 512
};

typedef struct {
    char *items[LOG_MOST_CELLS]; /* trimmed and unquoted, within the line that was split */
    size_t count;
} Cells;

/* A `separator` of ' ' stands for any run of blanks. The last of `most` cells has all the rest. */
void cells_split(Cells *cells, char *line, char separator, size_t most);

/* From the unit that a title or a cell names to its metric's own: times `scale`, plus `offset`. */
typedef struct {
    double scale, offset;
} Conversion;

/* Keeps only a text's letters, in lower case, digits, % and /, so that "[MiB]" is "mib". */
void cell_simplify(char *simple, size_t size, const char *text);

/* Takes a simplified name, which is empty for nvidia-smi's usual unit. False if it is none of them.
 */
bool cell_find_unit(const char *name, UnitId unit, Conversion *conversion);

typedef struct {
    double number;
    const char *unit; /* what follows it */

    /* Its mark, where that can only begin decimals; or where it may as well group thousands, as in
     * 19.818. The latter is read as a decimal mark. */
    char decimal_mark, unclear_mark;
} CellNumber;

/* False if the cell does not start with a number. */
bool cell_read_number(const char *cell, CellNumber *result);
