#include "fit/results/results.h"

#include <math.h>
#include <string.h>

#include "base/text/text.h"
#include "base/text/units.h"
#include "present/table.h"

static fr_label show_number(double value)
{
    fr_label label;
    if (value >= 1000 && value < 1e15 && value == floor(value))
        return fr_show_count((uint64_t)value);
    snprintf(label.text, sizeof label.text, "%.10g", value);
    return label;
}

static fr_label show_value(const fr_measured *series, double value)
{
    static const struct {
        const char *unit;
        double ns;
    } times[] = {{"s", 1e9}, {"ms", 1e6}, {"us", 1e3}, {"ns", 1}};
    if (!isfinite(value))
        return isnan(value) ? (fr_label){"not defined"} : (fr_label){"any"};
    for (size_t i = 0; i < FR_COUNT(times); i++)
        if (strcmp(series->unit, times[i].unit) == 0 && value >= 0 && value * times[i].ns < 1e18)
            return fr_show_time(value * times[i].ns);
    if (strcmp(series->unit, "B") == 0 && value >= 0 && value < 1e18)
        return fr_show_bytes(value);
    fr_label label;
    snprintf(label.text, sizeof label.text,
             fabs(value) >= 999.5 && fabs(value) < 1e7 ? "%.0f%s%.20s" : "%.3g%s%.20s", value,
             *series->unit ? " " : "", series->unit);
    return label;
}

/* "p=256, n=2000", without that parameter unless it is FR_NONE. The caller frees it. */
static char *describe_point(const fr_study *study, const double *at, size_t without)
{
    char *text = fr_copy_text("");
    for (size_t d = 0; d < study->table->parameter_count; d++) {
        if (d == without)
            continue;
        char *longer =
            fr_format("%s%s%s=%.10g", text, *text ? ", " : "", study->table->parameters[d], at[d]);
        free(text);
        text = longer;
    }
    return text;
}

static char *describe_fastest(const fr_study *study, const fr_fitted *fitted)
{
    const fr_scaling *scaling = &fitted->scaling;
    const char *name = study->table->parameters[study->questions->ranks];
    const fr_estimate *time = &scaling->fastest_time;
    if (scaling->kind != FR_STRONG)
        return fr_copy_text("");
    if (scaling->nearly_fastest == scaling->limit)
        return fr_format(" The data show no fastest %s up to %s.", name,
                         show_number(scaling->limit).text);
    if (scaling->fastest == scaling->limit)
        return fr_format(
            " The data show no fastest %s up to %s, and %s comes within 5%% of the time there.",
            name, show_number(scaling->limit).text, show_number(scaling->nearly_fastest).text);
    return fr_format(
        " It is fastest at %s=%s, with %s (%s to %s)%s; %s comes within 5%%.", name,
        show_number(scaling->fastest).text, show_value(fitted->series, time->value).text,
        show_value(fitted->series, time->low).text, show_value(fitted->series, time->high).text,
        time->high > 2 * time->low ? ", though the data cannot tell that well" : "",
        show_number(scaling->nearly_fastest).text);
}

char *fr_describe_scaling(const fr_study *study, const fr_fitted *fitted)
{
    const fr_scaling *scaling = &fitted->scaling;
    size_t d = study->questions->ranks;
    const char *name = study->table->parameters[d];
    const fr_estimate *efficient = &scaling->efficient;
    char *others = describe_point(study, scaling->at, d),
         *fastest = describe_fastest(study, fitted);
    char *range = efficient->low == efficient->high
                      ? fr_copy_text("")
                      : fr_format(" (%s to %s%s)", show_number(efficient->low).text,
                                  show_number(efficient->high).text,
                                  efficient->high == scaling->limit ? " or more" : "");
    char *text =
        fr_format("%s scaling%s%s. Against %s=%s, it keeps %.3g%% efficiency up to %s=%s%s%s.%s",
                  scaling->kind == FR_STRONG ? "Strong" : "Weak", *others ? " at " : "", others,
                  name, show_number(scaling->at[d]).text, 100 * study->questions->efficiency, name,
                  show_number(efficient->value).text,
                  efficient->value == scaling->limit ? " or more" : "", range, fastest);
    free(others);
    free(fastest);
    free(range);
    return text;
}

static void print_heading(const fr_study *study, FILE *out)
{
    size_t measurements = 0, dropped = 0;
    for (size_t i = 0; i < study->fitted.count; i++) {
        measurements += study->fitted.at[i].measurements;
        dropped += study->fitted.at[i].dropped;
    }
    fprintf(out, "%s from %s", fr_show_many(study->fitted.count, "formula").text,
            fr_show_many(measurements, "measurement").text);
    if (dropped)
        fprintf(out, ", without %s", fr_show_many(dropped, "slow outlier").text);
    for (size_t d = 0; d < study->table->parameter_count; d++)
        fprintf(out, "    %s from %s to %s", study->table->parameters[d],
                show_number(study->least[d]).text, show_number(study->most[d]).text);
    fputc('\n', out);
}

/* The series that are shown together: those of one metric, or the whole job under further ones. */
typedef struct {
    FR_VEC(const fr_fitted *) rows;
    size_t left_out;
    bool by_metric; /* its rows are named by their metrics */
} section;

static const char *name_of(const section *part, const fr_fitted *fitted)
{
    return part->by_metric ? fitted->series->metric : fitted->series->region;
}

static void print_formulas(const fr_study *study, const section *part, FILE *out)
{
    const fr_measured *first = part->rows.at[0]->series;
    fprintf(out, "\n%s%s%s\n\n",
            part->by_metric  ? "The whole job"
            : *first->metric ? first->metric
                             : "value",
            *first->unit && !part->by_metric ? ", in " : "", part->by_metric ? "" : first->unit);
    fr_table table = {.align = "rrll"};
    fr_table_row(&table, "error\tnoise\t%s\tformula", part->by_metric ? "metric" : "region");
    for (size_t i = 0; i < part->rows.count; i++) {
        const fr_fitted *fitted = part->rows.at[i];
        const char *unit = part->by_metric ? fitted->series->unit : "";
        /* Each piece of a formula gets a line. */
        for (const char *piece = fitted->formula; *piece; piece += strspn(piece, "; ")) {
            int length = (int)strcspn(piece, ";");
            if (piece > fitted->formula)
                fr_table_row(&table, "\t\t\t%.*s", length, piece);
            else
                fr_table_row(&table, "%s\t%s\t%s%s%s\t%.*s",
                             fr_show_share(fitted->quality.error, 1).text,
                             isnan(fitted->noise) ? "" : fr_show_share(fitted->noise, 1).text,
                             name_of(part, fitted), *unit ? ", in " : "", unit, length, piece);
            piece += length;
        }
        for (size_t k = 0; k < study->coefficient_count; k++)
            fr_table_row(&table, "\t\t\t  %s = %.4g, from %.4g to %.4g",
                         study->coefficient_names[k], fitted->coefficients[k].value,
                         fitted->coefficients[k].low, fitted->coefficients[k].high);
    }
    fr_table_finish(&table, out);
    fr_table_rest(part->rows.count + part->left_out, part->rows.count, out);
}

static char *remark_on(const fr_fitted *fitted, const fr_answer *answer)
{
    char *departure = answer->departs ? fr_format("; the formula gives %s",
                                                  show_value(fitted->series, answer->formula).text)
                                      : fr_copy_text(""),
         *all = fr_format("%s%s%s", answer->grows_faster ? "; grows faster than the rest" : "",
                          answer->is_unclear ? "; the data cannot tell" : "", departure),
         *text = fr_copy_text(*all ? all + 2 : "");
    free(departure);
    free(all);
    return text;
}

static void print_answers(const fr_study *study, const section *part, size_t target, FILE *out)
{
    char *point = describe_point(study, study->questions->targets.at[target].at, FR_NONE);
    fr_table table = {.align = "rrrll"};
    fr_table_row(&table, "at %s\t90%% interval\tshare\t%s\t", point,
                 part->by_metric ? "metric" : "region");
    const fr_answer *wide = NULL;
    for (size_t i = 0; i < part->rows.count; i++) {
        const fr_fitted *fitted = part->rows.at[i];
        const fr_answer *answer = &fitted->answers[target];
        if (isnan(answer->estimate.value)) {
            fr_table_row(&table, "not defined\t\t\t%s\tthe formula has no value there",
                         name_of(part, fitted));
            continue;
        }
        char *remark = remark_on(fitted, answer);
        fr_table_row(&table, "%s\t%s to %s\t%s\t%s\t%s",
                     show_value(fitted->series, answer->estimate.value).text,
                     show_value(fitted->series, answer->estimate.low).text,
                     show_value(fitted->series, answer->estimate.high).text,
                     isnan(answer->share) ? "" : fr_show_share(answer->share, 1).text,
                     name_of(part, fitted), remark);
        free(remark);
        wide = !wide && answer->has_next && !(answer->share < 0.05) ? answer : wide;
    }
    fputc('\n', out);
    fr_table_finish(&table, out);
    free(point);
    if (!wide || part->by_metric)
        return;
    point = describe_point(study, wide->next.at, FR_NONE);
    fprintf(out, "\n  A measurement at %s would help most.\n", point);
    free(point);
}

static void print_section(const fr_study *study, section *part, FILE *out)
{
    if (part->rows.count)
        print_formulas(study, part, out);
    for (size_t t = 0; t < study->questions->targets.count && part->rows.count; t++)
        print_answers(study, part, t, out);
    for (size_t i = 0, shown = 0; i < part->rows.count; i++) {
        if (!part->rows.at[i]->scaling.kind)
            continue;
        char *advice = fr_describe_scaling(study, part->rows.at[i]),
             *text = fr_format("%s: %s", name_of(part, part->rows.at[i]), advice);
        fputs(shown++ ? "  " : "\n  ", out);
        fr_text_wrap(out, 2, part->rows.count > 1 ? text : advice);
        free(advice);
        free(text);
    }
    free((void *)part->rows.at);
}

void fr_view_study(const fr_study *study, size_t top, FILE *out)
{
    print_heading(study, out);
    section others = {.by_metric = true};
    const fr_fitted *all = study->fitted.at, *end = all + study->fitted.count;
    bool has_job = strcmp(all->series->region, FR_WHOLE_JOB) == 0, has_hidden = false;
    for (const fr_fitted *first = all, *each = all; first < end; first = each) {
        section part = {0};
        for (; each < end && strcmp(each->series->metric, first->series->metric) == 0; each++) {
            if (has_job && first > all && strcmp(each->series->region, FR_WHOLE_JOB) == 0)
                FR_PUSH(others.rows, each);
            else if (has_job && first > all)
                has_hidden = true;
            else if (part.rows.count < top)
                FR_PUSH(part.rows, each);
            else
                part.left_out++;
        }
        print_section(study, &part, out);
    }
    print_section(study, &others, out);
    FR_VEC(char *) notes = {0};
    for (size_t i = 0; i < study->notes.count; i++)
        FR_PUSH(notes, fr_copy_text(study->notes.at[i]));
    if (has_hidden)
        FR_PUSH(notes, fr_copy_text("The regions have further metrics, which --metric shows."));
    FR_EACH (note, notes) {
        fputs(note == notes.at ? "\n  Note: " : "  Note: ", out);
        fr_text_wrap(out, 8, *note);
        free(*note);
    }
    free((void *)notes.at);
}
