#include "probe/stacks/python/code.h"

#include "base/utf8.h"

enum {
    LONGEST_TEXT = 1024, /* in characters; the rest is cut */
    LARGEST_LINE_TABLE = 256 << 10,
    FIRST_READ = 512, /* holds most objects whole, and so saves a second read */
    MOST_BYTES_KEPT = 512 << 10,
    MOST_BYTES_IN_A_ROUND = 16 << 20,
};

/* The first bytes of a string or a bytes object. */
typedef struct {
    Address address;
    uint8_t bytes[FIRST_READ];
    size_t size;
} Object;

static bool read_object(const CodeCache *cache, Address address, size_t least, Object *object)
{
    object->address = address;
    object->size = memory_read_some(cache->runtime->memory, address, object->bytes, FIRST_READ);
    return object->size >= least;
}

/* They last as long as the object, or until the next call. */
static const uint8_t *contents_of(CodeCache *cache, const Object *object, size_t offset,
                                  size_t size)
{
    if (offset + size <= object->size)
        return object->bytes + offset;
    cache->size += size; /* even if it fails, so that junk too is bounded */
    char *room = buffer_reserve(&cache->scratch, size);
    return room && memory_read(cache->runtime->memory, object->address + offset, room, size)
               ? (const uint8_t *)room
               : NULL;
}

static const char *keep(CodeCache *cache, const void *bytes, size_t size)
{
    cache->size += size;
    return arena_copy(&cache->texts, bytes, size);
}

static const char *keep_as_utf8(CodeCache *cache, const uint8_t *characters, size_t length,
                                size_t width)
{
    char text[LONGEST_TEXT * UTF8_MAX_BYTES];
    size_t size = 0;
    for (size_t i = 0; i < length; i++) {
        uint32_t character = 0;
        memcpy(&character, characters + i * width, width);
        bool is_valid = character <= 0x10FFFF && (character < 0xD800 || character > 0xDFFF);
        size += utf8_write(is_valid ? character : UTF8_REPLACEMENT, text + size);
    }
    return keep(cache, text, size);
}

static const char *read_text(CodeCache *cache, Address address)
{
    const PythonLayout *layout = &cache->runtime->layout;
    Object string;
    if (!read_object(cache, address, layout->string.ascii_text, &string))
        return NULL;
    uint32_t state = (uint32_t)int_at(string.bytes, layout->string.state);
    state >>= layout->string.kind_shift;
    size_t width = state & 7;
    bool is_compact = state & 8, is_ascii = state & 16;
    if (width != 1 && width != 2 && width != 4)
        return NULL;

    /* The characters of an instance of a subclass lie apart, and a pointer takes their place. */
    size_t offset = is_compact && is_ascii ? layout->string.ascii_text : layout->string.other_text;
    size_t length = MIN(word_at(string.bytes, layout->object.size), LONGEST_TEXT);
    if (!is_compact) {
        read_object(cache, memory_word(cache->runtime->memory, address + offset), 0, &string);
        offset = 0;
    }
    const uint8_t *characters = contents_of(cache, &string, offset, length * width);
    if (!characters)
        return NULL;
    return is_ascii ? keep(cache, characters, length)
                    : keep_as_utf8(cache, characters, length, width);
}

/* One that is too large is left empty, so that its lines are unknown. */
static bool read_line_table(CodeCache *cache, Address address, LineTable *table)
{
    const PythonLayout *layout = &cache->runtime->layout;
    Object object;
    if (!read_object(cache, address, layout->object.bytes, &object))
        return false;
    uint64_t size = word_at(object.bytes, layout->object.size);
    if (size > LARGEST_LINE_TABLE) {
        *table = (LineTable){0};
        return true;
    }
    const uint8_t *bytes = contents_of(cache, &object, layout->object.bytes, size);
    table->bytes = bytes ? (const uint8_t *)keep(cache, bytes, size) : NULL;
    table->size = size;
    return table->bytes;
}

/* By name, since the linker may have moved PyCode_Type into a program that embeds Python. */
static bool is_code_type(CodeCache *cache, Address type)
{
    if (!cache->code_type) {
        int memory = cache->runtime->memory;
        Address name = memory_word(memory, type + cache->runtime->layout.object.type_name);
        char text[sizeof "code"];
        if (memory_read(memory, name, text, sizeof text) && memcmp(text, "code", sizeof text) == 0)
            cache->code_type = type;
    }
    return type && type == cache->code_type;
}

static CodeIdentity identity_of(const PythonLayout *layout, const uint8_t *header)
{
    return (CodeIdentity){
        .name = word_at(header, layout->code.name),
        .filename = word_at(header, layout->code.filename),
        .line_table = word_at(header, layout->code.line_table),
        .version = layout->code.version ? (uint32_t)int_at(header, layout->code.version) : 0,
    };
}

static bool load(CodeCache *cache, const uint8_t *header, Code *code)
{
    const PythonLayout *layout = &cache->runtime->layout;
    *code = (Code){.identity = identity_of(layout, header),
                   .lines.first_line = int_at(header, layout->code.first_line)};
    if (layout->code.instructions) {
        code->length = (int64_t)word_at(header, layout->object.size);
        code->first_traceable = int_at(header, layout->code.first_traceable);
    }
    if (cache->size > MOST_BYTES_IN_A_ROUND ||
        !(code->function = read_text(cache, code->identity.name)) ||
        !(code->file = read_text(cache, code->identity.filename)))
        return false;
    code->origin = origin_of(code->file);
    return read_line_table(cache, code->identity.line_table, &code->lines);
}

/* Without a serial number nothing shows that an object is the same: the allocator gives a new
 * one's name and lines the old addresses too. */
static bool is_same(const Code *code, CodeIdentity identity)
{
    return identity.version && key_equal(KEY(identity), KEY(code->identity));
}

static Code *add(CodeCache *cache, Address address)
{
    Code *code = ARRAY_PUSH(cache->codes);
    if (code)
        index_add(&cache->by_address, KEY(address), cache->codes.count - 1);
    cache->size += sizeof *code;
    return code;
}

const Code *code_cache_get(CodeCache *cache, Address address)
{
    size_t position = index_find(&cache->by_address, KEY(address));
    Code *code = position == INDEX_NONE ? NULL : &cache->codes.items[position];
    if (code && code->checked_round == cache->round)
        return code;

    const PythonLayout *layout = &cache->runtime->layout;
    uint8_t header[LARGEST_STRUCT];
    size_t size = MAX(layout->code.instructions, layout->code.line_table + sizeof(Address));
    if (!memory_read(cache->runtime->memory, address, header, size) ||
        !is_code_type(cache, word_at(header, layout->object.type)))
        return NULL;
    if (!code || !is_same(code, identity_of(layout, header))) {
        Code loaded;
        if (!load(cache, header, &loaded) || (!code && !(code = add(cache, address))))
            return NULL;
        *code = loaded;
    }
    code->thread_copies = layout->code.tlbc ? word_at(header, layout->code.tlbc) : 0;
    code->checked_round = cache->round;
    return code;
}

void code_cache_free(CodeCache *cache)
{
    ARRAY_FREE(cache->codes);
    index_free(&cache->by_address);
    arena_free(&cache->texts);
    buffer_free(&cache->scratch);
    cache->size = 0;
}

void code_cache_begin_round(CodeCache *cache)
{
    if (cache->size > MOST_BYTES_KEPT)
        code_cache_free(cache);
    cache->round++;
}
