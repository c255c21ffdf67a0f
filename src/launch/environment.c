#include "launch/environment.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/memory.h"
#include "format/host.h"
#include "format/link.h"

static char *own_program(void)
{
    char path[PATH_MAX] = "";
    (void)!readlink("/proc/self/exe", path, sizeof path - 1);
    return fr_copy_text(path);
}

char *fr_own_file(const char *name)
{
    char *prefix = own_program();
    for (int level = 0; level < 2 && strrchr(prefix, '/'); level++)
        *strrchr(prefix, '/') = '\0';
    char *path = fr_format("%s/lib/forerun/%s", prefix, name);
    free(prefix);
    return path;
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

const char *fr_batch_job(void)
{
    static const char *const names[] = {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "FLUX_JOB_ID"};
    return first_set(names, FR_COUNT(names));
}

bool fr_is_inside_launcher(void)
{
    static const char *const sizes[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    const char *size = first_set(sizes, FR_COUNT(sizes));
    return fr_launch_key() && !(size && strcmp(size, "1") == 0);
}

bool fr_is_first_rank(void)
{
    static const char *const names[] = {FR_RANK_VARIABLES};
    const char *rank = first_set(names, FR_COUNT(names));
    return rank && strcmp(rank, "0") == 0;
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
    char *list = !old || !*old
                     ? fr_copy_text(item)
                     : fr_format("%s%s%s", first ? item : old, separator, first ? old : item);
    setenv(variable, list, 1);
    free(list);
}

void fr_inject_recorder(const char *run, uint64_t key, const char *sampler)
{
    char *recorder = fr_own_file(FR_RECORDER_FILE), *key_text = fr_format("%" PRIx64, key);
    setenv(FR_ENV_RUN, run, 1);
    setenv(FR_ENV_KEY, key_text, 1);
    setenv(FR_ENV_SAMPLE, sampler, 1);
    /* LD_PRELOAD is split at spaces. It comes last, so that other MPI tools still see the calls. */
    bool has_space = strchr(recorder, ' ');
    add_to_list("LD_PRELOAD", has_space ? FR_RECORDER_FILE : recorder, ":", false);
    *strrchr(recorder, '/') = '\0';
    if (has_space)
        add_to_list("LD_LIBRARY_PATH", recorder, ":", false);
    char *cuda = fr_own_file(FR_CUDA_FILE);
    if (access(cuda, R_OK) == 0)
        setenv("CUDA_INJECTION64_PATH", cuda, 0);
    free(cuda);
    /* Otherwise a program built with AddressSanitizer refuses to start after any preload. */
    add_to_list("ASAN_OPTIONS", "verify_asan_link_order=0", ":", true);
    free(recorder);
    free(key_text);
}

static void preload_noise(const char *settings)
{
    char *library = fr_own_file(FR_NOISE_FILE);
    setenv(FR_ENV_NOISE, settings, 1);
    add_to_list("LD_PRELOAD", strchr(library, ' ') ? FR_NOISE_FILE : library, ":", false);
    free(library);
}

void fr_inject_noise(const fr_noise *noise)
{
    char settings[FR_MAX_NOISE_SOURCES * 64];
    snprintf(settings, sizeof settings, "%" PRIu64, noise->seed);
    for (size_t i = 0; i < noise->count; i++)
        snprintf(settings + strlen(settings), sizeof settings - strlen(settings), ",%.0f,%.0f,%d",
                 noise->sources[i].rate_hz * 1e9, noise->sources[i].mean_ns,
                 noise->sources[i].shape);
    if (noise->count)
        preload_noise(settings);
    else
        unsetenv(FR_ENV_NOISE);
}

/* The token is hexadecimal, since it passes through a shell and is split at spaces. */
void fr_inject_agent(void)
{
    const char *noise = getenv(FR_ENV_NOISE);
    char *self = own_program(),
         *settings = fr_format("%s %s %s %s", getenv(FR_ENV_KEY), getenv(FR_ENV_SAMPLE),
                               noise ? noise : "", getenv(FR_ENV_RUN));
    char *token = fr_alloc(2 * strlen(settings) + 1, 1);
    for (size_t i = 0; settings[i]; i++)
        snprintf(token + 2 * i, 3, "%02x", (unsigned char)settings[i]);
    char *agent = fr_format("%s start-rank %s", self, token);
    if (!strpbrk(self, " \"'$`\\"))
        add_to_list("OMPI_MCA_orte_fork_agent", agent, " ", true);
    /* Open MPI 5 has no such agent, and is asked to forward the environment as Hydra does. */
    setenv("PRTE_MCA_prte_fwd_environment", "1", 0);
    free(self);
    free(settings);
    free(token);
    free(agent);
}

bool fr_inject_from_token(const char *token)
{
    char *settings = fr_alloc(strlen(token) / 2 + 1, 1), *rest = settings;
    for (size_t i = 0; i < strlen(token) / 2; i++)
        settings[i] = (char)strtoul((char[]){token[2 * i], token[2 * i + 1], '\0'}, NULL, 16);
    const char *key = strsep(&rest, " "), *sampler = strsep(&rest, " "),
               *noise = strsep(&rest, " ");
    if (rest)
        fr_inject_recorder(rest, strtoull(key, NULL, 16), sampler);
    if (rest && *noise)
        preload_noise(noise);
    free(settings);
    return rest != NULL;
}
