#include "format/chunk.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "base/containers/hash.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "headers are stored as they lie in memory");
_Static_assert(sizeof(fr_chunk_header) == 64, "the header's size is part of the format");

static const char magic[4] = {'F', 'R', 'U', 'N'};
enum { WRITE_BATCH_BYTES = 1 << 20, WRITE_PIECE_BYTES = 1 << 16, SEARCH_BYTES = 1 << 16 };

_Atomic int64_t *fr_chunk_watchdog;

struct fr_chunk_writer {
    int fd, failure;
    uint64_t key, bytes;
    ZSTD_CCtx *zstd;
    fr_bytes buffer;
};

struct fr_chunk_reader {
    ZSTD_DCtx *zstd;
    fr_bytes stored, raw;
};

uint64_t fr_chunk_checksum(const fr_chunk_header *header)
{
    return fr_hash_bytes(0, header, offsetof(fr_chunk_header, checksum));
}

fr_chunk_writer *fr_chunk_writer_new(int fd, uint64_t key)
{
    fr_chunk_writer *writer = FR_NEW(fr_chunk_writer, 1);
    *writer = (fr_chunk_writer){.fd = fd, .key = key, .zstd = ZSTD_createCCtx()};
    if (!writer->zstd)
        fr_out_of_memory();
    ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_checksumFlag, 1);
    /* Times are full of short matches that cost more to find than they save. */
    ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_minMatch, 7);
    ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_hashLog, 8);
    return writer;
}

void fr_chunk_write(fr_chunk_writer *writer, fr_chunk_header header, const fr_bytes *payload)
{
    if (!writer->failure && payload->count > FR_MAX_CHUNK_BYTES)
        writer->failure = EFBIG;
    if (writer->failure)
        return;
    fr_bytes *buffer = &writer->buffer;
    size_t bound = ZSTD_compressBound(payload->count), stored = 0;
    FR_RESERVE(*buffer, buffer->count + sizeof header + bound);
    uint8_t *start = buffer->at + buffer->count;
    if (payload->count)
        stored =
            ZSTD_compress2(writer->zstd, start + sizeof header, bound, payload->at, payload->count);
    if (ZSTD_isError(stored))
        fr_out_of_memory();
    memcpy(header.magic, magic, sizeof magic);
    header.version = FR_FORMAT_VERSION;
    header.raw_bytes = (uint32_t)payload->count;
    header.stored_bytes = (uint32_t)stored;
    header.key = writer->key;
    header.checksum = fr_chunk_checksum(&header);
    memcpy(start, &header, sizeof header);
    buffer->count += sizeof header + stored;
    writer->bytes += sizeof header + stored;
    if (buffer->count >= WRITE_BATCH_BYTES)
        fr_chunk_flush(writer);
}

int fr_chunk_flush(fr_chunk_writer *writer)
{
    for (size_t done = 0; done < writer->buffer.count && !writer->failure;) {
        ssize_t written =
            write(writer->fd, writer->buffer.at + done,
                  (size_t)fr_min((int64_t)(writer->buffer.count - done), WRITE_PIECE_BYTES));
        if (fr_chunk_watchdog)
            *fr_chunk_watchdog = 0;
        if (written > 0)
            done += (size_t)written;
        else if (written == 0 || errno != EINTR)
            writer->failure = written ? errno : EIO;
    }
    writer->buffer.count = 0;
    return writer->failure;
}

uint64_t fr_chunk_writer_bytes(const fr_chunk_writer *writer)
{
    return writer->bytes;
}

int fr_chunk_writer_close(fr_chunk_writer *writer)
{
    int failure = fr_chunk_flush(writer);
    /* NFS reports a full disk or quota only here. */
    if (close(writer->fd) != 0 && !failure)
        failure = errno;
    ZSTD_freeCCtx(writer->zstd);
    FR_FREE(writer->buffer.at, writer);
    return failure;
}

static bool read_at(int fd, void *data, size_t size, int64_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(fd, (char *)data + done, size - done, offset + (int64_t)done);
        if (got > 0)
            done += (size_t)got;
        else if (got == 0 || errno != EINTR)
            return false;
    }
    return true;
}

static bool is_sound(const fr_chunk_header *header)
{
    return memcmp(header->magic, magic, sizeof magic) == 0 &&
           header->checksum == fr_chunk_checksum(header);
}

/* The offset of the first sound header from `offset` on, or `size`. */
static int64_t find_header(int fd, int64_t offset, int64_t size)
{
    uint8_t window[SEARCH_BYTES + sizeof(fr_chunk_header)];
    for (; offset < size; offset += SEARCH_BYTES) {
        size_t length = (size_t)fr_min(sizeof window, size - offset);
        if (!read_at(fd, window, length, offset))
            break;
        for (size_t at = 0; at + sizeof(fr_chunk_header) <= length; at++) {
            fr_chunk_header header;
            if (window[at] == (uint8_t)magic[0] &&
                is_sound(memcpy(&header, window + at, sizeof header)))
                return offset + (int64_t)at;
        }
    }
    return size;
}

int fr_chunk_scan(int fd, const char *path, fr_chunk_list *list, fr_error *err)
{
    *list = (fr_chunk_list){.damage_offset = -1};
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return fr_fail(err, "%s is not a regular file; copy the run again", path);
    int64_t size = list->size_bytes = status.st_size;
    for (int64_t offset = 0; offset + (int64_t)sizeof(fr_chunk_header) <= size;) {
        fr_chunk chunk = {.offset = offset};
        const fr_chunk_header *header = &chunk.header;
        if (!read_at(fd, &chunk.header, sizeof *header, offset))
            return fr_fail(err, "%s: cannot read at byte %lld; check the file system", path,
                           (long long)offset);
        bool sound = is_sound(header);
        if (sound && header->version > FR_FORMAT_VERSION)
            return fr_fail(err,
                           "%s: run format %u is newer than this build reads (%d); open it with "
                           "the release that recorded it, or a later one",
                           path, header->version, FR_FORMAT_VERSION);
        if (sound && header->version < FR_OLDEST_FORMAT)
            return fr_fail(
                err, "%s: run format %u is older than any release reads; record the job again",
                path, header->version);
        if (!sound || header->raw_bytes > FR_MAX_CHUNK_BYTES ||
            header->stored_bytes > ZSTD_compressBound(header->raw_bytes)) {
            if (list->damage_offset < 0)
                list->damage_offset = offset;
            offset = find_header(fd, offset + 1, size);
            continue;
        }
        offset += (int64_t)sizeof *header + header->stored_bytes;
        if (offset > size)
            break; /* cut short, or still being written */
        list->closed = header->type == FR_CHUNK_CLOSE && offset == size;
        FR_PUSH(list->chunks, chunk);
    }
    return 0;
}

fr_chunk_reader *fr_chunk_reader_new(void)
{
    fr_chunk_reader *reader = FR_NEW(fr_chunk_reader, 1);
    reader->zstd = ZSTD_createDCtx();
    if (!reader->zstd)
        fr_out_of_memory();
    return reader;
}

bool fr_chunk_read(fr_chunk_reader *reader, int fd, const fr_chunk *chunk, fr_cursor *payload)
{
    size_t stored = chunk->header.stored_bytes, raw = chunk->header.raw_bytes;
    if (stored >= reader->stored.capacity)
        reader->stored.at =
            fr_grow_here(reader->stored.at, &reader->stored.capacity, stored + 1, 1);
    FR_RESERVE(reader->raw, raw + 1);
    *payload = (fr_cursor){reader->raw.at, reader->raw.at + raw, false};
    return read_at(fd, reader->stored.at, stored, chunk->offset + (int64_t)sizeof chunk->header) &&
           ZSTD_decompressDCtx(reader->zstd, reader->raw.at, raw, reader->stored.at, stored) == raw;
}

void fr_chunk_reader_free(fr_chunk_reader *reader)
{
    if (!reader)
        return;
    ZSTD_freeDCtx(reader->zstd);
    FR_FREE(reader->stored.at, reader->raw.at, reader);
}
