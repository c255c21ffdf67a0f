#include "queue/results/words.h"

#include <math.h>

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
    if (fabs(fraction) >= 0.0005)
        snprintf(label.text, sizeof label.text, "%+.*f%%", fabs(fraction) < 0.0995, 100 * fraction);
    return label;
}

fr_label fr_show_size_class(fr_size_class size)
{
    fr_label label = fr_show_count(size.most_nodes);
    if (size.least_nodes < size.most_nodes)
        snprintf(label.text, sizeof label.text, "%.40s-%.40s", fr_show_count(size.least_nodes).text,
                 fr_show_count(size.most_nodes).text);
    return label;
}

static char *describe_windows(const fr_queue_study *study, const fr_queue_scenario *scenario)
{
    size_t gains = 0;
    for (size_t i = 0; i < study->whole_windows; i++)
        gains += scenario->gains_alone[i] > 0;
    if (study->whole_windows < 2)
        return fr_copy_text("The log is too short to show how far that varies.");
    size_t agree = scenario->all.gain > 0 ? gains : study->whole_windows - gains;
    return fr_format("Replayed alone, it gains in %zu of %zu two-week windows (%s to %s)%s.", gains,
                     study->whole_windows, fr_show_gain(scenario->window_gain_alone.least).text,
                     fr_show_gain(scenario->window_gain_alone.most).text,
                     5 * agree < 4 * study->whole_windows ? ", so the difference may be chance"
                                                          : "");
}

char *fr_queue_verdict(const fr_queue_study *study)
{
    const fr_queue_scenario *first = study->scenarios, *best = first + 1;
    if (study->scenario_count == 1)
        return fr_format(
            "Jobs wait %s on average and have their results after %s, and use %s of the machine.",
            fr_show_wait(first->all.wait_s).text, fr_show_wait(first->all.response_s).text,
            fr_show_share(first->all.utilisation, 1).text);
    for (const fr_queue_scenario *each = best; each < first + study->scenario_count; each++)
        best = each->all.gain > best->all.gain ? each : best;
    const char *name = fr_placement_names[best->placement],
               *base = fr_placement_names[first->placement];
    if (fabs(best->all.gain) < 0.0005)
        return fr_format("No placement gets results sooner than %s does, and %s is level with it.",
                         base, name);
    char *windows = describe_windows(study, best), *text;
    fr_label share = fr_show_share(fabs(best->all.gain), 1),
             now = fr_show_wait(best->all.response_s), before = fr_show_wait(first->all.response_s);
    if (best->all.gain > 0)
        text = fr_format(
            "Results come %s sooner under %s placement than under %s: after %s instead of %s. %s",
            share.text, name, base, now.text, before.text, windows);
    else
        text = fr_format("No placement gets results sooner than %s does. The nearest is %s, at %s "
                         "later: after %s instead of %s. %s",
                         base, name, share.text, now.text, before.text, windows);
    free(windows);
    return text;
}

char *fr_queue_break_even_words(const fr_queue_study *study)
{
    const fr_break_even *found = &study->break_even;
    if (!found->points.count)
        return NULL;
    fr_label last = fr_show_share(found->last_gain_at, 1), even = fr_show_share(found->slowdown, 1);
    if (isnan(found->last_gain_at))
        return fr_copy_text("There is no break-even slowdown: relaxing all jobs gains nothing even "
                            "if they run no longer.");
    fr_label first = fr_show_share(found->first_loss_at, 1);
    if (isnan(found->slowdown) && FR_LAST(found->points).gain > 0)
        return fr_format(
            "Relaxing all jobs still gains at a slowdown of %s, the largest that was tried.",
            last.text);
    if (isnan(found->slowdown))
        return fr_format("There is no clear break-even slowdown: relaxing all jobs gains nothing "
                         "at %s, though it does at %s.",
                         first.text, last.text);
    if (found->first_loss_at < found->last_gain_at)
        return fr_format("Relaxing all jobs breaks even at a slowdown of about %s. The curve is "
                         "rough: it has a loss at %s and a gain at %s.",
                         even.text, first.text, last.text);
    return fr_format("Relaxing all jobs breaks even at a slowdown of %s.", even.text);
}
