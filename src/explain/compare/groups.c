/* Runs that differ in no trait are repetitions. Groups are labelled by what tells them apart. */
#include <string.h>

#include "base/text/pattern.h"
#include "base/text/text.h"
#include "explain/compare/comparison.h"

const char *const fr_trait_words[FR_TRAIT_KINDS] = {NULL,         "ranks", "hosts",   "filesystem",
                                                    "filesystem", "mpi",   "program", "arguments",
                                                    "build",      NULL};

typedef FR_VEC(const fr_trait *) trait_list;

static const fr_trait *find_trait(const fr_digest *run, const fr_trait *like)
{
    FR_EACH (trait, run->traits)
        if (trait->kind == like->kind && strcmp(trait->name, like->name) == 0)
            return trait;
    return NULL;
}

static const char *value_in(const fr_digest *run, const fr_trait *like)
{
    const fr_trait *trait = find_trait(run, like);
    return trait ? trait->value : "";
}

static bool is_ignored(const fr_trait *trait, fr_grouping how)
{
    const char *word = fr_trait_words[trait->kind] ? fr_trait_words[trait->kind] : trait->name;
    for (size_t i = 0; i < how.ignored_count; i++)
        if (strcmp(how.ignored[i], word) == 0)
            return true;
    return false;
}

/* A run knows a library's build only if it spent time there, and an old run knows no files. */
static bool differs(const fr_comparison *comparison, const fr_trait *trait)
{
    bool may_lack = trait->kind == FR_TRAIT_PARAMETER || trait->kind == FR_TRAIT_ARGUMENT,
         different = false;
    for (size_t i = 0; i < comparison->run_count; i++) {
        if (!may_lack && !find_trait(&comparison->runs[i], trait))
            return false;
        different |= strcmp(value_in(&comparison->runs[i], trait), trait->value) != 0;
    }
    return different;
}

static trait_list find_differences(const fr_comparison *comparison, fr_grouping how)
{
    trait_list found = {0};
    for (fr_trait_kind kind = 0; kind < FR_TRAIT_KINDS; kind++) {
        FR_SCOPED(fr_index) seen = {0};
        for (const fr_digest *run = comparison->runs;
             run < comparison->runs + comparison->run_count; run++) {
            FR_EACH (trait, run->traits) {
                size_t known = seen.count;
                if (trait->kind == kind && fr_index_add_text(&seen, trait->name) == known &&
                    !is_ignored(trait, how) && differs(comparison, trait))
                    FR_PUSH(found, trait);
            }
        }
    }
    return found;
}

/* Splits the groups, which are numbered in order of their first run. Returns how many there are. */
static size_t refine(const fr_comparison *comparison, uint32_t *group_of, const fr_trait *trait)
{
    FR_SCOPED(fr_index) keys = {0};
    for (size_t i = 0; i < comparison->run_count; i++) {
        FR_AUTO char *key = fr_format("%u %s", group_of[i], value_in(&comparison->runs[i], trait));
        group_of[i] = fr_index_add_text(&keys, key);
    }
    return keys.count;
}

/* The mount point is stated only where the type does not tell file systems apart. */
static int filesystem_length(const fr_comparison *comparison, const fr_trait *trait)
{
    const char *on = strstr(trait->value, " on ");
    for (size_t i = 0; on && i < comparison->run_count; i++) {
        const char *other = value_in(&comparison->runs[i], trait);
        if (strncmp(other, trait->value, (size_t)(on - trait->value) + 1) == 0 &&
            strcmp(other, trait->value) != 0)
            on = NULL;
    }
    return (int)(on ? (size_t)(on - trait->value) : strlen(trait->value));
}

static char *describe(const fr_comparison *comparison, const fr_trait *like, const fr_trait *own)
{
    if (!own)
        return fr_format("no %s", like->name);
    switch (own->kind) {
    case FR_TRAIT_PARAMETER:
        return fr_format("%s=%s", own->name, own->value);
    case FR_TRAIT_RANKS:
    case FR_TRAIT_HOSTS:
        return fr_format("%s %.*s", own->value,
                         (int)strlen(own->name) - (strcmp(own->value, "1") == 0), own->name);
    case FR_TRAIT_WRITES_TO:
    case FR_TRAIT_READS_FROM:
        return fr_format("%s%.*s", own->kind == FR_TRAIT_READS_FROM ? "from " : "",
                         filesystem_length(comparison, own), own->value);
    case FR_TRAIT_BUILD:
        return fr_format("%s %s", own->name + strlen("build of "), own->value);
    default:
        return fr_copy_text(own->value);
    }
}

static void label_groups(fr_comparison *comparison, const fr_trait *trait, bool stated)
{
    FR_EACH (group, comparison->groups) {
        const fr_trait *own = find_trait(&comparison->runs[group->runs.at[0]], trait);
        if (own)
            FR_PUSH(group->traits, own);
        if (!stated)
            continue;
        FR_AUTO char *part = describe(comparison, trait, own);
        fr_append(&group->label, ", ", "%s", part);
    }
}

/* Each of these numbers the runs' stems, and returns how many there are. */

static size_t stems_without_numbers(const fr_comparison *comparison, uint32_t *stem_of)
{
    FR_SCOPED(fr_index) stems = {0};
    for (size_t i = 0; i < comparison->run_count; i++) {
        char *stem = fr_pattern_skeleton(comparison->runs[i].path), *to = stem;
        for (const char *at = stem; *at; at++)
            if (!strchr("*-_./", *at))
                *to++ = *at;
        *to = '\0';
        stem_of[i] = fr_index_add_text(&stems, stem);
        free(stem);
    }
    return stems.count;
}

/* v1-2.run/ is v1-2, or without its count, v1. The caller frees it. */
static char *bare_name(const char *path, bool with_count)
{
    size_t end = strlen(path);
    while (end && path[end - 1] == '/')
        end--;
    end -= end > 4 && strncmp(path + end - 4, ".run", 4) == 0 ? 4 : 0;
    size_t digits = end;
    while (digits && path[digits - 1] >= '0' && path[digits - 1] <= '9')
        digits--;
    bool has_count = digits && digits < end && strchr("-_./", path[digits - 1]);
    return fr_format("%.*s", (int)(has_count && !with_count ? digits - 1 : end), path);
}

/* The first of a series may have no count: n-8 goes with n-8-2, and not with n-16. */
static size_t stems_without_counts(const fr_comparison *comparison, uint32_t *stem_of)
{
    FR_SCOPED(fr_index) series = {0}, stems = {0};
    for (size_t i = 0; i < comparison->run_count; i++) {
        FR_AUTO char *stem = bare_name(comparison->runs[i].path, false);
        fr_index_add_text(&series, stem);
    }
    for (size_t i = 0; i < comparison->run_count; i++) {
        FR_AUTO char *name = bare_name(comparison->runs[i].path, true),
                     *stem = bare_name(comparison->runs[i].path,
                                       fr_index_find(&series, name, strlen(name)) != FR_NONE);
        stem_of[i] = fr_index_add_text(&stems, stem);
    }
    return stems.count;
}

/* What was changed may be something that no run records, such as a variable. Then names such as
 * old-1, old-2, new-1 and new-2 tell. The finer stems go first if they leave no run alone. */
static bool find_stems(const fr_comparison *comparison, uint32_t *stem_of)
{
    size_t runs = comparison->run_count, count = stems_without_counts(comparison, stem_of);
    bool repeated = count > 1;
    for (size_t i = 0; i < runs && repeated; i++) {
        repeated = false;
        for (size_t k = 0; k < runs; k++)
            repeated |= k != i && stem_of[k] == stem_of[i];
    }
    if (!repeated)
        count = stems_without_numbers(comparison, stem_of);
    if (count == 1 || count == runs)
        count = stems_without_counts(comparison, stem_of);
    return count > 1 && count < runs;
}

static void add_names(fr_comparison *comparison)
{
    FR_AUTO uint32_t *stem_of = FR_NEW(uint32_t, comparison->run_count);
    comparison->split_by_order = comparison->run_count == 2;
    if (comparison->split_by_order)
        stem_of[1] = 1;
    bool named = comparison->split_by_order || find_stems(comparison, stem_of);
    for (size_t i = 0; i < comparison->run_count && named; i++) {
        size_t first = 0, others = 0;
        while (stem_of[first] != stem_of[i])
            first++;
        for (size_t k = first + 1; k < comparison->run_count; k++)
            others += stem_of[k] == stem_of[i];
        FR_AUTO char *name = fr_text_printable(comparison->runs[first].path);
        bool is_twin = first && strcmp(comparison->runs[0].path, comparison->runs[first].path) == 0;
        fr_digest_add_trait(
            &comparison->runs[i], FR_TRAIT_NAME, fr_copy_text("name"),
            fr_format("%s%s%s", name, is_twin ? " again" : "", others ? " and the like" : ""));
    }
}

void fr_group_runs(fr_comparison *comparison, fr_grouping how)
{
    FR_AUTO trait_list traits = find_differences(comparison, how);
    if (!traits.count) {
        add_names(comparison);
        traits = find_differences(comparison, how);
    }
    FR_AUTO uint32_t *group_of = FR_NEW(uint32_t, comparison->run_count);
    FR_AUTO bool *stated = FR_NEW(bool, traits.count);
    size_t count = 1;
    for (size_t i = 0; i < traits.count; i++) {
        size_t before = count;
        count = refine(comparison, group_of, traits.at[i]);
        stated[i] = traits.at[i]->kind <= FR_TRAIT_WRITES_TO || count > before;
    }
    for (size_t i = 0; i < count; i++)
        FR_PUSH(comparison->groups,
                (fr_run_group){.label = fr_copy_text(traits.count ? "" : "all runs")});
    for (uint32_t i = 0; i < comparison->run_count; i++)
        FR_PUSH(comparison->groups.at[group_of[i]].runs, i);
    for (size_t i = 0; i < traits.count; i++)
        label_groups(comparison, traits.at[i], stated[i]);
}
