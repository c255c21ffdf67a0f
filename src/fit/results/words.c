#include <math.h>
#include <string.h>

#include "fit/results/results.h"

/* An interval whose ends differ by a larger factor does not fix the fastest time. */
#define VAGUE_RATIO 2

fr_label fr_fit_show_number(double value)
{
    return value < 1e15 && value == floor(value) ? fr_show_count((uint64_t)value)
                                                 : fr_label_of("%.10g", value);
}

fr_label fr_fit_show_value(const fr_measured *series, double value)
{
    static const struct {
        const char *unit;
        double factor;
        fr_formatter *show;
    } known[] = {{"s", 1e9, fr_show_time},
                 {"ms", 1e6, fr_show_time},
                 {"us", 1e3, fr_show_time},
                 {"ns", 1, fr_show_time},
                 {"B", 1, fr_show_bytes}};
    if (!isfinite(value))
        return isnan(value) ? (fr_label){"not defined"} : (fr_label){"any"};
    for (size_t i = 0; i < FR_COUNT(known); i++)
        if (strcmp(series->unit, known[i].unit) == 0 && value >= 0 &&
            value * known[i].factor < 1e18)
            return known[i].show(value * known[i].factor);
    return fr_label_of(fabs(value) >= 999.5 && fabs(value) < 1e7 ? "%.0f%s%.20s" : "%.3g%s%.20s",
                       value, *series->unit ? " " : "", series->unit);
}

fr_label fr_fit_show_interval(const fr_measured *series, fr_estimate estimate)
{
    return isnan(estimate.value)
               ? (fr_label){"not defined"}
               : fr_label_of("%s to %s", fr_fit_show_value(series, estimate.low).text,
                             fr_fit_show_value(series, estimate.high).text);
}

const char *fr_fit_point_text(fr_fields out, const fr_study *study, const double *at,
                              unsigned without)
{
    char *text = fr_copy_text("");
    for (size_t d = 0; d < study->table->parameter_count; d++)
        if (!(without & 1U << d))
            fr_append(&text, ", ", "%s=%.10g", study->table->parameters[d], at[d]);
    return fr_keep(out, text);
}

static void add_fastest(char **text, const char *name, const fr_fitted *fitted)
{
    const fr_scaling *scaling = &fitted->scaling;
    fr_estimate time = scaling->fastest_time;
    fr_label limit = fr_fit_show_number(scaling->limit),
             nearly = fr_fit_show_number(scaling->nearly_fastest);
    if (scaling->nearly_fastest == scaling->limit)
        fr_append(text, " ", "The data show no fastest %s up to %s.", name, limit.text);
    else if (scaling->fastest == scaling->limit)
        fr_append(
            text, " ",
            "The data show no fastest %s up to %s, and %s comes within 5%% of the time there.",
            name, limit.text, nearly.text);
    else
        fr_append(text, " ", "It is fastest at %s=%s, with %s (%s)%s; %s comes within 5%%.", name,
                  fr_fit_show_number(scaling->fastest).text,
                  fr_fit_show_value(fitted->series, time.value).text,
                  fr_fit_show_interval(fitted->series, time).text,
                  time.high > VAGUE_RATIO * time.low ? ", though the data cannot tell that well"
                                                     : "",
                  nearly.text);
}

char *fr_fit_advice(fr_fields out, const fr_study *study, const fr_fitted *fitted)
{
    const fr_scaling *scaling = &fitted->scaling;
    size_t d = study->questions->ranks;
    const char *name = study->table->parameters[d],
               *others = fr_fit_point_text(out, study, scaling->at, 1U << d);
    fr_estimate efficient = scaling->efficient;
    char *text =
        fr_format("%s scaling%s%s. Against %s=%s, it keeps %.3g%% efficiency up to %s=%s%s",
                  scaling->kind == FR_STRONG ? "Strong" : "Weak", *others ? " at " : "", others,
                  name, fr_fit_show_number(scaling->at[d]).text, 100 * study->questions->efficiency,
                  name, fr_fit_show_number(efficient.value).text,
                  efficient.value == scaling->limit ? " or more" : "");
    if (efficient.low != efficient.high)
        fr_append(&text, " ", "(%s to %s%s)", fr_fit_show_number(efficient.low).text,
                  fr_fit_show_number(efficient.high).text,
                  efficient.high == scaling->limit ? " or more" : "");
    fr_append(&text, "", ".");
    if (scaling->kind == FR_STRONG)
        add_fastest(&text, name, fitted);
    return text;
}
