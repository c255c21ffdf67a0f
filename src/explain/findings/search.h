/* What the finders share. Each adds candidates with their fixes; findings.c prices them. */
#ifndef FR_EXPLAIN_FINDINGS_SEARCH_H
#define FR_EXPLAIN_FINDINGS_SEARCH_H

#include "base/containers/tally.h"
#include "explain/findings/findings.h"
#include "explain/findings/rounds.h"

typedef struct fr_file_survey fr_file_survey;
typedef struct fr_printing fr_printing;
typedef struct fr_teams fr_teams;

typedef struct {
    const fr_trace *trace;
    const fr_file_survey *files;
    const fr_teams *teams; /* NULL if there are none */
    const fr_printing *printing; /* NULL if there is little */

    /* For each event: its burst without preemption, as the fixes so far would leave it. Finders
     * that run beside those have no such table, and get the plain bursts. */
    fr_packed work_ns;
    fr_finding_list candidates;
    fr_map keys; /* of the running finder's candidates */
    size_t first; /* where those begin */
} fr_search;

static inline int64_t fr_work_ns(const fr_search *search, uint32_t event)
{
    return search->work_ns.count ? fr_packed_get(&search->work_ns, 1, event, 0)
                                 : fr_burst_ns(search->trace, event);
}

/* Only for the finders that move work. */
void fr_add_work(fr_search *search, uint32_t event, int64_t ns);

void fr_find_serial(fr_search *search);
void fr_find_imbalance(fr_search *search);
void fr_find_serialised(fr_search *search);
void fr_find_late_receivers(fr_search *search);
void fr_find_small_messages(fr_search *search);
void fr_find_small_calls(fr_search *search);
void fr_find_turns(fr_search *search);
void fr_find_pipelines(fr_search *search);
void fr_find_needless_barriers(fr_search *search);
void fr_find_farm_faults(fr_search *search);
void fr_find_idle_roles(fr_search *search);
void fr_find_work_outside_mpi(fr_search *search);
void fr_find_preemption(fr_search *search);
void fr_find_surplus_threads(fr_search *search);
void fr_find_idle_devices(fr_search *search);
void fr_find_exposed_copies(fr_search *search);
void fr_find_thread_imbalance(fr_search *search);
/* In code/: all its finders, each of which gives its candidates their kind. */
void fr_find_slow_code(fr_search *search);
/* In threads/. */
void fr_find_interpreter_lock(fr_search *search);
void fr_find_idle_teams(fr_search *search);
void fr_find_contention(fr_search *search);
void fr_find_small_regions(fr_search *search);
void fr_find_small_tasks(fr_search *search);
/* In files/. */
void fr_find_serial_io(fr_search *search);
void fr_find_printing(fr_search *search);
void fr_find_output(fr_search *search);
void fr_find_reopens(fr_search *search);
void fr_find_small_io(fr_search *search);
void fr_find_small_mpi_io(fr_search *search);
void fr_find_syncs(fr_search *search);
void fr_find_flushes(fr_search *search);
void fr_find_metadata_storms(fr_search *search);
void fr_find_rereads(fr_search *search);
void fr_find_shared_reads(fr_search *search);
void fr_find_random_io(fr_search *search);
void fr_find_independent_io(fr_search *search);

/* merging.c: makes one candidate of the serial and uneven work that has the same heavy ranks. */
void fr_merge_uneven_work(fr_search *search);
/* files/serial_io.c: lets a finding of serial writes say what less output would save. */
void fr_add_output_remedy(fr_finding *finding, const fr_finding *output);

/* The position of the running finder's candidate for `key`, which is added if it is new. */
uint32_t fr_candidate_for(fr_search *search, uint64_t key, uint32_t place);
void fr_fix(fr_finding *candidate, fr_edit_kind kind, uint32_t index, int64_t value);
/* The same among the further edits. */
void fr_fix_further(fr_finding *candidate, fr_edit_kind kind, uint32_t index, int64_t value);
/* The event no longer waits for any other. */
void fr_release_call(const fr_trace *trace, fr_finding *candidate, uint32_t event);
/* Adds a rank, cheaply if it is the same as the last. */
void fr_involve(fr_finding *candidate, uint32_t rank);
/* Whether it could reach the least saving that is shown, and so needs its fault and evidence. Sorts
 * its ranks. */
bool fr_is_promising(const fr_search *search, fr_finding *candidate);
/* The same for one that may yet be merged with others. */
bool fr_may_add_up(const fr_search *search, fr_finding *candidate);

/* threads/surplus.c: with a CPU of its own, a thread's call between threads takes little beyond its
 * waiting, and without others nothing. */
void fr_speed_up_waking(const fr_trace *trace, fr_finding *candidate, uint32_t event,
                        bool has_others);

/* threads/teams.c */
fr_teams *fr_teams_find(const fr_trace *trace);
void fr_teams_free(fr_teams *teams);
bool fr_is_team_work(const fr_search *search, uint32_t event);
/* The teams' rounds whose work could be shared out anew, which excludes tasks that depend on
 * others. The caller frees the stretches. */
fr_rounds fr_movable_team_rounds(const fr_search *search);
/* A rank loses `ns` of its work at `event`, and so do the threads that work beside it there. */
void fr_unload_team(fr_search *search, fr_finding *candidate, uint32_t event, int64_t ns);

/* The event's burst as it was recorded: its time on the CPU, and that with its sleep. A hole has
 * none. */
int64_t fr_running_ns(const fr_trace *trace, uint32_t event);
int64_t fr_unpreempted_ns(const fr_trace *trace, uint32_t event);
/* The part of the event's burst that goes if the call does: making it, which takes about as long as
 * recording it. */
int64_t fr_recording_in_burst_ns(const fr_search *search, uint32_t event);
/* The others may arrive a little after one rank's work has begun, and leave a little before it
 * ends. So whether they wait is asked this part of the work's length from its ends. */
enum { FR_EDGE_PART = 5 };
/* Whether most other ranks wait through the `length_ns` up to `end_ns`. */
bool fr_others_wait(const fr_trace *trace, size_t process, int64_t end_ns, int64_t length_ns);
/* Gives each other rank that waits at `at_ns` its part of `work_ns`, in candidate `id`'s fix, and
 * tallies their sites under that id. Returns how much was given away. */
int64_t fr_share_out(fr_search *search, uint32_t id, size_t process, int64_t at_ns, int64_t work_ns,
                     fr_tally *wait_sites);
/* The program's own frame of the event's call. */
uint32_t fr_caller_of(const fr_trace *trace, uint32_t event);
/* These two set the candidate's place, and its evidence. The first blames work at `place` in a
 * burst that ends at `site`; where that is not the program's code, its caller or the site stands
 * in. */
void fr_blame_work(const fr_trace *trace, fr_finding *candidate, uint32_t place, uint32_t site);
void fr_blame_call(const fr_trace *trace, fr_finding *candidate, uint32_t site);
/* The site with the largest sum in the row, or FR_NONE. */
uint32_t fr_top_site(const fr_tally *sites, uint32_t row);

#endif
