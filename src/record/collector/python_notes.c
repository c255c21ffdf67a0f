#include "record/collector/python_notes.h"

#include <string.h>

static void define(fr_python_notes *notes, fr_python_note note, const uint64_t *words)
{
    const char *function = (const char *)(words + 1);
    FR_PUSH(notes->definitions,
            (fr_python_definition){words[0], note.number, fr_copy_text(function),
                                   fr_copy_text(function + strlen(function) + 1)});
}

static bool take_stack(fr_python_stack *stack, fr_python_note note, const uint64_t *words)
{
    if (note.kept > stack->count || note.kept + note.words > FR_PYTHON_DEPTH)
        return false;
    memcpy(stack->lines + note.kept, words, note.words * sizeof *words);
    stack->count = (size_t)note.kept + note.words;
    return stack->count;
}

fr_python_stack *fr_python_notes_read(fr_python_notes *notes, fr_ring *ring, uint64_t sample)
{
    uint64_t head = atomic_load_explicit(&ring->python.head, memory_order_acquire),
             at = ring->python.tail;
    fr_python_stack *found = NULL;
    while (!found && at != head) {
        fr_python_note note;
        memcpy(&note, &ring->python.words[at % FR_PYTHON_WORDS], sizeof note);
        if (head - at > FR_PYTHON_WORDS || note.words >= head - at ||
            note.words > FR_PYTHON_NOTE_WORDS) {
            at = head;
            break;
        }
        if (note.is_stack && (int32_t)(note.number - (uint32_t)sample) > 0)
            break;
        /* The zeros after it end both texts of a definition. */
        uint64_t words[FR_PYTHON_NOTE_WORDS + 2] = {0};
        for (size_t i = 0; i < note.words; i++)
            words[i] = ring->python.words[(at + 1 + i) % FR_PYTHON_WORDS];
        at += 1U + note.words;
        if (!note.is_stack)
            define(notes, note, words);
        else if (take_stack(&notes->last, note, words) && note.number == (uint32_t)sample)
            *(found = FR_NEW(fr_python_stack, 1)) = notes->last;
    }
    atomic_store_explicit(&ring->python.tail, at, memory_order_release);
    return found;
}

void fr_python_notes_clear(fr_python_notes *notes)
{
    FR_EACH (each, notes->definitions) {
        FR_FREE(each->function, each->file);
    }
    free(notes->definitions.at);
    notes->definitions = (__typeof__(notes->definitions)){0};
}
