#include "probe/stacks/native/objects.h"

#include "base/hash.h"
#include "base/text.h"
#include "probe/stacks/native/libraries.h"
#include "probe/system/procfs.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#define VDSO "[vdso]"

enum {
    LARGEST_IMAGE = 16 * 1024 * 1024
};

/* Opening a device or a FIFO could act on it, or block. */
static int open_regular(int folder, const char *path)
{
    struct stat file;
    if (fstatat(folder, path, &file, 0) != 0 || !S_ISREG(file.st_mode))
        return -1;
    return openat(folder, path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

static int open_file(const Object *object)
{
    const Objects *owner = object->owner;
    char path[PATH_MAX];
    if (object->is_executable)
        text_format(path, sizeof path, "%d/exe", owner->pid);
    else if (object->extent.inode && !object->extent.is_deleted)
        text_format(path, sizeof path, "%d/root%s", owner->pid, object->extent.path);
    else
        return -1;
    return open_regular(owner->procfs, path);
}

/* For the vDSO, and for a library that was upgraded since it was loaded. What unwinding needs lies
 * in memory as it did in the file, but only the vDSO has its section headers there. */
static Elf *copy_image(Object *object)
{
    const Mapping *extent = &object->extent;
    size_t size = MIN(extent->end - extent->start, LARGEST_IMAGE);
    object->image = malloc(size);
    size = object->image ? memory_copy(object->owner->pid, extent->start, object->image, size) : 0;
    if (size < sizeof(Elf64_Ehdr))
        return NULL;
    if (extent->inode) {
        Elf64_Ehdr *header = (Elf64_Ehdr *)object->image;
        header->e_shoff = header->e_shnum = header->e_shstrndx = 0;
    }
    return libdw.elf_memory(object->image, size);
}

/* Gives libdw the mapped file and no descriptor, of which many processes would need too many. */
static int find_elf(Dwfl_Module *module, void **context, const char *name, uint64_t base,
                    char **path, Elf **elf)
{
    (void)module, (void)name, (void)base, (void)path;
    int fd = open_file(*context);
    if (fd < 0) {
        *elf = copy_image(*context);
        return -1;
    }
    *elf = libdw.elf_begin(fd, LIBELF_READ_MMAP_PRIVATE, NULL);
    libdw.elf_cntl(*elf, LIBELF_DONE_WITH_DESCRIPTOR);
    close(fd);
    return -1;
}

/* libdw's own search would ask debuginfod servers. */
static int find_no_debuginfo(Dwfl_Module *module, void **context, const char *name, uint64_t base,
                             const char *path, const char *link, uint32_t checksum,
                             char **debug_path)
{
    (void)module, (void)context, (void)name, (void)base;
    (void)path, (void)link, (void)checksum, (void)debug_path;
    return -1;
}

static bool is_part_of_object(const Mapping *mapping)
{
    return mapping->inode || text_equal(mapping->path, VDSO);
}

static uint64_t fingerprint(const MemoryMap *map)
{
    uint64_t hash = HASH_START;
    ARRAY_EACH (mapping, map->mappings)
        if (mapping->is_code && is_part_of_object(mapping)) {
            hash = hash_bytes(hash, &mapping->start, sizeof mapping->start);
            hash = hash_bytes(hash, &mapping->inode, sizeof mapping->inode);
        }
    return hash;
}

static void join_mappings(Objects *objects, const MemoryMap *map)
{
    Mapping *last = NULL;
    ARRAY_EACH (mapping, map->mappings) {
        if (!is_part_of_object(mapping))
            continue;
        if (last && last->inode == mapping->inode && text_equal(last->path, mapping->path)) {
            last->end = mapping->end;
            last->is_code |= mapping->is_code;
        } else if (ARRAY_ADD(objects->list, (Object){*mapping, .owner = objects})) {
            last = &objects->list.items[objects->list.count - 1].extent;
        }
    }
    ARRAY_KEEP(object, objects->list, object->extent.is_code);
}

/* By path, since inodes repeat across file systems. A deleted file's link has a mark at its end. */
static bool is_target_of(const Mapping *mapping, const char *link)
{
    return *mapping->path && text_starts_with(link, mapping->path) &&
           link[strlen(mapping->path)] == (mapping->is_deleted ? ' ' : '\0');
}

static bool report(Objects *objects, Object *object, const char *executable)
{
    Mapping *extent = &object->extent;
    if (!(extent->path = arena_copy(&objects->paths, extent->path, strlen(extent->path))))
        return false;
    object->is_executable = is_target_of(extent, executable);
    object->is_interpreter = libraries_have_interpreter(extent->path);
    object->is_library = object->is_interpreter ||
                         (!object->is_executable &&
                          libraries_have_object(objects->procfs, objects->pid, extent->path));
    object->module =
        libdw.dwfl_report_module(objects->session, extent->path, extent->start, extent->end);
    if (!object->module)
        return false;
    void **context;
    libdw.dwfl_module_info(object->module, &context, NULL, NULL, NULL, NULL, NULL, NULL);
    *context = object;
    return true;
}

bool objects_open(Objects *objects, int procfs, int pid, const MemoryMap *map)
{
    static const DwFileCallbacks callbacks = {find_elf, find_no_debuginfo};
    *objects = (Objects){procfs, pid, fingerprint(map), libdw.dwfl_begin(&callbacks)};
    join_mappings(objects, map);

    char path[32];
    text_format(path, sizeof path, "%d/exe", pid);
    char executable[PATH_MAX];
    procfs_read_link(&(Procfs){procfs}, path, executable, sizeof executable);

    bool ok = objects->session;
    ARRAY_EACH (object, objects->list)
        ok = ok && report(objects, object, executable);
    return ok && libdw.dwfl_report_end(objects->session, NULL, NULL) == 0;
}

bool objects_match(const Objects *objects, const MemoryMap *map)
{
    return objects->session && objects->fingerprint == fingerprint(map);
}

const Object *objects_find(const Objects *objects, uint64_t address)
{
    ARRAY_EACH (object, objects->list)
        if (address >= object->extent.start && address < object->extent.end)
            return object;
    return NULL;
}

void objects_close(Objects *objects)
{
    if (objects->session)
        libdw.dwfl_end(objects->session);
    ARRAY_EACH (object, objects->list)
        free(object->image);
    ARRAY_FREE(objects->list);
    arena_free(&objects->paths);
    *objects = (Objects){0};
}
