#include "replay/phases.h"

/* A follower sleeps for more than this share of its life, or of the lives that lie within it. */
#define ASLEEP 0.75

typedef struct {
    int64_t begin_ns, end_ns;
    uint32_t location;
    bool follows;
} thread_life;
typedef FR_VEC(thread_life) thread_lives;

FR_ORDERING(by_begin, thread_life, FR_UP(begin_ns), FR_DOWN(end_ns))

/* The most that the thread can have slept between the two times. */
static int64_t sleep_ns(const fr_trace *trace, const fr_location *location, int64_t begin_ns,
                        int64_t end_ns)
{
    int64_t total_ns = 0;
    for (const fr_off_cpu *off_cpu =
             fr_off_cpu_from(trace, fr_find_event(trace, location, begin_ns));
         off_cpu < FR_END(fr_off_cpus(trace)) && off_cpu->event < location->end_event; off_cpu++) {
        int64_t to_ns = fr_enter_ns(trace, off_cpu->event),
                from_ns = to_ns - fr_burst_ns(trace, off_cpu->event);
        if (from_ns >= end_ns)
            break;
        int64_t overlap_ns = fr_max(fr_min(to_ns, end_ns) - fr_max(from_ns, begin_ns), 0);

        if (off_cpu->blocked_ns)
            total_ns += fr_clamp(off_cpu->blocked_ns + off_cpu->preempted_ns, 0, overlap_ns);
    }
    return total_ns;
}

static bool is_follower(const fr_trace *trace, const thread_lives *lives, const thread_life *life)
{
    const fr_location *location = fr_location_at(trace, life->location);
    if (location->is_dormant || (double)sleep_ns(trace, location, life->begin_ns, life->end_ns) >
                                    ASLEEP * (double)(life->end_ns - life->begin_ns))
        return true;
    int64_t covered_ns = 0, asleep_ns = 0, until_ns = 0;
    for (const thread_life *other = life + 1;
         other < lives->at + lives->count && other->begin_ns < life->end_ns; other++) {
        int64_t from_ns = fr_max(other->begin_ns, until_ns);
        if (other->end_ns > life->end_ns || other->end_ns <= from_ns)
            continue;
        covered_ns += other->end_ns - from_ns;
        asleep_ns += sleep_ns(trace, location, from_ns, until_ns = other->end_ns);
    }
    return (double)asleep_ns > ASLEEP * (double)covered_ns;
}

static thread_lives find_lives(const fr_trace *trace)
{
    thread_lives lives = {0};

    for (uint32_t i = 0; i < fr_location_count(trace); i++)
        if (!fr_location_at(trace, i)->is_cut_off)
            FR_PUSH(lives,
                    (thread_life){fr_enter_ns(trace, fr_location_at(trace, i)->first_event),
                                  fr_enter_ns(trace, fr_location_at(trace, i)->end_event - 1), i,
                                  false});
    FR_SORT(lives, by_begin);
    FR_EACH (life, lives)
        life->follows = is_follower(trace, &lives, life);
    return lives;
}

static int64_t gain_at(const fr_trace *trace, const thread_life *life, const int64_t *enter_ns,
                       int64_t ns)
{
    uint32_t event = fr_find_event(trace, fr_location_at(trace, life->location), ns);
    return ns <= life->begin_ns ? 0 : fr_enter_ns(trace, event) - enter_ns[event];
}

/* Between two phases, the followers set the pace. */
static int64_t gap_gain_ns(const fr_trace *trace, const thread_lives *followers,
                           const int64_t *enter_ns, int64_t begin_ns, int64_t end_ns)
{
    int64_t best_ns = 0;
    for (const thread_life *life = followers->at;
         life < followers->at + followers->count && life->begin_ns < end_ns; life++) {
        int64_t ns = life->end_ns > begin_ns ? gain_at(trace, life, enter_ns, end_ns) -
                                                   gain_at(trace, life, enter_ns, begin_ns)
                                             : 0;
        best_ns = llabs(ns) > llabs(best_ns) ? ns : best_ns;
    }
    return fr_min(best_ns, fr_max(end_ns - begin_ns, 0));
}

int64_t fr_phased_runtime_ns(const fr_trace *trace, const int64_t *enter_ns)
{
    if (fr_trace_source(trace)->mpi || fr_location_count(trace) < 2 || fr_is_thinned(trace))
        return -1;
    FR_AUTO thread_lives lives = find_lives(trace), followers = {0};
    int64_t gain_ns = 0, end_ns = 0, replayed_end_ns = 0;
    FR_EACH (life, lives) {
        if (life->follows) {
            FR_PUSH(followers, *life);
            continue;
        }
        if (life->begin_ns >= end_ns) {
            gain_ns += end_ns - replayed_end_ns +
                       gap_gain_ns(trace, &followers, enter_ns, end_ns, life->begin_ns);
            end_ns = replayed_end_ns = life->begin_ns;
        }
        end_ns = fr_max(end_ns, life->end_ns);
        replayed_end_ns =
            fr_max(replayed_end_ns, enter_ns[fr_location_at(trace, life->location)->end_event - 1]);
    }
    gain_ns += end_ns - replayed_end_ns +
               gap_gain_ns(trace, &followers, enter_ns, end_ns, fr_runtime_ns(trace));
    return fr_runtime_ns(trace) - gain_ns;
}
