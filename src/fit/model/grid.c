#include "fit/model/grid.h"

#include <math.h>
#include <string.h>

/* Work is counted in predictions from a few points, of which some 3,000 take a second. */
#define MOST_WORK 10000.0
/* This many series get the finest grid. The later a series ranks, the fewer cells it gets. */
#define FINEST_SERIES 2.0
/* A region of any metric but the first ranks this many times further down. */
enum { FURTHER_METRIC = 3 };

/* The number of grid values along each parameter, by how many parameters vary. */
static const double finest[] = {1, 120, 30, 12, 7}, coarsest[] = {1, 40, 8, 5, 4};

typedef struct {
    const fr_fitted *fitted;
    size_t place;
} turn;

static int by_place(const void *a, const void *b)
{
    const turn *x = a, *y = b;
    return x->place != y->place ? FR_ORDER(x->place, y->place) : FR_ORDER(x->fitted, y->fitted);
}

static turn *order_series(const fr_study *study)
{
    const fr_fitted *all = study->fitted.at;
    turn *turns = FR_NEW(turn, study->fitted.count);
    for (size_t i = 0, first = 0; i < study->fitted.count; i++) {
        first = strcmp(all[i].series->metric, all[first].series->metric) == 0 ? first : i;
        turns[i] = (turn){&all[i], (i - first + 1) * (first ? FURTHER_METRIC : 1)};
    }
    qsort(turns, study->fitted.count, sizeof *turns, by_place);
    return turns;
}

/* A prediction solves a triangular system in the points, until there are too many for that. */
static double work_of_cell(const fr_fitted *fitted)
{
    return 1 + pow(fmin((double)fitted->points, 700) / 100, 2);
}

static fr_cell cell_at(const fr_model *model, const double *at)
{
    const fr_data *data = &model->data;
    fr_cell cell = {fr_model_predict(model, at), fr_model_formula_at(model, at)};
    for (size_t d = 0; d < data->dimensions && !model->given.shape; d++) {
        if (data->levels[d] < 2 && at[d] != data->least[d]) {
            cell.estimate.low = data->is_signed ? -INFINITY : 0;
            cell.estimate.high = INFINITY;
        }
    }
    return cell;
}

static fr_sheet make_sheet(const fr_model *model, const fr_stops *needed, size_t stops)
{
    const fr_data *data = &model->data;
    fr_sheet sheet = {.data = *data, .formula_at_points = FR_NEW(double, data->points.count)};
    size_t cells = 1;
    for (size_t d = 0; d < data->dimensions; d++) {
        for (size_t i = 0; i < stops && i < needed[d].count; i++)
            FR_PUSH(sheet.axes[d], needed[d].at[i]);
        fr_stops_make_set(&sheet.axes[d]);
        cells *= sheet.axes[d].count;
    }
    for (size_t cell = 0; cell < cells; cell++) {
        double at[FR_MAX_PARAMETERS] = {0};
        for (size_t d = 0, rest = cell; d < data->dimensions; rest /= sheet.axes[d++].count)
            at[d] = sheet.axes[d].at[rest % sheet.axes[d].count];
        FR_PUSH(sheet.cells, cell_at(model, at));
    }
    sheet.data.points.at = FR_NEW(fr_datum, data->points.count);
    sheet.data.points.capacity = data->points.count;
    for (size_t i = 0; i < data->points.count; i++) {
        sheet.data.points.at[i] = data->points.at[i];
        sheet.formula_at_points[i] = fr_model_formula_at(model, data->points.at[i].at);
    }
    for (size_t i = 0; i + 1 < model->pieces.count; i++)
        FR_PUSH(sheet.breaks, model->pieces.at[i].until);
    return sheet;
}

fr_grid *fr_grid_make(const fr_study *study)
{
    fr_grid *grid = FR_NEW(fr_grid, 1);
    grid->study = study;
    size_t dimensions = study->table->parameter_count, varying = 0;
    for (size_t d = 0; d < dimensions; d++)
        varying += study->least[d] < study->most[d];
    for (size_t d = 0; d < dimensions; d++)
        grid->stops[d] = fr_stops_find(study, d, (size_t)finest[varying]);
    turn *turns = order_series(study);
    double work = 0;
    for (size_t i = 0; i < study->fitted.count && work < MOST_WORK; i++) {
        const fr_fitted *fitted = turns[i].fitted;
        double share = fmin(FINEST_SERIES / (double)(i + 1) / work_of_cell(fitted), 1),
               stops = finest[varying] * pow(share, 1 / fmax((double)varying, 2));
        fr_error err;
        /* The study has made the same model, so this cannot fail. */
        fr_model *model = fr_study_model(study, fitted->series, &err);
        FR_PUSH(grid->sheets,
                make_sheet(model, grid->stops, (size_t)fmax(round(stops), coarsest[varying])));
        FR_LAST(grid->sheets).fitted = fitted;
        work += (double)FR_LAST(grid->sheets).cells.count * work_of_cell(fitted);
        fr_model_free(model);
    }
    for (size_t d = 0; d < dimensions; d++)
        fr_stops_make_set(&grid->stops[d]);
    free(turns);
    return grid;
}

void fr_grid_free(fr_grid *grid)
{
    if (!grid)
        return;
    for (size_t i = 0; i < grid->sheets.count; i++) {
        fr_sheet *sheet = &grid->sheets.at[i];
        for (size_t d = 0; d < FR_MAX_PARAMETERS; d++)
            free(sheet->axes[d].at);
        free(sheet->cells.at);
        free(sheet->data.points.at);
        free(sheet->formula_at_points);
        free(sheet->breaks.at);
    }
    for (size_t d = 0; d < FR_MAX_PARAMETERS; d++)
        free(grid->stops[d].at);
    free(grid->sheets.at);
    free(grid);
}
