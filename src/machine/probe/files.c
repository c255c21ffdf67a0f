/* The operations of one file system. Each rank has one file in a folder of its own, and removes
 * both, also if it is ended by a signal. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/random.h"
#include "base/system/clock.h"
#include "base/system/mounts.h"
#include "machine/machine.h"
#include "machine/probe/probe.h"

enum { SMALLEST_BYTES = 16, LARGEST_BYTES = 1 << 22, SIZE_FACTOR = 4, MOST_FILE_BYTES = 1 << 24 };

static char folder[PATH_MAX], file[PATH_MAX + 8];

typedef struct {
    fr_peers peers;
    char *buffer;
    double slot_ns; /* for one experiment */
    int fault; /* the first errno */
    double ns[FR_STORAGE_OPS], counts[FR_STORAGE_OPS];
    int64_t mark_ns, until_ns;
} bench;

static void clean_up(int number)
{
    unlink(file);
    rmdir(folder);
    if (number) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

/* Counts the time since the last call for that operation. Returns the call's result. */
static int64_t lap(bench *on, fr_storage_op op, int64_t result)
{
    on->fault = on->fault || result >= 0 ? on->fault : errno;
    int64_t now_ns = fr_now_ns();
    if (op < FR_STORAGE_OPS) {
        on->ns[op] += (double)(now_ns - on->mark_ns);
        on->counts[op]++;
    }
    on->mark_ns = now_ns;
    return result;
}

static void begin(bench *on)
{
    fr_peers_collective(on->peers, FR_BARRIER, NULL, NULL, 0);
    on->mark_ns = fr_now_ns();
    on->until_ns = on->mark_ns + (int64_t)on->slot_ns;
}

static bool has_time(const bench *on)
{
    return !on->fault && on->mark_ns < on->until_ns;
}

static double take_mean(bench *on, fr_storage_op op)
{
    double ns = on->ns[op] / fmax(on->counts[op], 1);
    on->ns[op] = on->counts[op] = 0;
    return fr_peers_sum(on->peers, ns) / on->peers.size;
}

static int open_file(bench *on, fr_storage_op op, int flags)
{
    return (int)lap(on, op, open(file, flags | O_CLOEXEC, 0600));
}

static void write_block(bench *on, fr_storage_op op, int fd, size_t bytes)
{
    ssize_t written = write(fd, on->buffer, bytes);
    errno = written < 0 ? errno : ENOSPC;
    lap(on, op, written < (ssize_t)bytes ? -1 : 0);
}

/* A file is written between its opening and closing, since that is what makes both costly. */
static void time_names(bench *on, fr_series_of_times *series, size_t pass)
{
    struct stat status;
    begin(on);
    do {
        int fd = open_file(on, FR_STORAGE_CREATE, O_WRONLY | O_CREAT | O_EXCL);
        lap(on, FR_STORAGE_OPS, close(fd));
        lap(on, FR_STORAGE_REMOVE, unlink(file));
    } while (has_time(on));
    lap(on, FR_STORAGE_OPS, close(open_file(on, FR_STORAGE_OPS, O_WRONLY | O_CREAT)));
    for (int slot = 0; slot < 3; slot++) {
        begin(on);
        do {
            int fd = open_file(on, FR_STORAGE_OPEN, O_WRONLY | O_CREAT | O_APPEND);
            write_block(on, FR_STORAGE_WRITE, fd, SMALLEST_BYTES);
            lap(on, FR_STORAGE_CLOSE, close(fd));
        } while (has_time(on));
    }
    begin(on);
    do
        lap(on, FR_STORAGE_STAT, stat(file, &status));
    while (has_time(on));
    unlink(file);
    for (fr_storage_op op = 0; op < FR_STORAGE_WRITE; op++)
        series[op].ns[0][pass] = take_mean(on, op);
    /* What the first write costs beyond a later one is put down to the opening. */
    series[FR_STORAGE_OPEN].ns[0][pass] +=
        fmax(take_mean(on, FR_STORAGE_WRITE) - series[FR_STORAGE_WRITE].ns[0][pass], 0);
}

static void time_reads(bench *on, fr_storage_op op, size_t bytes, size_t blocks)
{
    int fd = open_file(on, FR_STORAGE_OPS, O_RDONLY);
    if (op == FR_STORAGE_READ)
        posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    begin(on);
    for (size_t block = 0; block < blocks && !on->fault; block++)
        lap(on, op, read(fd, on->buffer, bytes));
    close(fd);
}

static void time_transfers(bench *on, fr_series_of_times *series, size_t i, size_t pass)
{
    size_t bytes = (size_t)series[FR_STORAGE_WRITE].sizes[i], blocks = 0;
    int fd = open_file(on, FR_STORAGE_OPS, O_WRONLY | O_CREAT | O_EXCL);
    begin(on);
    do
        write_block(on, FR_STORAGE_WRITE, fd, bytes);
    while (++blocks * bytes < MOST_FILE_BYTES && has_time(on));
    lap(on, FR_STORAGE_OPS, fsync(fd));
    begin(on);
    size_t synced = 0;
    do {
        write_block(on, FR_STORAGE_OPS, fd, bytes);
        lap(on, FR_STORAGE_SYNC, fsync(fd));
    } while (++synced * bytes < MOST_FILE_BYTES && has_time(on));
    lap(on, FR_STORAGE_OPS, close(fd));
    time_reads(on, FR_STORAGE_READ, bytes, blocks);
    time_reads(on, FR_STORAGE_REREAD, bytes, blocks);
    unlink(file);
    for (fr_storage_op op = FR_STORAGE_WRITE; op < FR_STORAGE_OPS; op++)
        series[op].ns[i][pass] = take_mean(on, op);
}

static json_t *time_all(bench *on, fr_peers peers, double budget_ns)
{
    enum { NAME_SLOTS = 5, TRANSFER_SLOTS = 4 };
    FR_AUTO fr_series_of_times *series = FR_NEW(fr_series_of_times, FR_STORAGE_OPS);
    for (size_t op = 0; op < FR_STORAGE_OPS; op++)
        for (size_t bytes = SMALLEST_BYTES;
             bytes <= (op < FR_STORAGE_WRITE ? SMALLEST_BYTES : LARGEST_BYTES);
             bytes *= SIZE_FACTOR)
            series[op].sizes[series[op].count++] = (double)bytes;
    size_t sizes = series[FR_STORAGE_WRITE].count;
    on->peers = peers;
    on->slot_ns = budget_ns / (double)(FR_PASSES * (NAME_SLOTS + TRANSFER_SLOTS * sizes));
    for (size_t pass = 0; pass < FR_PASSES; pass++) {
        for (size_t i = sizes; i--;)
            time_transfers(on, series, i, pass);
        time_names(on, series, pass);
    }
    json_t *times = peers.rank ? NULL : json_object();
    for (size_t op = 0; op < FR_STORAGE_OPS && times; op++)
        json_object_set_new(times, fr_storage_names[op],
                            fr_series_formula(&series[op], (fr_formula_rules){"m", 0, 1}));
    return times;
}

static json_t *describe(const char *directory, int ranks, json_t *alone, json_t *together)
{
    FR_SCOPED(fr_mounts) mounts = {0};
    fr_mounts_read(&mounts, "/proc/self/mountinfo");
    FR_AUTO char *path = realpath(directory, NULL);
    fr_mount mount = fr_mounts_find(&mounts, path ? path : directory);
    return json_pack("{sssssssisoso*}", "directory", path ? path : directory, "mount", mount.point,
                     "type", mount.type, "ranks", ranks, "alone", alone, "together", together);
}

static bool any_failed(fr_peers world, int fault, const char *directory, fr_error *err)
{
    double first = -fr_peers_most(world, fault ? -world.rank : -world.size);
    *err->text = '\0';
    if (first == world.rank)
        fr_fail(err,
                "cannot probe %s on rank %d: %s; name a directory where each rank can write 40 MB",
                directory, world.rank, strerror(fault));
    return first < world.size;
}

json_t *fr_probe_directory(fr_peers world, const char *directory, double budget_ns, bool *failed,
                           fr_error *err)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    void (*handlers[FR_COUNT(signals)])(int);
    for (size_t i = 0; i < FR_COUNT(signals); i++)
        handlers[i] = signal(signals[i], clean_up);
    signal(SIGXFSZ, SIG_IGN);
    snprintf(folder, sizeof folder, "%s/forerun-probe-XXXXXX", directory);
    bench on = {.buffer = FR_NEW(char, LARGEST_BYTES), .fault = mkdtemp(folder) ? 0 : errno};
    if (on.fault)
        *folder = '\0';
    snprintf(file, sizeof file, on.fault ? "" : "%s/data", folder);
    /* Some file systems compress. */
    for (uint64_t i = 0, random = 0; i < LARGEST_BYTES; i++)
        on.buffer[i] = (char)fr_random_word(&random);
    json_t *alone = NULL, *together = NULL;
    *failed = any_failed(world, on.fault, directory, err);
    if (!*failed && budget_ns > 0) {
        alone = world.rank ? NULL : time_all(&on, (fr_peers){.size = 1}, budget_ns / 2);
        fr_peers_rest(world);
        together = world.size > 1 ? time_all(&on, world, budget_ns / 2) : NULL;
        *failed = any_failed(world, on.fault, directory, err);
    }
    clean_up(0);
    for (size_t i = 0; i < FR_COUNT(signals); i++)
        signal(signals[i], handlers[i]);
    free(on.buffer);
    json_t *result = alone ? describe(directory, world.size, alone, together) : NULL;
    if (alone && !result && !*failed)
        fr_fail(err,
                "the path of %s is not UTF-8, which a machine file must be; probe another "
                "directory there",
                directory);
    *failed = fr_peers_most(world, *failed || (alone && !result)) > 0;
    return result;
}
