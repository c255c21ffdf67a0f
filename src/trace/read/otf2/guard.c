/* libotf2 trusts its files. It reads on past the end of one that is cut short, into whatever its
 * buffer holds, and other damage can make it abort or fault. */
#include <endian.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "trace/read/otf2/archive.h"

enum { END_OF_FILE = 1, END_OF_BUFFER = 2, CHUNK_HEADER = 3, BIG_ENDIAN_MARK = 0x23 };

/* A chunk begins with two marks, and the numbers of its first and last events. */
static uint64_t events_through(int fd, uint64_t chunk_offset)
{
    uint8_t header[18];
    uint64_t last;
    if (pread(fd, header, sizeof header, (off_t)chunk_offset) != sizeof header ||
        header[0] != CHUNK_HEADER)
        return 0;
    memcpy(&last, header + 10, sizeof last);
    return header[1] == BIG_ENDIAN_MARK ? be64toh(last) : le64toh(last);
}

fr_otf2_extent fr_otf2_measure(const char *path, uint64_t chunk_bytes)
{
    fr_otf2_extent extent = {0};
    struct stat status;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return extent;
    char end[5] = {0};
    uint64_t size = fstat(fd, &status) == 0 ? (uint64_t)status.st_size : 0, most = size / 2 + 1;
    extent.exists = true;
    size_t length = size > 18 && pread(fd, end, 4, (off_t)size - 4) == 4 ? 4 : 0;
    /* Editors and version control add a line's end. */
    while (length > 2 && (end[length - 1] == '\n' || end[length - 1] == '\r'))
        length--;
    extent.is_whole = length && end[length - 2] == END_OF_BUFFER && end[length - 1] == END_OF_FILE;
    if (!extent.is_whole && chunk_bytes && size >= chunk_bytes)
        extent.records = events_through(fd, (size / chunk_bytes - 1) * chunk_bytes);
    extent.records = extent.is_whole || extent.records > most ? most : extent.records;
    close(fd);
    return extent;
}

/* After fields of fixed size come three texts, and a number of properties that libotf2 allocates.
 */
bool fr_otf2_is_anchor(const char *path)
{
    enum { FIXED_BYTES = 46, TEXTS = 3, MOST_BYTES = 1 << 20 };
    FR_AUTO char *bytes = fr_alloc(MOST_BYTES + 8, 1);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    size_t size = fd < 0 ? 0 : (size_t)fr_max(read(fd, bytes, MOST_BYTES), 0), at = FIXED_BYTES;
    for (int i = 0; i < TEXTS; i++)
        at += strlen(bytes + at) + 1;
    uint32_t count;
    memcpy(&count, bytes + at, sizeof count);
    bool is_sound = at + sizeof count <= size && strcmp(bytes + 2, "OTF2") == 0 &&
                    (bytes[1] == BIG_ENDIAN_MARK ? be32toh(count) : le32toh(count)) < size;
    if (fd >= 0)
        close(fd);
    return is_sound;
}

#ifdef __SANITIZE_ADDRESS__
/* libotf2 leaks what it has read of a damaged file. */
__attribute__((visibility("default"), used)) const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void)
{
    return "leak:libopen-trace-format2\nleak:libotf2\n";
}

__attribute__((visibility("default"), used)) const char *__lsan_default_options(void);
const char *__lsan_default_options(void)
{
    return "print_suppressions=0";
}
#endif

static const int signals[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE};
static struct sigaction before[FR_COUNT(signals)];
static _Thread_local const char *volatile guarded;

static void say(const char *text)
{
    for (; *text; text++)
        if (write(STDERR_FILENO, (unsigned char)*text < ' ' && text[1] ? "?" : text, 1) != 1)
            return;
}

/* No reading can go on after a fault, so this is the one place where a library ends the process. A
 * fault of any other code goes to the handler that it had. */
static void on_fault(int number)
{
    for (size_t i = 0; i < FR_COUNT(signals) && !guarded; i++)
        sigaction(signals[i], &before[i], NULL);
    if (!guarded) {
        raise(number);
        return;
    }
    say("forerun: ");
    say(guarded);
    say(" is damaged past reading; copy the archive again, or move that file away\n");
    _exit(1);
}

void fr_otf2_guard(const char *path)
{
    static bool installed;
    for (size_t i = 0; i < FR_COUNT(signals) && !installed; i++)
        sigaction(signals[i], &(struct sigaction){.sa_handler = on_fault}, &before[i]);
    installed = true;
    guarded = path;
}
