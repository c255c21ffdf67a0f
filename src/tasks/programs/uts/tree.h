/* The trees of the Unbalanced Tree Search benchmark (Olivier et al., LCPC 2006). */
#ifndef FR_TASKS_PROGRAMS_UTS_TREE_H
#define FR_TASKS_PROGRAMS_UTS_TREE_H

#include <stdint.h>

enum { TREE_BINOMIAL, TREE_GEOMETRIC, TREE_HYBRID, TREE_BALANCED };
enum { SHAPE_LINEAR, SHAPE_EXPONENTIAL, SHAPE_CYCLIC, SHAPE_FIXED };

/* All are doubles, as the options give them. */
typedef struct {
    double type, branching, seed, shape, depth, probability, count, shift, granularity;
} tree_rules;

/* A node, and those of its children that are still to be visited: from `next` up to `end`. */
typedef struct {
    unsigned char state[20];
    uint32_t depth, next, end;
} tree_node;

tree_node tree_root(const tree_rules *rules);
void tree_child(const tree_rules *rules, const tree_node *parent, uint32_t number,
                tree_node *child);

#endif
