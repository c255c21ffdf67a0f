/* A study's estimates on a grid of its parameters, as plain data for a view to draw. */
#ifndef FR_FIT_MODEL_GRID_H
#define FR_FIT_MODEL_GRID_H
#include "fit/model/stops.h"

typedef struct {
    fr_estimate estimate;
    double formula; /* the printed one's value */
} fr_cell;

typedef struct {
    const fr_fitted *fitted;
    fr_stops axes[FR_MAX_PARAMETERS]; /* ascending; some or all of the grid's stops */
    FR_VEC(fr_cell) cells; /* the first parameter changes fastest */
    fr_data data;
    double *formula_at_points;
    fr_stops breaks; /* where each piece of the formula but the last ends */
} fr_sheet;

typedef struct {
    const fr_study *study;
    fr_stops stops[FR_MAX_PARAMETERS]; /* ascending */
    /* The costliest regions first, and on the finest grids. Those past a limit of work have none.
     */
    FR_VEC(fr_sheet) sheets;
} fr_grid;

/* Borrows the study. It has a sheet at least. */
fr_grid *fr_grid_make(const fr_study *study);
void fr_grid_free(fr_grid *grid);

#endif
