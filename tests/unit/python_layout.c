/* Compares our layout of a CPython with its headers. tests/program/test_python_stacks.py compiles
 * it for each version. */
#if __has_include(<Python.h>) /* which the linter does not have */
#define Py_BUILD_CORE 1
#include <Python.h>
#include <frameobject.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe.h>
#elif PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
#endif

#include "probe/stacks/python/layout.h"

#ifdef Py_GIL_DISABLED
#define SUFFIX "t"
#else
#define SUFFIX ""
#endif

#define CHECK(ours, theirs) check(#ours, ours, theirs)
#define MEMBER(ours, Type, member) CHECK(layout->ours, offsetof(Type, member))

static const PythonLayout *layout;

static void check(const char *name, size_t ours, size_t theirs)
{
    if (ours != theirs)
        printf("%s is %zu, and should be %zu\n", name, ours, theirs);
}

static void check_threads(void)
{
    MEMBER(runtime.interpreters_head, _PyRuntimeState, interpreters.head);
    MEMBER(runtime.main_interpreter, _PyRuntimeState, interpreters.main);
    MEMBER(runtime.main_thread, _PyRuntimeState, main_thread);
    MEMBER(thread.next, PyThreadState, next);
    MEMBER(thread.thread_id, PyThreadState, thread_id);
#if PY_MINOR_VERSION <= 10
    MEMBER(interpreter.threads_head, PyInterpreterState, tstate_head);
    MEMBER(thread.frame, PyThreadState, frame);
#else
    MEMBER(interpreter.threads_head, PyInterpreterState, threads.head);
    MEMBER(thread.native_thread_id, PyThreadState, native_thread_id);
#if PY_MINOR_VERSION <= 12
    MEMBER(thread.frame, PyThreadState, cframe);
    MEMBER(thread.frame_in_cframe, _PyCFrame, current_frame);
#else
    MEMBER(thread.frame, PyThreadState, current_frame);
#endif
#endif
}

#if PY_MINOR_VERSION <= 10
static void check_frames(void)
{
    MEMBER(frame.previous, PyFrameObject, f_back);
    MEMBER(frame.code, PyFrameObject, f_code);
    MEMBER(frame.globals, PyFrameObject, f_globals);
    MEMBER(frame.instruction, PyFrameObject, f_lasti);
    MEMBER(frame.size, PyFrameObject, f_blockstack);
    MEMBER(code.name, PyCodeObject, co_name);
#if PY_MINOR_VERSION == 9
    MEMBER(frame.state, PyFrameObject, f_executing);
    MEMBER(code.line_table, PyCodeObject, co_lnotab);
#else
    MEMBER(frame.state, PyFrameObject, f_state);
    MEMBER(code.line_table, PyCodeObject, co_linetable);
#endif
}
#else
static void check_frames(void)
{
    MEMBER(frame.previous, _PyInterpreterFrame, previous);
    MEMBER(frame.globals, _PyInterpreterFrame, f_globals);
    MEMBER(frame.owner, _PyInterpreterFrame, owner);
    MEMBER(frame.size, _PyInterpreterFrame, localsplus);
    MEMBER(code.name, PyCodeObject, co_qualname);
    MEMBER(code.line_table, PyCodeObject, co_linetable);
    MEMBER(code.first_traceable, PyCodeObject, _co_firsttraceable);
    MEMBER(code.instructions, PyCodeObject, co_code_adaptive);
    CHECK(OWNED_BY_GENERATOR, FRAME_OWNED_BY_GENERATOR);
    CHECK(OWNED_BY_C, FRAME_OWNED_BY_FRAME_OBJECT + 1);
#if PY_MINOR_VERSION >= 12
    MEMBER(code.version, PyCodeObject, co_version);
#endif
#if PY_MINOR_VERSION <= 12
    MEMBER(frame.code, _PyInterpreterFrame, f_code);
    MEMBER(frame.instruction, _PyInterpreterFrame, prev_instr);
#else
    MEMBER(frame.code, _PyInterpreterFrame, f_executable);
    MEMBER(frame.instruction, _PyInterpreterFrame, instr_ptr);
#endif
#if PY_MINOR_VERSION <= 13
    MEMBER(frame.state, _PyInterpreterFrame, stacktop);
#elif defined Py_GIL_DISABLED
    MEMBER(frame.tlbc_index, _PyInterpreterFrame, tlbc_index);
    MEMBER(code.tlbc, PyCodeObject, co_tlbc);
#endif
}
#endif

static void check_objects(void)
{
    MEMBER(code.filename, PyCodeObject, co_filename);
    MEMBER(code.first_line, PyCodeObject, co_firstlineno);
    MEMBER(object.type, PyObject, ob_type);
    MEMBER(object.size, PyVarObject, ob_size);
    MEMBER(object.size, PyASCIIObject, length);
    MEMBER(object.type_name, PyTypeObject, tp_name);
    MEMBER(object.bytes, PyBytesObject, ob_sval);
    MEMBER(string.state, PyASCIIObject, state);
    MEMBER(string.other_text, PyUnicodeObject, data);
    CHECK(layout->string.ascii_text, sizeof(PyASCIIObject));

    static const PyASCIIObject string = {.state = {.kind = 1, .ascii = 1}};
    uint32_t state;
    memcpy(&state, &string.state, sizeof state);
    CHECK((1 | 16) << layout->string.kind_shift, state);
}

static void check_table(void)
{
#if PY_MINOR_VERSION >= 13
    CHECK(TABLE_FREE_THREADED, offsetof(_PyRuntimeState, debug_offsets.free_threaded));
    CHECK(TABLE_INTERPRETERS_HEAD, offsetof(_Py_DebugOffsets, runtime_state.interpreters_head));
    CHECK(TABLE_THREADS_HEAD, offsetof(_Py_DebugOffsets, interpreter_state.threads_head));
    MEMBER(table.frame, _Py_DebugOffsets, thread_state.current_frame);
    MEMBER(table.native_thread_id, _Py_DebugOffsets, thread_state.native_thread_id);
    MEMBER(table.owner, _Py_DebugOffsets, interpreter_frame.owner);
    MEMBER(table.instructions, _Py_DebugOffsets, code_object.co_code_adaptive);
#endif
}

int main(void)
{
    layout = python_layout_of(PY_MINOR_VERSION, SUFFIX[0]);
    check_threads();
    check_frames();
    check_objects();
    check_table();
    printf("3.%d%s agrees\n", layout->minor, SUFFIX);
    return 0;
}
#endif
