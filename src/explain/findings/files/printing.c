/* Printing to a pipe or a terminal. The recorder has timed the calls that pass the text on, and the
 * samples tell in which bursts those lie, and how long formatting takes outside them. Fix: a tenth
 * as much is printed. */
#include "explain/findings/files/printing.h"

#include <math.h>

#include "explain/findings/files/output_code.h"
#include "explain/resources/load.h"

#define KEPT 0.1
#define MOSTLY 0.5
/* A slow rate of formatting. With it, the bytes tell whether a closer look is worth its time. */
#define MOST_NS_A_BYTE 100.0
/* A program without MPI may be a filter, whose standard output is data. Text takes at least
 * this long to format. */
#define LEAST_NS_A_BYTE 1.0

#define PRINTED \
    "{ranks} print{one_rank?s|} {bytes} to standard output or error, most " \
    "{special?in the code before|from} {place}. That takes {time_s}"
#define PRINT_LESS "If you can do with less, print a tenth as much."
static const fr_fault much_printing = {.symptom = PRINTED ".",
                                       .remedies = {{FR_CHANGE_INPUT, PRINT_LESS}}};
static const fr_fault slow_forwarding = {
    .symptom = PRINTED ", most of it to pass the text to the launcher.",
    .remedies =
        {{FR_CHANGE_JOB_SCRIPT,
          "Let each rank write to a file instead: launch sh -c 'exec PROGRAM >log.$$ 2>&1'."},
         {FR_CHANGE_INPUT, PRINT_LESS}},
    .assumption = "The saving is for printing less."};

/* Sums over a process's bursts. */
typedef struct {
    double running_ns;
    double formatting_ns, writing_ns; /* of the running, as sampled */
    double weight_ns;
} bursts;

static double weight_of(fr_output_share share)
{
    return fmax(share.all, share.writing);
}

static bursts *sum_bursts(const fr_trace *trace, const fr_output_code *code)
{
    bursts *sums = FR_NEW(bursts, fr_process_count(trace));
    FR_EACH (location, fr_locations(trace)) {
        bursts *sum = &sums[location->process];
        for (uint32_t event = location->first_event; event < location->end_event; event++) {
            if (fr_pool_of(trace, event)->hole)
                continue;
            fr_output_share share = code->pools[fr_pool_id(trace, event)];
            double ns = (double)fr_unpreempted_ns(trace, event);
            sum->running_ns += (double)fr_running_ns(trace, event);
            sum->formatting_ns += fmax(share.text - share.writing, 0) * ns;
            sum->writing_ns += share.writing * ns;
            sum->weight_ns += weight_of(share) * (double)fr_burst_ns(trace, event);
        }
    }
    return sums;
}

/* Samples of user code also stand for the kernel's time, which is taken out. Text that goes to
 * files is formatted by the same functions. */
static double formatting_ns(const bursts *sum, const double *counters)
{
    double user_ns = counters[FR_LOAD_USER_NS], bytes = counters[FR_LOAD_PRINTED_BYTES],
           scale = user_ns / fmax(user_ns + counters[FR_LOAD_SYSTEM_NS], 1) * sum->running_ns /
                   fmax(sum->running_ns - sum->writing_ns, 1);
    return sum->formatting_ns * fmin(scale, 1) * bytes /
           fmax(bytes + counters[FR_LOAD_RECORDED_WRITTEN], 1);
}

static bool may_matter(const fr_trace *trace)
{
    if (!fr_trace_source(trace)->mpi && fr_process_count(trace) > 1)
        return false;
    FR_EACH (process, fr_trace_source(trace)->processes) {
        fr_load_change load = fr_process_load(trace, process);
        if (load.counters[FR_LOAD_PRINTING_NS] +
                MOST_NS_A_BYTE * load.counters[FR_LOAD_PRINTED_BYTES] >=
            FR_LEAST_SAVING * (double)fr_runtime_ns(trace))
            return true;
    }
    return false;
}

fr_printing *fr_printing_find(const fr_trace *trace)
{
    if (!may_matter(trace))
        return NULL;
    FR_SCOPED(fr_output_code) code = fr_output_code_find(trace);
    FR_AUTO bursts *sums = sum_bursts(trace, &code);
    fr_printing *printing = FR_NEW(fr_printing, 1);
    *printing = (fr_printing){.shares = FR_NEW(float, fr_pool_count(trace)),
                              .places = FR_NEW(uint32_t, fr_pool_count(trace)),
                              .ns = FR_NEW(double, fr_process_count(trace))};
    double traced = (double)fr_traced_ns(trace) / (double)fr_runtime_ns(trace), all_ns = 0,
           text_ns = 0;
    for (size_t i = 0; i < fr_process_count(trace); i++) {
        fr_load_change load = fr_process_load(trace, fr_trace_process(trace, i));
        double bytes = load.counters[FR_LOAD_PRINTED_BYTES],
               own_ns = formatting_ns(&sums[i], load.counters),
               untimed = fmax(1 - load.counters[FR_LOAD_FORMATTED_BYTES] / fmax(bytes, 1), 0),
               ns = traced * load.counters[FR_LOAD_PRINTING_NS] + untimed * own_ns;
        printing->bytes += bytes;
        if (!fr_trace_source(trace)->mpi && own_ns < LEAST_NS_A_BYTE * traced * bytes)
            continue;
        printing->ns[i] = ns;
        all_ns += ns;
        text_ns += own_ns;
    }
    printing->passing_share = 1 - text_ns / fmax(all_ns, 1);
    for (size_t i = 0; i < fr_pool_count(trace); i++) {
        const fr_pool *pool = fr_pool_at(trace, i);
        uint32_t process = fr_location_at(trace, pool->location)->process;
        double scale = printing->ns[process] / fmax(sums[process].weight_ns, 1);
        printing->shares[i] = pool->hole ? 0 : (float)fmin(scale * weight_of(code.pools[i]), 1);
        printing->places[i] = code.pools[i].place;
    }
    return printing;
}

void fr_printing_free(fr_printing *printing)
{
    if (printing)
        FR_FREE(printing->shares, printing->places, printing->ns);
    free(printing);
}

/* Returns the time that the thread prints for. */
static double cut_printing(fr_search *search, fr_finding *candidate, const fr_location *location,
                           fr_tally *pools)
{
    const fr_trace *trace = search->trace;
    fr_evidence *evidence = &candidate->evidence;
    double sum_ns = 0;
    for (uint32_t event = location->first_event + 1; event < location->end_event; event++) {
        double share = fr_printing_share(search->printing, trace, event);
        if (share <= 0)
            continue;
        double ns = share * (double)fr_burst_ns(trace, event);
        sum_ns += ns;
        evidence->computing_ns += share * (double)fr_running_ns(trace, event);
        evidence->preempted_ns += share * (double)fr_off_cpu_of(trace, event).preempted_ns;
        evidence->asleep_ns += share * (double)fr_off_cpu_of(trace, event).blocked_ns;
        fr_tally_add(pools, 0, fr_pool_id(trace, event), ns);
        fr_fix(candidate, FR_EDIT_BURST, event, -llround((1 - KEPT) * ns));
        fr_add_work(search, event, -llround(share * (double)fr_work_ns(search, event)));
    }
    return sum_ns;
}

void fr_find_printing(fr_search *search)
{
    enum { MINOR_PART = 10 };
    const fr_trace *trace = search->trace;
    const fr_printing *printing = search->printing;
    uint32_t id = fr_candidate_for(search, 0, FR_PLACE_UNKNOWN);
    fr_finding *candidate = &search->candidates.at[id];
    FR_SCOPED(fr_tally) pools = {0};
    double most_ns = 0;
    for (size_t i = 0; i < fr_process_count(trace); i++)
        most_ns = fmax(most_ns, printing->ns[i]);
    FR_EACH (location, fr_locations(trace)) {
        double ns = cut_printing(search, candidate, location, &pools);
        candidate->estimate_ns += ns;
        candidate->evidence.ns = fmax(candidate->evidence.ns, ns);
        if (printing->ns[location->process] * MINOR_PART >= most_ns)
            fr_involve(candidate, location->rank);
    }
    if (!pools.cells.count || !fr_is_promising(search, candidate))
        return;
    uint32_t pool = fr_tally_largest(&pools, 0)->column;
    candidate->fault = fr_process_count(trace) > 1 && printing->passing_share > MOSTLY
                           ? &slow_forwarding
                           : &much_printing;
    candidate->evidence.bytes = printing->bytes;
    uint32_t site = fr_pool_at(trace, pool)->site;
    fr_blame_work(trace, candidate, printing->places[pool], site);
    candidate->evidence.is_special = candidate->place == fr_trace_site(trace, site)->frames[0];
}
