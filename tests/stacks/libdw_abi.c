/* Compiles only if warptop's declarations of libdw and libelf agree with their headers. */
#include "probe/stacks/native/abi.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>

#define SAME(ours, theirs) _Static_assert((long)(ours) == (long)(theirs), #ours)
#define SAME_TYPE(Ours, Theirs) _Static_assert(__builtin_types_compatible_p(Ours, Theirs), #Theirs)
#define SAME_SHAPE(Ours, Theirs)                                                                   \
    SAME(sizeof(Ours), sizeof(Theirs));                                                            \
    SAME(_Alignof(Ours), _Alignof(Theirs))
#define SAME_MEMBER(Ours, Theirs, name)                                                            \
    SAME(offsetof(Ours, name), offsetof(Theirs, name));                                            \
    SAME_TYPE(__typeof__((Ours){0}.name), __typeof__((Theirs){0}.name))

SAME_SHAPE(DwEntry, Dwarf_Die);
SAME_SHAPE(DwAttribute, Dwarf_Attribute);
SAME_SHAPE(DwFileCallbacks, Dwfl_Callbacks);
SAME_MEMBER(DwFileCallbacks, Dwfl_Callbacks, find_elf);
SAME_MEMBER(DwFileCallbacks, Dwfl_Callbacks, find_debuginfo);
SAME_SHAPE(DwThreadCallbacks, Dwfl_Thread_Callbacks);
SAME_MEMBER(DwThreadCallbacks, Dwfl_Thread_Callbacks, next_thread);
SAME_MEMBER(DwThreadCallbacks, Dwfl_Thread_Callbacks, get_thread);
SAME_MEMBER(DwThreadCallbacks, Dwfl_Thread_Callbacks, memory_read);
SAME_MEMBER(DwThreadCallbacks, Dwfl_Thread_Callbacks, set_initial_registers);

SAME(LIBELF_READ_MMAP_PRIVATE, ELF_C_READ_MMAP_PRIVATE);
SAME(LIBELF_DONE_WITH_DESCRIPTOR, ELF_C_FDDONE);
SAME(LIBDW_GO_ON, DWARF_CB_OK);
SAME(LIBDW_STOP, DWARF_CB_ABORT);
SAME(DWARF_TAG_INLINED_SUBROUTINE, DW_TAG_inlined_subroutine);
SAME(DWARF_TAG_SUBPROGRAM, DW_TAG_subprogram);
SAME(DWARF_AT_COMP_DIR, DW_AT_comp_dir);
SAME(DWARF_AT_CALL_FILE, DW_AT_call_file);
SAME(DWARF_AT_CALL_LINE, DW_AT_call_line);
SAME(DWARF_AT_LINKAGE_NAME, DW_AT_linkage_name);

/* Since the structs agree, theirs may stand for ours in the functions. */
#define DwEntry Dwarf_Die
#define DwAttribute Dwarf_Attribute
#define DwFileCallbacks Dwfl_Callbacks
#define DwThreadCallbacks Dwfl_Thread_Callbacks
#define FUNCTION(Result, name, ...) SAME_TYPE(Result(__VA_ARGS__), __typeof__(name));
#include "probe/stacks/native/functions.def"
