/* A saving is a share of the job as it would run without the recording, and a fault's is a share of
 * the job under good conditions too. Recording and a busy host slow all parts alike, so that share
 * is stated as a part of the recorded runtime. What sharing cores costs comes on top, and is left
 * out. */
#include <math.h>

#include "explain/findings/files/search.h"

/* Each priced candidate costs a replay, or two for a range. */
enum { MOST_PRICED = 20, MOST_CONDITIONS = 4 };
_Static_assert(2 * (MOST_PRICED + MOST_CONDITIONS) <= (int)FR_MOST_FIXES,
               "a replay holds all fixes");
#define LEAST_FURTHER_SAVING 0.01
/* A specific fault with this part of a general one's saving is the better explanation. Sharing work
 * between two ranks saves half of it. */
#define EXPLAINS 0.4
#define CLEARLY_LESS 0.8

typedef struct {
    const fr_trace *trace;
    fr_replay_runner *run;
    fr_replay base; /* what all its replays have */
    int64_t base_ns;
    double whole_ns; /* what that stands for */
} pricing;

static void add_fix(fr_replay *replay, fr_edits fix)
{
    if (fr_edit_count(&fix))
        replay->fixes[replay->fix_count++] = fix;
}

static int64_t saving_of(const pricing *on, fr_replay_result result)
{
    double share = 1 - (double)result.runtime_ns / fmax((double)on->base_ns, 1);
    return llround(fmax(share, -1) * on->whole_ns);
}

static void price(pricing *on, fr_finding_list candidates, fr_replay_result *ideal)
{
    FR_AUTO FR_VEC(fr_replay) replays = {0};
    FR_EACH (candidate, candidates) {
        fr_replay replay = on->base;
        add_fix(&replay, candidate->fix);
        FR_PUSH(replays, replay);
        add_fix(&replay, candidate->further);
        if (fr_edit_count(&candidate->further))
            FR_PUSH(replays, replay);
    }
    bool has_base = candidates.count && (on->base.fix_count || on->base.call_cost_ns);
    if (has_base)
        FR_PUSH(replays, on->base);
    if (ideal)
        FR_PUSH(replays, (fr_replay){.is_ideal = true});
    FR_AUTO fr_replay_result *results = FR_NEW(fr_replay_result, replays.count);
    on->run(on->trace, replays.at, replays.count, results);
    if (ideal)
        *ideal = results[--replays.count];
    on->base_ns = has_base ? results[replays.count - 1].runtime_ns : fr_runtime_ns(on->trace);
    const fr_replay_result *next = results;
    FR_EACH (candidate, candidates) {
        int64_t sure_ns = saving_of(on, *next++),
                most_ns = fr_edit_count(&candidate->further) ? saving_of(on, *next++) : sure_ns;
        candidate->low_ns = fr_max(fr_min(sure_ns, most_ns), 0);
        candidate->high_ns = fr_max(sure_ns, most_ns);
        if (candidate->least_saving > 0)
            candidate->low_ns = fr_max(
                candidate->low_ns, candidate->high_ns - llround(FR_WIDEST_RANGE * on->whole_ns));
        candidate->saving_ns = (candidate->low_ns + candidate->high_ns) / 2;
    }
}

static bool is_worth_showing(const pricing *on, const fr_finding *candidate)
{
    double least =
        candidate->standing >= FR_GENERAL_FAULT ? FR_LEAST_USUAL_SAVING : FR_LEAST_SAVING;
    return (double)candidate->saving_ns >= least * (double)fr_runtime_ns(on->trace) &&
           (double)candidate->high_ns >=
               candidate->least_saving * (double)fr_runtime_ns(on->trace) &&
           candidate->saving_ns > (candidate->path ? FR_LEAST_FILE_SAVING_NS : 0);
}

/* Returns whether a fault in the files takes the general one's place. */
static bool gives_way(const fr_finding *general, fr_finding_list candidates)
{
    FR_EACH (other, candidates) {
        if (other->standing != FR_PLAIN_FAULT || !other->path || !general->path ||
            (double)other->saving_ns < EXPLAINS * (double)general->saving_ns)
            continue;
        fr_add_output_remedy(other, general);
        return true;
    }
    return false;
}

/* What the fixes save together, at the top of their ranges. */
static int64_t combine(const pricing *on, fr_finding_list kept, const fr_finding *candidate)
{
    if (!kept.count && !fr_edit_count(&candidate->further))
        return candidate->low_ns;
    fr_replay all = on->base;
    for (size_t i = kept.count + 1; i--;) {
        const fr_finding *each = i == kept.count ? candidate : &kept.at[i];
        add_fix(&all, each->fix);
        add_fix(&all, each->further);
    }
    fr_replay_result result;
    on->run(on->trace, &all, 1, &result);
    return saving_of(on, result);
}

/* qsort need not keep the finders' order among equals, so the kind decides. */
static int by_saving(const void *a, const void *b)
{
    const fr_finding *x = a, *y = b;
    return x->saving_ns != y->saving_ns ? FR_ORDER(y->saving_ns, x->saving_ns)
           : x->standing != y->standing ? FR_ORDER(x->standing, y->standing)
                                        : strcmp(x->kind, y->kind);
}

/* Another remedy takes the place of a fault's own only if it saves clearly more. */
static double precedence_of(const fr_finding *candidate)
{
    return (double)candidate->saving_ns *
           (candidate->standing == FR_OTHER_REMEDY ? CLEARLY_LESS : 1);
}

static int by_precedence(const void *a, const void *b)
{
    int order = FR_ORDER(precedence_of(b), precedence_of(a));
    return order ? order : by_saving(a, b);
}

/* One fault can look like several. A candidate is kept only if it still saves something once the
 * larger ones are fixed. Moves those to `findings`, and returns the share that they save together.
 */
static double choose(const pricing *on, fr_finding_list candidates, fr_finding_list *findings)
{
    FR_SORT(candidates, by_precedence);
    FR_EACH (each, candidates)
        if (each->standing == FR_GENERAL_FAULT && is_worth_showing(on, each) &&
            gives_way(each, candidates))
            each->saving_ns = 0;
    FR_AUTO fr_finding_list kept = {0};
    double runtime_ns = (double)fr_runtime_ns(on->trace);
    int64_t most_ns = 0, expected_ns = 0;
    FR_EACH (each, candidates) {
        fr_source_show(fr_trace_source(on->trace), "combining the fixes",
                       (double)(each - candidates.at) / (double)candidates.count);
        if (!is_worth_showing(on, each))
            continue;
        int64_t further_ns = combine(on, kept, each) - most_ns;
        if ((double)further_ns < LEAST_FURTHER_SAVING * runtime_ns &&
            each->standing != FR_OTHER_REMEDY)
            continue;
        most_ns += further_ns;
        double part =
            fr_edit_count(&each->further) ? (double)each->saving_ns / (double)each->high_ns : 1;
        expected_ns += llround(part * (double)further_ns);
        expected_ns = fr_max(expected_ns, each->saving_ns);
        FR_PUSH(kept, *each);
        *each = (fr_finding){0};
    }
    FR_PUSH_ALL(*findings, kept.at, kept.count);
    return expected_ns ? (double)expected_ns / on->whole_ns : 0;
}

static int64_t mean_call_cost_ns(const fr_source *source)
{
    double sum_ns = 0;
    FR_EACH (process, source->processes)
        sum_ns += process->call_cost_ns;
    return llround(sum_ns / (double)source->processes.count);
}

FR_ORDERING(by_estimate, fr_finding, FR_DOWN(estimate_ns))

fr_findings fr_findings_price(const fr_trace *trace, fr_finding_list candidates,
                              fr_replay_runner *run, fr_replay_result *ideal)
{
    pricing of_conditions = {trace,
                             run,
                             {.call_cost_ns = mean_call_cost_ns(fr_trace_source(trace))},
                             .whole_ns = (double)fr_runtime_ns(trace)},
            of_faults = of_conditions;
    FR_AUTO fr_finding_list conditions = {0}, faults = {0};
    FR_SORT(candidates, by_estimate);
    FR_EACH (each, candidates) {
        bool is_condition = each->standing == FR_CONDITION;
        if (is_condition) {
            add_fix(&of_faults.base, each->fix);
            add_fix(&of_faults.base, each->further);
        }
        if (!each->fault) {
            add_fix(&of_conditions.base, each->fix);
        } else if (is_condition || faults.count < MOST_PRICED) {
            FR_PUSH(*(is_condition ? &conditions : &faults), *each);
            *each = (fr_finding){0};
        }
    }
    price(&of_conditions, conditions, NULL);
    FR_EACH (each, conditions)
        if (strcmp(each->kind, "shared-core") == 0)
            of_faults.whole_ns *= 1 - (double)each->high_ns / of_conditions.whole_ns;
    price(&of_faults, faults, ideal);
    fr_findings findings = {0};
    double left = 1 - choose(&of_faults, faults, &findings.list);
    left *= 1 - choose(&of_conditions, conditions, &findings.list);
    findings.combined_saving_ns = llround((1 - left) * (double)fr_runtime_ns(trace));
    FR_SORT(findings.list, by_saving);
    FR_PUSH_ALL(candidates, conditions.at, conditions.count);
    FR_PUSH_ALL(candidates, faults.at, faults.count);
    fr_findings_free(&(fr_findings){candidates, 0});
    return findings;
}
