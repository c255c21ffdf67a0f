#include "base/noise.h"

#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "base/text/quantity.h"
#include "base/text/text.h"

/* Above this rate, delivering the interruptions would cost more than they last. Above this share,
 * a program would hardly advance. */
#define MAX_RATE_HZ 1e5
#define MAX_SHARE 0.9

const char *const fr_noise_shape_names[] = {"fixed", "uniform", "exponential", "pareto"};

double fr_noise_share(const fr_noise *noise)
{
    double share = 0;
    for (size_t i = 0; i < noise->count; i++)
        share += noise->sources[i].rate_hz * noise->sources[i].mean_ns / 1e9;
    return share;
}

int fr_noise_add(fr_noise *noise, fr_noise_source source, fr_error *err)
{
    if (noise->count == FR_MAX_NOISE_SOURCES)
        return fr_fail(err, "noise has %d sources at most; merge those of similar duration",
                       FR_MAX_NOISE_SOURCES);
    if (source.rate_hz > MAX_RATE_HZ)
        return fr_fail(err, "noise comes at %s at most; take a lower rate and a longer duration",
                       fr_show_unit(MAX_RATE_HZ, "Hz").text);
    double share = fr_noise_share(noise) + source.rate_hz * source.mean_ns / 1e9;
    if (share > MAX_SHARE + 1e-9)
        return fr_fail(err,
                       "that noise takes %s of the time, and the limit is %s; lower its rate or "
                       "its duration",
                       fr_show_share(share, 1).text, fr_show_share(MAX_SHARE, 1).text);
    noise->sources[noise->count++] = source;
    return 0;
}

static bool parse_source(char *text, fr_noise_source *source)
{
    const char *rate = strsep(&text, ":"), *duration = strsep(&text, ":");
    /* A bare number would be seconds, which nobody means. */
    if (!duration || !fr_parse_rate(rate, &source->rate_hz) ||
        !fr_parse_time_with_unit(duration, &source->mean_ns))
        return false;
    for (source->shape = 0; text && source->shape < FR_NOISE_SHAPE_COUNT; source->shape++)
        if (strcasecmp(text, fr_noise_shape_names[source->shape]) == 0)
            return true;
    return !text;
}

int fr_noise_parse(fr_noise *noise, const char *text, fr_error *err)
{
    FR_AUTO char *copy = fr_copy_text(text);
    FR_AUTO char *shown = fr_text_printable(text);
    for (char *rest = copy; rest;) {
        fr_noise_source source;
        if (!parse_source(strsep(&rest, ","), &source))
            return fr_fail(err,
                           "'%.200s' is no noise; give RATE:TIME, such as 100Hz:1ms, and after "
                           "another colon fixed, uniform, exponential or pareto if you like",
                           shown);
        if (fr_noise_add(noise, source, err) != 0)
            return -1;
    }
    return 0;
}

fr_label fr_show_noise_source(const fr_noise_source *source)
{
    bool is_fixed = source->shape == FR_NOISE_FIXED;
    return fr_label_of("%.30s%s%s%s at %.30s", fr_show_time(source->mean_ns).text,
                       is_fixed ? "" : " (", is_fixed ? "" : fr_noise_shape_names[source->shape],
                       is_fixed ? "" : ")", fr_show_unit(source->rate_hz, "Hz").text);
}
