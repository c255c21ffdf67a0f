#include "tasks/study/results.h"

static fr_value time_of(const fr_study_point *point)
{
    fr_spread time_s = point->time_s;
    return fr_shown_as(fr_time(time_s.median * 1e9), "%s +-%.0f%%",
                       fr_show_time(time_s.median * 1e9).text,
                       100 * (time_s.high - time_s.low) / 2 / time_s.median);
}

static fr_value slowdown_of(const fr_study_point *point)
{
    fr_spread slowdown = point->slowdown;
    return fr_shown_as(fr_real(slowdown.median, NULL), "%.2f +-%.2f", slowdown.median,
                       (slowdown.high - slowdown.low) / 2);
}

static fr_value tasks_of(const fr_study_point *point)
{
    return fr_rounded(point->tasks);
}

/* A column for each model and grain of the program, with its point `noise` places after the quiet
 * one. */
static void set_columns(fr_fields row, const fr_noise_study *study, uint32_t program, size_t noise,
                        fr_value (*value_of)(const fr_study_point *))
{
    FR_EACH (quiet, study->points)
        if (quiet->program == program && !quiet->team && quiet->rate_hz == 0)
            fr_set(row, NULL,
                   fr_keep(row, fr_format("%s, %g", fr_study_models[quiet->model], quiet->grain)),
                   value_of(quiet + noise));
}

static fr_fields add_row(fr_rows *table, const char *name, fr_value alone)
{
    fr_fields row = fr_add_row(table);
    fr_set(row, NULL, "model and grain", fr_string(name));
    fr_set(row, NULL, "alone", alone);
    return row;
}

static void show_program(fr_fields out, const fr_noise_study *study, uint32_t program)
{
    const fr_study_point *quiet = study->points.at;
    while (quiet->program != program)
        quiet++;
    fr_add_section(out, fr_keep(out, fr_format("forerun-%s", fr_study_programs[program].name)),
                   "with %s", study->plan->arguments[program]);
    fr_rows table = fr_add_table(fr_for_people(out), fr_study_programs[program].name);
    set_columns(add_row(&table, "tasks", FR_NULL), study, program, 0, tasks_of);
    set_columns(add_row(&table, "no noise", FR_NULL), study, program, 0, time_of);
    for (const fr_study_point *noisy = quiet + 1;
         noisy < FR_END(study->points) && noisy->rate_hz > 0; noisy++) {
        const char *name = fr_keep(out, fr_format("%s at %s", fr_show_time(noisy->duration_ns).text,
                                                  fr_show_unit(noisy->rate_hz, "Hz").text));
        set_columns(add_row(&table, name, fr_real(fr_least_slowdown(noisy), fr_show_decimals)),
                    study, program, (size_t)(noisy - quiet), slowdown_of);
    }
}

static void set_spread(fr_fields row, const char *key, fr_spread spread)
{
    row = fr_add_group(row, key);
    fr_set(row, "median", NULL, fr_real(spread.median, NULL));
    fr_set(row, "low", NULL, fr_real(spread.low, NULL));
    fr_set(row, "high", NULL, fr_real(spread.high, NULL));
}

static void describe_point(fr_fields row, const fr_study_point *point)
{
    fr_set(row, "program", "program", fr_string(fr_study_programs[point->program].name));
    fr_set(row, "model", NULL, fr_string(fr_study_models[point->model]));
    fr_set(row, "grain", "grain", fr_shown_as(fr_real(point->grain, NULL), "%g", point->grain));
    fr_set(row, "tasks", "tasks", tasks_of(point));
    if (point->team) {
        fr_set(row, "team", "team", fr_count(point->team));
    } else {
        fr_set(row, "rate_hz", NULL, fr_real(point->rate_hz, NULL));
        fr_set(row, "duration_s", NULL, fr_time(point->duration_ns));
        set_spread(row, "slowdown", point->slowdown);
        fr_set(row, "slowdown_alone", NULL, fr_real(fr_least_slowdown(point), NULL));
    }
    fr_set(row, NULL, "time", time_of(point));
    set_spread(row, "time_s", point->time_s);
    fr_fields runs = fr_add_array(row, "runs_s");
    FR_EACH (seconds, point->seconds)
        fr_set(runs, "", NULL, fr_real(*seconds, NULL));
}

void fr_describe_noise_study(fr_fields out, const void *subject)
{
    const fr_noise_study *study = subject;
    fr_add_fact(out, "Tasks under noise");
    fr_add_fact(out, "%s of %s", fr_show_many(study->ranks, "rank").text,
                fr_show_many(study->workers, "worker").text);
    fr_add_fact(out, "%s of each", fr_show_many(study->plan->repeats, "run").text);
    fr_set(out, "ranks", NULL, fr_count(study->ranks));
    fr_set(out, "workers", NULL, fr_count(study->workers));
    fr_set(out, "repeats", NULL, fr_count(study->plan->repeats));
    fr_add_line(
        out, NULL,
        "A time or a slowdown under noise is the median of the runs, and half their range. "
        "The column \"alone\" is what that noise does to a worker that waits for no other.");
    fr_sentences notes = fr_add_sentences(out, "notes", FR_TONE_NOTE);
    if (study->leaves_noise_out)
        fr_sentence(notes, "Noise that would take more than half of the time is left out.");
    for (uint32_t program = 0; program < FR_STUDY_PROGRAMS; program++)
        if (study->plan->has_program[program])
            show_program(out, study, program);
    fr_add_section(fr_shown_if(out, FR_LAST(study->points).team), "Team size against task count",
                   "in the static model, and without noise");
    fr_rows noise = fr_add_table(fr_shown_if(out, false), "noise"),
            teams = fr_add_table(out, "teams");
    FR_EACH (point, study->points)
        describe_point(fr_add_row(point->team ? &teams : &noise), point);
}
