/* The part files that a long recording keeps beside its events file: see record/collector/budget.h.
 */
#include <string.h>

#include "format/directory.h"
#include "trace/read/run_file.h"

FR_ORDERING(by_serial, fr_stored_chunk, FR_UP(chunk->header.serial))

static void list_part(fr_run_file *file, const fr_run_part *part, fr_source *source)
{
    FR_EACH (chunk, part->list.chunks) {
        fr_stored_chunk stored = {part->path, chunk, part->slice};
        bool sound = chunk->header.type != FR_CHUNK_EVENTS ||
                     fr_run_file_add_chunk(file, stored, part->is_totals);
        if (!sound ||
            (chunk->header.type == FR_CHUNK_RECORDS && !fr_run_file_read_clock(file, stored)))
            fr_note_damage(source, part->path, chunk->offset);
    }
    if (file->list.closed && !part->list.closed)
        fr_note_damage(source, part->path, part->list.size_bytes);
}

int fr_run_file_load_parts(fr_run_file *file, char *const *paths, size_t count, fr_source *source,
                           fr_error *err)
{
    size_t stem = strlen(file->path) - strlen(FR_EVENTS_SUFFIX);
    for (size_t i = 0; i < count; i++) {
        const char *kind = strncmp(paths[i], file->path, stem) == 0 && paths[i][stem] == '.'
                               ? paths[i] + stem + 1
                               : "";
        fr_run_part part = {.slice = FR_NONE,
                            .is_totals = strcmp(kind, FR_TOTALS_PART FR_PART_SUFFIX) == 0};
        if (strncmp(kind, FR_SLICE_PART, strlen(FR_SLICE_PART)) == 0)
            part.slice = (uint32_t)strtoul(kind + strlen(FR_SLICE_PART), NULL, 10);
        else if (!part.is_totals && strncmp(kind, FR_TAIL_PART, strlen(FR_TAIL_PART)) != 0)
            continue;
        part.path = fr_copy_text(paths[i]);
        FR_PUSH(file->parts, part);
        if (fr_scan_file(part.path, &FR_LAST(file->parts).list, source, err) != 0 &&
            (file->list.closed || FR_LAST(file->parts).list.size_bytes))
            return -1;
    }
    FR_EACH (each, file->parts)
        list_part(file, each, source);
    if (file->list.closed && file->parts.count != file->part_count) {
        fr_source_note(source,
                       "%s should have %u files beside it that end in " FR_PART_SUFFIX
                       ", and has %zu. Copy the whole run again.",
                       file->path, file->part_count, file->parts.count);
        source->damaged = true;
    }
    FR_EACH (process, file->processes)
        FR_SORT(process->chunks, by_serial);
    return 0;
}
