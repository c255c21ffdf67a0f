#include "tasks/programs/cholesky/plan.h"

#include <math.h>

/* A task that is spawned across ranks has 768 accesses at most, and one is to its own datum. */
enum { MOST_CHILDREN = 767 };

/* Moving one entry of a front takes about as long as this many flops. */
#define FLOPS_PER_MOVE 10

/* The supernode's flops, plus the cost of moving its entries. */
static double flops_of(const supernode *snode)
{
    double width = snode->width, border = snode->border;
    return width * width * (width / 3 + border) + width * border * border +
           FLOPS_PER_MOVE * (width + border) * (width + border);
}

static piece_list cut(const factor_shape *shape, double grain)
{
    piece_list pieces = {0};
    for (int32_t s = 0; s < (int32_t)shape->supernodes.count; s++) {
        const supernode *snode = &shape->supernodes.at[s];
        piece own = {s, s + 1, snode->parent, -1, -1, .flops = flops_of(snode)};
        while (pieces.count && FR_LAST(pieces).flops + own.flops <= grain &&
               (FR_LAST(pieces).parent == own.parent ||
                (FR_LAST(pieces).parent >= 0 && FR_LAST(pieces).parent < own.end))) {
            own.first = FR_LAST(pieces).first;
            own.flops += pieces.at[--pieces.count].flops;
        }
        FR_PUSH(pieces, own);
    }
    return pieces;
}

/* Each piece's parent is a supernode so far. This replaces it by the piece that holds that
 * supernode. */
static void link_pieces(piece_list *pieces, size_t supernode_count)
{
    FR_AUTO int32_t *homes = FR_NEW(int32_t, supernode_count);
    for (int32_t p = (int32_t)pieces->count; p-- > 0;) {
        piece *own = &pieces->at[p];
        for (int32_t s = own->first; s < own->end; s++)
            homes[s] = p;
        own->flops_above = own->flops;
        if (own->parent < 0)
            continue;
        piece *parent = &pieces->at[own->parent = homes[own->parent]];
        own->flops_above += parent->flops_above;
        own->next_sibling = parent->first_child;
        parent->first_child = p;
        parent->children++;
    }
}

/* Doubles the grain until no piece has too many children. */
static piece_list cut_and_link(const factor_shape *shape, double grain)
{
    for (int doublings = 0;; doublings++) {
        piece_list pieces = cut(shape, ldexp(grain, doublings));
        link_pieces(&pieces, shape->supernodes.count);
        bool is_crowded = false;
        FR_EACH (each, pieces)
            is_crowded |= each->children > MOST_CHILDREN;
        if (!is_crowded)
            return pieces;
        free(pieces.at);
    }
}

piece_list plan_pieces(const factor_shape *shape, double grain, int ranks)
{
    piece_list pieces = cut_and_link(shape, grain);
    /* The ranks that a piece's children have yet to share out; the last is for the roots. */
    struct {
        double begin, per_flop;
    } *shares = fr_alloc(pieces.count + 1, sizeof *shares);
    double total = 0;
    FR_EACH (own, pieces) {
        own->flops_below += own->flops;
        total += own->flops;
        if (own->parent < 0)
            continue;
        pieces.at[own->parent].flops_below += own->flops_below;
        pieces.at[own->parent].level =
            (int32_t)fr_max(pieces.at[own->parent].level, own->level + 1);
    }
    shares[pieces.count].per_flop = ranks / total;
    for (size_t p = pieces.count; p-- > 0;) {
        piece *own = &pieces.at[p];
        size_t parent = own->parent < 0 ? pieces.count : (size_t)own->parent;
        double width = own->flops_below * shares[parent].per_flop;
        shares[p].begin = shares[parent].begin;
        shares[p].per_flop = width / fmax(own->flops_below - own->flops, 1);
        shares[parent].begin += width;
        own->rank = (int)fmin(shares[p].begin + width / 2, ranks - 1);
    }
    free(shares);
    return pieces;
}
