#include "explain/ending.h"

#include <signal.h>
#include <string.h>

/* A launcher ends all ranks within this time, so one that ends earlier went by itself. */
#define TOGETHER_NS (50 * FR_MS)

/* A cycle of shorter waits may be a snapshot of messages in flight. */
#define DEADLOCK_NS (500 * FR_MS)

static const char *pending_call(const fr_trace *trace, const fr_location *location)
{
    return location->pending_event == FR_NONE
               ? ""
               : fr_trace_name(trace, fr_site_of(trace, location->pending_event)->callee);
}

static bool needs_only_one(const fr_trace *trace, const fr_location *location)
{
    const char *call = pending_call(trace, location);
    return location->waits_for_any || strstr(call, "any") || strstr(call, "some");
}

/* An interruption can split a loop of polls into several events. */
static bool waits_long(const fr_trace *trace, const fr_location *location)
{
    uint32_t event = location->pending_event;
    if (event == FR_NONE || !location->waits_for.count)
        return false;
    const fr_pool *pool = fr_pool_of(trace, event);
    int64_t waited_ns = fr_length_ns(trace, event);
    for (event--; pool->class == FR_CLASS_POLL && fr_pool_of(trace, event)->site == pool->site &&
                  fr_first_dependency(trace, event) == fr_first_dependency(trace, event + 1);
         event--)
        waited_ns += fr_length_ns(trace, event);
    return waited_ns >= DEADLOCK_NS;
}

/* A thread that waits for others of its rank cannot free one that is stuck in MPI. */
static bool has_thread_in_mpi(const fr_trace *trace, const fr_location *location)
{
    while (location > fr_locations(trace).at && location[-1].process == location->process)
        location--;
    for (uint32_t process = location->process;
         location < FR_END(fr_locations(trace)) && location->process == process; location++)
        if (location->waits_for.count)
            return true;
    return false;
}

static bool can_go_on(const fr_trace *trace, const fr_location *location, const bool *stuck)
{
    if (location->pending_event != FR_NONE &&
        fr_is_thread_class(fr_pool_of(trace, location->pending_event)->class) &&
        has_thread_in_mpi(trace, location))
        return false;
    if (!waits_long(trace, location))
        return true;
    size_t stuck_count = 0;
    for (size_t i = 0; i < location->waits_for.count; i++)
        stuck_count += location->waits_for.at[i] < fr_trace_source(trace)->rank_count &&
                       stuck[location->waits_for.at[i]];
    return needs_only_one(trace, location) ? stuck_count < location->waits_for.count : !stuck_count;
}

/* Assumes that all are stuck, and frees every rank with a thread that could go on, until none is
 * left to free. Then drops those that nobody waits for: they are victims, and not the cause. */
static void find_deadlock(const fr_trace *trace, fr_job_ending *ending)
{
    uint32_t rank_count = fr_trace_source(trace)->rank_count;
    FR_AUTO bool *stuck = FR_NEW(bool, rank_count), *needed = FR_NEW(bool, rank_count);
    for (size_t i = 0; i < ending->blocked.count; i++)
        stuck[fr_location_at(trace, ending->blocked.at[i])->rank] = true;
    for (int trimming = 0; trimming < 2; trimming++) {
        for (bool changed = true; changed;) {
            changed = false;
            memset(needed, 0, rank_count);
            for (size_t i = 0; trimming && i < ending->blocked.count; i++) {
                const fr_location *location = fr_location_at(trace, ending->blocked.at[i]);
                for (size_t k = 0; stuck[location->rank] && k < location->waits_for.count; k++)
                    if (location->waits_for.at[k] < rank_count)
                        needed[location->waits_for.at[k]] = true;
            }
            for (size_t i = 0; i < ending->blocked.count; i++) {
                const fr_location *location = fr_location_at(trace, ending->blocked.at[i]);
                bool leaves =
                    stuck[location->rank] &&
                    (trimming ? !needed[location->rank] : can_go_on(trace, location, stuck));
                stuck[location->rank] &= !leaves;
                changed |= leaves;
            }
        }
    }
    for (uint32_t rank = 0; rank < rank_count; rank++)
        if (stuck[rank])
            FR_PUSH(ending->deadlock, rank);
}

static int64_t end_of(const fr_trace *trace, uint32_t location)
{
    return fr_leave_ns(trace, fr_location_at(trace, location)->end_event - 1);
}

/* A rank that crashes or aborts goes first, and is not waiting for anyone when it does. */
static uint32_t find_first_to_end(const fr_trace *trace, const fr_ids *blocked)
{
    uint32_t first = blocked->at[0];
    for (size_t i = 0; i < blocked->count; i++) {
        /* The launcher may well kill it after the others. */
        if (strcmp(pending_call(trace, fr_location_at(trace, blocked->at[i])), "MPI_Abort") == 0)
            return blocked->at[i];
        if (end_of(trace, blocked->at[i]) < end_of(trace, first))
            first = blocked->at[i];
    }
    /* The kernel's killer and a fault may strike at any time, and a launcher sends neither. */
    FR_EACH (each, *blocked) {
        const fr_process *process = fr_trace_process(trace, fr_location_at(trace, *each)->process);
        if (end_of(trace, *each) - end_of(trace, first) <= TOGETHER_NS &&
            (process->lacked_memory || process->signal == SIGSEGV || process->signal == SIGBUS ||
             process->signal == SIGFPE || process->signal == SIGILL || process->signal == SIGABRT ||
             (process->signal && fr_process_count(trace) == 1)))
            return *each;
    }
    const fr_location *location = fr_location_at(trace, first);
    bool early = fr_runtime_ns(trace) - end_of(trace, first) > TOGETHER_NS;
    return location->ending != FR_STILL_RUNNING && !location->waits_for.count &&
                   (early || location->ending == FR_ENDED_EARLY)
               ? first
               : FR_NONE;
}

/* A host may be known by its full name in one place and its short name in another. */
static uint32_t add_short_name(fr_index *names, const char *name)
{
    return fr_index_add(names, name,
                        *name >= '0' && *name <= '9' ? strlen(name) : strcspn(name, "."));
}

static void find_missing_hosts(const fr_source *source, fr_ids *missing)
{
    FR_SCOPED(fr_index) names = {0};
    add_short_name(&names, "localhost");
    FR_EACH (host, source->hosts)
        add_short_name(&names, fr_name(source, host->name));
    FR_EACH (expected_host, source->expected_hosts) {
        size_t known = names.count;
        if (add_short_name(&names, fr_name(source, *expected_host)) == known)
            FR_PUSH(*missing, *expected_host);
    }
}

/* Devices and idle threads only wait for the rest of their process. */
static bool is_worth_listing(const fr_trace *trace, uint32_t index)
{
    const fr_location *location = fr_location_at(trace, index);
    return fr_main_location_id(trace, location->process) == index || location->waits_for.count ||
           (!location->is_device && !location->is_dormant &&
            (location->pending_event == FR_NONE ||
             fr_pool_of(trace, location->pending_event)->class != FR_CLASS_TEAM));
}

fr_job_ending fr_ending_find(const fr_trace *trace)
{
    const fr_source *source = fr_trace_source(trace);
    fr_job_ending ending = {.first_to_end = FR_NONE};
    for (uint32_t rank = 0, next = 0; rank < source->rank_count; rank++) {
        if (next < source->processes.count && source->processes.at[next].rank == rank)
            next++;
        else
            FR_PUSH(ending.missing, rank);
    }
    for (uint32_t i = 0; i < fr_location_count(trace); i++) {
        if (fr_location_at(trace, i)->ending != FR_ENDED_WELL && is_worth_listing(trace, i))
            FR_PUSH(ending.blocked, i);
        ending.running |= fr_location_at(trace, i)->ending == FR_STILL_RUNNING;
    }
    if (ending.missing.count)
        find_missing_hosts(source, &ending.missing_hosts);
    if (ending.blocked.count) {
        find_deadlock(trace, &ending);
        ending.first_to_end = find_first_to_end(trace, &ending.blocked);
    }
    return ending;
}

void fr_ending_free(fr_job_ending *ending)
{
    FR_FREE(ending->blocked.at, ending->missing.at, ending->missing_hosts.at, ending->deadlock.at);
}
