/* The machine's own noise: every rank reads the clock in a loop, and each jump is an interruption.
 */
#include <math.h>

#include "base/memory.h"
#include "base/noise.h"
#include "base/system/clock.h"
#include "machine/probe/probe.h"

/* Each class is ten times as long as the one before, from the shortest that counts. */
enum { CLASSES = 5, SHORTEST_NS = 1000 };

/* All sources together must stay below the share of time that the noise model accepts. */
#define MOST_SHARE 0.85
/* Reading the clock may itself take this many times as long as it does at best. */
#define CLOCK_JITTER 4
/* The coefficient of variation is 0 for fixed lengths, 0.58 for uniform ones and 1 for exponential
 * ones. These limits lie between them. */
#define MOST_FIXED_SPREAD 0.3
#define MOST_UNIFORM_SPREAD 0.8

typedef struct {
    double count, ns, square_ns;
} jumps;

static double watch_clock(jumps *classes, double budget_ns)
{
    /* A clock that needs a system call is slow, and that is no noise. */
    int64_t begin_ns = fr_now_ns(), step_ns = INT64_MAX, last_ns = begin_ns;
    while ((double)(last_ns - begin_ns) < budget_ns) {
        int64_t ns = fr_now_ns() - last_ns;
        last_ns += ns;
        step_ns = fr_min(step_ns, ns);
        if (ns < SHORTEST_NS + CLOCK_JITTER * step_ns)
            continue;
        jumps *class = &classes[fr_min((int64_t)log10((double)ns / SHORTEST_NS), CLASSES - 1)];
        *class = (jumps){class->count + 1, class->ns + (double)ns,
                         class->square_ns + (double)ns * (double)ns};
    }
    return (double)(last_ns - begin_ns);
}

json_t *fr_probe_noise(fr_peers world, double budget_ns)
{
    jumps classes[CLASSES] = {{0}};
    fr_peers_collective(world, FR_BARRIER, NULL, NULL, 0);
    double watched_ns = fr_peers_sum(world, watch_clock(classes, budget_ns));
    FR_AUTO char *text = fr_copy_text("");
    fr_noise known = {0};
    for (size_t i = 0; i < CLASSES; i++) {
        jumps all = {fr_peers_sum(world, classes[i].count), fr_peers_sum(world, classes[i].ns),
                     fr_peers_sum(world, classes[i].square_ns)};
        if (all.count == 0)
            continue;
        double mean_ns = all.ns / all.count,
               spread = sqrt(fmax(all.square_ns / all.count / mean_ns / mean_ns - 1, 0));
        /* A source above the model's limit would be left out, and a busy host would then seem
         * quiet. */
        double share_left = MOST_SHARE - fr_noise_share(&known);
        fr_label source = fr_label_of(
            "%.3gHz:%.4gus:%s", 1e9 * fmin(all.count / watched_ns, share_left / mean_ns),
            mean_ns / 1000,
            fr_noise_shape_names[spread < MOST_FIXED_SPREAD     ? FR_NOISE_FIXED
                                 : spread < MOST_UNIFORM_SPREAD ? FR_NOISE_UNIFORM
                                                                : FR_NOISE_EXPONENTIAL]);
        fr_error err;
        fr_noise more = known;
        if (fr_noise_parse(&more, source.text, &err) != 0)
            continue;
        fr_append(&text, ",", "%s", source.text);
        known = more;
    }
    return world.rank ? NULL : json_string(text);
}
