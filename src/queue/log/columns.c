/* Finds a table's headings, and what each stands for. */
#include "queue/log/columns.h"

#include <string.h>

#include "base/text/file.h"

/* Headings are as fr_heading_key_of gives them, and of several the first listed wins. */
static const struct {
    const char *name, *headings;
} roles[FR_COLUMN_ROLES] = {
    [FR_COLUMN_SUBMIT] = {"submit", "submit submittime submitted submittedat submitdate submission "
                                    "submissiontime timesubmit queuedtimestamp qtime arrival "
                                    "arrivaltime eligible"},
    [FR_COLUMN_START] = {"start", "start starttime started startedat startdate timestart "
                                  "starttimestamp"},
    [FR_COLUMN_END] = {"end", "end endtime ended endedat enddate finish finishtime finished "
                              "timeend endtimestamp"},
    [FR_COLUMN_WAIT] = {"wait", "wait waittime waitingtime queuewait queuedwait"},
    [FR_COLUMN_RUN] = {"run", "elapsedraw elapsed run runtime elapsedtime duration executiontime "
                              "usedwalltime walltimeused"},
    [FR_COLUMN_REQUEST] = {"request", "timelimit timelimitraw request requested requestedtime "
                                      "requesttime reqtime timereq requestedwalltime reqwalltime "
                                      "walltimerequested walltimereq wallclockreq estimate limit "
                                      "walltime"},
    [FR_COLUMN_NODES] = {"nodes", "nnodes allocnodes nodes nodenum numnodes nodecount nodect "
                                  "nodesused nodesalloc numnodesalloc numberofnodes size"},
    [FR_COLUMN_ASKED_NODES] = {"asked-nodes",
                               "reqnodes requestednodes nodesrequested nodesreq numnodesreq"},
    [FR_COLUMN_CORES] = {"cores", "ncpus alloccpus cores cpus procs processors ncores nprocs "
                                  "cpunum numcpus numcores numprocs coresused numcoresalloc"},
    [FR_COLUMN_ASKED_CORES] = {"asked-cores",
                               "reqcpus requestedcores requestedcpus "
                               "requestedprocessors coresrequested cpusreq numcoresreq"},
    [FR_COLUMN_ID] = {"id", "jobid jobidraw job id jobnumber idjob"},
    [FR_COLUMN_USER] = {"user", "user username userid uid owner account project"},
    [FR_COLUMN_APPLICATION] = {"application", "application app program executable jobname name"},
    [FR_COLUMN_INSENSITIVE] = {"insensitive", "insensitive"},
    [FR_COLUMN_SENSITIVE] = {"sensitive", "sensitive"},
};

/* Seconds, or 0 if the word is no unit. */
static double unit_of(const char *word)
{
    static const struct {
        const char *words;
        double seconds;
    } units[] = {{"s sec secs seconds inseconds", 1},
                 {"ms millis milliseconds", 1e-3},
                 {"m min mins minutes inminutes", 60},
                 {"h hr hrs hours inhours", 3600},
                 {"d days indays", 86400},
                 {"utc epoch unix hhmmss", 1}};
    for (size_t i = 0; i < FR_COUNT(units); i++)
        if (fr_is_one_of(word, units[i].words))
            return units[i].seconds;
    return 0;
}

/* If the heading is the name, perhaps with a unit, returns that unit's seconds; else 0. */
static double match(const char *heading, const char *name, size_t size, fr_log_role role)
{
    if (strncmp(heading, name, size) != 0)
        return 0;
    if (!heading[size])
        return strcmp(heading, "timelimitraw") == 0 ? 60 : 1;
    return role <= FR_COLUMN_REQUEST ? unit_of(heading + size) : 0;
}

static fr_log_column column_at(size_t at, const char *heading, double unit_s)
{
    return (fr_log_column){(uint32_t)at, unit_s, fr_is_one_of(heading, "elapsed timelimit"), '.'};
}

/* Sets *twin if a second column has the same heading. */
static fr_log_column find_role(const fr_heading_key *headings, size_t count, fr_log_role role,
                               uint32_t *twin)
{
    for (const char *name = roles[role].headings; *name; name += *name == ' ') {
        size_t size = strcspn(name, " ");
        for (size_t i = 0; i < count; i++) {
            double unit_s = match(headings[i].text, name, size, role);
            if (unit_s == 0)
                continue;
            for (size_t other = i + 1; other < count && role < FR_COLUMN_ID; other++)
                *twin = strcmp(headings[other].text, headings[i].text) ? *twin : (uint32_t)other;
            return column_at(i, headings[i].text, unit_s);
        }
        name += size;
    }
    return (fr_log_column){.at = FR_NONE};
}

typedef struct {
    fr_sheet_row names; /* of a file without headings */
    struct choice {
        fr_heading_key heading;
        double unit_s; /* or 0 */
    } chosen[FR_COLUMN_ROLES];
} request;

static int read_choice(fr_log_reader *in, char *item, request *asked)
{
    const char *name = fr_trim(strsep(&item, "="));
    size_t role = 0;
    while (role < FR_COLUMN_ROLES && strcasecmp(name, roles[role].name) != 0)
        role++;
    if (role == FR_COLUMN_ROLES)
        return fr_fail(in->err,
                       "--columns: `%s` is none of submit, start, end, wait, run, "
                       "request, nodes, cores, id, user, application and insensitive",
                       name);
    char *colon = strrchr(item, ':');
    if (colon && (asked->chosen[role].unit_s = unit_of(fr_trim(colon + 1))) > 0)
        *colon = '\0';
    asked->chosen[role].heading = fr_heading_key_of(item);
    return 0;
}

static int read_request(fr_log_reader *in, request *asked)
{
    const char *text = in->options.columns ? in->options.columns : "";
    fr_sheet_row_split(&asked->names, text, strlen(text), strchr(text, '|') ? '|' : ',');
    size_t count = 0;
    for (size_t i = 0; *text && i < asked->names.cells.count; i++) {
        char *item = asked->names.cells.at[i];
        if (!strchr(item, '='))
            asked->names.cells.at[count++] = strsep(&item, "%"); /* sacct's --format has widths */
        else if (read_choice(in, item, asked) != 0)
            return -1;
    }
    asked->names.cells.count = asked->names.used = count;
    return 0;
}

static bool has(const fr_log_columns *columns, fr_log_role role)
{
    return columns->of[role].at != FR_NONE;
}

/* Returns how many roles have a column, and says in `lack` what is missing, if anything. */
static size_t assign(fr_log_columns *columns, const request *asked, fr_error *lack)
{
    size_t count = (size_t)fr_min((int64_t)columns->headings.used, FR_MAX_SHEET_COLUMNS), found = 0;
    FR_AUTO fr_heading_key *headings = FR_NEW(fr_heading_key, count);
    for (size_t i = 0; i < count; i++)
        headings[i] = fr_heading_key_of(columns->headings.cells.at[i]);
    *lack->text = '\0';
    for (fr_log_role role = 0; role < FR_COLUMN_ROLES; role++) {
        const struct choice *choice = &asked->chosen[role];
        uint32_t twin = FR_NONE;
        fr_log_column *column = &columns->of[role];
        *column = find_role(headings, count, role, &twin);
        if (*choice->heading.text) {
            size_t at = 0;
            while (at < count && strcmp(headings[at].text, choice->heading.text) != 0)
                at++;
            double usual_s = at < count ? find_role(headings + at, 1, role, &twin).unit_s : 0;
            *column = column_at(at < count ? at : FR_NONE, choice->heading.text,
                                choice->unit_s > 0 ? choice->unit_s
                                : usual_s > 0      ? usual_s
                                                   : 1);
            if (at == count)
                fr_fail(lack, "no column is named `%s`; check --columns", choice->heading.text);
        } else if (twin != FR_NONE) {
            fr_fail(lack, "two columns are named `%.60s`; rename one",
                    columns->headings.cells.at[twin]);
        }
        found += has(columns, role);
    }
    if (*asked->chosen[FR_COLUMN_CORES].heading.text &&
        !*asked->chosen[FR_COLUMN_NODES].heading.text)
        columns->of[FR_COLUMN_NODES].at = columns->of[FR_COLUMN_ASKED_NODES].at = FR_NONE;
    bool has_run = has(columns, FR_COLUMN_RUN) ||
                   (has(columns, FR_COLUMN_END) &&
                    (has(columns, FR_COLUMN_START) || has(columns, FR_COLUMN_WAIT))),
         has_size = false;
    for (fr_log_role role = FR_COLUMN_NODES; role <= FR_COLUMN_ASKED_CORES; role++)
        has_size |= has(columns, role);
    for (size_t at = 0; at < count && !has_size; at++)
        if (strcmp(fr_heading_key_of(columns->headings.cells.at[at]).text, "alloctres") == 0) {
            columns->of[FR_COLUMN_NODES] = (fr_log_column){.at = (uint32_t)at};
            has_size = true;
        }
    const char *missing = !has(columns, FR_COLUMN_SUBMIT) ? "submit"
                          : !has_run                      ? "run"
                          : !has_size                     ? "nodes"
                                                          : NULL;
    if (missing && !*lack->text)
        fr_fail(lack,
                "no column is known to hold `%s`; name it with --columns %s=HEADING, or ask "
                "sacct for JobID,Submit,Start,Elapsed,NNodes,Timelimit",
                missing, missing);
    return found;
}

/* The separator that gives the first rows as many cells as there are names, or 0. */
static char separator_for(const char *text, size_t count)
{
    size_t best = 0;
    char found = 0;
    FR_SCOPED(fr_sheet_row) row = {0};
    for (const char *separator = FR_SHEET_SEPARATORS; *separator; separator++) {
        size_t fitting = 0;
        for (fr_sheet_reader sheet = {text, 1, *separator, false};
             sheet.line < FR_MAX_TITLE_LINES && fr_sheet_next(&sheet, &row);)
            fitting += row.used <= count && row.cells.count >= count;
        found = (char)(fitting > best ? *separator : found);
        best = fitting > best ? fitting : best;
    }
    return found;
}

typedef struct {
    const char *path;
    fr_log_columns *columns;
    request asked;
    size_t most_found;
    fr_error *nearest; /* what the row with the most known headings lacks */
} heading_search;

static bool has_all_headings(void *context)
{
    heading_search *search = context;
    fr_error lack;
    size_t found = assign(search->columns, &search->asked, &lack);
    if (*lack.text && found > search->most_found) {
        fr_fail(search->nearest, "%s:%zu: %s", search->path, search->columns->headings.line,
                lack.text);
        search->most_found = found;
    }
    return !*lack.text;
}

int fr_columns_find(fr_log_reader *in, const char *text, const char *separators, bool heeds_quotes,
                    fr_log_columns *columns)
{
    heading_search search = {in->path, columns, .most_found = 1, .nearest = in->err};
    *in->err->text = '\0';
    columns->body = (fr_sheet_reader){text, 1, .ignores_quotes = !heeds_quotes};
    int status = read_request(in, &search.asked);
    if (!status && search.asked.names.used) {
        columns->headings = search.asked.names;
        columns->body.separator = separator_for(text, columns->headings.used);
        fr_error lack;
        assign(columns, &search.asked, &lack);
        if (*lack.text)
            return fr_fail(in->err, "--columns: %s", lack.text);
        if (!columns->body.separator)
            return fr_fail(in->err, "%s has no rows of %zu columns; name them all in --columns",
                           in->path, columns->headings.used);
        return !strchr(separators, columns->body.separator);
    }
    if (!status)
        status = !fr_sheet_find_headings(&columns->body, separators, &columns->headings,
                                         has_all_headings, &search);
    fr_sheet_row_free(&search.asked.names);
    return status;
}

int fr_columns_find_marks(fr_log_reader *in, fr_log_columns *columns)
{
    in->log->counts_cores = !has(columns, FR_COLUMN_NODES) && !has(columns, FR_COLUMN_ASKED_NODES);
    fr_log_role last = in->log->counts_cores ? FR_COLUMN_ASKED_CORES : FR_COLUMN_ASKED_NODES;
    FR_AUTO fr_number_column *numbers = FR_NEW(fr_number_column, columns->headings.cells.count);
    for (fr_log_role role = 0; role <= last; role++)
        if (has(columns, role))
            numbers[columns->of[role].at] =
                (fr_number_column){columns->headings.cells.at[columns->of[role].at],
                                   .is_count = role >= FR_COLUMN_NODES};
    int status = fr_sheet_find_marks(columns->body, numbers, columns->headings.cells.count,
                                     in->path, &in->log->assumptions, in->err);
    for (fr_log_role role = 0; role <= last; role++)
        if (has(columns, role))
            columns->of[role].mark = numbers[columns->of[role].at].mark;
    return status;
}

int fr_columns_explain(fr_log_reader *in, const char *text)
{
    if (*in->err->text)
        return -1;
    if (!text[strspn(text, " \t\n")])
        return fr_fail(in->err, "%s is empty; give it an accounting log", in->path);
    if (strstr(text, "\n---------- ") || strstr(text, "\n------------ "))
        return fr_fail(in->err,
                       "%s has sacct's padded columns, which cut values short; run sacct "
                       "with -P",
                       in->path);
    return fr_fail(in->err,
                   "%s has neither the Standard Workload Format nor a row of known headings; name "
                   "all its columns in order, as in --columns JobID,Submit,Start,Elapsed,NNodes, "
                   "or its own headings, as in --columns submit=HEADING,run=HEADING,nodes=HEADING",
                   in->path);
}

bool fr_columns_are_repeated(const fr_log_columns *columns, const fr_sheet_row *row)
{
    uint32_t at = columns->of[FR_COLUMN_SUBMIT].at;
    const char *cell = fr_sheet_cell(row, at);
    return (*cell < '0' || *cell > '9') &&
           strcmp(fr_heading_key_of(cell).text,
                  fr_heading_key_of(columns->headings.cells.at[at]).text) == 0;
}
