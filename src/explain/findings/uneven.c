#include "explain/findings/uneven.h"

/* A round is uneven if its heaviest member exceeds the mean by this time and this share. Less is
 * jitter. */
enum { LEAST_EXCESS_NS = 2000 };
#define TOLERANCE 0.1
/* Noise strikes single rounds, so a phase must be uneven this often, and in this share of its
 * rounds. */
enum { LEAST_RECURRENCES = 3 };
#define RECURRING 0.2
/* One round is enough if its excess is stark, which means more than a busy host explains: a long
 * excess, a medium one that has built up over many bursts, or a short one of half the mean. */
enum { MANY_BURSTS = 20 };
#define LONG_EXCESS_NS (50 * FR_MS)
#define MEDIUM_EXCESS_NS (20 * FR_MS)
#define SHORT_EXCESS_NS (2 * FR_MS)
/* A tenth of the least saving that is shown: a phase with less cannot add up to a finding. */
#define WORTH_A_LOOK 0.002
/* A member with less than this part of the heaviest's work is not typical, and bursts that together
 * have less than this part of the mean are not the culprit. */
enum { TYPICAL_PART = 16, MINOR_PART = 20 };

void fr_span_sums_add(fr_span_sums *sums, const fr_search *search, const fr_stretch *stretch)
{
    for (uint32_t event = stretch->first; event < stretch->end; event++) {
        uint32_t span = fr_pool_of(search->trace, event)->span;
        if (fr_work_ns(search, event) <= 0)
            continue;
        if (sums->ns[span] == 0)
            FR_PUSH(sums->spans, span);
        sums->ns[span] += (double)fr_work_ns(search, event);
    }
}

void fr_span_sums_clear(fr_span_sums *sums)
{
    while (sums->spans.count)
        sums->ns[sums->spans.at[--sums->spans.count]] = 0;
}

void fr_span_sums_free(fr_span_sums *sums)
{
    FR_FREE(sums->ns, sums->spans.at);
}

static bool is_whole(const fr_trace *trace, const fr_stretch *stretch)
{
    for (uint32_t event = stretch->first; event < stretch->end && fr_has_holes(trace); event++)
        if (fr_pool_of(trace, event)->hole)
            return false;
    const fr_location *location = fr_location_of(trace, stretch->first);
    return stretch->end < location->end_event || location->ending == FR_ENDED_WELL;
}

static fr_packed measure_stretches(const fr_search *search, const fr_rounds *rounds)
{
    fr_packed loads = {0};
    FR_SCOPED(fr_span_sums) sums = {FR_NEW(double, fr_span_count(search->trace)), {0}};
    FR_EACH (stretch, rounds->stretches) {
        fr_load load = {0};
        fr_span_sums_clear(&sums);
        fr_span_sums_add(&sums, search, stretch);
        FR_EACH (span, sums.spans) {
            int64_t ns = (int64_t)sums.ns[*span];
            load.work_ns += ns;
            load.top_span = ns > load.top_ns ? *span : load.top_span;
            load.top_ns = fr_max(load.top_ns, ns);
        }
        load.work_ns = is_whole(search->trace, stretch) ? load.work_ns : -1;
        fr_packed_add(&loads, FR_LOAD_COLUMNS,
                      (const int64_t[]){load.work_ns - load.top_ns, load.top_ns, load.top_span});
    }
    fr_packed_seal(&loads, FR_LOAD_COLUMNS);
    return loads;
}

/* Returns false for a team that has no work, or whose work is not all known. */
static bool measure(const fr_search *search, const fr_unevenness *found, fr_team *team)
{
    const fr_stretch *stretches = found->stretches;
    uint32_t first_span = fr_load_at(found, team->members[0]).top_span, typical = FR_NONE;
    double total_ns = 0, top_ns = 0;
    int64_t most_ns = -1;
    bool alike = true;
    for (uint32_t i = 0; i < team->member_count; i++) {
        fr_load load = fr_load_at(found, team->members[i]);
        if (load.work_ns < 0)
            return false;
        total_ns += (double)load.work_ns;
        top_ns += (double)load.top_ns;
        alike &= load.top_span == first_span;
        team->heaviest = load.work_ns > most_ns ? team->members[i] : team->heaviest;
        most_ns = fr_max(most_ns, load.work_ns);
    }
    /* Not the heaviest's largest span, or a spike anywhere would make a phase of its own. */
    for (uint32_t i = 0; i < team->member_count && typical == FR_NONE; i++)
        if (team->members[i] != team->heaviest &&
            fr_load_at(found, team->members[i]).work_ns > most_ns / TYPICAL_PART)
            typical = team->members[i];
    team->phase =
        fr_span_at(search->trace,
                   fr_load_at(found, typical == FR_NONE ? team->heaviest : typical).top_span)
            ->to;
    team->mean_top_ns = alike ? (int64_t)(top_ns / team->member_count) : -1;
    team->mean_ns = (int64_t)(total_ns / team->member_count);
    team->excess_ns = most_ns - team->mean_ns;
    bool accumulated =
        stretches[team->heaviest].end - stretches[team->heaviest].first >= MANY_BURSTS;
    team->stark = team->excess_ns >= LONG_EXCESS_NS ||
                  (team->excess_ns >= SHORT_EXCESS_NS &&
                   (2 * team->excess_ns >= team->mean_ns ||
                    (accumulated && team->excess_ns >= MEDIUM_EXCESS_NS)));
    return most_ns > 0;
}

/* Splits each round by role, by sorting on the role first. */
static fr_groups group_stretches(const fr_trace *trace, const fr_rounds *rounds,
                                 const uint32_t *roles)
{
    size_t count = rounds->stretches.count;
    FR_AUTO uint32_t *keys = FR_NEW(uint32_t, count);
    for (size_t i = 0; i < count; i++)
        keys[i] = roles[rounds->stretches.at[i].process];
    FR_SCOPED(fr_groups) by_role = fr_group_by(keys, sizeof *keys, count, fr_process_count(trace));
    count = by_role.first[fr_process_count(trace)];
    for (size_t i = 0; i < count; i++)
        keys[i] = rounds->stretches.at[by_role.order[i]].round;
    fr_groups by_round = fr_group_by(keys, sizeof *keys, count, rounds->count);
    for (size_t i = 0; i < count; i++)
        by_round.order[i] = by_role.order[by_round.order[i]];
    return by_round;
}

static void find_teams(const fr_search *search, const fr_rounds *rounds, const uint32_t *roles,
                       fr_unevenness *found)
{
    const fr_stretch *stretches = found->stretches;
    const uint32_t *order = found->groups.order;
    for (uint32_t first = 0, end, count = found->groups.first[rounds->count]; first < count;
         first = end) {
        const fr_stretch *leader = &stretches[order[first]];
        for (end = first + 1; end < count && stretches[order[end]].round == leader->round &&
                              roles[stretches[order[end]].process] == roles[leader->process];)
            end++;
        fr_team team = {.members = order + first, .member_count = end - first};
        if (team.member_count < 2 || !measure(search, found, &team))
            continue;
        found->phases[team.phase].teams++;
        if (team.excess_ns < LEAST_EXCESS_NS ||
            (double)team.excess_ns <= TOLERANCE * (double)team.mean_ns)
            continue;
        found->phases[team.phase].uneven++;
        FR_PUSH(found->teams, team);
    }
}

static void drop_noise(const fr_trace *trace, fr_unevenness *found)
{
    for (int pass = 0; pass < 2; pass++) {
        size_t kept = 0;
        for (size_t i = 0; i < found->teams.count; i++) {
            fr_team team = found->teams.at[i];
            fr_phase *phase = &found->phases[team.phase];
            bool recurs =
                phase->uneven >= LEAST_RECURRENCES && phase->uneven >= RECURRING * phase->teams;
            if (pass ? phase->excess_ns < WORTH_A_LOOK * (double)fr_traced_ns(trace)
                     : !recurs && !team.stark)
                continue;
            phase->excess_ns += pass ? 0 : (double)team.excess_ns;
            found->teams.at[kept++] = team;
        }
        found->teams.count = kept;
    }
}

static void weigh_pools(const fr_search *search, const fr_stretch *stretch, const fr_team *team,
                        double weight, fr_tally *pools)
{
    for (uint32_t event = stretch->first; event < stretch->end; event++)
        if (fr_work_ns(search, event) >
            team->mean_ns / MINOR_PART / (stretch->end - stretch->first))
            fr_tally_add(pools, team->phase, fr_pool_id(search->trace, event),
                         weight * (double)fr_work_ns(search, event));
}

/* From time by pool to time by function, and if `places` is given, by place. */
static fr_tally divide(const fr_trace *trace, const fr_tally *pools, fr_tally *places)
{
    fr_tally functions = {0};
    FR_EACH (cell, pools->cells) {
        const fr_pool *pool = fr_pool_at(trace, cell->column);
        for (uint32_t i = pool->first_share;
             i < pool->first_share + pool->share_count && pool->preempted_ns < pool->burst_ns;
             i++) {
            const fr_share *share = fr_share_at(trace, i);
            double ns = cell->sum * share->fraction * pool->burst_ns /
                        (pool->burst_ns - pool->preempted_ns);
            if (share->place == FR_PLACE_PREEMPTED)
                continue;
            fr_tally_add(&functions, cell->row, fr_trace_place(trace, share->place)->function, ns);
            if (places)
                fr_tally_add(places, cell->row, share->place, ns);
        }
    }
    return functions;
}

/* The culprit is the function in which the heaviest ranks exceed the mean by the most. */
static void find_culprits(const fr_search *search, fr_unevenness *found)
{
    const fr_trace *trace = search->trace;
    fr_tally heavy_pools = {0}, mean_pools = {0}, places = {0};
    for (size_t i = 0; i < found->stretch_count; i++) {
        const fr_team *team = found->team_of[i] ? &found->teams.at[found->team_of[i] - 1] : NULL;
        if (team)
            weigh_pools(search, &found->stretches[i], team, 1.0 / team->member_count, &mean_pools);
        if (team && team->heaviest == i)
            weigh_pools(search, &found->stretches[i], team, 1, &heavy_pools);
    }
    fr_tally heavy = divide(trace, &heavy_pools, &places), mean = divide(trace, &mean_pools, NULL);
    double *best_ns = FR_NEW(double, 2 * fr_trace_source(trace)->sites.count);
    FR_EACH (cell, places.cells) {
        fr_phase *phase = &found->phases[cell->row];
        uint32_t function = fr_trace_place(trace, cell->column)->function;
        double heavy_ns = fr_tally_get(&heavy, cell->row, function),
               mean_ns = fr_tally_get(&mean, cell->row, function);
        bool same =
            best_ns[cell->row] > 0 && function == fr_trace_place(trace, phase->place)->function;
        if (same ? cell->sum <= best_ns[cell->row]
                 : best_ns[cell->row] > 0 && heavy_ns - mean_ns <= phase->heavy_ns - phase->mean_ns)
            continue;
        best_ns[cell->row] = cell->sum;
        phase->place = cell->column;
        phase->heavy_ns = heavy_ns;
        phase->mean_ns = mean_ns;
    }
    double *longest_ns = best_ns + fr_trace_source(trace)->sites.count;
    FR_EACH (cell, heavy_pools.cells) {
        if (cell->sum > longest_ns[cell->row]) {
            longest_ns[cell->row] = cell->sum;
            found->phases[cell->row].site = fr_pool_at(trace, cell->column)->site;
        }
    }
    free(best_ns);
    fr_tally *tallies[] = {&heavy_pools, &mean_pools, &places, &heavy, &mean};
    for (size_t i = 0; i < FR_COUNT(tallies); i++)
        fr_tally_free(tallies[i]);
}

fr_unevenness fr_unevenness_find(const fr_search *search, const fr_rounds *rounds,
                                 const uint32_t *roles)
{
    fr_unevenness found = {.stretches = rounds->stretches.at,
                           .stretch_count = rounds->stretches.count,
                           .phases = FR_NEW(fr_phase, fr_trace_source(search->trace)->sites.count),
                           .groups = group_stretches(search->trace, rounds, roles)};
    found.loads = measure_stretches(search, rounds);
    find_teams(search, rounds, roles, &found);
    drop_noise(search->trace, &found);
    found.team_of = FR_NEW(uint32_t, found.stretch_count);
    for (uint32_t i = 0; i < found.teams.count; i++)
        for (uint32_t k = 0; k < found.teams.at[i].member_count; k++)
            found.team_of[found.teams.at[i].members[k]] = i + 1;
    if (found.teams.count)
        find_culprits(search, &found);
    return found;
}

void fr_unevenness_free(fr_unevenness *found)
{
    FR_FREE(found->teams.at, found->phases);
    fr_packed_free(&found->loads);
    free(found->team_of);
    fr_groups_free(&found->groups);
}
