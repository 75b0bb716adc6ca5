#include "probe/stacks/python/image.h"

#include <elf.h>

enum {
    MOST_SEGMENTS = 64,
    MOST_DYNAMIC_ENTRIES = 256,
    LONGEST_CHAIN = 256,
    LONGEST_NAME = 64,
};

typedef struct {
    Elf64_Phdr items[MOST_SEGMENTS];
    size_t count;
} Segments;

static bool read_segments(Segments *segments, int memory, Address headers, size_t count)
{
    segments->count = count;
    return count <= MOST_SEGMENTS &&
           memory_read(memory, headers, segments->items, count * sizeof(Elf64_Phdr));
}

static const Elf64_Phdr *first_segment(const Segments *segments, uint32_t type)
{
    for (size_t i = 0; i < segments->count; i++)
        if (segments->items[i].p_type == type)
            return &segments->items[i];
    return NULL;
}

static void find_tables(Image *image, const Elf64_Phdr *dynamic)
{
    Elf64_Dyn entries[MOST_DYNAMIC_ENTRIES];
    size_t size = memory_read_some(image->memory, image->bias + dynamic->p_vaddr, entries,
                                   MIN(dynamic->p_memsz, sizeof entries));
    for (size_t i = 0; i < size / sizeof *entries && entries[i].d_tag != DT_NULL; i++) {
        Address table = entries[i].d_un.d_ptr;
        if (table < image->bias) /* glibc adds the bias in place, and musl does not */
            table += image->bias;
        if (entries[i].d_tag == DT_SYMTAB)
            image->symbols = table;
        else if (entries[i].d_tag == DT_STRTAB)
            image->names = table;
        else if (entries[i].d_tag == DT_GNU_HASH)
            image->gnu_hash = table;
        else if (entries[i].d_tag == DT_HASH)
            image->hash = table;
    }
}

static bool open_segments(Image *image, int memory, Address bias, const Segments *segments)
{
    *image = (Image){memory, bias};
    for (const Elf64_Phdr *load = segments->items; load < segments->items + segments->count; load++)
        if (load->p_type == PT_LOAD && load->p_memsz > load->p_filesz + image->bss_size) {
            image->bss = bias + load->p_vaddr + load->p_filesz;
            image->bss_size = load->p_memsz - load->p_filesz;
        }
    const Elf64_Phdr *dynamic = first_segment(segments, PT_DYNAMIC);
    if (dynamic)
        find_tables(image, dynamic);
    return image->symbols && image->names && (image->gnu_hash || image->hash);
}

bool image_open_program(Image *image, int memory, Address headers, size_t count)
{
    Segments segments;
    if (!read_segments(&segments, memory, headers, count))
        return false;
    const Elf64_Phdr *self = first_segment(&segments, PT_PHDR);
    return self && open_segments(image, memory, headers - self->p_vaddr, &segments);
}

bool image_open_mapped(Image *image, int memory, Address start)
{
    Elf64_Ehdr header;
    Segments segments;
    if (!memory_read(memory, start, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64 ||
        !read_segments(&segments, memory, start + header.e_phoff, header.e_phnum))
        return false;
    const Elf64_Phdr *load = first_segment(&segments, PT_LOAD);
    return load && open_segments(image, memory, start + load->p_offset - load->p_vaddr, &segments);
}

/* Both hash tables are arrays of 32-bit numbers. Gives 0 for one that cannot be read. */
static uint32_t table_entry(const Image *image, Address table, uint64_t index)
{
    uint32_t entry;
    return memory_read(image->memory, table + index * sizeof entry, &entry, sizeof entry) ? entry
                                                                                          : 0;
}

static Address address_if_named(const Image *image, uint32_t index, const char *name)
{
    Elf64_Sym symbol;
    char found[LONGEST_NAME];
    size_t size = MIN(strlen(name) + 1, sizeof found);
    bool matches = memory_read(image->memory, image->symbols + index * sizeof symbol, &symbol,
                               sizeof symbol) &&
                   symbol.st_shndx != SHN_UNDEF &&
                   memory_read(image->memory, image->names + symbol.st_name, found, size) &&
                   memcmp(found, name, size) == 0;
    return matches ? image->bias + symbol.st_value : 0;
}

static Address find_by_gnu_hash(const Image *image, const char *name)
{
    struct {
        uint32_t bucket_count, first_symbol, filter_words, filter_shift;
    } head;
    if (!memory_read(image->memory, image->gnu_hash, &head, sizeof head) || !head.bucket_count)
        return 0;
    uint32_t hash = 5381;
    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (uint8_t)*letter;

    Address buckets = image->gnu_hash + sizeof head + head.filter_words * sizeof(uint64_t);
    Address chains = buckets + head.bucket_count * sizeof(uint32_t);
    uint32_t index = table_entry(image, buckets, hash % head.bucket_count);
    for (int step = 0; index && step < LONGEST_CHAIN; step++) {
        uint32_t entry = table_entry(image, chains, index - head.first_symbol);
        Address address = (entry | 1) == (hash | 1) ? address_if_named(image, index, name) : 0;
        if (address || entry & 1) /* the low bit ends a chain */
            return address;
        index++;
    }
    return 0;
}

static Address find_by_sysv_hash(const Image *image, const char *name)
{
    uint32_t bucket_count = table_entry(image, image->hash, 0);
    if (!bucket_count)
        return 0;
    uint32_t hash = 0;
    for (const char *letter = name; *letter; letter++) {
        hash = (hash << 4) + (uint8_t)*letter;
        hash = (hash ^ (hash >> 24 & 0xF0)) & 0x0FFFFFFF;
    }

    Address buckets = image->hash + 2 * sizeof(uint32_t);
    Address chains = buckets + bucket_count * sizeof(uint32_t);
    uint32_t index = table_entry(image, buckets, hash % bucket_count);
    for (int step = 0; index && step < LONGEST_CHAIN; step++) {
        Address address = address_if_named(image, index, name);
        if (address)
            return address;
        index = table_entry(image, chains, index);
    }
    return 0;
}

Address image_find(const Image *image, const char *name)
{
    return image->gnu_hash ? find_by_gnu_hash(image, name) : find_by_sysv_hash(image, name);
}
