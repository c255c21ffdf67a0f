#include "record/preload/python/stacks.h"

#include <string.h>

#include "base/containers/hash.h"
#include "format/code.h"
#include "record/preload/memory.h"
#include "record/preload/process.h"

enum { KNOWN_LINES = 1 << 10, CALLEE_BITS = 1 << 14, MOST_STEPS = 2048 };

struct fr_python_thread {
    volatile bool is_defining; /* a wrapper writes notes, so the signal handler must not */
    size_t caller_count, last_count;
    fr_python_frame callers[FR_MAX_STACK], sampled[FR_PYTHON_DEPTH];
    uint64_t last[FR_PYTHON_DEPTH]; /* the stack of the latest sample, from the outside in */
    uint64_t note[FR_PYTHON_NOTE_WORDS];
    uint64_t seen_callees[CALLEE_BITS / 64];
    struct {
        uint64_t key, line;
    } known[KNOWN_LINES];
};

void fr_python_open(fr_thread *thread)
{
    if (fr_interpreter.layout)
        thread->python = fr_memory_new(sizeof *thread->python);
}

void fr_python_close(fr_thread *thread)
{
    fr_memory_free(thread->python, sizeof *thread->python);
}

static uint64_t words_in_use(const fr_ring *ring)
{
    return ring->python.head - ring->python.tail;
}

static bool put_note(fr_ring *ring, fr_python_note note, const uint64_t *words)
{
    uint64_t head = atomic_load_explicit(&ring->python.head, memory_order_relaxed);
    if (words_in_use(ring) + note.words >= FR_PYTHON_WORDS)
        return false;
    memcpy(&ring->python.words[head++ % FR_PYTHON_WORDS], &note, sizeof note);
    for (size_t i = 0; i < note.words; i++)
        ring->python.words[head++ % FR_PYTHON_WORDS] = words[i];
    atomic_store_explicit(&ring->python.head, head, memory_order_release);
    return true;
}

/* 0 if there is no room to define it. */
static uint64_t line_of(fr_thread *thread, fr_python_reader *reader, const fr_python_frame *frame)
{
    enum { NAME_BYTES = 256 };
    struct fr_python_thread *python = thread->python;
    __typeof__(*python->known) *known = &python->known[frame->key % KNOWN_LINES];
    if (known->line && known->key == frame->key)
        return known->line;
    char *text = (char *)(python->note + 1), *limit = (char *)(python->note + FR_PYTHON_NOTE_WORDS),
         *end;
    if (frame->is_import) {
        end = mempcpy(text, FR_IMPORT_FUNCTION "\0", sizeof FR_IMPORT_FUNCTION + 1);
    } else {
        end = fr_python_name(reader, frame, false, text, NAME_BYTES);
        end = fr_python_name(reader, frame, true, end, (size_t)(limit - end));
    }
    size_t bytes = (size_t)(end - text);
    fr_python_note note = {.number = frame->is_import ? 0 : fr_python_line(reader, frame),
                           .words = (uint16_t)(1 + (bytes + 7) / 8)};
    python->note[0] = fr_hash_bytes(fr_hash_word(0, note.number), text, bytes) | FR_PYTHON_LINE;
    if (!put_note(thread->ring, note, python->note))
        return 0;
    known->key = frame->key;
    return known->line = python->note[0];
}

/* With `imports`, reads on to the end, and keeps only the outermost import and its callers. Returns
 * how many frames it has kept. */
static size_t read_callers(fr_python_reader *reader, uintptr_t at, fr_python_frame *frames,
                           size_t most, bool imports)
{
    size_t count = 0;
    fr_python_frame frame;
    for (int step = 0;
         step < MOST_STEPS && (imports || count < most) && fr_python_next(reader, &at, &frame);
         step++) {
        if (frame.is_import && imports)
            count = 0;
        if (count < most && !(frame.is_import && count && frames[count - 1].is_import))
            frames[count++] = frame;
    }
    return count;
}

/* A call of the machinery for imports belongs to the outermost import statement, since those within
 * that would make thousands of sites. It mostly lies near the bottom of a deep stack. */
uint64_t fr_python_read_callers(fr_thread *thread, size_t most, bool is_wary)
{
    enum { NEAR_BOTTOM = 6 };
    struct fr_python_thread *python = thread->python;
    fr_python_frame *frames = python->callers;
    fr_python_reader reader = {.is_wary = is_wary};
    uintptr_t top = fr_python_top(&reader);
    bool imports = most && read_callers(&reader, top, frames, 1, false) && frames->is_import;
    size_t count =
        read_callers(&reader, imports && !is_wary ? fr_python_outer(top, NEAR_BOTTOM) : top, frames,
                     most, imports);
    if (imports && !frames->is_import)
        count = read_callers(&reader, top, frames, most, true);
    uint64_t key = 0;
    for (size_t i = 0; i < count; i++)
        key = fr_hash_word(key, python->callers[i].key) | 1;
    python->caller_count = count;
    return key;
}

bool fr_python_is_running(void)
{
    fr_python_reader reader;
    reader.is_wary = false;
    return fr_python_top(&reader);
}

bool fr_python_is_importing(const fr_thread *thread)
{
    return thread->python->caller_count && thread->python->callers->is_import;
}

size_t fr_python_name_callers(fr_thread *thread, uint64_t *lines, size_t room)
{
    struct fr_python_thread *python = thread->python;
    fr_python_reader reader = {.is_wary = true};
    size_t count = 0;
    python->is_defining = true;
    atomic_signal_fence(memory_order_seq_cst);
    while (count < python->caller_count && count < room &&
           (lines[count] = line_of(thread, &reader, &python->callers[count])))
        count++;
    atomic_signal_fence(memory_order_seq_cst);
    python->is_defining = false;
    if (words_in_use(thread->ring) > FR_PYTHON_WORDS / 4)
        fr_process_notify(false);
    return count;
}

/* A function that calls itself from one line counts once. Of a stack that is too deep even so, the
 * middle is left out. */
static size_t read_stack(fr_python_reader *reader, fr_python_frame *frames)
{
    enum { HALF = FR_PYTHON_DEPTH / 2, QUARTER = HALF / 2 };
    uintptr_t at = fr_python_top(reader);
    size_t count = 0;
    fr_python_frame frame;
    for (int step = 0; step < MOST_STEPS && fr_python_next(reader, &at, &frame); step++) {
        if (count && frames[count - 1].key == frame.key)
            continue;
        if (count == FR_PYTHON_DEPTH) {
            memcpy(frames + HALF, frames + HALF + QUARTER, QUARTER * sizeof *frames);
            count -= QUARTER;
        }
        frames[count++] = frame;
    }
    return count;
}

static bool is_new_callee(struct fr_python_thread *python, uint64_t line, uintptr_t address)
{
    uint64_t bit = fr_hash_word(line, address / FR_PYTHON_CALLEE_BYTES) % CALLEE_BITS,
             before = python->seen_callees[bit / 64];
    python->seen_callees[bit / 64] |= UINT64_C(1) << bit % 64;
    return python->seen_callees[bit / 64] != before;
}

fr_python_sample fr_python_note_sample(fr_thread *thread, uintptr_t address)
{
    struct fr_python_thread *python = thread->python;
    fr_python_reader reader = {.is_wary = true};
    size_t count = python->is_defining ? 0 : read_stack(&reader, python->sampled), kept = 0;
    if (!count)
        return FR_PYTHON_ABSENT;
    bool imports = false;
    size_t known = python->last_count;
    python->last_count = 0;
    for (size_t i = 0; i < count; i++) {
        const fr_python_frame *frame = &python->sampled[count - 1 - i];
        uint64_t line = line_of(thread, &reader, frame);
        if (!line)
            return FR_PYTHON_LOST;
        imports |= frame->is_import;
        kept += kept == i && i < known && python->last[i] == line;
        python->last[i] = line;
    }
    fr_python_note note = {(uint32_t)thread->ring->sample_head, (uint16_t)(count - kept),
                           (uint8_t)kept, true};
    if (!put_note(thread->ring, note, python->last + kept))
        return FR_PYTHON_LOST;
    python->last_count = count;
    return !imports && !fr_is_in_bytecode_loop(address) &&
                   is_new_callee(python, python->last[count - 1], address)
               ? FR_PYTHON_NEW_CALLEE
               : FR_PYTHON_NOTED;
}
