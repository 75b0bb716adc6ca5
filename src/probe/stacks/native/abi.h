/* The types and constants of libdw and libelf that warptop uses, so that building needs neither. */
#pragma once

#include "base/common.h"

#include <sys/types.h>

typedef struct Elf Elf;
typedef struct Dwfl Dwfl;
typedef struct Dwfl_Module Dwfl_Module;
typedef struct Dwfl_Thread Dwfl_Thread;
typedef struct Dwfl_Frame Dwfl_Frame;
typedef struct Dwarf_Line_s Dwarf_Line;
typedef struct Dwarf_Files_s Dwarf_Files;

/* Only libdw looks into these two. */
typedef struct {
    void *words[4];
} DwEntry;

typedef struct {
    uint32_t numbers[2];
    void *words[2];
} DwAttribute;

typedef struct {
    int (*find_elf)(Dwfl_Module *module, void **context, const char *name, uint64_t base,
                    char **path, Elf **elf);
    int (*find_debuginfo)(Dwfl_Module *module, void **context, const char *name, uint64_t base,
                          const char *path, const char *link, uint32_t checksum, char **debug_path);
    void *section_address, *debuginfo_path;
} DwFileCallbacks;

typedef struct {
    pid_t (*next_thread)(Dwfl *session, void *context, void **thread_context);
    bool (*get_thread)(Dwfl *session, pid_t thread_id, void *context, void **thread_context);
    bool (*memory_read)(Dwfl *session, uint64_t address, uint64_t *word, void *context);
    bool (*set_initial_registers)(Dwfl_Thread *thread, void *thread_context);
    void *detach, *thread_detach;
} DwThreadCallbacks;

enum {
    LIBELF_READ_MMAP_PRIVATE = 11,
    LIBELF_DONE_WITH_DESCRIPTOR = 6,
    LIBDW_GO_ON = 0,
    LIBDW_STOP = 1,
    DWARF_TAG_INLINED_SUBROUTINE = 0x1d,
    DWARF_TAG_SUBPROGRAM = 0x2e,
    DWARF_AT_COMP_DIR = 0x1b,
    DWARF_AT_CALL_FILE = 0x58,
    DWARF_AT_CALL_LINE = 0x59,
    DWARF_AT_LINKAGE_NAME = 0x6e,
};
