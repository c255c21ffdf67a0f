/* All of a job's time as the leaves of one call tree: sampled functions under their sampled
 * callers, calls under their sites, and instrumented functions under their regions. */
#ifndef FR_EXPLAIN_PROFILE_CALL_TREE_H
#define FR_EXPLAIN_PROFILE_CALL_TREE_H
#include "explain/profile/profile.h"
#include "explain/time/lanes.h"

/* A function and its callers. Stack 0 is the empty one. */
typedef struct {
    uint32_t parent, name;
} fr_stack;

/* A part of a leaf's time under a stack, or of a pool's time in a leaf. */
typedef struct {
    uint32_t id;
    double fraction;
} fr_branch;

/* Leaf 0 has no name, and stands for all that were left out. */
typedef struct {
    uint32_t name;
    fr_region_kind kind;
    fr_activity activity; /* of its time beyond waiting */
    uint32_t place; /* that makes the call; FR_NONE for computing */
    uint32_t regions; /* a stack: the named regions, or instrumented functions, around it */
    uint32_t first_caller, caller_count;
    double ns, waiting_ns; /* of the whole job; the first includes the second */
} fr_leaf;

typedef struct {
    FR_VEC(fr_stack) stacks; /* a parent comes before its children */
    FR_VEC(fr_leaf) leaves;
    FR_VEC(fr_branch) callers, mixes;
    uint32_t *first_mix; /* for each pool, and one more: the leaves of its bursts */
    uint32_t *call_leaves; /* for each pool */
    size_t left_out;
} fr_call_tree;

/* Keeps the `most` leaves with the most time. */
fr_call_tree fr_call_tree_make(const fr_account *account, const fr_profile *profile, size_t most);
void fr_call_tree_free(fr_call_tree *tree);

#endif
