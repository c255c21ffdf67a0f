/* The answer of a queue's study, in sentences. */
#include <math.h>

#include "queue/results/parts.h"

/* A smaller gain would be shown as 0.0%. */
#define LEAST_GAIN 0.0005
/* With fewer of the windows on the side of the whole log, its gain may be chance. */
#define CONVINCING_SHARE 0.8

fr_label fr_show_wait(double seconds)
{
    static const struct {
        double below_s, size_s;
        const char *name;
    } units[] = {{99.5, 1, "s"}, {5970, 60, "min"}, {358200, 3600, "h"}, {INFINITY, 86400, "d"}};
    size_t unit = 0;
    while (fabs(seconds) >= units[unit].below_s)
        unit++;
    fr_label label;
    double value = seconds / units[unit].size_s;
    snprintf(label.text, sizeof label.text, "%.*f %s", unit && fabs(value) < 99.95, value,
             units[unit].name);
    return label;
}

fr_label fr_show_gain(double fraction)
{
    fr_label label = {"0%"};
    if (fabs(fraction) >= LEAST_GAIN)
        snprintf(label.text, sizeof label.text, "%+.*f%%", fabs(fraction) < 0.0995, 100 * fraction);
    return label;
}

static void say_windows(fr_sentences list, const fr_queue_study *study)
{
    const fr_queue_scenario *best = &study->scenarios[study->best];
    size_t windows = study->whole_windows, gains = 0;
    if (windows < 2) {
        fr_sentence(list, "The log is too short to show how far that varies.");
        return;
    }
    for (size_t i = 0; i < windows; i++)
        gains += best->gains_alone[i] > 0;
    size_t agree = best->all.gain > 0 ? gains : windows - gains;
    fr_sentence(list, "Replayed alone, it gains in %zu of %zu two-week windows (%s to %s)%s.",
                gains, windows, fr_show_gain(best->window_gain_alone.least).text,
                fr_show_gain(best->window_gain_alone.most).text,
                (double)agree / (double)windows < CONVINCING_SHARE
                    ? ", so the difference may be chance"
                    : "");
}

void fr_queue_say_verdict(fr_sentences list, const fr_queue_study *study)
{
    const fr_queue_figures *first = &study->scenarios->all,
                           *best = &study->scenarios[study->best].all;
    const char *base = fr_queue_scenario_name(study, 0),
               *name = fr_queue_scenario_name(study, study->best);
    fr_label share = fr_show_share(fabs(best->gain), 1), now = fr_show_wait(best->response_s),
             before = fr_show_wait(first->response_s);
    if (study->scenario_count == 1) {
        fr_sentence(
            list,
            "Jobs wait %s on average and have their results after %s, and use %s of the machine.",
            fr_show_wait(first->wait_s).text, before.text,
            fr_show_share(first->utilisation, 1).text);
    } else if (fabs(best->gain) < LEAST_GAIN) {
        fr_sentence(list, "No placement gets results sooner than %s does, and %s is level with it.",
                    base, name);
    } else if (best->gain > 0) {
        fr_sentence(list,
                    "Results come %s sooner under %s placement than under %s: after %s instead of "
                    "%s.",
                    share.text, name, base, now.text, before.text);
        say_windows(list, study);
    } else {
        fr_sentence(list, "No placement gets results sooner than %s does.", base);
        fr_sentence(list, "The nearest is %s, at %s later: after %s instead of %s.", name,
                    share.text, now.text, before.text);
        say_windows(list, study);
    }
}

void fr_queue_say_break_even(fr_sentences list, const fr_break_even *found)
{
    fr_label first = fr_show_share(found->first_loss_at, 1),
             last = fr_show_share(found->last_gain_at, 1), even = fr_show_share(found->slowdown, 1);
    if (isnan(found->last_gain_at))
        fr_sentence(list, "There is no break-even slowdown: relaxing all jobs gains nothing even "
                          "if they run no longer.");
    else if (isnan(found->slowdown) && FR_LAST(found->points).gain > 0)
        fr_sentence(
            list, "Relaxing all jobs still gains at a slowdown of %s, the largest that was tried.",
            last.text);
    else if (isnan(found->slowdown))
        fr_sentence(list,
                    "There is no clear break-even slowdown: relaxing all jobs gains nothing "
                    "at %s, though it does at %s.",
                    first.text, last.text);
    else if (found->first_loss_at < found->last_gain_at)
        fr_sentence(list,
                    "Relaxing all jobs breaks even at a slowdown of about %s. The curve is "
                    "rough: it has a loss at %s and a gain at %s.",
                    even.text, first.text, last.text);
    else
        fr_sentence(list, "Relaxing all jobs breaks even at a slowdown of %s.", even.text);
}
