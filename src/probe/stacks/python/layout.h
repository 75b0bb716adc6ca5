/* Where each version of CPython keeps what a stack is read from, on 64-bit Linux. Members are
 * offsets in bytes, named as in CPython. Those that a version lacks are 0. */
#pragma once

#include "base/common.h"

enum {
    LARGEST_STRUCT = 256, /* every member of a thread, frame, code or string lies within this */
    OWNED_BY_GENERATOR = 1,
    OWNED_BY_C = 3, /* this and higher owners mark where C code called Python */

    /* From 3.13, _PyRuntime begins with a table for debuggers, whose start is the same in all. */
    TABLE_FREE_THREADED = 16,
    TABLE_INTERPRETERS_HEAD = 40,
    TABLE_THREADS_HEAD = 72,
};

typedef struct {
    int minor;
    bool is_free_threaded;
    struct {
        uint16_t interpreters_head, main_interpreter, main_thread;
    } runtime;
    struct {
        uint16_t threads_head;
    } interpreter;
    struct {
        uint16_t next, thread_id, native_thread_id;
        uint16_t frame; /* or, in 3.11 and 3.12, the C frame that points to it */
        uint16_t frame_in_cframe;
    } thread;
    struct {
        uint16_t previous, code, globals;
        uint16_t instruction; /* an index up to 3.10, and then an address */
        uint16_t state;       /* f_executing in 3.9, f_state in 3.10, and stacktop up to 3.13 */
        uint16_t owner, tlbc_index;
        uint16_t size; /* as far as it is read */
    } frame;
    struct {
        uint16_t name, filename, line_table, first_line;
        uint16_t version, first_traceable, tlbc, instructions;
    } code;
    struct {
        uint16_t type, size; /* a string's length is where the size of others is */
        uint16_t type_name, bytes;
    } object;
    struct {
        uint16_t state, ascii_text, other_text;
        uint16_t kind_shift; /* in the state: three bits of kind, one of compact, one of ASCII */
    } string;
    struct {
        uint16_t frame, native_thread_id, owner, instructions;
    } table; /* where the table for debuggers repeats those offsets */
} PythonLayout;

/* NULL for a version that is not known. */
const PythonLayout *python_layout_of(int minor, bool is_free_threaded);
