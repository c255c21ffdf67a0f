#include "explain/time/efficiency.h"

#include <math.h>

static int64_t ideal_end_ns(const fr_trace *trace, fr_replay_result ideal)
{
    /* Without totals, dropped stretches are left out, and so is what they would gain. */
    return ideal.finalize_ns + (fr_has_totals(trace) ? ideal.extrapolated_ns : 0);
}

/* `main_ns` has the computing of each rank's main thread. */
static void add_hybrid(const fr_trace *trace, const double *main_ns, double runtime_ns,
                       fr_efficiency *efficiency)
{
    double *useful_ns = FR_NEW(double, fr_location_count(trace)), sum_ns = 0, most_ns = 0,
           threads = 0;
    FR_EACH (pool, fr_pools(trace))
        if (!pool->hole && !pool->startup && pool->coverage != FR_WINDOW)
            useful_ns[pool->location] += pool->burst_ns;
    for (size_t i = 0; i < fr_process_count(trace); i++) {
        useful_ns[fr_main_location_id(trace, i)] = main_ns[i];
        threads += fr_thread_count(trace, i);
    }
    for (size_t i = 0; i < fr_location_count(trace); i++) {
        double ns =
            fr_is_working_thread(fr_location_at(trace, i)) ? fmin(useful_ns[i], runtime_ns) : 0;
        sum_ns += ns;
        most_ns = fmax(most_ns, ns);
    }
    free(useful_ns);
    double mean_ns = fmin(sum_ns / threads, runtime_ns);
    most_ns = fmax(most_ns, mean_ns);
    if (most_ns <= 0)
        return;
    efficiency->hybrid.measured = true;
    efficiency->hybrid.parallel = mean_ns / runtime_ns;
    efficiency->hybrid.load_balance = mean_ns / most_ns;
    efficiency->hybrid.communication = most_ns / runtime_ns;
    efficiency->hybrid.threads = efficiency->hybrid.parallel / efficiency->parallel;
}

/* A rank with several threads in MPI is represented by the one with the most calls. Time in which
 * all ranks had paused the recording is left out. */
fr_efficiency fr_efficiency_find(const fr_trace *trace, fr_replay_result ideal)
{
    int64_t begin_ns = INT64_MAX, end_ns = 0, unknown_ns = INT64_MAX;
    size_t ranks = fr_process_count(trace);
    double sum_ns = 0, most_ns = 0, *main_ns = FR_NEW(double, 2 * ranks),
           *within_ns = main_ns + ranks;
    FR_EACH (pool, fr_pools(trace)) {
        uint32_t process = fr_location_at(trace, pool->location)->process;
        if (pool->coverage != FR_TOTAL || pool->class == FR_CLASS_INIT ||
            fr_main_location_id(trace, process) != pool->location)
            continue;
        main_ns[process] += pool->burst_ns;
        within_ns[process] += fr_is_within_rank(trace, pool->class) ? pool->call_ns : 0;
    }
    for (size_t i = 0; i < ranks; i++) {
        const fr_location *location = fr_main_location(trace, i);
        int64_t hole_ns = 0, computed_ns = (int64_t)fmin(main_ns[i], (double)fr_runtime_ns(trace));
        for (uint32_t event = location->init_event + 1; event <= location->finalize_event;
             event++) {
            const fr_pool *pool = fr_pool_of(trace, event);
            if (pool->coverage != FR_WHOLE)
                continue;
            *(pool->hole ? &hole_ns : &computed_ns) += fr_burst_ns(trace, event);
            if (fr_is_within_rank(trace, pool->class))
                within_ns[i] += (double)(fr_length_ns(trace, event));
        }
        main_ns[i] = (double)computed_ns;
        double useful_ns = main_ns[i] + fmin(within_ns[i], (double)fr_runtime_ns(trace));
        begin_ns = fr_min(begin_ns, fr_leave_ns(trace, location->init_event));
        end_ns = fr_max(end_ns, fr_enter_ns(trace, location->finalize_event));
        unknown_ns = fr_min(unknown_ns, hole_ns);
        sum_ns += useful_ns;
        most_ns = fmax(most_ns, useful_ns);
    }
    fr_efficiency efficiency = {0};
    if (most_ns > 0 && fr_has_efficiency(trace)) {
        double runtime_ns = fmax((double)(end_ns - begin_ns - unknown_ns), most_ns);
        double ideal_ns =
            fmin(fmax((double)(ideal_end_ns(trace, ideal) - begin_ns - unknown_ns), most_ns),
                 runtime_ns);
        double mean_ns = sum_ns / (double)ranks;
        efficiency = (fr_efficiency){.measured = true,
                                     .parallel = mean_ns / runtime_ns,
                                     .load_balance = mean_ns / most_ns,
                                     .communication = most_ns / runtime_ns,
                                     .serialisation = most_ns / ideal_ns,
                                     .transfer = ideal_ns / runtime_ns};
        if (!fr_trace_has(trace).event_times)
            efficiency.serialisation = efficiency.transfer = NAN;
        if (fr_has_threads(trace))
            add_hybrid(trace, main_ns, runtime_ns, &efficiency);
    }
    free(main_ns);
    return efficiency;
}
