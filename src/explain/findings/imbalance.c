/* Uneven work. Fix: in each uneven round, every rank gets the round's mean. */
#include <math.h>
#include <string.h>

#include "explain/findings/uneven.h"

/* With less work than this, too few samples tell the roles apart. */
#define KNOWN_ROLE_NS 2e7
/* A rank is heavy throughout if it has this share of the surplus that it could have had, and others
 * are named with it if they have this share of its surplus. */
#define HEAVY_SHARE 0.5
/* An eighth of an excess is within the jitter of single bursts, and tells nothing about its cause.
 */
enum { NEGLIGIBLE_PART = 8 };
/* The collector alone takes less of the bursts. */
#define DISTURBED 0.1

typedef struct {
    uint32_t place, site;
    double largest_ns, heavy_ns, mean_ns;
    bool between_roles;
} culprit;

typedef struct {
    fr_search *search;
    FR_VEC(culprit) culprits; /* for each of this finder's candidates */
    /* By candidate and process: work over the mean; the same, had it always been the heaviest; and
     * the same, in the rounds in which it was. */
    fr_tally surplus, ceiling, heaviest;
    fr_tally wait_sites;
    fr_span_sums team_sums, member_sums;
    bool of_threads; /* the members of a round are threads of one process */
    bool is_disturbed; /* by preemption */
} balancing;

const fr_fault fr_steady_imbalance = {
    .symptom =
        "{ranks} spend{one_rank?s|} {over_mean} the mean in {work}; the rest wait in {waits_in}.",
    .remedies = {{FR_CHANGE_CODE, "Spread that work evenly."}}};
static const fr_fault moving_imbalance = {
    .symptom = "The load moves between ranks from step to step: each time, one spends {over_mean} "
               "the mean in {work}; the rest wait in {waits_in}.",
    .remedies = {{FR_CHANGE_CODE, "Balance every step and not just the totals, or synchronise less "
                                  "often if the data allows it."}}};
static const fr_fault uneven_roles = {
    .symptom = "{ranks}, busy with {work}, take{one_rank?s|} longer than the ranks that do other "
               "work, which wait in {waits_in}.",
    .remedies = {
        {FR_CHANGE_CODE, "Give that work more of the ranks, or move some of it to the others."}}};
static const fr_fault uneven_loop = {
    .symptom = "{on_ranks}the busiest thread spends {over_mean} the mean in {work}; the others "
               "wait in {waits_in}.",
    .remedies = {{FR_CHANGE_CODE, "Spread that work evenly: turn a static schedule into "
                                  "schedule(dynamic), or give a dynamic one smaller chunks."}}};
static const fr_fault uneven_threads = {
    .symptom = "{on_ranks}the busiest thread spends {over_mean} the mean in {work}; the others "
               "{special?are early at|wait in} {waits_in}.",
    .remedies = {{FR_CHANGE_CODE, "Spread that work evenly."}}};

static void move_work(const balancing *in, fr_finding *candidate, uint32_t event, int64_t ns)
{
    fr_search *search = in->search;
    ns = fr_max(ns, -fr_work_ns(search, event));
    fr_fix(candidate, FR_EDIT_BURST, event, ns);
    fr_add_work(search, event, ns);
    if (!in->of_threads)
        fr_unload_team(search, candidate, event, -ns);
}

/* The work comes out of the spans in which this rank has more than the others. */
static void unload(balancing *in, fr_finding *candidate, const fr_team *team,
                   const fr_stretch *stretch, int64_t excess_ns)
{
    fr_span_sums_clear(&in->member_sums);
    fr_span_sums_add(&in->member_sums, in->search, stretch);
    const double *own = in->member_sums.ns, *all = in->team_sums.ns;
    double total_ns = 0;
    for (size_t i = 0; i < in->member_sums.spans.count; i++)
        total_ns += fmax(own[in->member_sums.spans.at[i]] -
                             all[in->member_sums.spans.at[i]] / team->member_count,
                         0);
    for (uint32_t event = stretch->first; event < stretch->end && total_ns > 0; event++) {
        uint32_t span = fr_pool_of(in->search->trace, event)->span;
        double over_ns = own[span] - all[span] / team->member_count;
        if (over_ns > 0)
            move_work(in, candidate, event,
                      -llround((double)excess_ns * over_ns / total_ns *
                               (double)fr_work_ns(in->search, event) / own[span]));
    }
}

/* The work goes where this rank now waits. But ranks that lose their cores wait for each other
 * anywhere, so there it goes where the rank has most of its own. */
static void load(balancing *in, uint32_t id, const fr_stretch *stretch, fr_load own,
                 int64_t deficit_ns)
{
    const fr_trace *trace = in->search->trace;
    fr_finding *candidate = &in->search->candidates.at[id];
    int64_t total_ns = 0;
    for (uint32_t event = stretch->first; event < stretch->end; event++)
        total_ns += fr_waited_ns(trace, event);
    if (!total_ns && in->of_threads)
        fr_tally_add(&in->wait_sites, id, fr_pool_of(trace, stretch->end - 1)->site, 1);
    if (!total_ns)
        move_work(in, candidate, stretch->end - 1, deficit_ns);
    for (uint32_t event = stretch->first; event < stretch->end && total_ns; event++) {
        int64_t waited_ns = fr_waited_ns(trace, event);
        double share = (double)waited_ns / (double)total_ns;
        if (in->is_disturbed && own.top_ns > 0)
            share = fr_pool_of(trace, event)->span == own.top_span
                        ? (double)fr_max(fr_work_ns(in->search, event), 0) / (double)own.top_ns
                        : 0;
        if (share > 0)
            move_work(in, candidate, event, llround((double)deficit_ns * share));
        if (!waited_ns)
            continue;
        if (in->of_threads || fr_is_mpi_class(fr_pool_of(trace, event)->class))
            fr_tally_add(&in->wait_sites, id, fr_pool_of(trace, event)->site, (double)waited_ns);
    }
}

static uint32_t candidate_for(balancing *in, fr_phase *phase, bool between_roles)
{
    fr_search *search = in->search;
    uint32_t function = fr_trace_place(search->trace, phase->place)->function;
    uint64_t key = (uint64_t)(phase->place < FR_FIRST_REAL_PLACE ? phase->site : 0) << 33 |
                   (uint64_t)between_roles << 32 | function;
    uint32_t id = fr_candidate_for(search, key, phase->place);
    FR_EXTEND(in->culprits, id - search->first + 1);
    culprit *blamed = &in->culprits.at[id - search->first];
    if (phase->excess_ns > blamed->largest_ns)
        *blamed = (culprit){phase->place,     phase->site,     phase->excess_ns,
                            blamed->heavy_ns, blamed->mean_ns, between_roles};
    /* A phase's times are added once. */
    blamed->heavy_ns += phase->heavy_ns;
    blamed->mean_ns += phase->mean_ns;
    phase->heavy_ns = phase->mean_ns = 0;
    return id;
}

/* Whether each rank's surplus lies in the one span that is the largest on all of them. */
static bool is_simple(const fr_unevenness *found, const fr_team *team)
{
    for (uint32_t i = 0; i < team->member_count && team->mean_top_ns >= 0; i++) {
        fr_load own = fr_load_at(found, team->members[i]);
        if (own.work_ns - team->mean_ns >
                own.top_ns - team->mean_top_ns + team->excess_ns / NEGLIGIBLE_PART ||
            own.work_ns - team->mean_ns > own.top_ns)
            return false;
    }
    return team->mean_top_ns >= 0;
}

static void unload_team(balancing *in, const fr_unevenness *found, const fr_team *team)
{
    fr_span_sums_clear(&in->team_sums);
    for (uint32_t i = 0; i < team->member_count; i++)
        fr_span_sums_add(&in->team_sums, in->search, &found->stretches[team->members[i]]);
    for (uint32_t i = 0; i < team->member_count; i++) {
        int64_t excess_ns = fr_load_at(found, team->members[i]).work_ns - team->mean_ns;
        if (excess_ns > 0)
            unload(in, &in->search->candidates.at[team->candidate], team,
                   &found->stretches[team->members[i]], excess_ns);
    }
}

static void even_out_stretch(balancing *in, const fr_team *team, const fr_stretch *stretch,
                             fr_load own)
{
    fr_search *search = in->search;
    int64_t surplus_ns = own.work_ns - team->mean_ns;
    fr_tally_add(&in->surplus, team->candidate, stretch->process, (double)surplus_ns);
    fr_tally_add(&in->ceiling, team->candidate, stretch->process, (double)team->excess_ns);
    if (surplus_ns < 0)
        load(in, team->candidate, stretch, own, -surplus_ns);
    for (uint32_t event = stretch->first;
         event < stretch->end && surplus_ns > 0 && team->mean_top_ns >= 0; event++)
        if (fr_pool_of(search->trace, event)->span == own.top_span)
            move_work(in, &search->candidates.at[team->candidate], event,
                      -llround((double)surplus_ns * (double)fr_work_ns(search, event) /
                               (double)own.top_ns));
}

static void even_out(balancing *in, const fr_rounds *rounds, const uint32_t *roles,
                     bool between_roles)
{
    FR_SCOPED(fr_unevenness) found = fr_unevenness_find(in->search, rounds, roles);
    FR_EACH (team, found.teams) {
        team->candidate = candidate_for(in, &found.phases[team->phase], between_roles);
        in->search->candidates.at[team->candidate].estimate_ns += (double)team->excess_ns;
        fr_tally_add(&in->heaviest, team->candidate, found.stretches[team->heaviest].process,
                     (double)team->excess_ns);
        if (!is_simple(&found, team)) {
            team->mean_top_ns = -1;
            unload_team(in, &found, team);
        }
    }
    for (size_t i = 0; i < found.stretch_count && found.teams.count; i++)
        if (found.team_of[i])
            even_out_stretch(in, &found.teams.at[found.team_of[i] - 1], &found.stretches[i],
                             fr_load_at(&found, i));
}

/* Puts all working ranks in role 0 and leaves out the rest. Returns whether they had several. */
static bool merge_working_roles(const fr_search *search, uint32_t *roles)
{
    const fr_trace *trace = search->trace;
    size_t count = fr_process_count(trace), working = 0;
    double *work_ns = FR_NEW(double, count), *sizes = FR_NEW(double, count), most_ns = 0;
    for (uint32_t process = 0; process < count; process++) {
        const fr_location *location = fr_main_location(trace, process);
        for (uint32_t event = location->init_event + 1; event <= location->finalize_event; event++)
            work_ns[roles[process]] += fr_has_holes(trace) && fr_pool_of(trace, event)->hole
                                           ? 0
                                           : (double)fr_work_ns(search, event);
        sizes[roles[process]]++;
    }
    for (size_t role = 0; role < count; role++) {
        work_ns[role] /= fmax(sizes[role], 1);
        most_ns = fmax(most_ns, work_ns[role]);
    }
    for (size_t role = 0; role < count; role++)
        working += work_ns[role] > fmax(FR_WORKING_ROLE * most_ns, KNOWN_ROLE_NS);
    for (size_t process = 0; process < count; process++)
        roles[process] = work_ns[roles[process]] > FR_WORKING_ROLE * most_ns ? 0 : FR_NONE;
    FR_FREE(work_ns, sizes);
    return working > 1;
}

/* Names the ranks that are heavy throughout. If there are none, the load moves: it then names all
 * that were ever the heaviest, and returns false. */
static bool name_ranks(const balancing *in, uint32_t id)
{
    const fr_trace *trace = in->search->trace;
    fr_finding *candidate = &in->search->candidates.at[id];
    const fr_tally_cell *top = fr_tally_largest(&in->surplus, id);
    bool steady = top->sum >= HEAVY_SHARE * fr_tally_get(&in->ceiling, id, top->column);
    for (uint32_t process = 0; process < fr_process_count(trace); process++)
        if (steady ? fr_tally_get(&in->surplus, id, process) >= HEAVY_SHARE * top->sum
                   : fr_tally_get(&in->heaviest, id, process) > 0)
            fr_involve(candidate, fr_main_location(trace, process)->rank);
    return steady;
}

static const culprit *gather_evidence(const balancing *in, uint32_t id)
{
    fr_finding *candidate = &in->search->candidates.at[id];
    const culprit *blamed = &in->culprits.at[id - in->search->first];
    candidate->evidence = (fr_evidence){.wait_site = fr_top_site(&in->wait_sites, id),
                                        .ns = blamed->heavy_ns,
                                        .base = blamed->mean_ns};
    fr_blame_work(in->search->trace, candidate, blamed->place, blamed->site);
    return blamed;
}

static void conclude(const balancing *in, uint32_t id)
{
    bool is_steady = name_ranks(in, id);
    in->search->candidates.at[id].fault = gather_evidence(in, id)->between_roles ? &uneven_roles
                                          : is_steady ? &fr_steady_imbalance
                                                      : &moving_imbalance;
}

static void conclude_threads(const balancing *in, uint32_t id)
{
    const fr_trace *trace = in->search->trace;
    fr_finding *candidate = &in->search->candidates.at[id];
    for (uint32_t process = 0; process < fr_process_count(trace); process++)
        if (fr_tally_get(&in->heaviest, id, process) > 0)
            fr_involve(candidate, fr_main_location(trace, process)->rank);
    gather_evidence(in, id);
    uint32_t site = candidate->evidence.wait_site;
    const char *call =
        site == FR_NONE ? "" : fr_trace_name(trace, fr_trace_site(trace, site)->callee);
    candidate->evidence.is_special = strcmp(call, "thread exit") == 0;
    candidate->fault = strncmp(call, "omp", 3) == 0 ? &uneven_loop : &uneven_threads;
}

static balancing start_balancing(fr_search *search, bool of_threads)
{
    size_t spans = fr_span_count(search->trace);
    double preempted_ns = 0, bursts_ns = 0;
    FR_EACH (pool, fr_pools(search->trace)) {
        preempted_ns += pool->startup ? 0 : pool->preempted_ns;
        bursts_ns += pool->startup ? 0 : pool->burst_ns;
    }
    return (balancing){.search = search,
                       .team_sums.ns = FR_NEW(double, spans),
                       .member_sums.ns = FR_NEW(double, spans),
                       .of_threads = of_threads,
                       .is_disturbed = preempted_ns > DISTURBED * bursts_ns};
}

static void end_balancing(balancing *in)
{
    free(in->culprits.at);
    fr_tally_free(&in->surplus);
    fr_tally_free(&in->ceiling);
    fr_tally_free(&in->heaviest);
    fr_tally_free(&in->wait_sites);
    fr_span_sums_free(&in->team_sums);
    fr_span_sums_free(&in->member_sums);
}

void fr_find_thread_imbalance(fr_search *search)
{
    const fr_trace *trace = search->trace;
    balancing in = start_balancing(search, true);
    fr_rounds rounds = fr_movable_team_rounds(search);
    FR_AUTO uint32_t *roles = FR_NEW(uint32_t, fr_process_count(trace));
    /* With more threads than CPUs, one that ends early leaves its CPU to the others. */
    for (size_t i = 0; i < fr_process_count(trace); i++)
        roles[i] = fr_thread_count(trace, i) > 1 &&
                           2 * fr_usable_threads(trace, i) > fr_thread_count(trace, i)
                       ? 0
                       : FR_NONE;
    even_out(&in, &rounds, roles, false);
    for (size_t id = search->first; id < search->first + in.culprits.count; id++)
        if (fr_is_promising(search, &search->candidates.at[id]))
            conclude_threads(&in, (uint32_t)id);
    free(rounds.stretches.at);
    end_balancing(&in);
}

static bool all_take_part(const fr_trace *trace, const fr_rounds *rounds)
{
    FR_AUTO uint32_t *sizes = FR_NEW(uint32_t, rounds->count);
    size_t used = 0;
    FR_EACH (stretch, rounds->stretches)
        used += sizes[stretch->round]++ == 0;
    return used * fr_process_count(trace) == rounds->stretches.count;
}

void fr_find_imbalance(fr_search *search)
{
    const fr_trace *trace = search->trace;
    if (fr_process_count(trace) < 2)
        return;
    balancing in = start_balancing(search, false);
    FR_AUTO uint32_t *roles = fr_find_roles(trace);
    fr_rounds rounds = fr_rounds_by_messages(trace);
    even_out(&in, &rounds, roles, false);
    bool has_all_ranks = all_take_part(trace, &rounds);
    size_t fine_stretches = rounds.stretches.count;
    free(rounds.stretches.at);
    /* What remains lies between groups that only meet in collectives, or along a pipeline. */
    rounds = fr_rounds_by_collectives(trace);
    if (rounds.stretches.count < fine_stretches || !has_all_ranks)
        even_out(&in, &rounds, roles, false);
    if (merge_working_roles(search, roles))
        even_out(&in, &rounds, roles, true);
    free(rounds.stretches.at);
    for (size_t id = search->first; id < search->first + in.culprits.count; id++)
        if (fr_may_add_up(search, &search->candidates.at[id]))
            conclude(&in, (uint32_t)id);
    end_balancing(&in);
}
