#include "record/launch/environment.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/containers/hash.h"
#include "base/memory.h"
#include "base/system/clock.h"
#include "format/host.h"
#include "format/link.h"
#include "format/names.h"

static char *without_last_parts(char *path, int count)
{
    while (path && count-- && strrchr(path, '/'))
        *strrchr(path, '/') = '\0';
    return path;
}

/* Returns a copy of the prefix if Forerun's libraries lie under it. What another user has
 * put at a path that was once ours must not be loaded. */
static char *if_installed(const char *prefix, bool checks_owner)
{
    FR_AUTO char *recorder = fr_format("%s/lib/forerun/" FR_RECORDER_FILE, prefix ? prefix : "");
    struct stat found, own = {0};
    stat("/proc/self/exe", &own);
    bool is_there =
        prefix && stat(recorder, &found) == 0 &&
        (!checks_owner || !found.st_uid || found.st_uid == geteuid() || found.st_uid == own.st_uid);
    return is_there ? fr_copy_text(prefix) : NULL;
}

/* Some launchers copy the program to each host, and leave its libraries behind. */
static const char *own_prefix(void)
{
    static char *prefix;
    if (prefix)
        return prefix;
    FR_AUTO char *beside = without_last_parts(realpath("/proc/self/exe", NULL), 2);
    prefix = if_installed(beside ? beside : "", false);
    const char *search = getenv("PATH");
    FR_AUTO char *folders = fr_copy_text(search ? search : "");
    for (char *rest = folders; rest && !prefix;) {
        FR_AUTO char *program = fr_format("%s/forerun", strsep(&rest, ":"));
        FR_AUTO char *real = realpath(program, NULL);
        prefix = if_installed(without_last_parts(real, 2), false);
    }
    prefix = prefix ? prefix : if_installed(FR_BUILD_PREFIX, true);
    prefix = prefix ? prefix : if_installed(FR_INSTALL_PREFIX, true);
    prefix = prefix ? prefix : fr_copy_text(beside ? beside : "");
    return prefix;
}

char *fr_own_file(const char *name)
{
    return fr_format("%s/lib/forerun/%s", own_prefix(), name);
}

static const char *first_set(const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *value = getenv(names[i]);
        if (value && *value)
            return value;
    }
    return NULL;
}

const char *fr_batch_job_id(void)
{
    static const char *const names[] = {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "FLUX_JOB_ID",
                                        "FLUX_ENCLOSING_ID"};
    return first_set(names, FR_COUNT(names));
}

/* The script of `flux batch` is no job of the instance that it runs in, and older ones get no id.
 */
bool fr_is_batch_job(void)
{
    return fr_batch_job_id() || first_set((const char *[]){"FLUX_URI"}, 1);
}

bool fr_is_inside_launcher(void)
{
    static const char *const sizes[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "FLUX_JOB_SIZE",
                                        "SLURM_STEP_NUM_TASKS"};
    const char *size = first_set(sizes, FR_COUNT(sizes));
    return fr_launch_key() && !(size && strcmp(size, "1") == 0);
}

int64_t fr_launcher_rank(void)
{
    static const char *const names[] = {FR_RANK_VARIABLES};
    const char *rank = first_set(names, FR_COUNT(names));
    return rank ? fr_clamp(strtoll(rank, NULL, 10), -1, INT32_MAX) : -1;
}

uint64_t fr_random_key(void)
{
    uint64_t key = 0;
    (void)!getrandom(&key, sizeof key, GRND_NONBLOCK);
    return fr_hash_word(key ^ (uint64_t)getpid(), (uint64_t)fr_clock_ns(CLOCK_REALTIME));
}

/* Adds to a variable that holds a list, unless the item is there already. */
static void add_to_list(const char *variable, const char *item, const char *separator, bool first)
{
    const char *old = getenv(variable);
    if (old && strstr(old, item))
        return;
    FR_AUTO char *list =
        !old || !*old ? fr_copy_text(item)
                      : fr_format("%s%s%s", first ? item : old, separator, first ? old : item);
    setenv(variable, list, 1);
}

void fr_inject_recorder(const char *run, fr_link_address address, const char *sampler)
{
    FR_AUTO char *recorder = fr_own_file(FR_RECORDER_FILE),
                 *key_text = fr_format("%" PRIx64 ".%" PRIx64 ".%" PRIx64, address.key,
                                       address.channel, address.collector);
    setenv(FR_ENV_RUN, run, 1);
    setenv(FR_ENV_KEY, key_text, 1);
    setenv(FR_ENV_SAMPLE, sampler, 1);
    /* LD_PRELOAD is split at spaces. It comes last, so that other MPI tools still see the calls,
     * unless MPI itself is preloaded. */
    bool has_space = strchr(recorder, ' ');
    const char *preloads = getenv("LD_PRELOAD");
    add_to_list("LD_PRELOAD", has_space ? FR_RECORDER_FILE : recorder, ":",
                preloads && fr_lists_mpi(preloads));
    *strrchr(recorder, '/') = '\0';
    if (has_space)
        add_to_list("LD_LIBRARY_PATH", recorder, ":", false);
    FR_AUTO char *cuda = fr_own_file(FR_CUDA_FILE);
    if (access(cuda, R_OK) == 0)
        setenv(FR_ENV_CUDA, cuda, 0);
    add_to_list("ASAN_OPTIONS", FR_ASAN_OPTION, ":", true);
}

static void preload_noise(const char *settings)
{
    FR_AUTO char *library = fr_own_file(FR_NOISE_FILE);
    setenv(FR_ENV_NOISE, settings, 1);
    add_to_list("LD_PRELOAD", strchr(library, ' ') ? FR_NOISE_FILE : library, ":", false);
}

void fr_inject_noise(const fr_noise *noise)
{
    FR_AUTO char *settings = fr_format("%" PRIu64, noise->seed);
    for (const fr_noise_source *each = noise->sources; each < noise->sources + noise->count; each++)
        fr_append(&settings, ",", "%.0f,%.0f,%d", each->rate_hz * 1e9, each->mean_ns, each->shape);
    if (noise->count)
        preload_noise(settings);
    else
        unsetenv(FR_ENV_NOISE);
}

/* The token is hexadecimal, since it passes through a shell and is split at spaces. */
void fr_inject_agent(void)
{
    /* If recordings are nested, the settings of the last agent win. */
    const char *noise = getenv(FR_ENV_NOISE), *outer = getenv(FR_ENV_AGENT);
    FR_AUTO char *self = fr_format("%s/bin/forerun", own_prefix()),
                 *settings = fr_format("%s %s %s %s", getenv(FR_ENV_KEY), getenv(FR_ENV_SAMPLE),
                                       noise ? noise : "", getenv(FR_ENV_RUN));
    FR_AUTO char *agent = fr_format("%s start-rank ", self);
    for (const char *at = settings; *at; at++)
        fr_append(&agent, "", "%02x", (unsigned char)*at);
    if (!strpbrk(self, " \"'$`\\") && access(self, X_OK) == 0)
        add_to_list(FR_ENV_AGENT, agent, " ", !outer || !strstr(outer, " start-rank "));
    /* Open MPI 5 has no such agent, and is asked to forward the environment as Hydra does. */
    setenv(FR_ENV_FORWARD, "1", 0);
}

bool fr_inject_from_token(const char *token)
{
    FR_AUTO char *settings = fr_alloc(strlen(token) / 2 + 1, 1);
    char *rest = settings;
    for (size_t i = 0; i < strlen(token) / 2; i++)
        settings[i] = (char)strtoul((char[]){token[2 * i], token[2 * i + 1], '\0'}, NULL, 16);
    const char *key = strsep(&rest, " "), *sampler = strsep(&rest, " "),
               *noise = strsep(&rest, " ");
    if (rest)
        fr_inject_recorder(rest, fr_link_parse_address(key), sampler);
    if (rest && *noise)
        preload_noise(noise);
    return rest != NULL;
}
