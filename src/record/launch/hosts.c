#include "record/launch/hosts.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum { LONGEST_NAME = 255, MOST_BRACKETS = 4, MOST_STEPS = 4 * FR_MAX_HOSTS };

/* Expands the first bracket of `pattern`, and calls itself for the rest. */
static void expand(fr_index *hosts, const char *pattern, int brackets_left, size_t *steps_left)
{
    const char *open = strchr(pattern, '['), *close = open ? strchr(open, ']') : NULL;
    if (!close || !brackets_left) {
        size_t length = strcspn(pattern, ":");
        if (length && !open && hosts->count < FR_MAX_HOSTS)
            fr_index_add(hosts, pattern, length);
        return;
    }
    for (const char *at = open + 1; at < close; at += strcspn(at, ",]") + 1) {
        char *end;
        unsigned long first = strtoul(at, &end, 10),
                      last = *end == '-' ? strtoul(end + 1, NULL, 10) : first;
        for (unsigned long number = first; number <= last && end > at && *steps_left; number++) {
            char name[LONGEST_NAME + 1];
            --*steps_left;
            if (snprintf(name, sizeof name, "%.*s%0*lu%s", (int)(open - pattern), pattern,
                         (int)(end - at), number, close + 1) <= LONGEST_NAME)
                expand(hosts, name, brackets_left - 1, steps_left);
        }
    }
}

static void add_list(fr_index *hosts, const char *list, size_t *steps_left)
{
    while (*list) {
        size_t length = 0;
        for (bool inside = false; list[length] && (inside || list[length] != ','); length++)
            inside = list[length] == '[' || (inside && list[length] != ']');
        char *pattern = fr_format("%.*s", (int)length, list);
        expand(hosts, pattern, MOST_BRACKETS, steps_left);
        free(pattern);
        list += length + (list[length] == ',');
    }
}

void fr_hosts_add_list(fr_index *hosts, const char *list)
{
    add_list(hosts, list, &(size_t){MOST_STEPS});
}

void fr_hosts_add_file(fr_index *hosts, const char *path)
{
    /* Reading a pipe would take its lines from the launcher. */
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size < 1 << 26
                     ? fopen(path, "re")
                     : NULL;
    char *line = NULL;
    size_t steps_left = MOST_STEPS;
    for (size_t capacity = 0; file && getline(&line, &capacity, file) > 0;) {
        char *name = line + (strncmp(line, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
        name += strspn(name, " \t");
        name[strcspn(name, " \t\r\n#")] = '\0';
        add_list(hosts, name, &steps_left);
    }
    free(line);
    if (file)
        fclose(file);
}

static bool is_option(const char *word, const char *names)
{
    char *padded =
        fr_format(" %.*s ", (int)strcspn(word + strspn(word, "-"), "="), word + strspn(word, "-"));
    bool found = *word == '-' && strstr(names, padded);
    free(padded);
    return found;
}

fr_index fr_hosts_expected(char *const *launcher, size_t count)
{
    fr_index hosts = {0};
    for (size_t i = 0; i < count; i++) {
        const char *sign = strchr(launcher[i], '='), *value = sign            ? sign + 1
                                                              : i + 1 < count ? launcher[i + 1]
                                                                              : "";
        if (is_option(launcher[i], " H host hosts w nodelist "))
            fr_hosts_add_list(&hosts, value);
        else if (is_option(launcher[i], " f hostfile machinefile "))
            fr_hosts_add_file(&hosts, value);
    }
    const char *step = getenv("SLURM_STEP_NODELIST"), *job = getenv("SLURM_JOB_NODELIST"),
               *file = getenv("PBS_NODEFILE");
    if (!hosts.count && (step || job))
        fr_hosts_add_list(&hosts, step ? step : job);
    if (!hosts.count && file)
        fr_hosts_add_file(&hosts, file);
    return hosts;
}
