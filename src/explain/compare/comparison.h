/* Runs side by side: repetitions in groups, and each group against the first. */
#ifndef FR_EXPLAIN_COMPARE_COMPARISON_H
#define FR_EXPLAIN_COMPARE_COMPARISON_H
#include "explain/compare/digest.h"

typedef enum {
    FR_NOISE_UNKNOWN, /* there are too few repetitions to tell */
    FR_WITHIN_NOISE,
    FR_BEYOND_NOISE,
} fr_compare_verdict;

typedef struct {
    char *label;
    fr_ids runs;
    FR_VEC(const fr_trait *) traits; /* in which the groups differ */
    double mean_ns, least_ns, most_ns, deviation_ns;
    /* Against the first group, as fractions. The 95% interval is NaN without repetitions. */
    double change, low, high;
    fr_compare_verdict verdict;
} fr_run_group;

typedef struct {
    const char *name;
    double *ns; /* the mean of each group */
    double largest_change_ns;
} fr_compared_row;

typedef struct {
    fr_digest *runs;
    size_t run_count;
    FR_VEC(fr_run_group) groups;
    FR_VEC(fr_compared_row) rows[FR_BREAKDOWNS]; /* with the largest change first */
    bool split_by_order; /* nothing told the two runs apart */
} fr_comparison;

typedef struct {
    const char *const *ignored; /* names of parameters, or words of fr_trait_words */
    size_t ignored_count;
} fr_grouping;

/* What --ignore calls each kind of trait; NULL where it takes names. */
extern const char *const fr_trait_words[FR_TRAIT_KINDS];

/* Borrows the runs, and may add a trait to each. */
fr_comparison fr_compare(fr_digest *runs, size_t count, fr_grouping how);
void fr_comparison_free(fr_comparison *comparison);
/* Whether the group's mean is slower than the first's by more than that fraction. Noise excuses
 * nothing: runs that vary widely would otherwise pass at any speed. */
bool fr_group_fails(const fr_run_group *group, double limit);
/* Why a gate cannot judge these runs, or NULL. The caller frees it. */
char *fr_gate_objection(const fr_comparison *comparison);

/* groups.c: fills in the groups' runs, traits and labels. */
void fr_group_runs(fr_comparison *comparison, fr_grouping how);

#endif
