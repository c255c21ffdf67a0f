/* Bulk: the tree goes level by level. Static: all pieces are submitted at once. Dynamic: a piece is
 * spawned by its first child. The solve is a static graph under each model. */
#include "tasks/programs/cholesky/solver.h"

#include <math.h>
#include <string.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 1 << 21 };
#define LEAST_TEAM_FLOPS 2e7
/* By default a team takes a supernode with over this fraction of one worker's flops, since one
 * worker would then keep the others waiting. */
#define TEAM_FRACTION 32

typedef enum { FACTOR, FORWARD, BACKWARD } stage;

static bool concerns_me(const solver *all, const piece *own)
{
    bool is_near = own->rank == all->program.rank;
    for (int32_t c = own->first_child; c >= 0 && !is_near; c = all->pieces.at[c].next_sibling)
        is_near = all->pieces.at[c].rank == all->program.rank;
    return is_near;
}

static bool wants_team(const solver *all, const piece *own)
{
    return own->flops >= all->team_above;
}

/* A task's first access is to its own datum, and the others are to its children's. */
static void create(forerun_task *task, const solver *all, int32_t index, stage what)
{
    static const int own_modes[] = {FORERUN_WRITE, FORERUN_WRITE, FORERUN_CONSUME},
                     child_modes[] = {FORERUN_CONSUME, FORERUN_READ, FORERUN_WRITE};
    const piece *own = &all->pieces.at[index];
    bool spawns = what == FACTOR && all->program.is_dynamic;
    if (!spawns && !concerns_me(all, own))
        return;
    FR_AUTO forerun_access *accesses = FR_NEW(forerun_access, (size_t)own->children + 1);
    forerun_access *next = accesses;
    *next++ =
        (forerun_access){what == FACTOR ? own->updates : own->borders, own_modes[what], spawns};
    for (int32_t c = own->first_child; c >= 0; c = all->pieces.at[c].next_sibling)
        *next++ =
            (forerun_access){what == FACTOR ? all->pieces.at[c].updates : all->pieces.at[c].borders,
                             child_modes[what], spawns ? 2 : 0};
    const int kinds[] = {all->factor_kind, all->forward_kind, all->backward_kind};
    const forerun_spec spec = {kinds[what],
                               accesses,
                               own->children + 1,
                               &index,
                               sizeof index,
                               FORERUN_ON(own->rank),
                               .priority = (int)fmin(own->flops_above / 1e5, INT32_MAX),
                               .team = what == FACTOR && wants_team(all, own) ? (int)all->team : 1};
    (spawns ? forerun_spawn : forerun_submit)(task, &spec);
}

/* Tells where in a piece's datum each root's update lies. */
static void locate_updates(const solver *all, const piece *own, double *memory)
{
    for (int32_t s = own->first; s < own->end; s++) {
        const supernode *snode = &all->shape.supernodes.at[s];
        if (!is_root_of(own, snode))
            continue;
        all->factor.updates[s] = memory;
        memory += (size_t)snode->border * (size_t)snode->border;
    }
}

/* The first member's work between two supernodes: updates within a piece are its own. */
static void turn_to(const solver *all, const piece *own, int32_t index)
{
    const supernode *supernodes = all->shape.supernodes.at;
    for (int32_t c = index > own->first ? supernodes[index - 1].first_child : -1; c >= 0;
         c = supernodes[c].next_sibling) {
        if (c >= own->first)
            free(all->factor.updates[c]);
        all->factor.updates[c] = NULL;
    }
    size_t border = index < own->end && !is_root_of(own, &supernodes[index])
                        ? (size_t)supernodes[index].border
                        : 0;
    if (border && !(all->factor.updates[index] = malloc(border * border * sizeof(double))))
        fr_out_of_memory();
}

static void factor_piece(forerun_task *task, const void *argument)
{
    const solver *all = forerun_context(task);
    int32_t index = *(const int32_t *)argument;
    const piece *own = &all->pieces.at[index];
    bool leads = forerun_team_member(task) == 0;
    if (leads) {
        int access = 0;
        locate_updates(all, own, forerun_memory(task, access++));
        for (int32_t c = own->first_child; c >= 0; c = all->pieces.at[c].next_sibling)
            locate_updates(all, &all->pieces.at[c], forerun_memory(task, access++));
    }
    for (int32_t s = own->first; s <= own->end; s++) {
        if (leads)
            turn_to(all, own, s);
        if (forerun_team_barrier(task) != 0)
            return;
        int32_t pivot = s < own->end ? front_factor(task, &all->factor, s) : -1;
        if (pivot >= 0)
            forerun_fail(
                task,
                "%s: the matrix is not positive definite: the pivot of row %d is not above "
                "zero; Cholesky needs one that is, so factor it by LDL or LU",
                all->name, all->shape.order[pivot] + 1);
        /* After a failure the other members may still be reading. */
        if (pivot >= 0 || forerun_team_barrier(task) != 0)
            return;
    }
    if (leads && all->program.is_dynamic && own->parent >= 0 &&
        all->pieces.at[own->parent].first_child == index)
        create(task, all, own->parent, FACTOR);
}

static void factor_all(forerun_task *task, const void *argument)
{
    const solver *all = argument;
    const piece_list *pieces = &all->pieces;
    if (!all->program.is_bulk) {
        for (int32_t p = 0; p < (int32_t)pieces->count; p++)
            if (!all->program.is_dynamic ||
                (!pieces->at[p].children && pieces->at[p].rank == all->program.rank))
                create(task, all, p, FACTOR);
        return;
    }
    FR_SCOPED(fr_groups) levels = FR_GROUP_BY(*pieces, level, pieces->count);
    for (size_t level = 0; levels.first[level] < pieces->count; level++) {
        for (uint32_t i = levels.first[level]; i < levels.first[level + 1]; i++)
            create(task, all, (int32_t)levels.order[i], FACTOR);
        forerun_step(task);
    }
}

/* Copies the vectors on the borders of a piece's roots, to its datum or from it. */
static void move_borders(const solver *all, const piece *own, double *datum, bool to_datum)
{
    for (int32_t s = own->first; s < own->end; s++) {
        const supernode *snode = &all->shape.supernodes.at[s];
        if (!is_root_of(own, snode))
            continue;
        double *local = all->borders + snode->border_at;
        memcpy(to_datum ? datum : local, to_datum ? local : datum,
               (size_t)snode->border * sizeof *local);
        datum += snode->border;
    }
}

static void move_children(forerun_task *task, const solver *all, const piece *own, bool to_data)
{
    int access = 1;
    for (int32_t c = own->first_child; c >= 0; c = all->pieces.at[c].next_sibling)
        move_borders(all, &all->pieces.at[c], forerun_memory(task, access++), to_data);
}

static void forward_piece(forerun_task *task, const void *argument)
{
    const solver *all = forerun_context(task);
    const piece *own = &all->pieces.at[*(const int32_t *)argument];
    move_children(task, all, own, false);
    for (int32_t s = own->first; s < own->end; s++)
        front_forward(&all->factor, s, all->x, all->borders);
    move_borders(all, own, forerun_memory(task, 0), true);
}

static void backward_piece(forerun_task *task, const void *argument)
{
    const solver *all = forerun_context(task);
    const piece *own = &all->pieces.at[*(const int32_t *)argument];
    move_borders(all, own, forerun_memory(task, 0), false);
    for (int32_t s = own->end; s-- > own->first;)
        front_backward(&all->factor, s, all->x, all->borders);
    move_children(task, all, own, true);
}

static void solve_all(forerun_task *task, const void *argument)
{
    const solver *all = argument;
    for (int32_t p = 0; p < (int32_t)all->pieces.count; p++)
        create(task, all, p, FORWARD);
    for (int32_t p = (int32_t)all->pieces.count; p-- > 0;)
        create(task, all, p, BACKWARD);
}

static void declare(solver *all, piece *own)
{
    size_t matrices = 0, vectors = 0;
    for (int32_t s = own->first; s < own->end; s++) {
        const supernode *snode = &all->shape.supernodes.at[s];
        size_t border = is_root_of(own, snode) ? (size_t)snode->border : 0;
        matrices += border * border;
        vectors += border;
    }
    uint64_t key = 2 * (uint64_t)(own - all->pieces.at);
    own->updates =
        forerun_declare(all->program.runtime, key, own->rank, NULL, matrices * sizeof(double));
    own->borders =
        forerun_declare(all->program.runtime, key + 1, own->rank, NULL, vectors * sizeof(double));
}

/* Returns the entries of this rank's panels, and lays them out if there is memory. */
static size_t lay_out(solver *all)
{
    size_t count = 0;
    FR_EACH (own, all->pieces) {
        for (int32_t s = own->first; s < own->end && own->rank == all->program.rank; s++) {
            const supernode *snode = &all->shape.supernodes.at[s];
            all->factor.panels[s] = all->memory ? all->memory + count : NULL;
            count += (size_t)snode->width * (size_t)(snode->width + snode->border);
        }
    }
    return count;
}

void solver_prepare(solver *all)
{
    const program_state *program = &all->program;
    size_t supernodes = all->shape.supernodes.count;
    all->pieces = plan_pieces(&all->shape, all->grain, program->ranks);
    all->team = all->team > 0 ? all->team : FORERUN_MAX_WORKERS;
    if (!(all->team_above > 0))
        all->team_above = fmax(all->shape.flops / TEAM_FRACTION / program->ranks / program->workers,
                               LEAST_TEAM_FLOPS);
    all->factor = (factor_state){&all->matrix, &all->shape, FR_NEW(double *, supernodes),
                                 FR_NEW(double *, supernodes)};
    size_t bytes = (lay_out(all) * sizeof(double) / HUGE_PAGE + 1) * HUGE_PAGE;
    if (!(all->memory = aligned_alloc(HUGE_PAGE, bytes)))
        fr_out_of_memory();
    madvise(all->memory, bytes, MADV_HUGEPAGE);
    lay_out(all);
    FR_EACH (each, all->pieces)
        declare(all, each);
    all->factor_kind = forerun_define(program->runtime, "factor", factor_piece);
    all->forward_kind = forerun_define(program->runtime, "forward solve", forward_piece);
    all->backward_kind = forerun_define(program->runtime, "backward solve", backward_piece);
}

int solver_factor(solver *all)
{
    return program_run(&all->program, factor_all, all, true);
}

double solver_log_determinant(const solver *all)
{
    double sum = 0;
    for (int32_t s = 0; s < (int32_t)all->shape.supernodes.count; s++)
        sum += all->factor.panels[s] ? front_log_determinant(&all->factor, s) : 0;
    forerun_reduce(all->program.runtime, &sum, 1, FORERUN_SUM);
    return sum;
}

int solver_solve(solver *all, double *b)
{
    all->x = FR_NEW(double, (size_t)all->matrix.n);
    all->borders = FR_NEW(double, all->shape.rows.count);
    for (size_t s = 0; s < all->shape.supernodes.count; s++) {
        const supernode *snode = &all->shape.supernodes.at[s];
        for (int32_t j = snode->first; j < snode->first + snode->width && all->factor.panels[s];
             j++)
            all->x[j] = b[all->shape.order[j]];
    }
    if (program_run(&all->program, solve_all, all, false) != 0)
        return -1;
    forerun_reduce(all->program.runtime, all->x, (size_t)all->matrix.n, FORERUN_SUM);
    for (int32_t j = 0; j < all->matrix.n; j++)
        b[all->shape.order[j]] = all->x[j];
    return 0;
}

void solver_free(solver *all)
{
    /* A failure leaves updates within pieces behind. */
    FR_EACH (own, all->pieces)
        for (int32_t s = own->first; s < own->end; s++)
            if (!is_root_of(own, &all->shape.supernodes.at[s]))
                free(all->factor.updates[s]);
    FR_FREE(all->factor.panels, all->factor.updates, all->memory, all->x, all->borders,
            all->pieces.at);
    shape_free(&all->shape);
    matrix_free(&all->matrix);
}
