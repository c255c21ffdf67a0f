/* Runs live on NFS and Lustre, so this relies on mkdir, link, rename and O_EXCL, and on no lock. */
#include "format/directory.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/containers/hash.h"
#include "base/system/clock.h"
#include "format/link.h"
#include "format/names.h"
#include "format/record.h"

#define STARTING_NS (120000 * FR_MS)
/* A collector writes twice a second. The clocks of hosts and file servers may be minutes apart. */
#define SILENCE_NS (1200 * FR_MS)
#define LATELY_NS (600 * FR_SECOND)
#define TASKS_SUFFIX ".ranks"
#define DRAFT_PREFIX ".job-"
/* The job file of a run that is being replaced. That run stays until the new one has events. */
#define REPLACED_FILE DRAFT_PREFIX "replaced"

static bool is_draft(const char *name)
{
    return strncmp(name, DRAFT_PREFIX, strlen(DRAFT_PREFIX)) == 0;
}

/* Whether the name is HOST.KEY, followed by what fits the pattern. */
static bool is_stamped(const char *name, const char *pattern)
{
    enum { KEY_DIGITS = 16 };
    const char *key = name + strcspn(name, ".");
    return key > name && *key && strspn(key + 1, "0123456789abcdef") == KEY_DIGITS &&
           fr_name_fits(key + 1 + KEY_DIGITS, pattern);
}

bool fr_run_is_events_file(const char *name)
{
    return is_stamped(name, ".#" FR_EVENTS_SUFFIX);
}

bool fr_run_is_part_file(const char *name)
{
    return is_stamped(name, ".#{," FR_SLICE_PART "#," FR_TAIL_PART "#," FR_TOTALS_PART
                            ",draft}" FR_PART_SUFFIX);
}

static bool is_tasks_file(const char *name)
{
    return *name == '.' && is_stamped(name + 1, TASKS_SUFFIX);
}

static bool has_key(const char *name, uint64_t key)
{
    char stamp[24];
    snprintf(stamp, sizeof stamp, ".%016" PRIx64 ".", key);
    return strstr(name, stamp);
}

static void name_host(char safe[65], const char *host)
{
    snprintf(safe, 65, "%s", *host ? host : "host");
    for (char *at = safe; *at; at++)
        if (!isalnum((unsigned char)*at) && *at != '-')
            *at = '_';
}

/* Whether anything but drafts is there, or with `events_only`, an events file. */
static bool has_files(DIR *directory, bool events_only)
{
    rewinddir(directory);
    for (const struct dirent *entry; (entry = readdir(directory));) {
        const char *name = entry->d_name;
        if (events_only ? fr_run_is_events_file(name)
                        : strcmp(name, ".") != 0 && strcmp(name, "..") != 0 && !is_draft(name))
            return true;
    }
    return false;
}

static bool read_key(int directory, const char *name, uint64_t *key)
{
    fr_chunk_header header = {.key = 0};
    int fd = openat(directory, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    bool sound = read(fd, &header, sizeof header) == sizeof header &&
                 header.checksum == fr_chunk_checksum(&header);
    close(fd);
    *key = header.key;
    return sound;
}

static fr_claim read_owner(int directory, uint64_t key)
{
    uint64_t owner;
    return !read_key(directory, FR_JOB_FILE, &owner) ? FR_CLAIM_NOT_A_RUN
           : owner == key                            ? FR_CLAIM_OURS
                                                     : FR_CLAIM_OTHER_RUN;
}

/* Writes the job file under a name of its own, then puts it in place. Returns 0 or an errno. */
static int publish_job(int directory, uint64_t key, const fr_bytes *records, bool replace)
{
    char draft[64];
    snprintf(draft, sizeof draft, DRAFT_PREFIX "%016" PRIx64,
             fr_hash_word((uint64_t)getpid() << 32, (uint64_t)fr_now_ns()));
    struct stat old = {.st_mode = 0666};
    fstatat(directory, FR_JOB_FILE, &old, 0);
    int fd = openat(directory, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                    (old.st_mode & 0666) | S_IWUSR);
    if (fd < 0)
        return errno;
    fr_chunk_writer *writer = fr_chunk_writer_new(fd, key);
    fr_chunk_write(writer, (fr_chunk_header){.type = FR_CHUNK_RECORDS}, records);
    int failure = fr_chunk_writer_close(writer);
    if (!failure && !replace && linkat(directory, draft, directory, FR_JOB_FILE, 0) != 0 &&
        errno != EEXIST)
        replace = faccessat(directory, FR_JOB_FILE, F_OK, 0) != 0; /* no hard links here */
    if (!failure && replace && renameat(directory, draft, directory, FR_JOB_FILE) != 0)
        failure = errno;
    unlinkat(directory, draft, 0);
    return failure;
}

/* `kept` is the key whose files stay, or NULL. Returns the permissions that all others had. */
static mode_t remove_events(DIR *directory, const uint64_t *kept)
{
    mode_t shared = 0777;
    rewinddir(directory);
    for (const struct dirent *entry; (entry = readdir(directory));) {
        const char *name = entry->d_name;
        if ((fr_run_is_events_file(name) || fr_run_is_part_file(name) || is_tasks_file(name)) &&
            !(kept && has_key(name, *kept))) {
            struct stat status;
            shared &= fstatat(dirfd(directory), name, &status, 0) == 0 ? status.st_mode : 0777;
            unlinkat(dirfd(directory), name, 0);
        }
    }
    return shared;
}

uint64_t fr_run_channel(const char *name, uint32_t generation)
{
    return fr_hash_text(generation + UINT64_C(1), name);
}

/* The number of its chunks, or 0 if it cannot be read. */
static size_t count_chunks(int directory, const char *name, bool *is_closed)
{
    fr_chunk_list list = {0};
    fr_error err;
    int fd = openat(directory, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    size_t count = fd >= 0 && fr_chunk_scan(fd, name, &list, &err) == 0 ? list.chunks.count : 0;
    *is_closed = list.closed;
    free(list.chunks.at);
    if (fd >= 0)
        close(fd);
    return count;
}

bool fr_run_is_live(const char *path)
{
    DIR *directory = opendir(path);
    uint64_t key = 0;
    bool is_run = directory && read_key(dirfd(directory), FR_JOB_FILE, &key), has_events = false,
         is_closed = true, unused;
    bool is_live = is_run && (fr_link_exists((fr_link_address){.key = key}) ||
                              fr_link_exists((fr_link_address){key, fr_run_channel(path, 0), 0}));
    int64_t written_ns = fr_run_written_ns(path), age_ns = fr_clock_ns(CLOCK_REALTIME) - written_ns;
    if (is_run && !is_live && age_ns < LATELY_NS) {
        for (const struct dirent *entry; is_closed && (entry = readdir(directory));) {
            if (fr_run_is_events_file(entry->d_name) && has_key(entry->d_name, key)) {
                has_events = true;
                count_chunks(dirfd(directory), entry->d_name, &is_closed);
            }
        }
        /* On another host, a job may not have got to its first event yet. */
        is_live = !has_events && age_ns < STARTING_NS &&
                  count_chunks(dirfd(directory), FR_JOB_FILE, &unused) == 1;
    }
    for (int64_t end_ns = fr_now_ns() + SILENCE_NS;
         !is_closed && !is_live && fr_now_ns() < end_ns;) {
        fr_nap(SILENCE_NS / 12);
        is_live = fr_run_written_ns(path) != written_ns;
    }
    if (directory)
        closedir(directory);
    return is_live;
}

fr_claim fr_run_claim(const char *path, uint64_t key, const fr_bytes *records, bool replace,
                      fr_error *err)
{
    bool created = mkdir(path, 0777) == 0;
    int failure = created || errno == EEXIST ? 0 : errno;
    fr_claim claim = FR_CLAIM_NOT_A_RUN;
    DIR *directory = failure ? NULL : opendir(path);
    if (directory) {
        if (faccessat(dirfd(directory), FR_JOB_FILE, F_OK, 0) != 0 && !has_files(directory, false))
            failure = publish_job(dirfd(directory), key, records, false);
        claim = read_owner(dirfd(directory), key);
        if (claim == FR_CLAIM_OTHER_RUN && replace && fr_run_is_live(path))
            claim = FR_CLAIM_LIVE_RUN;
        /* That has taken a moment, in which another host of this job may have replaced the run. */
        if (replace && read_owner(dirfd(directory), key) == FR_CLAIM_OURS)
            claim = FR_CLAIM_OURS;
        if (claim == FR_CLAIM_OTHER_RUN && replace) {
            bool kept =
                linkat(dirfd(directory), FR_JOB_FILE, dirfd(directory), REPLACED_FILE, 0) == 0 ||
                errno == EEXIST;
            failure = publish_job(dirfd(directory), key, records, true);
            if (!failure && !kept)
                remove_events(directory, &key);
            claim = FR_CLAIM_OURS;
        }
        closedir(directory);
    }
    if (!failure)
        return claim;
    if (created)
        rmdir(path);
    return fr_fail(err, "cannot create the run %s: %s; choose another place with -o", path,
                   strerror(failure));
}

int fr_run_create_events(const char *path, uint64_t key, const char *host, char **stem)
{
    char *replaced = fr_format("%s/" REPLACED_FILE, path), safe[65];
    DIR *directory = unlink(replaced) == 0 ? opendir(path) : NULL;
    free(replaced);
    mode_t allowed = directory ? remove_events(directory, &key) : 0777;
    if (directory)
        closedir(directory);
    name_host(safe, host);
    /* The files of a run that replaces a private one are private too. */
    char *job = fr_format("%s/" FR_JOB_FILE, path);
    struct stat status;
    if (stat(job, &status) == 0)
        umask(umask(0) | (~(status.st_mode & allowed) & 066));
    free(job);
    for (unsigned attempt = 0;; attempt++) {
        *stem = fr_format("%s/%s.%016" PRIx64 ".%u", path, safe, key, attempt);
        FR_AUTO char *name = fr_format("%s" FR_EVENTS_SUFFIX, *stem);
        int fd = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666), failure = errno;
        errno = failure;
        if (fd >= 0 || failure != EEXIST)
            return fd;
        free(*stem);
    }
}

static int open_tasks(const char *path, uint64_t key, int flags)
{
    char host[256] = "", safe[65];
    gethostname(host, sizeof host - 1);
    name_host(safe, host);
    FR_AUTO char *name = fr_format("%s/.%s.%016" PRIx64 TASKS_SUFFIX, path, safe, key);
    return open(name, flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0666);
}

fr_ids fr_run_read_tasks(const char *path, uint64_t key)
{
    fr_ids ranks = {0};
    uint32_t some[1024];
    int fd = open_tasks(path, key, O_RDONLY);
    for (ssize_t got; fd >= 0 && (got = read(fd, some, sizeof some)) > 0;)
        for (size_t i = 0; i < (size_t)got / sizeof *some; i++)
            FR_PUSH(ranks, some[i]);
    if (fd >= 0)
        close(fd);
    return ranks;
}

void fr_run_add_tasks(const char *path, uint64_t key, const uint32_t *ranks, size_t count)
{
    int fd = count ? open_tasks(path, key, O_WRONLY | O_CREAT | O_APPEND) : -1;
    if (fd < 0)
        return;
    (void)!write(fd, ranks, count * sizeof *ranks);
    close(fd);
}

uint64_t fr_run_host_bytes(const char *stem)
{
    uint64_t bytes = 0;
    const char *name = strrchr(stem, '/') + 1;
    FR_AUTO char *path = fr_format("%.*s", (int)(name - stem), stem);
    /* The first collector of a host is spared listing a directory that all hosts write to. */
    DIR *directory = fr_name_fits(name, "*.0") ? NULL : opendir(path);
    struct stat status;
    for (const struct dirent *entry; directory && (entry = readdir(directory));)
        if (strncmp(entry->d_name, name, (size_t)(strrchr(name, '.') - name)) == 0 &&
            fstatat(dirfd(directory), entry->d_name, &status, 0) == 0)
            bytes += (uint64_t)status.st_size;
    if (directory)
        closedir(directory);
    return bytes;
}

fr_job_settings fr_run_read_settings(const char *path)
{
    fr_job_settings settings = {fr_clock_ns(CLOCK_REALTIME), FR_DEFAULT_BUDGET_BYTES};
    FR_AUTO char *name = fr_format("%s/" FR_JOB_FILE, path);
    int fd = open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    fr_chunk_list list;
    fr_error err;
    fr_cursor payload;
    FR_SCOPED(fr_record) record = {0};
    fr_chunk_reader *reader = fr_chunk_reader_new();
    if (fr_chunk_scan(fd, name, &list, &err) == 0 && list.chunks.count &&
        fr_chunk_read(reader, fd, list.chunks.at, &payload))
        while (fr_record_get(&payload, &record))
            if (record.tag == FR_RECORD_JOB && fr_record_number(&record, 1))
                settings = (fr_job_settings){(int64_t)(fr_record_number(&record, 0) % INT64_MAX),
                                             fr_record_number(&record, 1)};
    fr_chunk_reader_free(reader);
    free(list.chunks.at);
    if (fd >= 0)
        close(fd);
    return settings;
}

void fr_run_add_to_job(const char *path, uint64_t key, uint32_t serial, const fr_bytes *records)
{
    FR_AUTO char *name = fr_format("%s/" FR_JOB_FILE, path);
    uint64_t owner;
    int fd = read_key(AT_FDCWD, name, &owner) && owner == key
                 ? open(name, O_WRONLY | O_APPEND | O_CLOEXEC)
                 : -1;
    struct stat before;
    if (fd >= 0 && fstat(fd, &before) == 0) {
        fr_chunk_writer *writer = fr_chunk_writer_new(fd, key);
        fr_chunk_write(writer, (fr_chunk_header){.type = FR_CHUNK_RECORDS, .serial = serial},
                       records);
        if (fr_chunk_writer_close(writer) != 0)
            (void)!truncate(name, before.st_size);
    } else if (fd >= 0) {
        close(fd);
    }
}

int64_t fr_run_written_ns(const char *path)
{
    int64_t latest_ns = 0;
    DIR *directory = opendir(path);
    struct stat status;
    for (const struct dirent *entry; directory && (entry = readdir(directory));)
        if (entry->d_name[0] != '.' && fstatat(dirfd(directory), entry->d_name, &status, 0) == 0)
            latest_ns =
                fr_max(latest_ns, status.st_mtim.tv_sec * 1000 * FR_MS + status.st_mtim.tv_nsec);
    if (directory)
        closedir(directory);
    return latest_ns;
}

bool fr_run_is_starting(const char *path)
{
    FR_AUTO char *name = fr_format("%s/" FR_JOB_FILE, path);
    uint64_t key;
    bool is_run = read_key(AT_FDCWD, name, &key);
    return is_run && fr_clock_ns(CLOCK_REALTIME) - fr_run_written_ns(path) < STARTING_NS;
}

bool fr_run_remove_if_empty(const char *path)
{
    DIR *directory = opendir(path);
    if (!directory)
        return false;
    /* A rank that came late may have set the new job file aside instead of the old one. */
    uint64_t key = 0, old_key = 0;
    if (read_key(dirfd(directory), FR_JOB_FILE, &key) &&
        read_key(dirfd(directory), REPLACED_FILE, &old_key) && key == old_key)
        unlinkat(dirfd(directory), REPLACED_FILE, 0);
    bool restored = renameat(dirfd(directory), REPLACED_FILE, dirfd(directory), FR_JOB_FILE) == 0;
    bool empty = !restored && !has_files(directory, true);
    closedir(directory);
    if (empty)
        fr_run_remove(path);
    return empty || restored;
}

int fr_run_remove(const char *path)
{
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *directory = fd < 0 ? NULL : fdopendir(fd);
    if (directory) {
        remove_events(directory, NULL);
        rewinddir(directory);
        for (const struct dirent *entry; (entry = readdir(directory));)
            if (is_draft(entry->d_name) || strcmp(entry->d_name, FR_JOB_FILE) == 0)
                unlinkat(fd, entry->d_name, 0);
        closedir(directory);
    }
    return rmdir(path);
}
