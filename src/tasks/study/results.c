#include "tasks/study/results.h"

#include <string.h>

#include "base/text/text.h"
#include "base/text/units.h"
#include "present/html/page.h"
#include "present/json.h"
#include "present/table.h"

static bool is_quiet(const fr_study_point *point)
{
    return !(point->rate_hz > 0);
}

static fr_label show_spread(fr_spread time_s)
{
    fr_label label;
    snprintf(label.text, sizeof label.text, "%.40s +-%.0f%%",
             fr_show_time(time_s.median * 1e9).text,
             50 * (time_s.high - time_s.low) / time_s.median);
    return label;
}

/* A row for each noise, and a column for each model and grain. */
static void print_noises(const fr_noise_study *study, uint32_t program, FILE *out)
{
    FR_VEC(const fr_study_point *) columns = {0};
    size_t points = 0;
    for (const fr_study_point *point = study->points.at;
         point < study->points.at + study->points.count; point++) {
        if (point->program == program && !point->team && is_quiet(point))
            FR_PUSH(columns, point);
        points += point->program == program && !point->team;
    }
    if (!columns.count)
        return;
    char *align = memset(FR_NEW(char, columns.count + 3), 'r', columns.count + 2);
    *align = 'l';
    fr_table table = {.align = align};
    for (int row = -3; row < (int)(points / columns.count); row++) {
        const fr_study_point *first = columns.at[0] + fr_max(row, 0);
        char *text =
            row <= 0 ? fr_format("%s\t",
                                 (const char *[]){"model", "grain", "tasks", "no noise"}[row + 3])
                     : fr_format("%s at %s\t%.2f", fr_show_time(first->duration_ns).text,
                                 fr_show_unit(first->rate_hz, "Hz").text, fr_least_slowdown(first));
        for (size_t c = 0; c < columns.count; c++) {
            const fr_study_point *point = columns.at[c] + fr_max(row, 0);
            char *longer =
                row == -3
                    ? fr_format("%s%s\t%s", text, c ? "" : "alone", fr_study_models[point->model])
                : row == -2 ? fr_format("%s\t%g", text, point->grain)
                : row == -1 ? fr_format("%s\t%s", text, fr_show_count((uint64_t)point->tasks).text)
                : row == 0  ? fr_format("%s\t%s", text, show_spread(point->time_s).text)
                            : fr_format("%s\t%.2f +-%.2f", text, point->slowdown.median,
                                        (point->slowdown.high - point->slowdown.low) / 2);
            free(text);
            text = longer;
        }
        fr_table_row(&table, "%s", text);
        free(text);
    }
    char *arguments = fr_text_printable(study->plan->arguments[program]);
    fprintf(out, "\nforerun-%s %s\n\n", fr_study_programs[program].name, arguments);
    fr_table_finish(&table, out);
    free(arguments);
    free(align);
    free(columns.at);
}

void fr_view_noise_study(const fr_noise_study *study, FILE *out)
{
    fprintf(out,
            "Slowdown under noise on %s of %s: the median of %s, and half their range.\n"
            "`alone` is what that noise does to a worker that waits for no other.\n",
            fr_show_many(study->ranks, "rank").text, fr_show_many(study->workers, "worker").text,
            fr_show_many(study->plan->repeats, "run").text);
    if (study->left_out)
        fputs("Noise that would take more than half of the time is left out.\n", out);
    for (uint32_t program = 0; program < FR_STUDY_PROGRAMS; program++)
        print_noises(study, program, out);
    if (!FR_LAST(study->points).team)
        return;
    fputs("\nTeam size against task count, in the static model and without noise\n\n", out);
    fr_table table = {.align = "lrrrr"};
    fr_table_row(&table, "program\tgrain\ttasks\tteam\ttime");
    for (const fr_study_point *point = study->points.at;
         point < study->points.at + study->points.count; point++)
        if (point->team)
            fr_table_row(&table, "%s\t%g\t%s\t%u\t%s", fr_study_programs[point->program].name,
                         point->grain, fr_show_count((uint64_t)point->tasks).text, point->team,
                         show_spread(point->time_s).text);
    fr_table_finish(&table, out);
}

static void set_spread(json_t *row, const char *key, fr_spread spread)
{
    fr_json_set(row, key,
                json_pack("{s:f, s:f, s:f}", "median", spread.median, "low", spread.low, "high",
                          spread.high));
}

json_t *fr_noise_study_json(const fr_noise_study *study)
{
    json_t *result = fr_json_result();
    fr_json_set(result, "ranks", fr_json_count(study->ranks));
    fr_json_set(result, "workers", fr_json_count(study->workers));
    fr_json_set(result, "repeats", fr_json_count(study->plan->repeats));
    json_t *noise = fr_json_add_array(result, "noise"), *teams = fr_json_add_array(result, "teams");
    for (const fr_study_point *point = study->points.at;
         point < study->points.at + study->points.count; point++) {
        json_t *row = fr_json_add_row(point->team ? teams : noise);
        fr_json_set(row, "program", json_string(fr_study_programs[point->program].name));
        fr_json_set(row, "model", json_string(fr_study_models[point->model]));
        fr_json_set(row, "grain", json_real(point->grain));
        fr_json_set(row, "tasks", fr_json_rounded(point->tasks));
        set_spread(row, "time_s", point->time_s);
        json_t *runs = fr_json_add_array(row, "runs_s");
        for (size_t i = 0; i < point->seconds.count; i++)
            json_array_append_new(runs, json_real(point->seconds.at[i]));
        if (point->team) {
            fr_json_set(row, "team", fr_json_count(point->team));
            continue;
        }
        fr_json_set(row, "rate_hz", json_real(point->rate_hz));
        fr_json_set(row, "duration_s", fr_json_seconds(point->duration_ns));
        set_spread(row, "slowdown", point->slowdown);
        fr_json_set(row, "slowdown_alone", json_real(fr_least_slowdown(point)));
    }
    return result;
}

char *fr_noise_study_page(const fr_noise_study *study)
{
    fr_page page = {"study", "Tasks under noise", fr_noise_study_json(study), {0}};
    char *text = fr_page_render(&page);
    fr_page_free(&page);
    return text;
}
