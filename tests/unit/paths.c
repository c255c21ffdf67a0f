/* Patterns, mounts, and the collector's knowledge of files. */
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text/pattern.h"
#include "record/collector/handles.h"
#include "support/test.h"

TEST(a_pattern_stars_only_the_numbers_that_differ)
{
    assert_text(fr_pattern_merge("/run7/dump.9.h5", "/run7/dump.10.h5"), "/run7/dump.*.h5");
    assert_text(fr_pattern_merge("/p*/0.5/U", "/p12/0.25/U"), "/p*/*/U");
    assert_text(fr_pattern_widen("/run7/dump.9.h5", 0), "/run7/dump.*.h5");
    assert_text(fr_pattern_widen("/run7/core.123", 0), "/run7/core.*");
    assert_text(fr_pattern_widen("/run7/", 1), "/run7/*");
    assert_text(fr_pattern_widen("/run7/x", 2), "/run*/*");
}

static char *random_path(const char *alphabet, size_t longest)
{
    char *path = fr_alloc(longest + 2, 1);
    *path = '/';
    for (size_t i = 1 + random_below(longest); i; i--)
        path[i] = alphabet[random_below(strlen(alphabet))];
    return path;
}

TEST(a_number_with_a_fraction_or_an_exponent_is_one_number)
{
    static const char *const times[] = {"0", "0.5", "0.0001", "1e-05", "2.5e+03", "1E-05", "-180"};
    for (size_t i = 0; i < FR_COUNT(times); i++) {
        FR_AUTO char *path = fr_format("/run7/%s/U", times[i]);
        assert_text(fr_pattern_skeleton(path), "/run*/*/U");
        assert_text(fr_pattern_merge(path, "/run7/3/U"), "/run7/*/U");
        assert_text(fr_pattern_merge("/run7/3/U", path), "/run7/*/U");
        assert_text(fr_pattern_merge(path, path), path);
        assert_text(fr_pattern_widen(path, 2), "/run*/*/*");
    }
    assert_text(fr_pattern_merge("/t=0.25/u_1e-05.vtk", "/t=1/u_0.5.vtk"), "/t=*/u_*.vtk");
}

TEST(dots_between_fields_and_before_extensions_stay)
{
    assert_text(fr_pattern_merge("/a.1.2", "/a.1.3"), "/a.1.*");
    assert_text(fr_pattern_merge("/1.2.3/x", "/1.2.4/x"), "/1.2.*/x");
    assert_text(fr_pattern_merge("/file1.h5", "/file2.h5"), "/file*.h5");
    assert_text(fr_pattern_merge("/part1.7z", "/part2.7z"), "/part*.7z");
    assert_text(fr_pattern_merge("/step-1", "/step-2"), "/step-*");
}

TEST(a_merged_pattern_has_the_skeleton_of_its_paths)
{
    for (int i = 0; i < 200000; i++) {
        FR_AUTO char *path = random_path("e/..--+0011*", 12), *other = fr_copy_text(path);
        for (char *at = other; (at = strchr(at, '1')); at++)
            *at = random_below(2) ? '1' : '2';
        FR_AUTO char *skeleton = fr_pattern_skeleton(path), *merged = fr_pattern_merge(path, other);
        assert_text(fr_pattern_skeleton(merged), skeleton);
        assert_text(fr_pattern_skeleton(skeleton), skeleton);
        assert_text(fr_pattern_merge(path, skeleton), skeleton);
    }
}

TEST(any_number_of_paths_fits_into_a_bounded_table)
{
    fr_index paths = {0};
    for (int i = 0; i < 50000; i++) {
        char *path = random_path("ab/.019\xff\n", 14), *skeleton = fr_pattern_skeleton(path);
        bool is_pattern, again;
        uint32_t id = fr_pattern_enter(&paths, 320, path, "/", &is_pattern);
        assert_int_equal(is_pattern, strcmp(fr_index_key(&paths, id), path) != 0);
        assert_int_equal(fr_pattern_enter(&paths, 320, path, "/", &again), id);
        assert_text(fr_pattern_merge(path, skeleton), skeleton);
        free(skeleton);
        free(path);
    }
    assert_in_range(paths.count, 320, 320 + 3 * 11 + 1);
    fr_index_free(&paths);
}

TEST(the_longest_and_latest_mount_counts)
{
    const char *path = scratch_path();
    FILE *list = fopen(path, "w");
    fputs("1 0 8:1 / / rw - ext4 /dev/sda1 rw\n"
          "2 1 0:9 / /home rw shared:3 - autofs auto rw\n"
          "3 2 0:8 / /home rw shared:4 master:1 - nfs4 server:/home rw\n"
          "nonsense\n"
          "4 1 0:7 / /my\\040data rw - fuse.bindfs /x rw",
          list);
    fclose(list);
    fr_mounts mounts = {0};
    fr_mounts_read(&mounts, path);
    fr_mounts_read(&mounts, "/absent");
    assert_string_equal(fr_mounts_find(&mounts, "/home/a").type, "nfs4");
    assert_string_equal(fr_mounts_find(&mounts, "/homework").type, "ext4");
    assert_string_equal(fr_mounts_find(&mounts, "/my data").type, "fuse.bindfs");
    fr_mounts_free(&mounts);
}

TEST(a_path_leads_where_the_kernel_takes_it)
{
    const char *root = scratch_path();
    char home[PATH_MAX], real[PATH_MAX];
    assert_true(getcwd(home, sizeof home) && !mkdir(root, 0700) && !chdir(root) &&
                !mkdir("a", 0700) && !mkdir("a/a", 0700));
    assert_true(!symlink("a/a", "b") && !symlink("..", "a/b") && !symlink(root, "a/a/b") &&
                !symlink("c", "c"));
    fr_bytes records = {0};
    fr_catalog catalog = {.records = &records};
    size_t compared = 0;
    for (int i = 0; i < 20000; i++) {
        char *tail = random_path("aabbc////..", 9), *path = fr_format("%s%s/.", root, tail);
        uint32_t file = fr_catalog_file(&catalog, getpid(), path, false);
        if (realpath(path, real)) {
            assert_string_equal(catalog.file_paths.at[file], real);
            char *inside = fr_format("%s/x", path),
                 *expected = fr_format("%s/x", real[1] ? real : "");
            file = fr_catalog_file(&catalog, getpid(), inside, false);
            assert_string_equal(catalog.file_paths.at[file], expected);
            assert_int_equal(fr_catalog_file(&catalog, getpid(), inside, false), file);
            free(inside);
            free(expected);
            compared++;
        }
        free(tail);
        free(path);
    }
    assert_true(compared > 1000 && chdir(home) == 0);
    assert_int_equal(fr_catalog_file(&catalog, getpid(), "/tmp/../proc/1", false), FR_NONE);
    fr_catalog_free(&catalog);
    free(records.at);
}

TEST(a_link_that_has_changed_is_followed_anew)
{
    const char *root = scratch_path();
    char *link = fr_format("%s/link", root), *path = fr_format("%s/link/file", root);
    assert_true(!mkdir(root, 0700) && !symlink("/one", link));
    fr_bytes records = {0};
    fr_catalog catalog = {.records = &records};
    uint32_t before = fr_catalog_file(&catalog, getpid(), path, false),
             changed = fr_catalog_file(&catalog, getpid(), link, false);
    assert_int_equal(fr_catalog_file(&catalog, getpid(), path, false), before);
    assert_true(!unlink(link) && !symlink("/two", link));
    fr_catalog_note_change(&catalog, changed);
    uint32_t after = fr_catalog_file(&catalog, getpid(), path, false);
    assert_string_equal(catalog.file_paths.at[before], "/one/file");
    assert_string_equal(catalog.file_paths.at[after], "/two/file");
    fr_catalog_free(&catalog);
    free(records.at);
    free(link);
    free(path);
}

static fr_file_op tell(fr_handles *handles, unsigned action, uint16_t flags, uint64_t handle,
                       uint64_t offset, uint64_t bytes)
{
    static fr_thread_files thread;
    fr_slot slot = {
        .detail = (uint8_t)action, .flags = flags, .file = {handle, offset, bytes, bytes}};
    fr_file_op op;
    fr_handles_translate(handles, &thread, &slot, flags & FR_RING_NAMED ? "/data/file" : NULL, &op);
    return op;
}

TEST(positions_and_jumps_are_followed_through_a_shared_handle)
{
    fr_bytes records = {0};
    fr_catalog catalog = {.records = &records};
    fr_handles handles = {.catalog = &catalog};
    uint32_t file = tell(&handles, FR_RING_ADOPT, FR_RING_NAMED, 2, 100, 0).file;
    tell(&handles, FR_RING_SHARE, 0, 2, 0, 0);
    tell(&handles, FR_FILE_CLOSE, 0, 2, 0, 0);
    for (uint64_t handle = 3; handle < 10000; handle++) {
        tell(&handles, FR_FILE_OPEN, FR_RING_NAMED, handle, 0, 0);
        tell(&handles, FR_FILE_CLOSE, 0, handle, 0, 0);
    }
    assert_true(handles.open.count < FR_CLOSED_HANDLES + 3);
    fr_file_op op = tell(&handles, FR_FILE_WRITE, 0, 2, 0, 10);
    assert_true(op.file == file && op.offset == 100 && !op.flags);
    assert_int_equal(tell(&handles, FR_FILE_READ, FR_RING_AT, 2, 200, 10).flags, FR_FILE_JUMP);
    assert_int_equal(tell(&handles, FR_FILE_READ, FR_RING_AT, 2, 300, 10).flags,
                     FR_FILE_JUMP | FR_FILE_STRIDE);
    for (uint64_t offset = 280; offset > 200; offset -= 20)
        assert_int_equal(tell(&handles, FR_FILE_READ, FR_RING_AT, 2, offset, 10).flags,
                         FR_FILE_JUMP);
    assert_int_equal(tell(&handles, FR_FILE_READ, 0, 2, 0, 10).offset, 110);
    tell(&handles, FR_FILE_SEEK, FR_RING_AT, 2, 7, 0);
    assert_int_equal(tell(&handles, FR_FILE_READ, 0, 2, 0, 10).offset, 7);
    assert_int_not_equal(tell(&handles, FR_FILE_READ, 0, 3, 0, 10).file, file);
    fr_handles_free(&handles);
    fr_catalog_free(&catalog);
    free(records.at);
}
