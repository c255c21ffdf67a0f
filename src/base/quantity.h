/* Reads quantities that users type. Each function returns false if the text is none. */
#ifndef FR_BASE_QUANTITY_H
#define FR_BASE_QUANTITY_H

#include "base/common.h"

/* "300kB", "2 GiB", "1.5g", "4096". Letter case does not matter. */
bool fr_parse_bytes(const char *text, double *bytes);
/* "10s", "250ms", "1.5min", "2h"; a bare number is seconds. */
bool fr_parse_time(const char *text, double *ns);

#endif
