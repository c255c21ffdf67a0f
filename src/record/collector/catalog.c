#include "record/collector/catalog.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/system/clock.h"
#include "base/text/pattern.h"
#include "format/host.h"
#include "record/collector/proc.h"

enum { KNOWN_FOLDERS = 1 << 12, MOST_LINKS = 40, SUMMED_PATTERNS = 256 };
#define MOUNTS_EVERY_NS (200 * FR_MS)

static void forget_last_folder(fr_catalog *catalog)
{
    FR_FREE(catalog->last_folder, catalog->last_real_folder);
    catalog->last_folder = catalog->last_real_folder = NULL;
}

static void forget_folders(fr_catalog *catalog)
{
    fr_texts_free(&catalog->real_folders);
    fr_index_free(&catalog->folders);
}

/* Where a folder leads, or "" if it is no link. Each is asked about once: the collector must not
 * add to a storm of lookups. */
static const char *link_target(fr_catalog *catalog, pid_t pid, const char *folder)
{
    if (catalog->folders.count == KNOWN_FOLDERS)
        forget_folders(catalog);
    uint32_t id = fr_index_add_text(&catalog->folders, folder);
    FR_EXTEND(catalog->real_folders, (size_t)id + 1);
    if (catalog->real_folders.at[id])
        return catalog->real_folders.at[id];
    char target[PATH_MAX];
    FR_AUTO char *inside = fr_format("/proc/%d/root%s", (int)pid, folder);
    ssize_t length = readlink(inside, target, sizeof target - 1);
    if (length < 0 && errno != EINVAL)
        length = readlink(folder, target, sizeof target - 1);
    catalog->real_folders.at[id] = fr_format("%.*s", (int)fr_max(length, 0), target);
    return catalog->real_folders.at[id];
}

/* Removes dots and doubled slashes, and follows links in all parts but the last. */
static char *resolve(fr_catalog *catalog, pid_t pid, const char *path)
{
    FR_AUTO char *rest = fr_copy_text(path), *done = fr_copy_text("");
    int links = 0;
    for (char *part = rest; *(part += strspn(part, "/"));) {
        int length = (int)strcspn(part, "/");
        FR_AUTO char *longer = fr_format("%s/%.*s", done, length, part);
        bool dots = length <= 2 && strncmp(part, "..", (size_t)length) == 0;
        part += length;
        const char *target =
            !dots && *part && links < MOST_LINKS && !fr_is_pseudo_file(longer, false)
                ? link_target(catalog, pid, longer)
                : "";
        if (*target) {
            part = fr_format("%s%s", target, part);
            free(rest);
            rest = part;
            done[*target == '/' ? 0 : strlen(done)] = '\0';
            links++;
        } else if (!dots) {
            free(done);
            done = fr_copy_text(longer);
        } else if (length == 2 && *done) {
            *strrchr(done, '/') = '\0';
        }
    }
    return fr_copy_text(*done ? done : "/");
}

/* The same, but quick for a file beside the last one. */
static char *resolve_in_folder(fr_catalog *catalog, pid_t pid, const char *path)
{
    const char *name = strrchr(path, '/');
    if (!name++ || !name[strspn(name, ".")])
        return resolve(catalog, pid, path);
    size_t length = (size_t)(name - path);
    if (!catalog->last_folder || strncmp(catalog->last_folder, path, length) != 0 ||
        catalog->last_folder[length]) {
        forget_last_folder(catalog);
        catalog->last_folder = fr_format("%.*s", (int)length, path);
        FR_AUTO char *real = resolve(catalog, pid, catalog->last_folder);
        catalog->last_real_folder = fr_format("%s%s", real, real[1] ? "/" : "");
    }
    char *whole = fr_alloc(strlen(catalog->last_real_folder) + strlen(name) + 1, 1);
    stpcpy(stpcpy(whole, catalog->last_real_folder), name);
    return whole;
}

/* A file system may be mounted when it is first used. */
static fr_mount mount_of(fr_catalog *catalog, pid_t pid, const char *path)
{
    int64_t now_ns = fr_now_ns();
    if (pid && (pid > catalog->mounts_pid || now_ns - catalog->mounts_ns > MOUNTS_EVERY_NS ||
                strcmp(fr_mounts_find(&catalog->mounts, path).type, "autofs") == 0)) {
        fr_mounts_read(&catalog->mounts, fr_proc_path(pid, "mountinfo").text);
        if (!catalog->mounts.count)
            fr_mounts_read(&catalog->mounts, "/proc/self/mountinfo");
        catalog->mounts_pid = (pid_t)fr_max(pid, catalog->mounts_pid);
        catalog->mounts_ns = now_ns;
    }
    return fr_mounts_find(&catalog->mounts, path);
}

/* A program may try a URL as the name of a file. Its login and its query may be secret. */
static char *without_secrets(const char *path)
{
    const char *rest = strstr(path, ":/"), *at = rest ? strrchr(rest, '@') : NULL;
    if (!rest)
        return fr_copy_text(path);
    const char *host = at ? at + 1 : rest + 2;
    return fr_format("%.*s:/%.*s", (int)(rest - path), path, (int)strcspn(host, "?"), host);
}

static uint32_t define(fr_catalog *catalog, const char *path, bool is_pattern, fr_mount mount)
{
    uint32_t file = (uint32_t)catalog->file_paths.count;
    FR_PUSH(catalog->file_paths, path);
    FR_AUTO char *stored = without_secrets(path);
    fr_record_put(catalog->records, FR_RECORD_FILE, FR_NUMBERS(file, is_pattern),
                  FR_TEXTS(stored, mount.point, mount.type));
    return file;
}

static uint32_t enter(fr_catalog *catalog, pid_t pid, const char *path)
{
    uint32_t id = fr_index_find(&catalog->paths, path, strlen(path));
    if (id != FR_NONE)
        return catalog->path_files.at[id];
    size_t most_bytes = catalog->most_bytes && catalog->most_bytes < FR_CATALOG_BYTES
                            ? catalog->most_bytes
                            : FR_CATALOG_BYTES;
    if (!catalog->limit &&
        (catalog->path_bytes > most_bytes || catalog->paths.count == FR_CATALOG_FILES))
        catalog->limit = catalog->paths.count;
    fr_mount mount = mount_of(catalog, pid, path);
    bool is_pattern;
    id = fr_pattern_enter(&catalog->paths, catalog->limit ? catalog->limit : FR_CATALOG_FILES, path,
                          mount.point, &is_pattern);
    if (id == catalog->path_files.count) {
        catalog->path_bytes += strlen(path);
        FR_PUSH(catalog->path_files,
                define(catalog, fr_index_key(&catalog->paths, id), is_pattern, mount));
    }
    return catalog->path_files.at[id];
}

uint32_t fr_catalog_file(fr_catalog *catalog, pid_t pid, const char *path, bool resolved)
{
    if (resolved)
        return enter(catalog, pid, path);
    FR_AUTO char *real = resolve_in_folder(catalog, pid, path);
    return fr_is_pseudo_file(real, false) ? FR_NONE : enter(catalog, pid, real);
}

void fr_catalog_note_change(fr_catalog *catalog, uint32_t file)
{
    const char *path = catalog->file_paths.at[file];
    uint32_t id = fr_index_find(&catalog->folders, path, strlen(path));
    if (id == FR_NONE)
        return;
    free(catalog->real_folders.at[id]);
    catalog->real_folders.at[id] = NULL;
    forget_last_folder(catalog);
}

uint32_t fr_catalog_pattern(fr_catalog *catalog, uint32_t file)
{
    FR_EXTEND(catalog->file_patterns, (size_t)file + 1);
    if (!catalog->file_patterns.at[file]) {
        const char *path = catalog->file_paths.at[file];
        fr_mount mount = mount_of(catalog, 0, path);
        FR_AUTO char *pattern = fr_pattern_widen(path, 0);
        bool widened;
        uint32_t id =
            fr_pattern_enter(&catalog->patterns, SUMMED_PATTERNS, pattern, mount.point, &widened);
        if (id == catalog->pattern_files.count)
            FR_PUSH(catalog->pattern_files, define(catalog, fr_index_key(&catalog->patterns, id),
                                                   widened || strchr(pattern, '*'), mount));
        catalog->file_patterns.at[file] = catalog->pattern_files.at[id] + 1;
    }
    return catalog->file_patterns.at[file] - 1;
}

void fr_catalog_free(fr_catalog *catalog)
{
    forget_folders(catalog);
    forget_last_folder(catalog);
    fr_index_free(&catalog->paths);
    fr_index_free(&catalog->patterns);
    fr_mounts_free(&catalog->mounts);
    FR_FREE(catalog->path_files.at, catalog->pattern_files.at, catalog->file_patterns.at,
            catalog->file_paths.at);
}
