#include "explain/resources/files.h"

#include <math.h>

#include "base/containers/hash.h"
#include "base/containers/tally.h"

/* Headers and indices break any order now and then, so this share of the requests decides it. */
#define DOMINANT_ORDER 0.8

const uint64_t fr_request_classes[FR_REQUEST_CLASSES] = {0,       64,      512,    1 << 12,
                                                         1 << 16, 1 << 20, 1 << 24};

static void add_error(fr_file_sums *sums, const fr_file_access *access)
{
    sums->failed += access->count;
    for (size_t i = 0; i < FR_KEPT_ERRORS; i++) {
        if (sums->errors[i].number && sums->errors[i].number != access->op.error)
            continue;
        sums->errors[i].number = access->op.error;
        sums->errors[i].count += access->count;
        return;
    }
}

static void add_transfer(fr_file_sums *sums, const fr_file_access *access)
{
    const fr_file_op *op = &access->op;
    size_t class = FR_REQUEST_CLASSES - 1;
    while (access->count && op->bytes / access->count < fr_request_classes[class])
        class --;
    sums->requests[op->action == FR_FILE_WRITE][class] += access->count;
    sums->buffered += op->flags & FR_FILE_STDIO && !op->moved && op->bytes ? access->count : 0;
    /* Of calls that are counted together, only the first can have jumped. */
    uint64_t jumps = !(op->flags & FR_FILE_JUMP) ? 0
                     : access->coverage == FR_TOTAL && !(op->flags & FR_FILE_BUFFERED)
                         ? access->count
                         : access->count > 0;
    *(op->flags & FR_FILE_STRIDE ? &sums->strided : &sums->random) += jumps;
    sums->sequential += op->bytes ? access->count - jumps : 0;
}

static void add_mpi(fr_file_sums *sums, const fr_file_access *access)
{
    const fr_file_op *op = &access->op;
    sums->mpi.calls += access->count;
    if (op->error)
        return;
    sums->mpi.opens += op->action == FR_FILE_OPEN ? access->count : 0;
    sums->mpi.syncs += op->action == FR_FILE_SYNC ? access->count : 0;
    if (!fr_is_transfer(op))
        return;
    sums->mpi.transfers[op->action == FR_FILE_WRITE] += access->count;
    sums->mpi.collective += op->flags & FR_FILE_COLLECTIVE ? access->count : 0;
    sums->mpi.bytes[op->action == FR_FILE_WRITE] += op->bytes;
}

/* Accesses come process by process. */
static void add(fr_file_sums *sums, const fr_file_access *access, double ns)
{
    const fr_file_op *op = &access->op;
    sums->processes += sums->last_process != access->process + 1;
    sums->last_process = access->process + 1;
    if (op->action == FR_FILE_WRITE && sums->last_writer != access->process + 1) {
        sums->writers++;
        sums->last_writer = access->process + 1;
    }
    sums->calls += op->flags & FR_FILE_INNER ? 0 : access->count;
    sums->ns += ns;
    sums->action_ns[op->action] += ns;
    if (op->error)
        add_error(sums, access);
    if (op->flags & FR_FILE_MPI) {
        add_mpi(sums, access);
        return;
    }
    sums->done[op->action] += op->error ? 0 : access->count;
    sums->mapped_bytes += op->action == FR_FILE_MAP ? op->bytes : 0;
    if (fr_is_transfer(op))
        sums->bytes[op->action == FR_FILE_WRITE] += op->bytes;
    if (fr_is_transfer(op) && !op->error)
        add_transfer(sums, access);
}

typedef struct {
    fr_file_rows *rows;
    fr_map ids;
} table;

static fr_file_sums *row_for(table *to, uint64_t key, uint32_t id)
{
    uint32_t number = fr_map_get(&to->ids, key);
    if (!number) {
        FR_PUSH(*to->rows, (fr_file_sums){.id = id});
        fr_map_set(&to->ids, key, number = (uint32_t)to->rows->count);
    }
    return &to->rows->at[number - 1];
}

FR_ORDERING(by_time, fr_file_sums, FR_DOWN(ns), FR_UP(id))

static void finish(table *done)
{
    free(done->ids.entries);
    FR_SORT(*done->rows, by_time);
}

/* For each site: the part of its calls in the windows that was not waiting. */
static double *find_own_shares(const fr_trace *trace, const fr_waits *waits)
{
    size_t count = fr_trace_source(trace)->sites.count;
    double *shares = FR_NEW(double, 2 * count), *waiting_ns = shares + count;
    for (size_t i = 0; i < fr_pool_count(trace); i++) {
        const fr_pool *pool = fr_pool_at(trace, i);
        shares[pool->site] += pool->coverage == FR_TOTAL ? pool->call_ns : 0;
        waiting_ns[pool->site] += pool->coverage == FR_WINDOW ? waits->pool_ns[i] : 0;
    }
    for (size_t i = 0; i < count; i++)
        shares[i] = shares[i] > 0 ? fmax(1 - waiting_ns[i] / shares[i], 0) : 1;
    return shares;
}

static double time_of(const fr_trace *trace, const fr_file_access *access, const double *own_shares)
{
    if (access->op.flags & FR_FILE_INNER)
        return 0;
    if (access->is_call && access->event != FR_NONE)
        return (double)fr_max(access->ns - fr_waited_ns(trace, access->event), 0);
    return (double)access->ns * (access->coverage == FR_TOTAL ? own_shares[access->site] : 1);
}

/* Sites that would read alike share a row. */
static uint64_t site_key(const fr_source *source, uint32_t site)
{
    const fr_site *at = fr_site_at(source, site);
    const fr_place *place = fr_place_at(source, at->frames[0]);
    return fr_hash_word(fr_hash_word(fr_hash_pair(at->callee, place->function),
                                     (uint64_t)place->file << 32 | place->line),
                        at->library);
}

static void name_main_patterns(fr_file_rows *sites, const fr_tally *weights)
{
    FR_AUTO double *best = FR_NEW(double, sites->count);
    FR_EACH (cell, weights->cells) {
        if (cell->sum >= best[cell->row]) {
            best[cell->row] = cell->sum;
            sites->at[cell->row].main_pattern = cell->column;
        }
    }
}

static void sum_other_files(const fr_trace *trace, const double *own_shares,
                            fr_file_profile *profile)
{
    FR_AUTO bool *listed = FR_NEW(bool, fr_trace_source(trace)->files.count);
    profile->files.count = FR_LISTED_FILES;
    FR_EACH (file, profile->files)
        listed[file->id] = true;
    table others = {&profile->other_files, {0}};
    FR_EACH (access, fr_file_accesses(trace)) {
        uint32_t pattern = fr_pattern_of_file(trace, access->op.file);
        if (access->coverage != FR_WINDOW && !listed[access->op.file])
            add(row_for(&others, pattern, pattern), access, time_of(trace, access, own_shares));
    }
    finish(&others);
}

fr_file_profile fr_file_profile_make(const fr_account *account)
{
    const fr_trace *trace = account->trace;
    const fr_source *source = fr_trace_source(trace);
    fr_file_profile profile = {0};
    table tables[] = {{&profile.files, {0}},
                      {&profile.patterns, {0}},
                      {&profile.filesystems, {0}},
                      {&profile.processes, {0}},
                      {&profile.sites, {0}}};
    FR_AUTO double *own_shares = find_own_shares(trace, &account->waits);
    FR_SCOPED(fr_tally) weights = {0};
    FR_EACH (access, fr_file_accesses(trace)) {
        if (access->coverage == FR_WINDOW)
            continue;
        uint32_t file = access->op.file, pattern = fr_pattern_of_file(trace, file);
        const uint32_t ids[] = {file, pattern, file, access->process, access->site};
        const uint64_t keys[] = {file, pattern, source->files.at[file].mount, access->process,
                                 site_key(source, access->site)};
        double ns = time_of(trace, access, own_shares);
        fr_file_sums *row = NULL;
        for (size_t i = 0; i < FR_COUNT(tables); i++)
            add(row = row_for(&tables[i], keys[i], ids[i]), access, ns);
        add(&profile.total, access, ns);
        fr_tally_add(&weights, (uint32_t)(row - profile.sites.at), pattern,
                     ns + (double)access->count);
    }
    name_main_patterns(&profile.sites, &weights);
    for (size_t i = 0; i < FR_COUNT(tables); i++)
        finish(&tables[i]);
    if (profile.files.count > FR_LISTED_FILES)
        sum_other_files(trace, own_shares, &profile);
    return profile;
}

void fr_file_profile_free(fr_file_profile *profile)
{
    FR_FREE(profile->files.at, profile->patterns.at, profile->filesystems.at, profile->processes.at,
            profile->sites.at, profile->other_files.at);
}

uint64_t fr_metadata_calls(const fr_file_sums *sums)
{
    return sums->done[FR_FILE_LOOKUP] + sums->done[FR_FILE_LIST] + sums->done[FR_FILE_CHANGE] +
           sums->done[FR_FILE_REMOVE];
}

const char *fr_access_pattern(const fr_file_sums *sums)
{
    double most = DOMINANT_ORDER * (double)(sums->sequential + sums->strided + sums->random);
    return most <= 0                          ? NULL
           : (double)sums->sequential >= most ? "sequential"
           : (double)sums->strided >= most    ? "strided"
           : (double)sums->random >= most     ? "random"
                                              : "mixed";
}
