/* A file has a count, a heading with metadata, and a row for each function:
 *
 *     "solve [{heat.c} {40,1}-{60,1}]" CALLS SUBROUTINES EXCLUSIVE INCLUSIVE 0 GROUP="TAU_USER"
 *
 * Times are microseconds. Rows named "a => b" repeat a part of b's time, under its callers. */
#include "trace/read/tau.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/containers/tally.h"
#include "base/text/text.h"
#include "trace/read/classes.h"
#include "trace/read/open.h"

enum { MOST_LINE_BYTES = 1 << 24 };
#define BEGIN_NS FR_SECOND

typedef struct {
    uint32_t name, site; /* the site is FR_NONE for the program's own function */
    uint64_t calls;
    int64_t ns;
} row;

typedef struct {
    uint32_t node, context, thread;
    const char *path;
    size_t first_row, end_row;
    int64_t length_ns;
} profile;

typedef struct {
    FR_VEC(profile) profiles;
    FR_VEC(row) rows;
    fr_ids first_profiles; /* for each process, and one more */
} folder_state;

typedef struct {
    fr_source *source;
    folder_state *all;
    fr_index hosts;
    fr_tally times; /* by function and frame */
    FILE *file;
    char *line;
    size_t line_number;
    fr_error *err;
} parser;

/* Past a byte-order mark and empty lines, without the line's end. NULL at the end of the file, or
 * for a line that is too long. */
static char *next_line(parser *in)
{
    while (fgets(in->line, MOST_LINE_BYTES, in->file)) {
        in->line_number++;
        size_t length = strlen(in->line);
        /* A line without any length begins with a zero byte, and so is no text. */
        if (length == MOST_LINE_BYTES - 1 || !length)
            return NULL;
        while (length && strchr(" \t\r\n", in->line[length - 1]))
            in->line[--length] = '\0';
        char *line = in->line + (strncmp(in->line, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
        if (*line)
            return line + strspn(line, " \t");
    }
    in->line_number++;
    return NULL;
}

/* The caller frees it. Empty if the heading has no such attribute. */
static char *attribute(const char *heading, const char *name)
{
    char *opening = fr_format("<name>%s</name><value>", name);
    const char *at = strstr(heading, opening);
    at = at ? at + strlen(opening) : "";
    free(opening);
    static const char *const entities[] = {"<&lt;", ">&gt;", "&&amp;", "\"&quot;", "'&apos;"};
    char *value = fr_format("%.*s", (int)fr_min((int64_t)strcspn(at, "<"), 4096), at), *to = value;
    for (const char *from = value; *from;) {
        size_t i = 0;
        while (i < FR_COUNT(entities) &&
               !fr_text_starts_with_any(from, (const char *[]){entities[i] + 1}, 1))
            i++;
        *to++ = *(i < FR_COUNT(entities) ? entities[i] : from);
        from += i < FR_COUNT(entities) ? strlen(entities[i] + 1) : 1;
    }
    *to = '\0';
    return value;
}

static void trim(char *text, const char *end)
{
    size_t length = strlen(text), tail = strlen(end);
    while (length && text[length - 1] == ' ')
        text[--length] = '\0';
    if (length > tail && strcmp(text + length - tail, end) == 0)
        text[length - tail] = '\0';
}

/* Takes the source position, the mark of the language, and an empty list of parameters off a name.
 */
static uint32_t place_of(fr_source *source, char *name)
{
    fr_place place = {0};
    char *position = strstr(name, " [{"), *lines = position ? strstr(position, "} {") : NULL;
    if (lines) {
        *position = *lines = '\0';
        place.file = fr_source_add_name(source, position + 3);
        place.line = (uint32_t)strtoul(lines + 3, NULL, 10);
    }
    trim(name, " C");
    trim(name, "()");
    place.function = fr_source_add_name(source, name + strspn(name, " "));
    if (!fr_map_get(&source->region_places, place.function))
        fr_map_set(&source->region_places, place.function, fr_source_add_place(source, &place));
    return fr_map_get(&source->region_places, place.function);
}

/* The timers of Opari, OMPT and the older collector interface whose own time is spent in OpenMP's
 * runtime. Opari also has one for each construct, such as "for (barrier enter/exit) [...]". */
static unsigned class_in_openmp(const char *name)
{
    static const struct {
        const char *part;
        fr_class class;
    } timers[] = {{"barrier enter/exit", FR_CLASS_TEAM},
                  {"parallel fork/join", FR_CLASS_TEAM},
                  {"Sync_Region_Barrier", FR_CLASS_TEAM},
                  {"ompt_thread_worker", FR_CLASS_TEAM},
                  {"_BARRIER", FR_CLASS_TEAM},
                  {"OpenMP_IDLE", FR_CLASS_TEAM},
                  {"taskwait", FR_CLASS_TASK},
                  {"Sync_Region_Taskwait", FR_CLASS_TASK},
                  {"critical enter/exit", FR_CLASS_LOCK},
                  {"ordered enter/exit", FR_CLASS_LOCK},
                  {"Mutex_Waiting", FR_CLASS_LOCK}};
    for (size_t i = 0; i < FR_COUNT(timers); i++)
        if (strstr(name, timers[i].part))
            return timers[i].class;
    return FR_NO_CALL;
}

static unsigned class_of(const char *name, const char *groups)
{
    return strstr(groups, "TAU_IO") && fr_is_file_function(name) ? FR_CLASS_IO
           : strstr(name, "OpenMP")                              ? class_in_openmp(name)
                                                                 : fr_class_of_name(name);
}

static void add_row(parser *in, char *name, const double *numbers, const char *groups)
{
    fr_source *source = in->source;
    uint32_t frame = FR_NONE;
    for (char *arrow; (arrow = strstr(name, "=>")); name = arrow + 2) {
        *arrow = '\0';
        frame = fr_index_add(&source->frames, &(fr_frame){frame, place_of(source, name)},
                             sizeof(fr_frame));
    }
    uint32_t function = fr_place_at(source, place_of(source, name))->function;
    unsigned class = class_of(fr_name(source, function), groups);
    double own_ns = 1000 * numbers[2], all_ns = 1000 * numbers[3];
    if (frame != FR_NONE && class == FR_NO_CALL)
        fr_tally_add(&in->times, function, frame, own_ns);
    if (frame != FR_NONE)
        return;
    fr_tally_add(&in->times, function, FR_NONE, fmax(all_ns - own_ns, 0));
    FR_PUSH(in->all->rows,
            (row){function,
                  class == FR_NO_CALL
                      ? FR_NONE
                      : fr_source_add_site(source, &(fr_site){.callee = function, .class = class}),
                  (uint64_t)numbers[0], llround(own_ns)});
    source->mpi = fr_is_mpi_class(class) ? fr_source_add_name(source, "MPI") : source->mpi;
}

static bool read_row(parser *in, char *line)
{
    char *groups = NULL;
    for (char *at = line; (at = strstr(at, " GROUP=\"")); at++)
        groups = at;
    if (groups)
        *groups++ = '\0';
    char *end = strrchr(line, '"');
    if (*line != '"' || end == line)
        return false;
    *end++ = '\0';
    double numbers[4];
    for (size_t i = 0; i < FR_COUNT(numbers); i++) {
        char *before = end;
        numbers[i] = fmax(strtod(before, &end), 0);
        if (end == before || (*end != ' ' && *end != '\t') || !(numbers[i] < 1e15))
            return false;
    }
    /* Samples divide the time of timers again, and parameters that of their function. */
    if (!strstr(line, "[SAMPLE]") && !strstr(line, "[CONTEXT]") && !strstr(line, "[UNWIND]") &&
        !strstr(line, "[SUMMARY]") && !(groups && strstr(groups, "TAU_PARAM")))
        add_row(in, line + 1, numbers, groups ? groups : "");
    return true;
}

static void add_process(parser *in, const profile *first, const char *heading)
{
    fr_source *source = in->source;
    FR_AUTO char *name = attribute(heading, "Hostname"),
                 *command = attribute(heading, "Command Line");
    uint32_t host = fr_index_add_text(&in->hosts, name);
    if (host == source->hosts.count)
        FR_PUSH(source->hosts,
                (fr_host){.name = fr_source_add_name(source, *name ? name : "(unknown host)")});
    source->hosts.at[host].process_count++;
    if (*command && !source->processes.count)
        source->command = fr_source_add_name(source, command);
    source->rank_count = (uint32_t)fr_max(first->node, source->rank_count) + 1;
    FR_PUSH(source->processes,
            (fr_process){.host = host, .rank = source->rank_count - 1, .parent = FR_NONE});
    FR_PUSH(in->all->first_profiles, (uint32_t)(first - in->all->profiles.at));
}

static int complain(const parser *in, const profile *which, const char *expected)
{
    return fr_fail(in->err, "%s:%zu: expected %s; copy the profile again, whole", which->path,
                   in->line_number, expected);
}

/* What an OpenMP worker spends in no timer but TAU's outermost is the time between two teams. */
static void mark_idle(parser *in, const profile *which)
{
    row *outermost = NULL;
    bool is_worker = false;
    for (size_t i = which->first_row; i < which->end_row; i++) {
        const char *name = fr_name(in->source, in->all->rows.at[i].name);
        outermost = strcmp(name, ".TAU application") == 0 ? &in->all->rows.at[i] : outermost;
        is_worker |= which->thread && strstr(name, "OpenMP");
    }
    if (outermost && is_worker)
        outermost->site = fr_source_add_site(
            in->source, &(fr_site){.callee = fr_source_add_name(in->source, "(OpenMP idle)"),
                                   .class = FR_CLASS_TEAM});
}

static int read_profile(parser *in, profile *which)
{
    char *line = next_line(in), *kind = NULL;
    unsigned long count = line ? strtoul(line, &kind, 10) : 0;
    if (!line || kind == line || !strcasestr(kind, "templated_functions"))
        return complain(in, which, "TAU's count of `templated_functions`");
    if (strcasestr(kind, "_MULTI_") && !strcasestr(kind, "TIME"))
        return fr_fail(in->err, "%s measures%s, and not time; record with TAU_METRICS=TIME",
                       which->path, kind);
    if (!(line = next_line(in)) || *line != '#')
        return complain(in, which, "a heading that starts with #");
    if (which == in->all->profiles.at || which[-1].node != which->node ||
        which[-1].context != which->context)
        add_process(in, which, line);
    which->first_row = in->all->rows.count;
    while (count--)
        if (!(line = next_line(in)) || !read_row(in, line))
            return complain(in, which, "a function's name in quotes, its calls and its times");
    which->end_row = in->all->rows.count;
    mark_idle(in, which);
    for (size_t i = which->first_row; i < which->end_row; i++)
        which->length_ns = fr_min(which->length_ns + in->all->rows.at[i].ns, FR_MAX_TIME_NS / 2);
    return 0;
}

static void send_totals(const folder_state *all, const profile *which, fr_event event,
                        fr_event_sink *sink, void *context)
{
    for (size_t i = which->first_row; i < which->end_row; i++) {
        const row *each = &all->rows.at[i];
        bool is_call = each->site != FR_NONE;
        const fr_event steps[] = {
            {.kind = FR_EVENT_NO_REGIONS},
            {.kind = is_call ? FR_EVENT_NO_REGIONS : FR_EVENT_OPEN_REGION, .id = each->name},
            {.kind = FR_EVENT_TOTAL_BURSTS,
             .amount_ns = is_call ? 0 : each->ns,
             .count = each->calls},
            {.kind = FR_EVENT_TOTAL_CALLS,
             .id = each->site,
             .amount_ns = each->ns,
             .count = each->calls}};
        for (size_t k = 0; k < FR_COUNT(steps) - !is_call; k++) {
            fr_event step = steps[k];
            step.thread = event.thread;
            step.begin_ns = step.end_ns = event.begin_ns;
            sink(context, &step);
        }
    }
}

static void read_events(fr_source *source, uint32_t process, fr_event_sink *sink, void *context)
{
    const folder_state *all = source->state;
    const profile *first = &all->profiles.at[all->first_profiles.at[process]];
    uint32_t count = all->first_profiles.at[process + 1] - all->first_profiles.at[process];
    static const uint8_t kinds[] = {FR_EVENT_THREAD_BEGIN, FR_EVENT_HEAD_END, FR_EVENT_TOTALS,
                                    FR_EVENT_THREAD_END};
    for (size_t k = 0; k < FR_COUNT(kinds); k++) {
        for (uint32_t thread = 0; thread < count; thread++) {
            int64_t ns = BEGIN_NS + (kinds[k] == FR_EVENT_THREAD_END ? first[thread].length_ns : 0);
            fr_event event = {
                .kind = kinds[k], .thread = thread, .begin_ns = ns, .end_ns = ns, .count = 1};
            sink(context, &event);
            if (kinds[k] == FR_EVENT_TOTALS)
                send_totals(all, &first[thread], event, sink, context);
        }
    }
}

static void release(void *state)
{
    FR_AUTO folder_state *all = state;
    FR_FREE(all->profiles.at, all->rows.at, all->first_profiles.at);
}

static glob_t find_profiles(const char *folder)
{
    static const char *const places[] = {"", "MULTI__TIME/", "MULTI__*TIME*/", "MULTI__*/"};
    glob_t found = {0};
    for (size_t i = 0; i < FR_COUNT(places) && !found.gl_pathc; i++) {
        FR_AUTO char *pattern = fr_format("%sprofile.[0-9]*.[0-9]*.[0-9]*", places[i]);
        globfree(&found);
        found = fr_find_in(folder, pattern);
    }
    return found;
}

bool fr_tau_is_in(const char *folder)
{
    glob_t found = find_profiles(folder);
    bool any = found.gl_pathc;
    globfree(&found);
    return any;
}

FR_ORDERING(by_numbers, profile, FR_UP(node), FR_UP(context), FR_UP(thread))

/* Leaves out copies such as profile.0.0.0.bak, and the folders of further metrics. */
static void list_profiles(folder_state *all, const glob_t *found)
{
    for (size_t i = 0; i < found->gl_pathc; i++) {
        const char *path = found->gl_pathv[i], *name = fr_text_basename(path);
        char *end = strchr(name, '.');
        unsigned long numbers[3] = {0};
        for (size_t k = 0; k < FR_COUNT(numbers) && *end == '.'; k++)
            numbers[k] = strtoul(end + 1, &end, 10);
        if (!*end && numbers[0] < FR_MAX_RANKS / 2 && all->profiles.count < FR_MAX_RANKS / 2 &&
            strncmp(path, found->gl_pathv[0], (size_t)(name - path)) == 0)
            FR_PUSH(all->profiles, (profile){(uint32_t)numbers[0], (uint32_t)numbers[1],
                                             (uint32_t)numbers[2], .path = path});
    }
    FR_SORT(all->profiles, by_numbers);
}

fr_source *fr_tau_open(const char *folder, fr_error *err)
{
    fr_source *source = fr_source_new();
    folder_state *all = source->state = FR_NEW(folder_state, 1);
    source->read = read_events;
    source->release = release;
    source->has = (fr_capabilities){
        .function_visits = true, .team_regions = true, .totals = true, .real_machine = true};
    source->begin_ns = BEGIN_NS;
    source->command = fr_source_add_name(source, folder);
    glob_t found = find_profiles(folder);
    list_profiles(all, &found);
    parser in = {source, all, .line = fr_alloc(MOST_LINE_BYTES, 1), .err = err};
    int status = all->profiles.count ? 0 : fr_fail(err, "%s has no file profile.N.C.T", folder);
    for (size_t i = 0; i < all->profiles.count && status == 0; i++) {
        in.file = fopen(all->profiles.at[i].path, "re");
        in.line_number = 0;
        status =
            in.file ? read_profile(&in, &all->profiles.at[i])
                    : fr_fail(err, "cannot read %s: %s", all->profiles.at[i].path, strerror(errno));
        if (in.file)
            fclose(in.file);
    }
    FR_PUSH(all->first_profiles, (uint32_t)all->profiles.count);
    FR_EACH (cell, in.times.cells)
        FR_PUSH(source->given_times, (fr_given_time){cell->row, cell->column, cell->sum});
    fr_source_note(source, "A profile has no times of events, so waiting, messages, the critical "
                           "path and findings are not measured.");
    globfree(&found);
    fr_tally_free(&in.times);
    fr_index_free(&in.hosts);
    free(in.line);
    if (status == 0)
        return source;
    fr_source_free(source);
    return NULL;
}
