/* The stretches in which a team's threads work side by side, and fixes that must reach them all. */
#include "explain/findings/search.h"

struct fr_teams {
    uint32_t *stretch_of; /* for each event: + 1, or 0 outside a team's work */
    fr_groups rounds;
};

fr_teams *fr_teams_find(const fr_trace *trace)
{
    if (!fr_team_stretch_count(trace))
        return NULL;
    fr_teams *teams = FR_NEW(fr_teams, 1);
    *teams = (fr_teams){FR_NEW(uint32_t, fr_event_count(trace)),
                        FR_GROUP_BY(fr_team_stretches(trace), round, fr_team_rounds(trace))};
    for (uint32_t i = 0; i < fr_team_stretch_count(trace); i++)
        for (uint32_t event = fr_team_stretch_at(trace, i)->first;
             event < fr_team_stretch_at(trace, i)->end; event++)
            teams->stretch_of[event] = i + 1;
    return teams;
}

void fr_teams_free(fr_teams *teams)
{
    if (!teams)
        return;
    free(teams->stretch_of);
    fr_groups_free(&teams->rounds);
    free(teams);
}

bool fr_is_team_work(const fr_search *search, uint32_t event)
{
    return search->teams && search->teams->stretch_of[event];
}

fr_rounds fr_movable_team_rounds(const fr_search *search)
{
    const fr_trace *trace = search->trace;
    const fr_stretch *stretches = fr_team_stretches(trace).at;
    FR_AUTO bool *ordered = FR_NEW(bool, fr_team_rounds(trace));
    FR_EACH (task, fr_tasks(trace))
        if (task->has_predecessors && fr_is_team_work(search, task->started))
            ordered[stretches[search->teams->stretch_of[task->started] - 1].round] = true;
    fr_rounds rounds = {.count = fr_team_rounds(trace)};
    for (size_t i = 0; i < fr_team_stretch_count(trace); i++)
        if (!ordered[stretches[i].round] && !fr_location_of(trace, stretches[i].first)->is_dormant)
            FR_PUSH(rounds.stretches, stretches[i]);
    return rounds;
}

static void shorten(fr_search *search, fr_finding *candidate, const fr_stretch *stretch, int64_t ns)
{
    for (uint32_t event = stretch->first; event < stretch->end && ns > 0; event++) {
        int64_t here_ns = fr_clamp(fr_work_ns(search, event), 0, ns);
        fr_fix(candidate, FR_EDIT_BURST, event, -here_ns);
        fr_add_work(search, event, -here_ns);
        ns -= here_ns;
    }
}

void fr_unload_team(fr_search *search, fr_finding *candidate, uint32_t event, int64_t ns)
{
    if (ns <= 0 || !fr_is_team_work(search, event))
        return;
    const fr_teams *teams = search->teams;
    const fr_stretch *stretches = fr_team_stretches(search->trace).at,
                     *own = &stretches[teams->stretch_of[event] - 1];
    for (uint32_t i = teams->rounds.first[own->round]; i < teams->rounds.first[own->round + 1]; i++)
        if (&stretches[teams->rounds.order[i]] != own)
            shorten(search, candidate, &stretches[teams->rounds.order[i]], ns);
}
