/* Finds the rounds whose work is uneven, and the function to blame. Used by imbalance.c. */
#ifndef FR_EXPLAIN_FINDINGS_UNEVEN_H
#define FR_EXPLAIN_FINDINGS_UNEVEN_H

#include "explain/findings/rounds.h"
#include "explain/findings/search.h"

/* The faults whose candidates merging.c joins. */
extern const fr_fault fr_steady_imbalance, fr_serial_work;

/* The ranks of one role in one round. */
typedef struct {
    const uint32_t *members; /* positions among the rounds' stretches */
    uint32_t member_count, heaviest;
    uint32_t phase; /* the call site that follows most of the work */
    int64_t mean_ns, excess_ns; /* of the heaviest over the mean */
    int64_t mean_top_ns; /* if all members have the same largest span; else -1 */
    uint32_t candidate; /* for the caller */
    bool stark; /* too uneven for noise, even if it happens once */
} fr_team;

typedef struct {
    uint32_t teams, uneven;
    double excess_ns;
    /* The culprit: its hottest line, the site after it, and its time on the heaviest ranks and on
     * average. */
    uint32_t place, site;
    double heavy_ns, mean_ns;
} fr_phase;

/* A stretch's work. Teams read these, since going from rank to rank among the events is slow. */
typedef struct {
    int64_t work_ns; /* -1 if it is not all known */
    int64_t top_ns; /* in its largest span */
    uint32_t top_span;
} fr_load;
enum { FR_LOAD_COLUMNS = 3 };

typedef struct {
    const fr_stretch *stretches;
    size_t stretch_count;
    fr_packed loads; /* for each stretch */
    uint32_t *team_of; /* for each stretch: its team + 1, or 0 */
    FR_VEC(fr_team) teams; /* those that are to be evened out */
    fr_phase *phases; /* for each site */
    fr_groups groups;
} fr_unevenness;

FR_ROW fr_load fr_load_at(const fr_unevenness *found, size_t stretch)
{
    int64_t top_ns = fr_packed_get(&found->loads, FR_LOAD_COLUMNS, stretch, 1);
    return (fr_load){top_ns + fr_packed_get(&found->loads, FR_LOAD_COLUMNS, stretch, 0), top_ns,
                     (uint32_t)fr_packed_get(&found->loads, FR_LOAD_COLUMNS, stretch, 2)};
}

/* A process whose role is FR_NONE is left out. */
fr_unevenness fr_unevenness_find(const fr_search *search, const fr_rounds *rounds,
                                 const uint32_t *roles);
void fr_unevenness_free(fr_unevenness *found);

/* Work summed by span. Start with FR_NEW(double, spans) and an empty list. */
typedef struct {
    double *ns;
    fr_ids spans; /* those that are not zero */
} fr_span_sums;
void fr_span_sums_add(fr_span_sums *sums, const fr_search *search, const fr_stretch *stretch);
void fr_span_sums_clear(fr_span_sums *sums);
void fr_span_sums_free(fr_span_sums *sums);

#endif
