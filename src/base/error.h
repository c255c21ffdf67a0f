/* The text of a failure, for the caller to show. */
#ifndef FR_BASE_ERROR_H
#define FR_BASE_ERROR_H

#include "base/common.h"

typedef struct {
    char text[1024];
} fr_error;

/* Fills err, which says what failed, where, and what to do next. Returns -1. */
int fr_fail(fr_error *err, const char *format, ...) FR_PRINTF(2, 3);

#endif
