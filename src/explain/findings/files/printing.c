/* Printing to a pipe or a terminal. The recorder has timed the calls that pass the text on, and the
 * samples tell in which bursts those lie, and how long formatting takes outside them. Fix: a tenth
 * as much is printed. */
#include "explain/findings/files/printing.h"

#include <math.h>

#include "explain/findings/files/output_code.h"
#include "explain/resources/load.h"
#include "trace/cells.h"

#define KEPT 0.1
#define MOSTLY 0.5
/* The loops round the calls are not measured. This much is kept from the later finders, so that
 * those do not come back as serial work. */
#define WITH_LOOPS 1.2
/* A slow rate of formatting. With it, the bytes tell whether a closer look is worth its time. */
#define MOST_NS_A_BYTE 100.0
/* A program without MPI may be a filter, whose standard output is data. Text takes at least
 * this long to format. */
#define LEAST_NS_A_BYTE 1.0

#define PRINTED \
    "{ranks} print{one_rank?s|} {bytes} in all to standard output or error, most " \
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
    double formatting_ns, writing_ns, other_ns; /* of the running, as sampled */
} bursts;

static double weight_of(fr_output_share share)
{
    return fmaxf(share.all, share.writing);
}

static uint32_t process_of(const fr_trace *trace, const fr_pool *pool)
{
    return fr_location_at(trace, pool->location)->process;
}

static bursts *sum_bursts(const fr_trace *trace, const fr_output_code *code)
{
    bursts *sums = FR_NEW(bursts, fr_process_count(trace));
    for (size_t i = 0; i < fr_pool_count(trace); i++) {
        const fr_pool *pool = fr_pool_at(trace, i);
        if (!fr_pool_has_time(pool))
            continue;
        bursts *sum = &sums[process_of(trace, pool)];
        fr_output_share share = code->pools[i];
        double ns = pool->burst_ns - pool->preempted_ns;
        sum->running_ns += ns - pool->blocked_ns;
        sum->formatting_ns += fmax(share.text - share.writing, 0) * ns;
        sum->other_ns += fmax(share.all - fmaxf(share.text, share.writing), 0) * ns;
        sum->writing_ns += share.writing * ns;
    }
    return sums;
}

/* The part of the sampled output code's time that is user code for printing. Samples also stand
 * for the kernel's time, and what goes to files passes through the same functions. */
static double printed_part(const bursts *sum, const double *counters)
{
    double user_ns = counters[FR_LOAD_USER_NS], bytes = counters[FR_LOAD_PRINTED_BYTES],
           scale = user_ns / fmax(user_ns + counters[FR_LOAD_SYSTEM_NS], 1) * sum->running_ns /
                   fmax(sum->running_ns - sum->writing_ns, 1);
    return fmin(scale, 1) * bytes / fmax(bytes + counters[FR_LOAD_RECORDED_WRITTEN], 1);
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

/* Adds what is left of each process's time to the shares of its pools, in proportion to their
 * weights and as far as they have room. */
static void spread(const fr_trace *trace, fr_printing *printing, const double *weights)
{
    FR_AUTO double *placed_ns = FR_NEW(double, fr_process_count(trace)),
                   *weights_ns = FR_NEW(double, fr_process_count(trace));
    for (size_t i = 0; i < fr_pool_count(trace); i++) {
        const fr_pool *pool = fr_pool_at(trace, i);
        double ns = fr_pool_has_time(pool) ? pool->burst_ns : 0;
        placed_ns[process_of(trace, pool)] += printing->shares[i] * ns;
        weights_ns[process_of(trace, pool)] += weights[i] * (1 - printing->shares[i]) * ns;
    }
    for (size_t i = 0; i < fr_pool_count(trace); i++) {
        uint32_t process = process_of(trace, fr_pool_at(trace, i));
        double scale =
            fmax(printing->ns[process] - placed_ns[process], 0) / fmax(weights_ns[process], 1);
        printing->shares[i] += (float)fmin(scale * weights[i], 1) * (1 - printing->shares[i]);
    }
}

/* A pool may have too few samples to show its printing, and one in a window often has none. Those
 * go by all the thread's bursts before the same call. */
static void place_in_pools(const fr_trace *trace, fr_printing *printing, const fr_output_code *code)
{
    FR_SCOPED(fr_tally) output_ns = {0}, all_ns = {0};
    FR_AUTO double *own = FR_NEW(double, fr_pool_count(trace)),
                   *common = FR_NEW(double, fr_pool_count(trace));
    for (size_t i = 0; i < fr_pool_count(trace); i++) {
        const fr_pool *pool = fr_pool_at(trace, i);
        own[i] = fr_pool_has_time(pool) ? weight_of(code->pools[i]) : 0;
        printing->places[i] = code->pools[i].place;
        fr_tally_add(&output_ns, pool->location, pool->site, own[i] * pool->burst_ns);
        fr_tally_add(&all_ns, pool->location, pool->site,
                     fr_pool_has_time(pool) ? pool->burst_ns : 0);
    }
    for (size_t i = 0; i < fr_pool_count(trace); i++) {
        const fr_pool *pool = fr_pool_at(trace, i);
        common[i] = pool->hole ? 0
                               : fr_tally_get(&output_ns, pool->location, pool->site) /
                                     fmax(fr_tally_get(&all_ns, pool->location, pool->site), 1);
        own[i] = pool->coverage == FR_WINDOW ? common[i] : own[i];
    }
    spread(trace, printing, own);
    spread(trace, printing, common);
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
    double all_ns = 0, user_ns = 0;
    for (size_t i = 0; i < fr_process_count(trace); i++) {
        fr_load_change load = fr_process_load(trace, fr_trace_process(trace, i));
        double bytes = load.counters[FR_LOAD_PRINTED_BYTES],
               part = printed_part(&sums[i], load.counters),
               formatting_ns = part * sums[i].formatting_ns,
               untimed = fmax(1 - load.counters[FR_LOAD_FORMATTED_BYTES] / fmax(bytes, 1), 0);
        printing->bytes += bytes;
        if (!fr_trace_source(trace)->mpi && formatting_ns < LEAST_NS_A_BYTE * bytes)
            continue;
        printing->ns[i] =
            load.counters[FR_LOAD_PRINTING_NS] + untimed * formatting_ns + part * sums[i].other_ns;
        all_ns += printing->ns[i];
        user_ns += formatting_ns + part * sums[i].other_ns;
    }
    printing->passing_share = 1 - user_ns / fmax(all_ns, 1);
    place_in_pools(trace, printing, &code);
    return printing;
}

void fr_printing_free(fr_printing *printing)
{
    if (printing)
        FR_FREE(printing->shares, printing->places, printing->ns);
    free(printing);
}

enum { PRINTERS, NEXT_CALLS };

/* Returns the time that the thread prints for. */
static double cut_printing(fr_search *search, fr_finding *candidate, const fr_location *location,
                           fr_tally *places)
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
        uint32_t place = search->printing->places[fr_pool_id(trace, event)];
        fr_tally_add(places, place != FR_PLACE_UNKNOWN ? PRINTERS : NEXT_CALLS,
                     place != FR_PLACE_UNKNOWN ? place : fr_caller_of(trace, event), ns);
        fr_fix(candidate, FR_EDIT_BURST, event, -llround((1 - KEPT) * ns));
        fr_add_work(search, event,
                    -llround(fmin(WITH_LOOPS * share, 1) * (double)fr_work_ns(search, event)));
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
    FR_SCOPED(fr_tally) places = {0};
    double most_ns = 0;
    for (size_t i = 0; i < fr_process_count(trace); i++)
        most_ns = fmax(most_ns, printing->ns[i]);
    FR_EACH (location, fr_locations(trace)) {
        candidate->estimate_ns += cut_printing(search, candidate, location, &places);
        if (printing->ns[location->process] * MINOR_PART >= most_ns)
            fr_involve(candidate, location->rank);
    }
    if (!places.cells.count || !fr_is_promising(search, candidate))
        return;
    candidate->fault = fr_process_count(trace) > 1 && printing->passing_share > MOSTLY
                           ? &slow_forwarding
                           : &much_printing;
    candidate->evidence.bytes = printing->bytes;
    candidate->evidence.ns = fmin(most_ns, (double)fr_runtime_ns(trace));
    const fr_tally_cell *printer = fr_tally_largest(&places, PRINTERS);
    candidate->place = (printer ? printer : fr_tally_largest(&places, NEXT_CALLS))->column;
    candidate->evidence.is_special = !printer;
}
