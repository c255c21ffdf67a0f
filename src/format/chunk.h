/* Every file of a run is a sequence of chunks: a checksummed header and one zstd frame.
 * docs/run-format.md gives the layout. */
#ifndef FR_FORMAT_CHUNK_H
#define FR_FORMAT_CHUNK_H

#include "base/error.h"
#include "format/varint.h"

enum {
    FR_FORMAT_VERSION = 3,
    FR_OLDEST_FORMAT = 2,
    FR_MAX_CHUNK_BYTES = 256 << 20, /* before compression */
};

typedef enum {
    FR_CHUNK_RECORDS = 1, /* see record.h */
    FR_CHUNK_EVENTS, /* of one process; see codec.h */
    FR_CHUNK_CLOSE, /* empty; the file was finished in good order */
} fr_chunk_type;

typedef struct {
    char magic[4];
    uint16_t version, type;
    uint32_t process;
    uint32_t serial; /* counts the chunks of this type and process */
    uint32_t raw_bytes, stored_bytes;
    uint64_t calls; /* that the chunk holds, so that a summary need not decode it */
    int64_t begin_ns, end_ns;
    uint64_t key; /* of the recording that wrote it */
    uint64_t checksum; /* of the bytes above */
} fr_chunk_header;

typedef struct fr_chunk_writer fr_chunk_writer;

/* Takes over `fd`. */
fr_chunk_writer *fr_chunk_writer_new(int fd, uint64_t key);
/* The caller sets the header's type, process, serial, calls and times. */
void fr_chunk_write(fr_chunk_writer *writer, fr_chunk_header header, const fr_bytes *payload);
/* Hands buffered chunks to the kernel. Returns 0, or the errno of the first write that failed;
 * nothing is written after such a one. */
int fr_chunk_flush(fr_chunk_writer *writer);
/* If it is set, this is cleared after each piece that is written, so that others can tell a slow
 * disk from one that is stuck. */
extern _Atomic int64_t *fr_chunk_watchdog;
/* All that it was given, after compression. */
uint64_t fr_chunk_writer_bytes(const fr_chunk_writer *writer);
/* Flushes, closes and releases. Returns as fr_chunk_flush does. */
int fr_chunk_writer_close(fr_chunk_writer *writer);

typedef struct {
    fr_chunk_header header;
    int64_t offset; /* of the header in its file */
} fr_chunk;

typedef struct {
    FR_VEC(fr_chunk) chunks; /* those with a sound header, and all their bytes present */
    int64_t size_bytes;
    int64_t damage_offset; /* of the first bytes that belong to no chunk, or -1 */
    bool closed; /* it ends in FR_CHUNK_CLOSE */
} fr_chunk_list;

/* Lists a file's chunks, stepping over damage. Fails if the file cannot be read or has a
 * format that this build does not read. The caller frees list->chunks.at either way. */
int fr_chunk_scan(int fd, const char *path, fr_chunk_list *list, fr_error *err);

typedef struct fr_chunk_reader fr_chunk_reader;

fr_chunk_reader *fr_chunk_reader_new(void);
/* Points `payload` at the chunk's bytes until the next read. Returns false if it is damaged. */
bool fr_chunk_read(fr_chunk_reader *reader, int fd, const fr_chunk *chunk, fr_cursor *payload);
void fr_chunk_reader_free(fr_chunk_reader *reader);

/* The value that a header's `checksum` must have. */
uint64_t fr_chunk_checksum(const fr_chunk_header *header);

#endif
