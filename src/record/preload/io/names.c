/* Which files are the program's, and what they are called. A name that a thread has used lately is
 * sent as its place in a small cache, of which the collector keeps a copy. */
#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/containers/hash.h"
#include "base/text/digits.h"
#include "format/host.h"
#include "record/preload/io/io.h"

enum { EXPECTED_NAMES = 64 };

static _Atomic uint64_t expected_names[EXPECTED_NAMES], expected_count;
static _Atomic uint64_t directory_changes, link_changes;

static const char *last_part(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool is_expected(const char *path)
{
    uint64_t hash = fr_hash_text(1, last_part(path));
    for (size_t i = 0; i < EXPECTED_NAMES; i++)
        if (expected_names[i] == hash)
            return true;
    return false;
}

void fr_io_expect_from_mpi(const char *path)
{
    if (!is_expected(path))
        expected_names[expected_count++ % EXPECTED_NAMES] = fr_hash_text(1, last_part(path));
}

void fr_io_note_new_directory(void)
{
    directory_changes++;
}

void fr_io_note_new_link(void)
{
    link_changes++;
}

/* These return the length of what they put in the buffer, or 0. */
static size_t name_of_descriptor(int fd, char *buffer)
{
    char link[48];
    fr_put_digits(stpcpy(link, "/proc/thread-self/fd/"), (uint64_t)fd, 10);
    long length = syscall(SYS_readlinkat, AT_FDCWD, link, buffer, PATH_MAX);
    return length > 0 && *buffer == '/' ? (size_t)length : 0;
}

static size_t absolute_name(int directory, const char *path, char *buffer)
{
    size_t length = 0;
    if (*path != '/') {
        length = directory != AT_FDCWD
                     ? name_of_descriptor(directory < 0 ? INT_MAX : directory, buffer)
                     : (size_t)fr_max(syscall(SYS_getcwd, buffer, PATH_MAX) - 1, 0);
        if (!length)
            length = (size_t)(stpcpy(buffer, "/(unknown directory)") - buffer);
        buffer[length++] = '/';
    }
    size_t rest = strnlen(path, PATH_MAX - 1);
    memcpy(buffer + length, path, rest);
    return length + rest;
}

/* Writes the name as data. Returns false if the file is not to be recorded. */
static bool send_name(fr_thread *thread, int directory, const char *path, int fd, uint16_t *flags)
{
    char *name = thread->path;
    if (fd >= 0 && path && !fr_io_is_file(fd))
        return false;
    size_t length = fd >= 0 ? name_of_descriptor(fd, name) : 0;
    *flags |= length ? FR_RING_RESOLVED : 0;
    if (!length && path)
        length = absolute_name(directory, path, name);
    name[length] = '\0';
    if (!length || fr_is_pseudo_file(name, fd >= 0))
        return false;
    fr_ring_data(thread, name, length);
    return true;
}

/* Whether `path` spells out the kernel's `name`, and so passes through no symbolic link. The
 * buffer of the name has room for another. */
static bool is_direct(const char *path, char *name)
{
    if (*path == '/')
        return strcmp(path, name) == 0;
    while (strncmp(path, "./", 2) == 0)
        path += 2;
    size_t length = strlen(name), tail = strlen(path);
    if (tail >= length || name[length - tail - 1] != '/' || strcmp(name + length - tail, path) != 0)
        return false;
    size_t head = length - tail > 1 ? length - tail - 1 : 1;
    char *directory = name + length + 1;
    return syscall(SYS_getcwd, directory, PATH_MAX - 1) == (long)head + 1 &&
           memcmp(directory, name, head) == 0;
}

fr_slot *fr_io_named_op(const fr_io_call *call, int directory, const char *path, int fd)
{
    fr_thread *thread = call->thread;
    /* /dev/stdout and /proc/self/fd/3 may lead to a real file. */
    if (path && fr_is_pseudo_file(path, false) &&
        (fd < 0 || !(strstr(path, "/fd/") || strncmp(path, "/dev/", 5) == 0)))
        return NULL;
    if (path && (call->is_foreign || fr_is_runtime_code(call->caller)) &&
        !(call->is_foreign && is_expected(path)))
        return NULL;
    uint64_t age = link_changes + (path && *path == '/' ? 0 : directory_changes << 32);
    /* Never 0, which is an empty entry and a name that cannot be kept. */
    uint64_t key = path && (*path == '/' || directory == AT_FDCWD)
                       ? fr_hash_text(2 * age + (fd >= 0), path) | 1
                       : 0;
    size_t place = (key >> 32) % FR_RING_NAMES;
    uint16_t flags = FR_RING_NAMED;
    if (!key || thread->names[place] != key) {
        int saved = errno;
        bool sent = send_name(thread, directory, path, fd, &flags);
        /* A symbolic link may lead elsewhere the next time. */
        if (sent)
            thread->names[place] = key && (fd < 0 || is_direct(path, thread->path)) ? key : 0;
        errno = saved;
        if (!sent)
            return NULL;
    }
    fr_slot *slot = fr_io_op(call, 0);
    slot->flags |= flags;
    slot->id |= (uint32_t)place << FR_RING_NAME_SHIFT;
    return slot;
}
