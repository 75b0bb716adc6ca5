/* The numbers in a log's cells, and their units, also as spreadsheets rewrite them. */
#pragma once

#include "model/schema/unit.h"

/* From the unit that a title or a cell names to its metric's own: times `scale`, plus `offset`. */
typedef struct {
    double scale, offset;
} Conversion;

/* Takes a name from cell_simplify, which is empty for nvidia-smi's usual unit. False if it is none
 * of them.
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
