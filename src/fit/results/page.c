/* What the page needs beyond the result: each series' estimates on a grid, and its measurements. */
#include <math.h>

#include "fit/results/results.h"
#include "present/html/page.h"

/* Work is counted in predictions from a few points, of which some 3,000 take a second. */
#define MOST_WORK 10000.0
/* This many series get the finest grid. The later a series ranks, the fewer cells it gets. */
#define FINEST_SERIES 2.0
/* A region of any metric but the first ranks this many times further down. */
enum { FURTHER_METRIC = 3 };
/* The measurements that are drawn: of all series together, and of one. */
enum { MOST_IN_ALL = 100000, MOST_IN_ONE = 5000 };
/* The name of a C++ template could fill the screen. */
enum { LONGEST_TEXT = 1000 };

static void set_numbers(fr_fields out, const char *key, const double *values, size_t count)
{
    fr_fields array = fr_add_array(out, key);
    for (size_t i = 0; i < count; i++)
        fr_set(array, "", NULL, fr_real(values[i], NULL));
}

static fr_stops sorted_stops(const fr_stops *stops, size_t count)
{
    fr_stops sorted = {0};
    for (size_t i = 0; i < count && i < stops->count; i++)
        FR_PUSH(sorted, stops->at[i]);
    fr_stops_make_set(&sorted);
    return sorted;
}

void fr_fit_set_stops(fr_fields out, const char *key, const fr_stops *stops)
{
    FR_AUTO fr_stops sorted = sorted_stops(stops, SIZE_MAX);
    set_numbers(out, key, sorted.at, sorted.count);
}

/* The first parameter changes fastest. */
static void set_grid(fr_fields row, const fr_fit_view *view, fr_model *model, size_t stop_count)
{
    fr_fields all_axes = fr_add_array(row, "axes"), cells = fr_add_array(row, "cells");
    fr_stops axes[FR_MAX_PARAMETERS] = {0};
    size_t cell_count = 1, dimensions = model->data.dimensions;
    for (size_t d = 0; d < dimensions; d++) {
        axes[d] = sorted_stops(&view->stops[d], stop_count);
        set_numbers(all_axes, "", axes[d].at, axes[d].count);
        cell_count *= axes[d].count;
    }
    fr_model_recall(model);
    for (size_t cell = 0; cell < cell_count; cell++) {
        double at[FR_MAX_PARAMETERS] = {0};
        for (size_t d = 0, rest = cell; d < dimensions; rest /= axes[d++].count)
            at[d] = axes[d].at[rest % axes[d].count];
        fr_estimate found = fr_model_predict(model, at);
        double values[] = {found.value, found.low, found.high, fr_model_formula_at(model, at)};
        set_numbers(cells, "", values, FR_COUNT(values));
    }
    fr_model_forget(model);
    for (size_t d = 0; d < dimensions; d++)
        free(axes[d].at);
}

/* Past about `most` measurements: evenly spaced points, and the first repetitions of each. Returns
 * whether any are left out. */
static bool set_measured(fr_fields row, const fr_fitted *fitted, size_t most)
{
    const fr_data *data = &fitted->model->data;
    /* A point takes about as much of the page as three repetitions do. */
    size_t count = data->points.count, stride = 1 + 3 * count / (most + 1), shown = 0,
           repetitions = data->measurements > most ? most * stride / count : most;
    struct list {
        fr_fields values;
        size_t count;
    } *lists = FR_NEW(struct list, 2 * count); /* each point's kept values, and its dropped ones */
    fr_rows points = fr_add_table(row, "measured");
    for (size_t i = 0; i < count; i += stride) {
        const fr_datum *point = &data->points.at[i];
        fr_fields out = fr_add_row(&points);
        set_numbers(out, "at", point->at, data->dimensions);
        fr_set(out, "mean", NULL, fr_real(point->value, NULL));
        fr_set(out, "scale", NULL, fr_real(point->scale, NULL));
        fr_set(out, "formula", NULL, fr_real(fr_model_formula_at(fitted->model, point->at), NULL));
        lists[2 * i].values = fr_add_array(out, "kept");
        lists[2 * i + 1].values = fr_add_array(out, "dropped");
    }
    FR_EACH (each, fitted->series->measurements) {
        const fr_datum *point =
            bsearch(each->at, data->points.at, count, sizeof *point, fr_by_point);
        size_t i = (size_t)(point - data->points.at);
        struct list *list = &lists[2 * i + (each->value > point->limit)];
        if (i % stride || list->count++ >= repetitions)
            continue;
        fr_set(list->values, "", NULL, fr_real(each->value, NULL));
        shown++;
    }
    free(lists);
    return shown < data->measurements;
}

bool fr_fit_set_chart_data(fr_fields row, const fr_fit_view *view, const fr_fitted *fitted)
{
    fr_model *model = fitted->model;
    fr_set(row, "is_part", NULL, fr_flag(fr_is_part(fitted->series)));
    set_numbers(row, "least", model->data.least, model->data.dimensions);
    set_numbers(row, "most", model->data.most, model->data.dimensions);
    fr_fields breaks = fr_add_array(row, "breaks");
    for (size_t i = 0; i + 1 < model->pieces.count; i++)
        fr_set(breaks, "", NULL, fr_real(model->pieces.at[i].until, NULL));
    set_grid(row, view, model, view->stop_counts[fitted - view->study->fitted.at]);
    return set_measured(row, fitted,
                        (size_t)fr_min(MOST_IN_ALL / (int64_t)view->shown_count, MOST_IN_ONE));
}

/* A prediction solves a triangular system in the points, until there are too many for that. */
static double work_of_cell(const fr_fitted *fitted)
{
    return 1 +
           pow(fmin((double)fitted->model->data.points.count, FR_MOST_CORRELATED_POINTS) / 100, 2);
}

/* Gives the costliest series the finest grids, and those past a limit of work none. */
static void plan_grids(fr_fit_view *view, size_t most_series)
{
    static const double coarsest[] = {1, 40, 8, 5, 4};
    const fr_study *study = view->study;
    FR_AUTO fr_ids places = {0};
    FR_EACH (metric, study->metrics)
        for (uint32_t i = 1; i <= metric->count; i++)
            FR_PUSH(places, i * (metric > study->metrics.at ? FURTHER_METRIC : 1));
    FR_SCOPED(fr_groups) ranked =
        fr_group_by(places.at, sizeof *places.at, places.count, FURTHER_METRIC * places.count + 1);
    size_t varying = fr_varying_parameters(study);
    view->stop_counts = FR_NEW(size_t, places.count);
    view->shown_count = 0;
    for (double work = 0; view->shown_count < most_series && work < MOST_WORK;) {
        uint32_t which = ranked.order[view->shown_count++];
        double each = work_of_cell(&study->fitted.at[which]), cells = 1,
               share = fmin(FINEST_SERIES / (double)view->shown_count / each, 1),
               finest = (double)fr_finest_stops[varying],
               stops = fmax(round(finest * pow(share, 1 / fmax((double)varying, 2))),
                            coarsest[varying]);
        for (size_t d = 0; d < study->table->parameter_count; d++)
            cells *= fmin(stops, (double)view->stops[d].count);
        view->stop_counts[which] = (size_t)stops;
        work += cells * each;
    }
}

char *fr_fit_page(const fr_study *study, const char *inputs, size_t limit_bytes)
{
    fr_fit_view view = {study, .inputs = inputs};
    for (size_t d = 0; d < study->table->parameter_count; d++)
        view.stops[d] = fr_stops_find(study, d);
    char *text = NULL;
    /* Cutting the lists of a page that is too large would spoil its grids, so it gets fewer series.
     */
    for (size_t most = study->fitted.count; !text; most = view.shown_count / 2) {
        plan_grids(&view, most);
        fr_page page = fr_page_of("fit", fr_describe_fit, &view, true, FR_PAGE_ROWS);
        fr_page_clip_texts(&page, LONGEST_TEXT);
        if (view.shown_count == 1 || fr_page_room(&page, limit_bytes))
            text = fr_page_fitted(page, limit_bytes);
        else
            fr_page_free(&page);
        free(view.stop_counts);
    }
    for (size_t d = 0; d < study->table->parameter_count; d++)
        free(view.stops[d].at);
    return text;
}
