/* Numbers as programs print them, and as spreadsheets do. Both include NaN and infinity. */
#ifndef FR_BASE_TEXT_NUMBER_H
#define FR_BASE_TEXT_NUMBER_H
#include "base/common.h"

/* The whole text, in decimal, with a point. */
bool fr_read_number(const char *text, double *value);

/* With `mark`, which is '.' or ',', before the decimals. Thousands may be set apart by the other
 * of the two, by spaces or by apostrophes. */
bool fr_read_grouped_number(const char *text, char mark, double *value);

#endif
