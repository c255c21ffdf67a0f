/* Conservative backfilling (Mu'alem and Feitelson): a job is given the earliest reservation that
 * moves no other. When a job ends early, each in turn moves forward if it can, and never back. */
#include "queue/simulate/plan.h"
#include "queue/simulate/simulation.h"

typedef struct {
    uint32_t job;
    bool relaxed;
    int64_t start_ms, length_ms;
    fr_queue_claim claim;
} reservation;

typedef struct {
    fr_availability plan;
    FR_VEC(reservation) held; /* in the order of submission */
    uint32_t planned; /* how many jobs have, or had, one */
} state;

/* Whether a way that is open to the job has a slot within the search's bounds. If `moves`, the
 * earliest becomes the reservation; of equals, the strict one. */
static bool find_slot(const fr_simulation *sim, reservation *own, fr_slot_search search, bool moves)
{
    const state *all = sim->policy_state;
    const fr_backlog *backlog = &sim->backlog;
    bool found = false;
    for (int relaxed = 0; relaxed < 2; relaxed++) {
        if (!fr_backlog_holds(backlog, own->job, relaxed))
            continue;
        search.request = fr_backlog_class(backlog, own->job, relaxed)->request;
        search.length_ms =
            fr_backlog_stretch_ms(backlog, own->job, relaxed, backlog->jobs.at[own->job].request_s);
        int64_t start_ms = fr_availability_find(&all->plan, &search, moves ? &own->claim : NULL);
        if (start_ms == FR_NEVER)
            continue;
        found = true;
        search.before_ms = start_ms;
        if (moves)
            *own = (reservation){own->job, relaxed, start_ms, search.length_ms, own->claim};
    }
    return found;
}

static void book(state *all, const reservation *own, bool takes)
{
    fr_availability_book(&all->plan, &own->claim, own->start_ms, own->start_ms + own->length_ms,
                         takes);
}

static bool are_alike(const fr_simulation *sim, const reservation *a, const reservation *b)
{
    return sim->backlog.positions[a->job].size == sim->backlog.positions[b->job].size &&
           a->length_ms == b->length_ms && a->relaxed == b->relaxed &&
           fr_backlog_holds(&sim->backlog, a->job, a->relaxed) &&
           !fr_backlog_holds(&sim->backlog, b->job, !b->relaxed);
}

static void move_forward(fr_simulation *sim, state *all)
{
    FR_EACH (own, all->held) {
        fr_slot_search search = {
            .from_ms = sim->now_ms, .before_ms = own->start_ms, .horizon_ms = own->start_ms};
        /* A job that has waited past --relax-after changes to a mesh if that does not delay it. */
        search.before_ms += !fr_backlog_holds(&sim->backlog, own->job, own->relaxed);
        /* Job arrays are common. A time at which the previous job did not fit is no better for an
         * equal job, unless the slot would overlap that job's own reservation. */
        if (own > all->held.at && are_alike(sim, own - 1, own))
            search.from_ms = fr_min(own[-1].start_ms, own->start_ms - own->length_ms);
        /* Most cannot move, and that shows without giving the reservation up. */
        if (!find_slot(sim, own, search, false))
            continue;
        book(all, own, false);
        search.horizon_ms = FR_NEVER;
        find_slot(sim, own, search, true);
        book(all, own, true);
    }
}

/* Returns whether any started. */
static bool start_due(fr_simulation *sim, state *all)
{
    size_t kept = 0, count = all->held.count;
    sim->wake_ms = FR_NEVER;
    for (size_t i = 0; i < count; i++) {
        reservation *own = &all->held.at[i];
        if (own->start_ms == sim->now_ms) {
            fr_simulation_start(sim, own->job, own->relaxed, &own->claim);
            free(own->claim.pieces.at);
        } else {
            sim->wake_ms = fr_min(sim->wake_ms, own->start_ms);
            all->held.at[kept++] = *own;
        }
    }
    all->held.count = kept;
    return kept < count;
}

static void pass(fr_simulation *sim)
{
    if (!sim->policy_state) {
        sim->policy_state = FR_NEW(state, 1);
        ((state *)sim->policy_state)->plan = fr_availability_make(sim->cluster, sim->now_ms);
    }
    state *all = sim->policy_state;
    fr_availability_advance(&all->plan, sim->now_ms);
    bool may_move = sim->has_new_choices;
    FR_EACH (each, sim->ended) {
        const fr_running_job *ended = &sim->running.at[*each];
        if (ended->due_ms > sim->now_ms)
            fr_availability_book(&all->plan, &ended->claim, sim->now_ms, ended->due_ms, false);
        may_move |= ended->due_ms > sim->now_ms;
    }
    if (may_move && all->held.count)
        move_forward(sim, all);
    do {
        while (all->planned < sim->arrived && all->held.count < sim->rules->most_reservations) {
            reservation own = {.job = all->planned++};
            find_slot(sim, &own,
                      (fr_slot_search){
                          .from_ms = sim->now_ms, .before_ms = FR_NEVER, .horizon_ms = FR_NEVER},
                      true);
            book(all, &own, true);
            FR_PUSH(all->held, own);
        }
    } while (start_due(sim, all) && all->planned < sim->arrived);
    sim->schedule.lacked_reservations |= all->planned < sim->arrived;
}

static void finish(fr_simulation *sim)
{
    state *all = sim->policy_state;
    fr_availability_free(&all->plan);
    FR_FREE(all->held.at, all);
}

const fr_batch_policy fr_batch_policy_conservative = {"conservative", "conservative backfilling",
                                                      false, pass, finish};
