#include "record/collector/settings.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/containers/hash.h"
#include "format/names.h"
#include "format/record.h"
#include "record/collector/proc.h"

enum { LONGEST_VARIABLE = 80, MOST_VARIABLES = 32 };

static const char variables[] =
    "{OMP,OPENBLAS,GOTO,MKL,BLIS}_NUM_THREADS=* OMP_{PROC_BIND,PLACES}=* "
    "{OMPI_COMM_WORLD_SIZE,PMI_SIZE,SLURM_STEP_NUM_TASKS,FLUX_JOB_SIZE}=*";

/* Hashes the words of a file in /proc. With `kept`, only the wanted variables, which it gets. */
static uint64_t read_words(pid_t pid, const char *entry, fr_texts *kept)
{
    FILE *file = fopen(fr_proc_path(pid, entry).text, "re");
    FR_AUTO char *word = NULL;
    size_t size = 0;
    uint64_t hash = 0;
    for (ssize_t length; file && (length = getdelim(&word, &size, '\0', file)) > 0;) {
        if (kept && (length > LONGEST_VARIABLE || kept->count == MOST_VARIABLES ||
                     !fr_name_fits(word, variables)))
            continue;
        hash = fr_hash_text(hash, word);
        if (kept)
            FR_PUSH(*kept, fr_copy_text(word));
    }
    if (file)
        fclose(file);
    return hash;
}

void fr_put_settings(fr_bytes *records, fr_known_settings *known, uint32_t process, pid_t pid)
{
    FR_SCOPED(fr_texts) kept = {0};
    uint64_t command = read_words(pid, "cmdline", NULL), hash = read_words(pid, "environ", &kept);
    if (!command)
        return;
    char folder[PATH_MAX] = "";
    (void)!readlink(fr_proc_path(pid, "cwd").text, folder, sizeof folder - 1);
    command = fr_hash_text(command, folder);
    bool is_same = hash == known->variables;
    known->variables = hash;
    fr_record_put(records, FR_RECORD_SETTINGS,
                  FR_NUMBERS(process, fr_map_number(&known->commands, command) + 1, is_same),
                  (const char *const *)kept.at, is_same ? 0 : kept.count);
}
