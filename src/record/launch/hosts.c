#include "record/launch/hosts.h"

#include <string.h>
#include <sys/stat.h>

#include "base/text/file.h"
#include "base/text/host_list.h"
#include "format/names.h"

/* Ranges may overlap, so they may give more names than there are hosts. */
enum { MOST_NAMES = 4 * FR_MAX_HOSTS, MOST_FILE_BYTES = 1 << 26 };

/* Launchers write a host's slots after a colon. */
static void add_host(const char *name, void *context)
{
    fr_index *hosts = context;
    if (*name != ':' && hosts->count < FR_MAX_HOSTS)
        fr_index_add(hosts, name, strcspn(name, ":"));
}

/* A faulty list is for the launcher to refuse, so errors are ignored here and below. */
void fr_hosts_add_list(fr_index *hosts, const char *list)
{
    fr_host_list_expand(list, &(fr_host_visitor){add_host, hosts, MOST_NAMES}, &(fr_error){0});
}

void fr_hosts_add_file(fr_index *hosts, const char *path)
{
    /* Reading a pipe would take its lines from the launcher. */
    struct stat status;
    fr_error ignored;
    FR_AUTO char *text = stat(path, &status) == 0 && S_ISREG(status.st_mode)
                             ? fr_text_file_load(path, MOST_FILE_BYTES, &ignored)
                             : NULL;
    fr_host_visitor visitor = {add_host, hosts, MOST_NAMES};
    fr_lines lines = {.rest = text};
    for (char *line; (line = fr_next_line(&lines));) {
        line[strcspn(line, " \t#")] = '\0';
        /* Only ranges count, since the file may have a line for each of a million ranks. */
        visitor.names_left += !strchr(line, '[');
        fr_host_list_expand(line, &visitor, &ignored);
    }
}

fr_index fr_hosts_expected(char *const *launcher, size_t count)
{
    fr_index hosts = {0};
    for (size_t i = 0; i < count; i++) {
        const char *sign = strchr(launcher[i], '='), *next = i + 1 < count ? launcher[i + 1] : "";
        if (fr_name_fits(launcher[i], "-{,-}{H,host,hosts,w,nodelist}{,=*}"))
            fr_hosts_add_list(&hosts, sign ? sign + 1 : next);
        else if (fr_name_fits(launcher[i], "-{,-}{f,hostfile,machinefile}{,=*}"))
            fr_hosts_add_file(&hosts, sign ? sign + 1 : next);
    }
    const char *step = getenv("SLURM_STEP_NODELIST"), *job = getenv("SLURM_JOB_NODELIST"),
               *file = getenv("PBS_NODEFILE");
    if (!hosts.count && (step || job))
        fr_hosts_add_list(&hosts, step ? step : job);
    if (!hosts.count && file)
        fr_hosts_add_file(&hosts, file);
    return hosts;
}
