#include "trace/source.h"

#include <pthread.h>
#include <string.h>

#include "base/text/pattern.h"
#include "base/text/text.h"
#include "trace/python.h"

enum { LONGEST_NOTE = 1023 };

fr_source *fr_source_new(void)
{
    static const char *const places[FR_FIRST_REAL_PLACE] = {
        "(unknown code)", "(not sampled)", "(preempted)",      "(sleep or I/O)",
        "(not recorded)", "(recording)",   "(before MPI_Init)"};
    static const char *const sites[] = {"(start)", "(end)", "(region)", "(unknown call)"};
    fr_source *source = FR_NEW(fr_source, 1);
    source->step = source->step_count = 1;
    fr_source_add_name(source, "");
    for (size_t i = 0; i < FR_COUNT(places); i++)
        fr_source_add_place(source, &(fr_place){.function = fr_source_add_name(source, places[i])});
    for (size_t i = 0; i < FR_COUNT(sites); i++)
        fr_source_add_site(source, &(fr_site){.callee = fr_source_add_name(source, sites[i])});
    fr_source_add_file(source, "(unknown file)", "", "", true);
    return source;
}

void fr_source_free(fr_source *source)
{
    if (!source)
        return;
    if (source->release)
        source->release(source->state);
    fr_index *indexes[] = {&source->names,  &source->places,     &source->sites, &source->scopes,
                           &source->groups, &source->file_paths, &source->frames};
    for (size_t i = 0; i < FR_COUNT(indexes); i++)
        fr_index_free(indexes[i]);
    FR_EACH (host, source->hosts) {
        FR_FREE(host->load.at, host->energy.at, host->cpus.at);
    }
    FR_EACH (process, source->processes)
        free(process->load.at);
    FR_EACH (helper, source->helpers)
        free(helper->load.at);
    FR_EACH (metric, source->metrics)
        free(metric->points.at);
    FR_FREE(source->metrics.at, source->given_times.at, source->region_places.entries,
            source->helpers.at, source->files.at, source->hosts.at, source->expected_hosts.at,
            source->processes.at, source->parameters.at, source->notes.at, source->gaps.at,
            source->words.at, source->builds.entries, source->callees.entries,
            source->swept_kb.entries, source->module_kinds.entries, source->scope_groups.at,
            source->outline.steps.at, source);
}

uint32_t fr_source_add_name(fr_source *source, const char *text)
{
    FR_AUTO char *printable = fr_text_printable(text);
    return fr_index_add_text(&source->names, printable);
}

uint32_t fr_source_add_place(fr_source *source, const fr_place *place)
{
    enum { KNOWN = 1 << 8, IN_PACKAGE = 1 << 9 };
    uint32_t kind = fr_map_get(&source->module_kinds, place->module);
    if (!kind) {
        const char *path = fr_name(source, place->module);
        kind = KNOWN | fr_library_kind_of(path) | (*fr_package_of(path).text ? IN_PACKAGE : 0);
        fr_map_set(&source->module_kinds, place->module, kind);
    }
    source->has_python |= place->traits & FR_CODE_PYTHON;
    fr_place whole = *place;
    whole.library = kind % KNOWN;
    whole.traits |= kind & IN_PACKAGE ? FR_CODE_PACKAGE : 0;
    return fr_index_add(&source->places, &whole, sizeof whole);
}

uint32_t fr_source_add_site(fr_source *source, const fr_site *site)
{
    return fr_index_add(&source->sites, site, sizeof *site);
}

uint32_t fr_source_add_file(fr_source *source, const char *path, const char *mount,
                            const char *type, bool is_pattern)
{
    bool widened;
    uint32_t file = fr_pattern_enter(&source->file_paths, FR_MAX_FILES, path, mount, &widened);
    if (file == source->files.count)
        FR_PUSH(source->files, (fr_file){fr_source_add_name(source, mount),
                                         fr_source_add_name(source, type), false});
    source->files.at[file].is_pattern |= is_pattern || widened;
    return file;
}

void fr_source_add_scope(fr_source *source, uint64_t scope, const uint32_t *members, size_t count)
{
    if (fr_index_add(&source->scopes, &scope, sizeof scope) < source->scope_groups.count)
        return;
    FR_AUTO uint32_t *group = FR_NEW(uint32_t, count + 1);
    group[0] = (uint32_t)count;
    if (count)
        memcpy(group + 1, members, count * sizeof *members);
    FR_PUSH(source->scope_groups,
            fr_index_add(&source->groups, group, (count + 1) * sizeof *group));
}

uint32_t fr_source_members(const fr_source *source, uint64_t scope, const uint32_t **members)
{
    static const uint32_t empty[] = {0};
    uint32_t number = fr_index_find(&source->scopes, &scope, sizeof scope);
    const uint32_t *group =
        number == FR_NONE ? empty : fr_index_key(&source->groups, source->scope_groups.at[number]);
    *members = group + 1;
    return group[0];
}

void fr_source_set_parameter(fr_source *source, const char *name, const char *value)
{
    fr_parameter parameter = {fr_source_add_name(source, name), fr_source_add_name(source, value)};
    size_t at = 0;
    while (at < source->parameters.count && source->parameters.at[at].name != parameter.name)
        at++;
    FR_EXTEND(source->parameters, at + 1);
    source->parameters.at[at] = parameter;
}

void fr_source_note(fr_source *source, const char *format, ...)
{
    FR_AUTO char *text = FR_FORMAT_ARGUMENTS(format);
    text[strnlen(text, LONGEST_NOTE)] = '\0';
    if (source->is_borrowed) {
        source->has_news |= fr_index_find(&source->names, text, strlen(text)) == FR_NONE;
        return;
    }
    size_t known = source->names.count;
    uint32_t name = fr_source_add_name(source, text);
    if (name == known)
        FR_PUSH(source->notes, name);
}

uint32_t fr_interpreter_lock(const fr_source *source)
{
    return fr_index_find(&source->names, FR_INTERPRETER_LOCK, strlen(FR_INTERPRETER_LOCK));
}

bool fr_is_nameless(const fr_source *source, uint32_t place)
{
    const fr_place *at = fr_place_at(source, place);
    const char *function = fr_name(source, at->function);
    return at->module && !(at->traits & FR_CODE_PYTHON) &&
           (strstr(function, "+0x") ||
            strcmp(function, fr_text_basename(fr_name(source, at->module))) == 0);
}

bool fr_is_system_code(const fr_source *source, uint32_t place)
{
    fr_library_kind kind = fr_library_of(source, place);
    return kind == FR_LIBRARY_C || kind == FR_LIBRARY_LANGUAGE || fr_is_mpi_interface(kind) ||
           kind == FR_LIBRARY_MPI_PART ||
           fr_name_fits(fr_name(source, fr_place_at(source, place)->function),
                        "std::* __gnu_cxx::*");
}

bool fr_is_library_code(const fr_source *source, uint32_t place)
{
    fr_library_kind kind = fr_library_of(source, place);
    return kind == FR_LIBRARY_NUMERICAL || fr_is_runtime_kind(kind) ||
           fr_place_at(source, place)->traits & FR_CODE_PACKAGE || fr_is_system_code(source, place);
}

char *fr_describe_place(const fr_source *source, uint32_t place)
{
    const fr_place *at = fr_place_at(source, place);
    const char *function = fr_name(source, at->function),
               *module = fr_text_basename(fr_name(source, at->module));
    if (at->line)
        return fr_format("%s (%s:%u)", function, fr_text_basename(fr_name(source, at->file)),
                         at->line);
    uint32_t callees = fr_map_get(&source->callees, at->function);
    if (callees)
        return fr_format("%s (calls %s)", function, fr_name(source, callees));
    return *module && !strstr(function, module) && !fr_is_nameless(source, place)
               ? fr_format("%s (%s)", function, module)
               : fr_copy_text(function);
}

char *fr_describe_site(const fr_source *source, uint32_t site)
{
    const fr_site *at = fr_site_at(source, site);
    if (!at->frame_count)
        return fr_copy_text(fr_name(source, at->callee));
    FR_AUTO char *place = fr_describe_place(source, at->frames[0]);
    return fr_format("%s%s%s in %s", fr_name(source, at->callee), at->library ? " through " : "",
                     fr_name(source, at->library), place);
}

void fr_source_show(const fr_source *source, const char *task, double fraction)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (!source->progress)
        return;
    pthread_mutex_lock(&lock);
    if (task)
        fr_progress_show(source->progress, task, fraction);
    else
        fr_progress_end(source->progress);
    pthread_mutex_unlock(&lock);
}

void fr_source_add_helper(fr_source *source, fr_process helper)
{
    fr_process *parent = &source->processes.at[helper.parent];
    helper.helper_before = parent->helper_before;
    FR_PUSH(source->helpers, helper);
    parent->helper_before = (uint32_t)source->helpers.count;
}

fr_label fr_setting(const fr_source *source, const fr_process *process, const char *name)
{
    fr_label start = fr_label_of(" %s=", name);
    const char *found = strstr(fr_name(source, process->settings), start.text),
               *value = found ? found + strlen(start.text) : "";
    return fr_label_of("%.*s", (int)strcspn(value, " "), value);
}

bool fr_is_shell(const fr_source *source, const fr_process *process)
{
    fr_program_kind kind =
        fr_program_kind_of((char *[]){(char *)fr_name(source, process->program), NULL});
    return kind == FR_PROGRAM_SHELL || kind == FR_PROGRAM_STARTER;
}
