#include "explain/compare/digest.h"

#include <string.h>

#include "base/text/pattern.h"
#include "base/text/text.h"
#include "explain/report/report.h"

/* Moving a page costs about as much as a call. */
enum { BYTES_WORTH_A_CALL = 4096 };

void fr_digest_add_trait(fr_digest *digest, fr_trait_kind kind, char *name, char *value)
{
    FR_PUSH(digest->traits, (fr_trait){kind, name, value});
}

/* By calls and bytes, which are the same in every repetition; time is not. */
static void add_filesystem(fr_digest *digest, const fr_source *source, const fr_file_rows *rows,
                           bool writes)
{
    const fr_file *best = NULL;
    uint64_t most = 0;
    for (const fr_file_sums *row = rows->at; row < rows->at + rows->count; row++) {
        uint64_t weight =
            row->bytes[writes] / BYTES_WORTH_A_CALL +
            (writes
                 ? row->done[FR_FILE_WRITE] + row->done[FR_FILE_CHANGE] + row->done[FR_FILE_REMOVE]
                 : row->done[FR_FILE_READ] + row->done[FR_FILE_OPEN] + row->done[FR_FILE_LOOKUP]);
        best = weight > most ? &source->files.at[row->id] : best;
        most = weight > most ? weight : most;
    }
    fr_digest_add_trait(
        digest, writes ? FR_TRAIT_WRITES_TO : FR_TRAIT_READS_FROM,
        fr_copy_text(writes ? "writes to" : "reads from"),
        best ? fr_format("%s on %s", fr_name(source, best->type), fr_name(source, best->mount))
             : fr_copy_text(writes ? "no output" : "no file"));
}

/* Repetitions often get a new folder each. Its file system is a trait, but its name is not.
 * A bare word must be a whole file's name and no number: a folder may be named after a setting. */
static bool is_output_place(const fr_source *source, const fr_file_profile *files, const char *word)
{
    const char *sign = strchr(word, '='), *place = sign ? sign + 1 : word;
    bool is_bare = !strchr(place, '/');
    if (is_bare && !place[strspn(place, "0123456789.")])
        return false;
    while (strncmp(place, "./", 2) == 0 || strncmp(place, "../", 3) == 0)
        place = strchr(place, '/') + 1;
    size_t length = strlen(place);
    while (length && place[length - 1] == '/')
        length--;
    bool found = false;
    for (const fr_file_sums *row = files->files.at;
         length && !found && row < files->files.at + files->files.count; row++) {
        FR_AUTO char *path = fr_text_printable(fr_file_path(source, row->id));
        const char *at =
            row->writers && !is_bare ? memmem(path, strlen(path), place, length) : NULL;
        found = at ? (at == path || at[-1] == '/') && (!at[length] || at[length] == '/')
                   : row->writers && strcmp(fr_text_basename(path), place) == 0;
    }
    return found;
}

static void add_traits(fr_digest *digest, const fr_source *source, const fr_file_profile *files)
{
    FR_EACH (each, source->parameters)
        fr_digest_add_trait(digest, FR_TRAIT_PARAMETER, fr_copy_text(fr_name(source, each->name)),
                            fr_copy_text(fr_name(source, each->value)));
    /* How many processes a script starts is seldom what its user has varied. */
    fr_digest_add_trait(digest, FR_TRAIT_RANKS, fr_copy_text("ranks"),
                        source->mpi ? fr_format("%u", source->rank_count) : fr_copy_text("no"));
    fr_digest_add_trait(digest, FR_TRAIT_HOSTS, fr_copy_text("hosts"),
                        fr_format("%zu", source->hosts.count));
    for (int writes = 1; writes >= 0 && source->has.file_calls; writes--)
        add_filesystem(digest, source, &files->filesystems, writes);
    fr_digest_add_trait(digest, FR_TRAIT_MPI, fr_copy_text("mpi"),
                        fr_copy_text(source->mpi ? fr_name(source, source->mpi) : "no MPI"));
    for (size_t i = 0; i < source->words.count; i++) {
        const char *word = fr_name(source, source->words.at[i]);
        if (!i)
            fr_digest_add_trait(digest, FR_TRAIT_PROGRAM, fr_copy_text("program"),
                                fr_copy_text(fr_text_basename(word)));
        else
            fr_digest_add_trait(
                digest, FR_TRAIT_ARGUMENT, fr_format("argument %zu", i),
                fr_copy_text(is_output_place(source, files, word) ? "(output)" : word));
    }
    for (const fr_map_entry *build = source->builds.entries;
         build < source->builds.entries + source->builds.size; build++)
        if (build->value)
            fr_digest_add_trait(
                digest, FR_TRAIT_BUILD,
                fr_format("build of %s", fr_text_basename(fr_name(source, (uint32_t)build->key))),
                fr_format("%.8s", fr_name(source, build->value)));
}

static void add_portion(fr_digest *digest, fr_breakdown breakdown, const char *name, double ns)
{
    if (ns > 0)
        FR_PUSH(digest->portions, (fr_portion){breakdown, fr_text_printable(name), ns});
}

static void add_portions(fr_digest *digest, const fr_account *account, const fr_profile *profile,
                         const fr_file_profile *files)
{
    const fr_trace *trace = account->trace;
    const fr_source *source = fr_trace_source(trace);
    fr_split split = account->total;
    double workers = fr_mean_workers(trace, &split);
    for (fr_activity i = 0; i < FR_THREAD_ACTIVITIES; i++)
        add_portion(digest, FR_BY_ACTIVITY, fr_activity_words[i].name, split.ns[i] / workers);
    FR_EACH (row, profile->regions) {
        bool sleeps = !source->mpi && row->name == fr_place_at(source, FR_PLACE_BLOCKED)->function;
        if (row->kind != FR_REGION_NAMED && row->kind != FR_REGION_DEVICE_WORK)
            add_portion(digest, FR_BY_FUNCTION, fr_name(source, row->name),
                        (sleeps ? split.blocked_ns : row->exclusive_ns) / workers);
    }
    for (fr_wait_kind kind = 0; kind < FR_WAIT_INIT; kind++)
        add_portion(digest, FR_BY_WAIT, fr_wait_name(kind), account->waits.kind_ns[kind] / workers);
    /* By name alone, since the folder is what differs between file systems. */
    FR_EACH (row, files->patterns) {
        FR_AUTO char *name =
            fr_pattern_widen(fr_text_basename(fr_file_pattern_at(trace, row->id)->path), 0);
        add_portion(digest, FR_BY_FILE, *name ? name : "/", row->ns / workers);
    }
}

fr_digest fr_digest_make(const fr_trace *trace, const char *path)
{
    const fr_source *source = fr_trace_source(trace);
    fr_digest digest = {.path = path,
                        .command = fr_copy_text(fr_name(source, source->command)),
                        .runtime_ns = (double)fr_runtime_ns(trace),
                        .exit_status = source->exit_status,
                        .complete = fr_trace_is_complete(trace),
                        .has_files = source->has.file_calls};
    FR_SCOPED(fr_account) account = fr_account_make(trace);
    FR_SCOPED(fr_profile) profile = fr_profile_make(&account, NULL);
    FR_SCOPED(fr_file_profile) files = fr_file_profile_make(&account);
    add_traits(&digest, source, &files);
    add_portions(&digest, &account, &profile, &files);
    return digest;
}

void fr_digest_free(fr_digest *digest)
{
    FR_EACH (trait, digest->traits) {
        FR_FREE(trait->name, trait->value);
    }
    FR_EACH (portion, digest->portions)
        free(portion->name);
    FR_FREE(digest->traits.at, digest->portions.at, digest->command);
}
