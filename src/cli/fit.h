/* The options of `forerun fit`, which a helper program carries out, since it needs LAPACK. */
#ifndef FR_CLI_FIT_H
#define FR_CLI_FIT_H
#include "cli/command.h"

typedef enum {
    FR_FIT_AT,
    FR_FIT_FORMULA,
    FR_FIT_EFFICIENCY,
    FR_FIT_SCALING,
    FR_FIT_RANKS,
    FR_FIT_METRIC,
    FR_FIT_REGION,
    FR_FIT_VALUE,
    FR_FIT_PARAM,
    FR_FIT_ENCODING,
    FR_FIT_TOP,
    FR_FIT_HTML,
    FR_FIT_FORCE,
    FR_FIT_JSON,
} fr_fit_option;

#endif
