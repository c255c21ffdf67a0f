#include "record/collector/budget.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "format/directory.h"

/* Periods grow with the job's age, so that a long job gets long windows. Each slice costs chunks,
 * so only the next few slices to be deleted get files of their own. By the time that thinning
 * reaches the rest, they cover a small part of the job. */
enum { PERIODS_PER_DOUBLING = 16, SLICES_AHEAD = 4 };
/* A job of a second or less needs windows too. So periods start short, and grow fast until they
 * have the usual length. */
enum { EARLY_PERIODS_PER_DOUBLING = 2 };
#define SHORTEST_PERIOD_NS (INT64_C(1) << 26)
#define USUAL_PERIOD_NS (INT64_C(1) << 30)
#define TAIL_NS (3 * FR_SECOND)
#define PEERS_EVERY_NS (2 * FR_SECOND)
#define LARGEST_HEAD_BYTES 64e6
#define SMALL_SHARE_BYTES 20e6
/* Parts of a host's share of the budget. A late collector still gets the first, even if earlier
 * ones have used it all. The head is kept small, since it cannot be thinned. Once the events file
 * is past the third, optional records are left out. */
#define LEAST_PART (1.0 / 64)
#define HEAD_PART (1.0 / 16)
#define TIGHT_PART (1.0 / 3)
/* Slices are thinned when all files pass the first of these parts. Once there are tails, the limit
 * is the second, which leaves the two tails a quarter. Slices below the last part are not worth
 * thinning. */
#define FULL_PART 0.95
#define FULL_PART_WITH_TAILS 0.72
#define TAIL_PART 0.1
#define LEAST_SLICES_PART 0.125

void fr_budget_start(fr_budget *budget, const char *run, uint64_t key, char *stem)
{
    fr_job_settings job = fr_run_read_settings(run);
    *budget = (fr_budget){.run = run,
                          .stem = stem,
                          .key = key,
                          .origin_ns = job.wall_ns,
                          .run_bytes = (double)job.budget_bytes,
                          .host_fraction = 1,
                          .earlier_bytes = fr_run_host_bytes(stem)};
}

static double share_bytes(const fr_budget *budget)
{
    double share = budget->run_bytes * budget->host_fraction,
           left = share - (double)budget->earlier_bytes;
    return left > share * LEAST_PART ? left : share * LEAST_PART;
}

uint32_t fr_budget_slice_at(const fr_budget *budget, int64_t wall_ns, int64_t *left_ns)
{
    int64_t age_ns = fr_max(wall_ns - budget->origin_ns, 0), period_ns = SHORTEST_PERIOD_NS;
    while (period_ns <=
           age_ns / 2 /
               (period_ns < USUAL_PERIOD_NS ? EARLY_PERIODS_PER_DOUBLING : PERIODS_PER_DOUBLING))
        period_ns *= 2;
    int64_t phase_ns = age_ns % period_ns;
    uint32_t slice = 0;
    while (slice < budget->level + SLICES_AHEAD && phase_ns < period_ns >> (slice + 1))
        slice++;
    *left_ns = (period_ns >> slice) - phase_ns;
    return slice;
}

static void note_failure(fr_budget *budget, int failure)
{
    budget->failure = budget->failure ? budget->failure : failure;
}

static fr_chunk_writer *create(fr_budget *budget, const char *path)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0666);
    note_failure(budget, fd < 0 ? errno : 0);
    return fr_chunk_writer_new(fd, budget->key);
}

fr_chunk_writer *fr_budget_writer(fr_budget *budget, uint32_t slice)
{
    bool kept = slice >= budget->level && slice != FR_TAIL;
    fr_part_file *part = kept ? &budget->slices[slice] : &budget->tails[budget->tail_count % 2];
    if (!part->writer) {
        part->path =
            fr_format("%s.%s%u" FR_PART_SUFFIX, budget->stem, kept ? FR_SLICE_PART : FR_TAIL_PART,
                      kept ? slice : budget->tail_count);
        part->writer = create(budget, part->path);
    }
    return part->writer;
}

static void finish(fr_budget *budget, fr_chunk_writer *writer)
{
    fr_chunk_write(writer, (fr_chunk_header){.type = FR_CHUNK_CLOSE}, &(fr_bytes){0});
    note_failure(budget, fr_chunk_writer_close(writer));
}

static void drop(fr_part_file *part)
{
    if (!part->writer)
        return;
    unlink(part->path);
    fr_chunk_writer_close(part->writer);
    free(part->path);
    *part = (fr_part_file){0};
}

static double bytes_of(const fr_part_file *parts, size_t count)
{
    double bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += parts[i].writer ? (double)fr_chunk_writer_bytes(parts[i].writer) : 0;
    return bytes;
}

/* Hosts tell each other their level of thinning through empty files. Level 0 says that the head,
 * which is recorded whole, has ended. */
static bool marker(const fr_budget *budget, uint32_t level, bool set)
{
    FR_AUTO char *path =
        fr_format("%s/level.%016" PRIx64 ".%u" FR_PART_SUFFIX, budget->run, budget->key, level);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | (set ? O_CREAT : 0), 0666);
    if (fd >= 0)
        close(fd);
    return fd >= 0;
}

static void thin(fr_budget *budget)
{
    if (budget->sliced)
        drop(&budget->slices[budget->level++]);
    budget->sliced = true;
}

static void turn_tail(fr_budget *budget, int64_t now_ns)
{
    drop(&budget->tails[++budget->tail_count % 2]);
    budget->tail_begin_ns = now_ns;
}

bool fr_budget_is_tight(const fr_budget *budget, uint64_t events_bytes)
{
    return (double)events_bytes > share_bytes(budget) * TIGHT_PART;
}

size_t fr_budget_chunk_bytes(const fr_budget *budget, uint32_t local_ranks)
{
    return (size_t)(share_bytes(budget) / 4 / (local_ranks ? local_ranks : 1));
}

size_t fr_budget_name_bytes(const fr_budget *budget)
{
    return (size_t)(share_bytes(budget) / 4);
}

bool fr_budget_is_small(const fr_budget *budget)
{
    return share_bytes(budget) < SMALL_SHARE_BYTES;
}

static bool is_over(const fr_budget *budget, uint64_t events_bytes)
{
    double share = share_bytes(budget);
    if (!budget->sliced)
        return (double)events_bytes > share * HEAD_PART ||
               (double)events_bytes > LARGEST_HEAD_BYTES * budget->host_fraction;
    /* The totals exist twice while they are replaced. */
    double slices = bytes_of(budget->slices, FR_SLICES),
           others = (double)(events_bytes + 2 * budget->totals_bytes);
    return slices > share * LEAST_SLICES_PART &&
           slices + others > share * (budget->level ? FULL_PART_WITH_TAILS : FULL_PART);
}

bool fr_budget_enforce(fr_budget *budget, uint64_t events_bytes, int64_t now_ns)
{
    uint32_t level = budget->level;
    bool asks = budget->host_fraction < 1 && now_ns >= budget->peers_due_ns;
    budget->peers_due_ns = asks ? now_ns + PEERS_EVERY_NS : budget->peers_due_ns;
    while (budget->level + SLICES_AHEAD + 1 < FR_SLICES) {
        uint32_t next = budget->level + budget->sliced;
        bool over = is_over(budget, events_bytes);
        if (over && budget->host_fraction < 1)
            marker(budget, next, true);
        if (!over && !(asks && marker(budget, next, false)))
            break;
        thin(budget);
    }
    if (bytes_of(&budget->tails[budget->tail_count % 2], 1) > share_bytes(budget) * TAIL_PART)
        turn_tail(budget, now_ns);
    return budget->level != level;
}

void fr_budget_flush(fr_budget *budget, int64_t now_ns)
{
    for (size_t i = 0; i < FR_SLICES + 2; i++) {
        const fr_part_file *part =
            i < FR_SLICES ? &budget->slices[i] : &budget->tails[i - FR_SLICES];
        if (part->writer)
            note_failure(budget, fr_chunk_flush(part->writer));
    }
    if (now_ns - budget->tail_begin_ns > TAIL_NS && budget->level &&
        budget->tails[budget->tail_count % 2].writer)
        turn_tail(budget, now_ns);
}

fr_chunk_writer *fr_budget_begin_totals(fr_budget *budget)
{
    FR_AUTO char *draft = fr_format("%s.draft" FR_PART_SUFFIX, budget->stem);
    return create(budget, draft);
}

void fr_budget_end_totals(fr_budget *budget, fr_chunk_writer *writer)
{
    FR_AUTO char *draft = fr_format("%s.draft" FR_PART_SUFFIX, budget->stem),
                 *path = fr_format("%s." FR_TOTALS_PART FR_PART_SUFFIX, budget->stem);
    budget->totals_bytes = fr_chunk_writer_bytes(writer) + sizeof(fr_chunk_header);
    finish(budget, writer);
    if (budget->failure)
        unlink(draft);
    else if (rename(draft, path) != 0)
        note_failure(budget, errno);
}

uint32_t fr_budget_close(fr_budget *budget)
{
    uint32_t count = budget->totals_bytes > 0;
    for (size_t i = 0; i < FR_SLICES + 2; i++) {
        fr_part_file *part = i < FR_SLICES ? &budget->slices[i] : &budget->tails[i - FR_SLICES];
        count += part->writer != NULL;
        if (part->writer)
            finish(budget, part->writer);
        free(part->path);
    }
    free(budget->stem);
    return count;
}
