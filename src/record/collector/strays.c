#include "record/collector/strays.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/containers/map.h"
#include "base/system/clock.h"
#include "base/text/text.h"
#include "format/link.h"
#include "format/names.h"
#include "format/ring.h"
#include "record/collector/proc.h"

/* Scans for unrecorded processes grow rarer with the job's age, and take 0.5% of the time at
 * most. */
#define SHORTEST_PAUSE_NS (80 * FR_MS)
#define LONGEST_PAUSE_NS FR_SECOND
enum {
    PAUSES_PER_AGE = 100,
    PAUSE_PER_COST = 200,
    /* A process that is seen less than this is a short-lived helper, such as ldconfig. */
    NOTABLE_MS = 30,
    NOTABLE_BYTES = 1 << 20,
    /* No program is still loading after this many scans. */
    CERTAIN_SIGHTINGS = 60,
    MOST_PROCESSES = 4096,
    MOST_THREADS = 64
};

static void add_children(fr_ids *found, uint32_t pid)
{
    char text[16384];
    FR_AUTO fr_ids threads = fr_proc_threads((pid_t)pid, MOST_THREADS);
    FR_EACH (thread, threads) {
        fr_proc_read_thread((pid_t)pid, *thread, "children", text, sizeof text);
        char *at = text;
        for (unsigned long child; (child = strtoul(at, &at, 10)) && *at == ' ';)
            FR_PUSH(*found, (uint32_t)child);
    }
}

static bool has_worked(pid_t pid)
{
    fr_proc_stat stat = fr_proc_stat_of(pid);
    /* The process's own file would add what its children have moved. */
    char io[512];
    fr_proc_read_thread(pid, (uint32_t)pid, "io", io, sizeof io);
    return stat.user_ns + stat.system_ns >= NOTABLE_MS * FR_MS ||
           fr_proc_number(io, "rchar:") + fr_proc_number(io, "wchar:") >= NOTABLE_BYTES;
}

static bool is_left_out(pid_t pid)
{
    static const char mark[] = "\0" FR_ENV_RUN "=";
    static char text[1 << 17];
    size_t length = fr_proc_read(pid, "environ", text + 1, sizeof text - 1);
    return memmem(text, length + 1, mark, sizeof mark);
}

/* In a container with a network of its own, a process has its own collector. */
static bool has_ring(pid_t pid)
{
    FR_AUTO char *line = NULL;
    size_t size = 0;
    bool found = false;
    FILE *maps = fopen(fr_proc_path(pid, "maps").text, "re");
    while (maps && !found && getline(&line, &size, maps) > 0)
        found = strstr(line, "/memfd:" FR_RING_NAME);
    if (maps)
        fclose(maps);
    return found;
}

/* Shells and launchers are left out on purpose. */
static void sight(fr_strays *strays, pid_t pid)
{
    char words[PATH_MAX + 64] = "";
    if (!fr_proc_read(pid, "cmdline", words, sizeof words - 1))
        return;
    fr_program_kind kind = fr_program_kind_of((char *[]){words, strchr(words, '\0') + 1});
    bool is_witness = !words[strspn(words, "-")]; /* see record/launch/child.c */
    if (is_witness || (kind != FR_PROGRAM_OTHER && kind != FR_PROGRAM_STARTER) || !has_worked(pid))
        return;
    if (has_ring(pid) || is_left_out(pid)) {
        fr_strays_acquit(strays, pid);
        return;
    }
    /* One that has exited meanwhile has no ring any more, and no command line either. */
    if (!fr_proc_read(pid, "cmdline", words, sizeof words - 1))
        return;
    fr_stray *stray = strays->suspects.at, *end = stray + strays->suspects.count;
    while (stray < end && stray->pid != pid)
        stray++;
    if (stray == end) {
        FR_PUSH(strays->suspects, (fr_stray){.pid = pid});
        stray = &FR_LAST(strays->suspects);
        /* Not its first word, where a program may put its arguments, and their secrets. */
        ssize_t length = readlink(fr_proc_path(pid, "exe").text, words, sizeof words - 1);
        words[length > 0 ? length : 0] = '\0';
        if (length <= 0 && fr_proc_read(pid, "comm", words, sizeof words))
            words[strcspn(words, "\n")] = '\0';
        snprintf(stray->name, sizeof stray->name, "%.63s", fr_text_basename(words));
    }
    stray->sightings++;
    stray->is_seen = true;
}

/* Reports and drops those that were not seen again. */
static void judge(fr_strays *strays, fr_collector_output *output)
{
    size_t kept = 0;
    FR_EACH (stray, strays->suspects) {
        if (!stray->is_seen || stray->sightings == CERTAIN_SIGHTINGS)
            fr_output_gap(output, FR_GAP_UNSEEN_PROGRAM, stray->name);
        if (stray->is_seen) {
            stray->is_seen = false;
            strays->suspects.at[kept++] = *stray;
        }
    }
    strays->suspects.count = kept;
}

void fr_strays_look(fr_strays *strays, fr_collector_output *output, const fr_ids *clients)
{
    int64_t begin_ns = fr_now_ns(), cost_ns = -fr_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    FR_AUTO fr_ids found = {0};
    FR_AUTO fr_map known = {0};
    FR_EACH (pid, *clients)
        if (!fr_map_set(&known, *pid, true))
            add_children(&found, *pid);
    for (size_t i = 0; i < found.count && i < MOST_PROCESSES; i++) {
        uint32_t pid = found.at[i];
        if (pid == (uint32_t)getpid() || fr_map_get(&known, pid))
            continue;
        sight(strays, (pid_t)pid);
        add_children(&found, pid);
    }
    judge(strays, output);
    cost_ns += fr_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    strays->due_ns = begin_ns + fr_max(fr_clamp((begin_ns - output->first_ns) / PAUSES_PER_AGE,
                                                SHORTEST_PAUSE_NS, LONGEST_PAUSE_NS),
                                       cost_ns * PAUSE_PER_COST);
}

void fr_strays_acquit(fr_strays *strays, pid_t pid)
{
    for (size_t i = strays->suspects.count; i--;)
        if (strays->suspects.at[i].pid == pid)
            strays->suspects.at[i] = strays->suspects.at[--strays->suspects.count];
}

void fr_strays_finish(fr_strays *strays, fr_collector_output *output)
{
    judge(strays, output);
    free(strays->suspects.at);
    *strays = (fr_strays){0};
}
