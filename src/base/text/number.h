/* Numbers as programs print them, which includes NaN and infinity. */
#ifndef FR_BASE_TEXT_NUMBER_H
#define FR_BASE_TEXT_NUMBER_H
#include "base/common.h"

/* The whole text, in decimal, with a point. */
bool fr_read_number(const char *text, double *value);

#endif
