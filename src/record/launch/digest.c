#include "record/launch/digest.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/containers/hash.h"
#include "base/memory.h"
#include "base/system/path.h"
#include "base/system/save.h"

typedef struct {
    uint64_t words[2];
} user_key;

static bool read_key(const char *path, user_key *key)
{
    char bytes[sizeof *key + 1];
    bool is_whole = fr_read_head(path, bytes, sizeof bytes) == sizeof *key;
    if (is_whole)
        memcpy(key, bytes, sizeof *key);
    return is_whole;
}

/* Many hosts may do this at once, and the first link wins. */
static void create_key(const char *folder, const char *path)
{
    user_key key;
    FR_AUTO char *draft = fr_format("%s.XXXXXX", path);
    fr_path_make_folders(folder, 0700);
    int fd = getrandom(&key, sizeof key, 0) == sizeof key ? mkostemp(draft, O_CLOEXEC) : -1;
    if (fd >= 0) {
        bool is_whole = write(fd, &key, sizeof key) == sizeof key;
        if (close(fd) == 0 && is_whole)
            (void)!link(draft, path);
        unlink(draft);
    }
}

static user_key find_key(void)
{
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    FR_AUTO char *folder = state && *state == '/'
                               ? fr_format("%s/forerun", state)
                               : fr_format("%s/.local/state/forerun", home ? home : ""),
                 *path = fr_format("%s/key", folder);
    char machine[64];
    user_key key;
    if (!read_key(path, &key) && home && access(home, W_OK) == 0)
        create_key(folder, path);
    /* Without a home folder, the key comes from the host's id, which at least is stored in no
     * run. */
    if (!read_key(path, &key)) {
        fr_read_head("/etc/machine-id", machine, sizeof machine);
        key = (user_key){{fr_hash_text(1, machine), fr_hash_text(geteuid(), machine)}};
    }
    return key;
}

uint32_t fr_secret_digest(const char *text, size_t length)
{
    enum { ROUNDS = 8 };
    static user_key key;
    if (!key.words[0])
        key = find_key();
    uint64_t hash = fr_hash_bytes(key.words[0], text, length);
    for (size_t round = 1; round <= ROUNDS; round++)
        hash = fr_hash_word(hash, key.words[round % 2]);
    return (uint32_t)(hash >> 40);
}

uint64_t fr_file_digest(const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    char block[1 << 16];
    uint64_t hash = 1;
    for (size_t got; (got = fread(block, 1, sizeof block, file));)
        hash = fr_hash_bytes(hash, block, got);
    fclose(file);
    return hash | 1;
}
