#include "codec/recording/lines.h"

#include "codec/recording/format.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define GZIP_MAGIC "\x1F\x8B\x08"

enum {
    CHUNK = 32768,
    MAGIC_SIZE = 3
};

typedef enum {
    MEMBER_GOES_ON,
    MEMBER_ENDED,
    MEMBER_CUT,
    MEMBER_DAMAGED
} MemberState;

/* Negative if the file has gone, or another has taken its name. */
static int borrow_descriptor(const Lines *lines)
{
    struct stat file;
    int fd = lines->fd >= 0 ? lines->fd : open(lines->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd == lines->fd || (fstat(fd, &file) == 0 && file.st_ino == lines->inode))
        return fd;
    close(fd);
    return -1;
}

static void return_descriptor(const Lines *lines, int fd)
{
    if (fd != lines->fd)
        close(fd);
}

static size_t read_chunk(Lines *lines, Buffer *into)
{
    char *room = buffer_reserve(into, CHUNK);
    size_t wanted = (size_t)CLAMP(lines->size - lines->offset, 0, CHUNK);
    int fd = borrow_descriptor(lines);
    ssize_t count = room ? pread(fd, room, wanted, lines->offset) : 0;
    return_descriptor(lines, fd);
    if (count <= 0)
        return 0;
    buffer_commit(into, (size_t)count);
    lines->offset += count;
    return (size_t)count;
}

/* A power cut can leave zeros where the last blocks should be. A gzip member ends in at most a few.
 */
static off_t size_without_padding(const Lines *lines)
{
    enum {
        BLOCK = 4096,
        LEAST_PADDING = 16
    };
    char block[BLOCK];
    off_t end = lines->size;
    for (ssize_t left = 0; !left && end > 0;) {
        left = (ssize_t)MIN(end, BLOCK);
        if (pread(lines->fd, block, (size_t)left, end - left) != left)
            break;
        for (; left && !block[left - 1]; left--)
            end--;
    }
    return lines->size - end >= LEAST_PADDING ? end : lines->size;
}

bool lines_open(Lines *lines, const char *path, Error *error)
{
    *lines = (Lines){path, open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK),
                     .longest = RECORDING_LONGEST_LINE};
    struct stat file;
    if (lines->fd < 0 || fstat(lines->fd, &file) != 0)
        return error_set(error, ERROR_FAILURE, "cannot read %s: %s", path, strerror(errno));
    if (!S_ISREG(file.st_mode))
        return error_set(error, ERROR_FAILURE, "cannot read %s: it is not a regular file", path);
    lines->inode = file.st_ino;
    lines->size = file.st_size;
    lines->size = size_without_padding(lines);

    /* If its very first bytes are damaged, a name that ends in .gz still shows that it is gzip. */
    char start[MAGIC_SIZE] = "";
    bool is_text = pread(lines->fd, start, sizeof start, 0) > 0 && start[0] == '{';
    const char *extension = strrchr(path, '.');
    lines->is_gzip = memcmp(start, GZIP_MAGIC, MAGIC_SIZE) == 0 ||
                     (!is_text && extension && text_equal(extension, ".gz"));
    return inflateInit2(&lines->inflater, RECORDING_GZIP_WINDOW) == Z_OK ||
           error_out_of_memory(error);
}

void lines_spare_descriptor(Lines *lines)
{
    if (lines->fd >= 0)
        close(lines->fd);
    lines->fd = -1;
}

bool lines_look_for_more(Lines *lines)
{
    struct stat file;
    int fd = borrow_descriptor(lines);
    bool has_grown = fstat(fd, &file) == 0 && file.st_size > lines->size;
    return_descriptor(lines, fd);
    if (has_grown) {
        lines->size = file.st_size;
        lines->at_end = false;
    }
    return has_grown;
}

void lines_close(Lines *lines)
{
    lines_spare_descriptor(lines);
    inflateEnd(&lines->inflater);
    decoder_reset(&lines->decoder);
    buffer_free(&lines->input);
    buffer_free(&lines->raw);
    buffer_free(&lines->text);
}

static void restart_inflater(Lines *lines, off_t offset)
{
    inflateReset(&lines->inflater);
    lines->inflater.avail_in = 0;
    lines->offset = offset;
}

static MemberState inflate_chunk(Lines *lines)
{
    z_stream *inflater = &lines->inflater;
    if (!inflater->avail_in) {
        buffer_clear(&lines->input);
        inflater->avail_in = (uInt)read_chunk(lines, &lines->input);
        inflater->next_in = (Bytef *)lines->input.data;
    }
    inflater->next_out = (Bytef *)buffer_reserve(&lines->raw, CHUNK);
    inflater->avail_out = CHUNK;
    if (!inflater->next_out)
        return MEMBER_DAMAGED;
    int result = inflate(inflater, Z_NO_FLUSH);
    buffer_commit(&lines->raw, CHUNK - inflater->avail_out);
    if (result == Z_STREAM_END)
        lines->offset -= inflater->avail_in;
    return result == Z_OK           ? MEMBER_GOES_ON
           : result == Z_STREAM_END ? MEMBER_ENDED
           : result == Z_BUF_ERROR  ? MEMBER_CUT
                                    : MEMBER_DAMAGED;
}

static MemberState check_member(Lines *lines, off_t start)
{
    restart_inflater(lines, start);
    MemberState state;
    do {
        state = inflate_chunk(lines);
        buffer_clear(&lines->raw);
    } while (state == MEMBER_GOES_ON);
    return state;
}

/* The next place that looks like the start of a member; the file's size if there is none. */
static off_t find_magic(Lines *lines, off_t from)
{
    for (;; from += CHUNK - MAGIC_SIZE) {
        lines->offset = from;
        buffer_clear(&lines->input);
        size_t count = read_chunk(lines, &lines->input);
        const char *found = count ? memmem(lines->input.data, count, GZIP_MAGIC, MAGIC_SIZE) : NULL;
        if (found)
            return from + (found - lines->input.data);
        if (count < CHUNK)
            return lines->size;
    }
}

/* Damage can also pass for a member that runs to the end of the file, swallowing good ones. */
static bool is_usable(Lines *lines, off_t start)
{
    MemberState state = check_member(lines, start);
    for (off_t later = start;
         state == MEMBER_CUT && (later = find_magic(lines, later + 1)) < lines->size;)
        if (check_member(lines, later) == MEMBER_ENDED)
            return false;
    return state != MEMBER_DAMAGED;
}

/* Returns whether bytes had to be skipped. */
static bool enter_member(Lines *lines)
{
    off_t expected = lines->offset;
    off_t start = expected;
    while (start < lines->size && !is_usable(lines, start))
        start = find_magic(lines, start + 1);
    restart_inflater(lines, start);
    lines->in_member = start < lines->size;
    lines->at_end = !lines->in_member;
    return start != expected;
}

static void read_raw(Lines *lines)
{
    if (!lines->is_gzip) {
        lines->at_end = !read_chunk(lines, &lines->raw);
        return;
    }
    if (!lines->in_member && enter_member(lines)) {
        lines->damaged_members++;
        buffer_clear(&lines->text);
    }
    MemberState state = lines->in_member ? inflate_chunk(lines) : MEMBER_ENDED;
    lines->in_member = state == MEMBER_GOES_ON || state == MEMBER_CUT;
    if (state == MEMBER_CUT || state == MEMBER_DAMAGED)
        lines->at_end = true;
}

static char *find_ending(Lines *lines, size_t from)
{
    char *found = lines->text.data + from + strcspn(lines->text.data + from, "\r\n");
    return found < lines->text.data + lines->text.length ? found : NULL;
}

/* The ending of the next line, after reading as far as it takes; NULL if the file ends first. */
static char *read_through_ending(Lines *lines)
{
    Buffer *text = &lines->text;
    char *ending = text->length ? find_ending(lines, lines->consumed) : NULL;
    while (!ending && !lines->at_end && !text->failed &&
           text->length - lines->consumed <= lines->longest) {
        size_t kept = text->length - lines->consumed;
        if (lines->consumed)
            memmove(text->data, text->data + lines->consumed, kept);
        buffer_truncate(text, kept);
        lines->consumed = 0;
        read_raw(lines);
        size_t searched = text->length;
        decoder_move(&lines->decoder, &lines->raw, &lines->text);
        ending = text->length ? find_ending(lines, searched) : NULL;
    }
    return ending;
}

char *lines_next(Lines *lines, Error *error)
{
    char *ending = read_through_ending(lines);
    Buffer *text = &lines->text;
    while (lines->meets_hole && ending && !*ending && ending == text->data + lines->consumed) {
        while (lines->consumed < text->length && !text->data[lines->consumed])
            lines->consumed++;
        ending = read_through_ending(lines);
    }
    if (ending && lines->after_return && *ending == '\n' &&
        ending == text->data + lines->consumed) {
        lines->consumed++;
        ending = read_through_ending(lines);
    }
    size_t length = (ending ? (size_t)(ending - text->data) : text->length) - lines->consumed;
    if (length > lines->longest || text->failed) {
        error_set(
            error, ERROR_FAILURE,
            "%s, line %zu: it is longer than the limit of %zu MiB, so this is no recording or log",
            lines->path, lines->number + 1, lines->longest >> 20);
        error->cause = lines->number ? CAUSE_OTHER : CAUSE_FOREIGN;
        return NULL;
    }
    if (!ending && (!length || lines->is_followed))
        return NULL;

    char *line = text->data + lines->consumed;
    lines->after_return = ending && *ending == '\r';
    lines->lacks_newline = !ending;
    lines->consumed += length + (ending != NULL);
    lines->number += !lines->meets_hole;
    lines->meets_hole = ending && !*ending;
    if (lines->meets_hole && !lines->holes++)
        lines->first_hole = lines->number;
    line[length] = '\0';
    return line;
}

void lines_seek(Lines *lines, off_t offset)
{
    buffer_clear(&lines->raw);
    buffer_clear(&lines->text);
    lines->consumed = lines->number = lines->holes = 0;
    lines->in_member = lines->at_end = lines->after_return = lines->meets_hole = false;
    decoder_reset(&lines->decoder);
    lines->offset = lines->is_gzip ? offset : 0;
    if (lines->offset)
        enter_member(lines);
}
