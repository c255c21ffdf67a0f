#include "record/preload/python/objects.h"

#include <string.h>

#include "base/containers/hash.h"
#include "record/preload/unwind.h"

enum {
    PAGE = 4096,
    TAG_BITS = 3, /* of a frame's pointer to its code */
    FIRST_C_OWNER = 3, /* from this kind on, a frame only marks where C has called Python */
    MOST_MARKS = 8,
    MOST_TABLE_BYTES = 1 << 22,
};

static bool can_read(fr_python_reader *reader, uintptr_t address, size_t bytes)
{
    if (address < PAGE || address + bytes < address)
        return false;
    for (uintptr_t page = address / PAGE; reader->is_wary && page * PAGE < address + bytes;
         page++) {
        uintptr_t *known = &reader->pages[page % FR_COUNT(reader->pages)];
        if (*known != page && !fr_is_readable((const void *)(page * PAGE)))
            return false;
        *known = page;
    }
    return true;
}

static inline uintptr_t number_at(fr_python_reader *reader, uintptr_t address, size_t bytes)
{
    uintptr_t number = 0;
    if (can_read(reader, address, bytes))
        memcpy(&number, (const void *)address, bytes);
    return number;
}

static inline uintptr_t word_at(fr_python_reader *reader, uintptr_t address)
{
    return number_at(reader, address, sizeof address);
}

uintptr_t fr_python_top(fr_python_reader *reader)
{
    const fr_python_layout *layout = fr_interpreter.layout;
    /* Once the interpreter begins to shut down, it frees the frames of threads that still run. */
    uintptr_t state =
                  fr_interpreter.is_initialized() ? (uintptr_t)fr_interpreter.thread_state() : 0,
              frame = word_at(reader, state + layout->thread.frame);
    return layout->thread.through < 0 ? frame
                                      : word_at(reader, frame + (uintptr_t)layout->thread.through);
}

static int32_t offset_in(fr_python_reader *reader, uintptr_t frame, uintptr_t code)
{
    const fr_python_layout *layout = fr_interpreter.layout;
    if (layout->minor < 11)
        return (int32_t)(number_at(reader, frame + layout->frame.instruction, 4)
                         << (layout->minor == 10));
    uintptr_t copy = layout->frame.copy ? number_at(reader, frame + layout->frame.copy, 4) : 0,
              first = copy ? word_at(reader, word_at(reader, code + layout->code.copies) +
                                                 sizeof copy * (1 + copy))
                           : code + layout->code_bytes;
    return (int32_t)(word_at(reader, frame + layout->frame.instruction) - first);
}

static bool is_import_file(fr_python_reader *reader, uintptr_t file)
{
    static const char start[] = "<frozen importlib._bootstrap";
    const fr_python_layout *layout = fr_interpreter.layout;
    return word_at(reader, file + layout->header_bytes) >= sizeof start &&
           can_read(reader, file + layout->text.ascii, sizeof start) &&
           *(const char *)(file + layout->text.ascii) == '<' &&
           memcmp((const char *)(file + layout->text.ascii), start, sizeof start - 1) == 0;
}

bool fr_python_next(fr_python_reader *reader, uintptr_t *at, fr_python_frame *frame)
{
    const fr_python_layout *layout = fr_interpreter.layout;
    for (int marks = 0; *at && marks < MOST_MARKS; marks++) {
        uintptr_t here = *at;
        *at = word_at(reader, here + layout->frame.caller);
        if (layout->frame.owner &&
            number_at(reader, here + layout->frame.owner, 1) >= FIRST_C_OWNER)
            continue;
        uintptr_t code = word_at(reader, here + layout->frame.code) & ~(uintptr_t)TAG_BITS;
        if (word_at(reader, code + layout->header_bytes - sizeof code) != fr_interpreter.code_type)
            return false;
        /* Code without a line is the interpreter's own, such as what follows an __init__. */
        uintptr_t line = number_at(reader, code + layout->code.first_line, 4),
                  file = word_at(reader, code + layout->code.file);
        if (!line)
            continue;
        *frame =
            (fr_python_frame){code, 0, offset_in(reader, here, code), is_import_file(reader, file)};
        /* New code may get the address of code that was freed. */
        frame->key = frame->is_import ? 1
                                      : fr_hash_word(fr_hash_pair(code ^ line << 47, file),
                                                     word_at(reader, code + layout->code.name) ^
                                                         (uint64_t)(uint32_t)frame->offset << 40);
        return true;
    }
    return false;
}

uintptr_t fr_python_outer(uintptr_t at, size_t count)
{
    size_t caller = fr_interpreter.layout->frame.caller;
    for (uintptr_t ahead = at; (ahead = *(const uintptr_t *)(ahead + caller));)
        if (count)
            count--;
        else
            at = *(const uintptr_t *)(at + caller);
    return at;
}

/* Groups of six bits, the lowest first, and the sign in the lowest bit. */
static int32_t signed_number(const uint8_t *at, const uint8_t *end)
{
    uint32_t number = 0;
    for (unsigned shift = 0; at < end && shift < 30; shift += 6) {
        number |= (uint32_t)(*at & 63) << shift;
        if (!(*at++ & 64))
            break;
    }
    return number & 1 ? -(int32_t)(number >> 1) : (int32_t)(number >> 1);
}

/* Since 3.11, an entry starts with the only byte that has its top bit set. That byte also has the
 * entry's form, and its length in instructions. */
static int64_t lines_in_locations(const uint8_t *at, const uint8_t *end, int64_t offset)
{
    enum { SAME_LINE = 10, NO_COLUMNS = 13, LONG = 14 };
    int64_t lines = 0;
    for (; at < end && offset >= 0; at++) {
        if (!(*at & 128))
            continue;
        int form = *at >> 3 & 15;
        lines += form == NO_COLUMNS || form == LONG      ? signed_number(at + 1, end)
                 : form > SAME_LINE && form < NO_COLUMNS ? form - SAME_LINE
                                                         : 0;
        offset -= INT64_C(2) * (1 + (*at & 7));
    }
    return lines;
}

/* Before that, an entry is a step in bytes and one in lines. In 3.9 the bytes come before the new
 * line, and in 3.10 they are on it. */
static int64_t lines_in_pairs(const uint8_t *at, const uint8_t *end, int64_t offset, bool is_on_it)
{
    int64_t lines = 0;
    for (; at + 1 < end && offset >= 0; at += 2) {
        offset -= at[0];
        if (is_on_it ? (int8_t)at[1] != INT8_MIN : offset >= 0)
            lines += (int8_t)at[1];
    }
    return lines;
}

uint32_t fr_python_line(fr_python_reader *reader, const fr_python_frame *frame)
{
    const fr_python_layout *layout = fr_interpreter.layout;
    /* A bytes object has its size, its hash, and then its contents. */
    uintptr_t table = word_at(reader, frame->code + layout->code.lines) + layout->header_bytes,
              size = word_at(reader, table);
    table += 2 * sizeof size;
    size = size <= MOST_TABLE_BYTES && can_read(reader, table, size) ? size : 0;
    const uint8_t *at = (const uint8_t *)table, *end = (const uint8_t *)(table + size);
    int64_t lines = layout->minor >= 11
                        ? lines_in_locations(at, end, frame->offset)
                        : lines_in_pairs(at, end, frame->offset, layout->minor == 10);
    return (uint32_t)fr_max(
        (int32_t)number_at(reader, frame->code + layout->code.first_line, 4) + lines, 1);
}

/* Python keeps the bytes of a path that are no UTF-8 as U+DC80 to U+DCFF. */
static char *put_character(char *to, uint32_t character)
{
    if (character < 0x80 || character >> 7 == 0xdc80 >> 7) {
        *to = (char)(character ? character : ' ');
        return to + 1;
    }
    unsigned more = character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
    *to++ = (char)(0xff80 >> more | character >> 6 * more);
    while (more--)
        *to++ = (char)(0x80 | (character >> 6 * more & 63));
    return to;
}

char *fr_python_name(fr_python_reader *reader, const fr_python_frame *frame, bool of_file, char *to,
                     size_t room)
{
    enum { WIDTH = 7, IS_COMPACT = 8, IS_ASCII = 16, LONGEST_CHARACTER = 4 };
    const fr_python_layout *layout = fr_interpreter.layout;
    /* A string has its length, its hash, and then its state. */
    uintptr_t text =
                  word_at(reader, frame->code + (of_file ? layout->code.file : layout->code.name)),
              length = word_at(reader, text + layout->header_bytes),
              state = number_at(reader, text + layout->header_bytes + 2 * sizeof length, 4) >>
                      layout->text.kind_bit,
              width = state & WIDTH, most = (room - 1) / (state & IS_ASCII ? 1 : LONGEST_CHARACTER);
    text += state & IS_ASCII ? layout->text.ascii : layout->text.other;
    if (!(state & IS_COMPACT) || width > LONGEST_CHARACTER)
        length = 0;
    for (uintptr_t i = length > most ? length - most : 0; i < length; i++)
        to = put_character(to, (uint32_t)number_at(reader, text + i * width, width) &
                                   (state & IS_ASCII ? 0x7f : 0x1fffff));
    *to = '\0';
    return to + 1;
}
