#include "trace/clocks.h"

#include <math.h>
#include <string.h>

#include "base/containers/map.h"
#include "format/event.h"

enum { FEWEST_STRETCHES = 32, MOST_STRETCHES = 512 };
#define STRETCH_NS (10 * FR_SECOND)
/* Twice the most by which NTP slews a clock. */
#define MOST_DRIFT 1e-3
/* A search that ends this near its limit has found no peak. */
#define AT_LIMIT 0.99
/* Enough to find a drift to well under a nanosecond an hour. */
enum { TERNARY_STEPS = 60, BINARY_STEPS = 40 };

/* The receiver's clock is ahead of the sender's by at most `lead_ns` at time `at_ns`. */
typedef struct {
    double at_ns, lead_ns;
} bound;

typedef struct {
    uint32_t clocks[2];
    bound *bounds[2]; /* for each stretch: from clocks[0], and from clocks[1]; infinite if none */
} pair;

struct fr_clocks {
    size_t count, stretches;
    int64_t begin_ns;
    double stretch_ns;
    fr_map ids;
    FR_VEC(pair) pairs;
    double **leads_ns; /* of each clock over clock 0, at each stretch's middle; NULL until known */
    double *errors_ns;
};

fr_clocks *fr_clocks_new(size_t count, int64_t begin_ns, int64_t length_ns)
{
    fr_clocks *in = FR_NEW(fr_clocks, 1);
    *in = (fr_clocks){
        count, (size_t)fr_clamp(length_ns / STRETCH_NS, FEWEST_STRETCHES, MOST_STRETCHES), begin_ns,
        .leads_ns = FR_NEW(double *, count), .errors_ns = FR_NEW(double, count)};
    in->stretch_ns = (double)fr_max(length_ns, FR_MS) / (double)in->stretches;
    in->leads_ns[0] = FR_NEW(double, in->stretches);
    return in;
}

void fr_clocks_free(fr_clocks *in)
{
    if (!in)
        return;
    for (size_t i = 0; i < in->count; i++)
        free(in->leads_ns[i]);
    FR_EACH (both, in->pairs)
        free(both->bounds[0]);
    FR_FREE(in->pairs.at, in->ids.entries, in->leads_ns, in->errors_ns, in);
}

void fr_clocks_order(fr_clocks *in, uint32_t from, int64_t before_ns, uint32_t to, int64_t after_ns)
{
    uint32_t low = from < to ? from : to, high = from + to - low;
    if (from == to)
        return;
    uint32_t number = fr_map_number(&in->ids, (uint64_t)low << 32 | high);
    if (number == in->pairs.count) {
        bound *bounds = FR_NEW(bound, 2 * in->stretches);
        for (size_t i = 0; i < 2 * in->stretches; i++)
            bounds[i].lead_ns = INFINITY;
        FR_PUSH(in->pairs, (pair){{low, high}, {bounds, bounds + in->stretches}});
    }
    /* Times are those of the lower clock, so that both directions use the same. */
    bound seen = {(double)((from == low ? before_ns : after_ns) - in->begin_ns),
                  (double)(after_ns - before_ns)};
    bound *kept = &in->pairs.at[number].bounds[from != low][fr_clamp(
        (int64_t)(seen.at_ns / in->stretch_ns), 0, (int64_t)in->stretches - 1)];
    if (seen.lead_ns < kept->lead_ns)
        *kept = seen;
}

/* The range in which the second clock's lead at time 0 can lie, given a drift. */
static void find_range(const pair *both, size_t first, size_t end, double drift, double range[2])
{
    range[0] = -INFINITY;
    range[1] = INFINITY;
    for (size_t i = first; i < end; i++) {
        range[0] = fmax(range[0], -both->bounds[1][i].lead_ns - drift * both->bounds[1][i].at_ns);
        range[1] = fmin(range[1], both->bounds[0][i].lead_ns - drift * both->bounds[0][i].at_ns);
    }
}

/* The range's width is concave in the drift, so a ternary search finds its peak. Without bounds
 * from both sides at several times, the drift is taken as zero. */
static double find_drift(const pair *both, size_t first, size_t end)
{
    double low = -MOST_DRIFT, high = MOST_DRIFT, left[2], right[2];
    for (int step = 0; step < TERNARY_STEPS; step++) {
        double a = low + (high - low) / 3, b = high - (high - low) / 3;
        find_range(both, first, end, a, left);
        find_range(both, first, end, b, right);
        if (left[1] - left[0] < right[1] - right[0])
            low = a;
        else
            high = b;
    }
    return fabs(low) < AT_LIMIT * MOST_DRIFT ? low : 0;
}

/* How far the steepest and the flattest line that fit can be from the chosen one, at either end. */
static double drift_error_ns(const fr_clocks *in, const pair *both, double drift, double lead_ns)
{
    double error_ns = 0, range[2];
    for (int sign = -1; sign <= 1; sign += 2) {
        double fits = drift, fails = sign * MOST_DRIFT;
        for (int step = 0; step < BINARY_STEPS; step++) {
            find_range(both, 0, in->stretches, (fits + fails) / 2, range);
            *(range[0] <= range[1] ? &fits : &fails) = (fits + fails) / 2;
        }
        find_range(both, 0, in->stretches, fits, range);
        double at_start_ns = (range[0] + range[1]) / 2 - lead_ns;
        error_ns = fmax(error_ns,
                        fmax(fabs(at_start_ns), fabs(at_start_ns + (fits - drift) * in->stretch_ns *
                                                                       (double)in->stretches)));
    }
    return error_ns;
}

/* Fills in the second clock's lead over the first, and returns how far off that can be. */
static double fit_pair(const fr_clocks *in, const pair *both, double *leads_ns)
{
    double whole_drift = find_drift(both, 0, in->stretches), whole[2], error_ns = 0;
    find_range(both, 0, in->stretches, whole_drift, whole);
    if (whole[0] <= whole[1] && isfinite(whole[1] - whole[0]))
        error_ns = drift_error_ns(in, both, whole_drift, (whole[0] + whole[1]) / 2);
    for (size_t i = 0; i < in->stretches; i++) {
        double drift = whole_drift, range[2] = {whole[0], whole[1]};
        /* No straight line fits: take ever fewer stretches around this one. */
        for (size_t reach = in->stretches / 2; reach >= 1 && range[0] > range[1]; reach /= 2) {
            size_t first = i > reach ? i - reach : 0,
                   end = (size_t)fr_min((int64_t)(i + reach + 1), (int64_t)in->stretches);
            double near_drift = find_drift(both, first, end), near[2];
            find_range(both, first, end, near_drift, near);
            if (!isfinite(near[1] - near[0]))
                break;
            drift = near_drift;
            memcpy(range, near, sizeof range);
        }
        double middle_ns = isfinite(range[1] - range[0]) ? (range[0] + range[1]) / 2
                                                         : fmax(range[0], fmin(0, range[1]));
        leads_ns[i] = middle_ns + drift * ((double)i + 0.5) * in->stretch_ns;
        error_ns = fmax(error_ns, fabs(range[1] - range[0]) / 2);
    }
    return error_ns;
}

/* Dijkstra's algorithm on the pairs' errors. */
static void connect_clocks(fr_clocks *in)
{
    double *widths_ns = FR_NEW(double, in->pairs.count), range[2];
    for (size_t i = 0; i < in->pairs.count; i++) {
        find_range(&in->pairs.at[i], 0, in->stretches,
                   find_drift(&in->pairs.at[i], 0, in->stretches), range);
        widths_ns[i] = fmin(fabs(range[1] - range[0]) / 2, 1e18);
    }
    for (;;) {
        const pair *best = NULL;
        double best_ns = INFINITY;
        for (size_t i = 0; i < in->pairs.count; i++) {
            const uint32_t *clocks = in->pairs.at[i].clocks;
            double total_ns =
                widths_ns[i] + fmin(in->errors_ns[clocks[!in->leads_ns[clocks[0]]]], 1e18);
            if (!in->leads_ns[clocks[0]] != !in->leads_ns[clocks[1]] && total_ns < best_ns) {
                best = &in->pairs.at[i];
                best_ns = total_ns;
            }
        }
        if (!best)
            break;
        bool forwards = in->leads_ns[best->clocks[0]];
        uint32_t known = best->clocks[!forwards], added = best->clocks[forwards];
        double *leads_ns = in->leads_ns[added] = FR_NEW(double, in->stretches);
        in->errors_ns[added] = in->errors_ns[known] + fit_pair(in, best, leads_ns);
        for (size_t i = 0; i < in->stretches; i++)
            leads_ns[i] = in->leads_ns[known][i] + (forwards ? leads_ns[i] : -leads_ns[i]);
    }
    free(widths_ns);
}

double fr_clocks_fit(fr_clocks *in)
{
    connect_clocks(in);
    double error_ns = 0;
    for (size_t i = 0; i < in->count; i++)
        error_ns = fmax(error_ns, in->leads_ns[i] ? in->errors_ns[i] : INFINITY);
    /* The bounds of many pairs take much memory. */
    while (in->pairs.count)
        free(in->pairs.at[--in->pairs.count].bounds[0]);
    return error_ns;
}

int64_t fr_clocks_correct(const fr_clocks *in, uint32_t clock, int64_t ns)
{
    const double *leads_ns = in ? in->leads_ns[clock] : NULL;
    if (!leads_ns)
        return ns;
    double position = ((double)(ns - in->begin_ns) - leads_ns[0]) / in->stretch_ns - 0.5;
    size_t left = (size_t)fmax(0, fmin(position, (double)in->stretches - 2));
    double lead_ns =
        leads_ns[left] + (leads_ns[left + 1] - leads_ns[left]) * (position - (double)left);
    return fr_clamp(ns - llround(fmax(-1e18, fmin(lead_ns, 1e18))), 0, FR_MAX_TIME_NS);
}
