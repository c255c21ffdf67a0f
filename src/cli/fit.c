#include "cli/fit.h"

#include "cli/output.h"

static const fr_option options[] = {
    [FR_FIT_AT] = {"at", 0, "POINT", "Predict at a point such as p=256,n=2000. May be repeated."},
    [FR_FIT_FORMULA] = {"formula", 0, "SHAPE",
                        "Find the coefficients of a shape such as 'a + b*n^3/p'."},
    [FR_FIT_EFFICIENCY] = {"efficiency", 0, "PERCENT",
                           "Give the most ranks that keep this; 70% by default."},
    [FR_FIT_SCALING] =
        {"scaling", 0, "KIND",
         "Reckon efficiency for strong or weak scaling; by default as the times suggest."},
    [FR_FIT_RANKS] = {"ranks", 0, "NAME",
                      "The parameter that counts ranks, if it is not p, ranks, nodes or the like."},
    [FR_FIT_METRIC] = {"metric", 0, "NAME", "Fit only this metric."},
    [FR_FIT_REGION] = {"region", 0, "PATTERN", "Fit only the regions that match, such as 'MPI_*'."},
    [FR_FIT_VALUE] = {"value", 0, "COLUMN",
                      "Of a table, fit this column; by default the last. May be repeated."},
    [FR_FIT_PARAM] = {"param", 0, "COLUMN",
                      "Of a table, take this column as a parameter; by default all other numbers. "
                      "May be repeated."},
    [FR_FIT_ENCODING] = FR_ENCODING_OPTION,
    [FR_FIT_TOP] = {"top", 0, "N", "Show the N costliest regions; 15 by default."},
    [FR_FIT_HTML] = {"html", 0, "FILE",
                     "Also write the formulas and their charts as one interactive file."},
    [FR_FIT_FORCE] = {"force", 0, NULL, FR_FORCE_HELP},
    [FR_FIT_JSON] = {"json", 0, NULL, "Print JSON."},
    {0},
};

const fr_command fr_command_fit = {"fit",
                                   "INPUT...",
                                   "Fit scaling formulas, and predict larger runs. An input is a "
                                   "run, a sweep's folder, CSV, or a file of Extra-P, OSU or IMB.",
                                   options,
                                   1,
                                   SIZE_MAX,
                                   false,
                                   fr_run_helper};
