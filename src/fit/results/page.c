/* The page of fitted formulas: each series' JSON, its grid of estimates and its measurements. */
#include "fit/results/results.h"

#include <math.h>

#include "present/html/page.h"
#include "present/json.h"

enum { LONGEST_TITLE = 80, LONGEST_TEXT = 1000, MOST_NOTES = 100 };
/* Measurements: of all series together, and of one. */
enum { MOST_IN_ALL = 100000, MOST_IN_ONE = 5000 };

static json_t *numbers(const double *values, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, fr_json_real(values[i]));
    return array;
}

/* Turns a point's object into an array, which keeps its order and repeats no names. */
static void unname(json_t *owner, const char *key)
{
    json_t *point = json_object_get(owner, key), *value;
    if (!json_is_object(point))
        return;
    json_t *array = json_array();
    const char *name;
    json_object_foreach(point, name, value) json_array_append(array, value);
    fr_json_set(owner, key, array);
}

static void clip_texts(json_t *value)
{
    const char *key;
    json_t *inner;
    for (size_t i = 0; i < json_array_size(value); i++)
        clip_texts(json_array_get(value, i));
    json_object_foreach(value, key, inner) clip_texts(inner);
    if (json_string_length(value) > LONGEST_TEXT) {
        json_t *shorter = fr_json_clipped(json_string_value(value), LONGEST_TEXT);
        json_string_set(value, json_string_value(shorter));
        json_decref(shorter);
    }
}

static int by_point(const void *measurement, const void *point)
{
    const double *x = ((const fr_measurement *)measurement)->at, *y = ((const fr_datum *)point)->at;
    for (size_t d = 0; d < FR_MAX_PARAMETERS; d++)
        if (x[d] != y[d])
            return FR_ORDER(x[d], y[d]);
    return 0;
}

/* Past about `most` measurements: evenly spaced points, and the first repetitions of each. Returns
 * whether any are left out. */
static bool add_points(json_t *row, const fr_sheet *sheet, size_t most)
{
    const fr_data *data = &sheet->data;
    const fr_measured *series = sheet->fitted->series;
    size_t count = data->points.count, stride = 1 + 3 * count / (most + 1), shown = 0,
           repetitions = data->measurements > most ? most * stride / count : most;
    json_t *points = fr_json_add_array(row, "measured");
    for (size_t i = 0; i < count; i += stride) {
        const fr_datum *point = &data->points.at[i];
        json_array_append_new(
            points,
            json_pack("{s:o,s:o,s:o,s:o,s:[],s:[]}", "at", numbers(point->at, data->dimensions),
                      "mean", fr_json_real(point->value), "scale", fr_json_real(point->scale),
                      "formula", fr_json_real(sheet->formula_at_points[i]), "kept", "dropped"));
    }
    for (size_t i = 0; i < series->measurements.count; i++) {
        const fr_measurement *each = &series->measurements.at[i];
        const fr_datum *point = bsearch(each, data->points.at, count, sizeof *point, by_point);
        if (!point || (size_t)(point - data->points.at) % stride)
            continue;
        json_t *values =
            json_object_get(json_array_get(points, (size_t)(point - data->points.at) / stride),
                            each->value > point->limit ? "dropped" : "kept");
        if (json_array_size(values) < repetitions)
            shown += json_array_append_new(values, json_real(each->value)) == 0;
    }
    return shown < series->measurements.count;
}

static json_t *series_json(const fr_study *study, const fr_sheet *sheet)
{
    const fr_fitted *fitted = sheet->fitted;
    size_t dimensions = sheet->data.dimensions;
    json_t *row = fr_fitted_json(study, fitted), *axes = fr_json_add_array(row, "axes"),
           *cells = fr_json_add_array(row, "cells");
    for (size_t t = 0; t < study->questions->targets.count; t++) {
        json_t *prediction = json_array_get(json_object_get(row, "predictions"), t);
        json_object_del(prediction, "at");
        unname(prediction, "measure_next");
    }
    unname(json_object_get(row, "scaling"), "base");
    fr_json_set(row, "advice",
                fitted->scaling.kind ? fr_json_text(fr_describe_scaling(study, fitted))
                                     : json_null());
    fr_json_set(row, "order", fr_json_count((size_t)(fitted - study->fitted.at)));
    fr_json_set(row, "least", numbers(sheet->data.least, dimensions));
    fr_json_set(row, "most", numbers(sheet->data.most, dimensions));
    fr_json_set(row, "breaks", numbers(sheet->breaks.at, sheet->breaks.count));
    for (size_t d = 0; d < dimensions; d++)
        json_array_append_new(axes, numbers(sheet->axes[d].at, sheet->axes[d].count));
    for (size_t i = 0; i < sheet->cells.count; i++) {
        const fr_cell *cell = &sheet->cells.at[i];
        double values[] = {cell->estimate.value, cell->estimate.low, cell->estimate.high,
                           cell->formula};
        json_array_append_new(cells, numbers(values, FR_COUNT(values)));
    }
    return row;
}

/* With the first `count` sheets. */
static json_t *grid_json(const fr_grid *grid, const char *subject, size_t count)
{
    const fr_study *study = grid->study;
    const fr_questions *asked = study->questions;
    json_t *data = json_pack("{s:s,s:I,s:I}", "subject", subject, "fitted",
                             (json_int_t)study->fitted.count, "ranks",
                             asked->ranks == FR_NONE ? (json_int_t)-1 : (json_int_t)asked->ranks),
           *parameters = fr_json_add_array(data, "parameters"),
           *targets = fr_json_add_array(data, "targets"), *notes = fr_json_add_array(data, "notes"),
           *series = fr_json_add_array(data, "series");
    for (size_t d = 0; d < study->table->parameter_count; d++)
        json_array_append_new(parameters,
                              json_pack("{s:s,s:f,s:f,s:o}", "name", study->table->parameters[d],
                                        "least", study->least[d], "most", study->most[d], "stops",
                                        numbers(grid->stops[d].at, grid->stops[d].count)));
    for (size_t t = 0; t < asked->targets.count; t++)
        json_array_append_new(targets,
                              numbers(asked->targets.at[t].at, study->table->parameter_count));
    for (size_t i = 0; i < study->notes.count && i < MOST_NOTES; i++)
        json_array_append_new(notes, json_string(study->notes.at[i]));
    size_t most = (size_t)fr_min(MOST_IN_ALL / (int64_t)grid->sheets.count, MOST_IN_ONE);
    for (size_t i = 0; i < count; i++) {
        json_t *row = series_json(study, &grid->sheets.at[i]);
        fr_json_set(row, "thinned", json_boolean(add_points(row, &grid->sheets.at[i], most)));
        json_array_append_new(series, row);
    }
    clip_texts(data);
    return data;
}

char *fr_study_page(const fr_grid *grid, const char *subject, size_t limit_bytes)
{
    json_t *title = fr_json_clipped(subject, LONGEST_TITLE);
    char *text = NULL;
    for (size_t count = grid->sheets.count; count && (!text || strlen(text) > limit_bytes);
         count /= 2) {
        fr_page page = {"fit", json_string_value(title), grid_json(grid, subject, count), {0}};
        free(text);
        text = fr_page_render(&page);
        fr_page_free(&page);
    }
    json_decref(title);
    return text;
}
