/* Reads quantities that users type. Each function returns false if the text is none. */
#ifndef FR_BASE_TEXT_QUANTITY_H
#define FR_BASE_TEXT_QUANTITY_H

#include "base/common.h"

/* "300kB", "2 GiB", "1.5g", "4096". Letter case does not matter. */
bool fr_parse_bytes(const char *text, double *bytes);
/* "10s", "250ms", "1.5min", "2h"; a bare number is seconds. */
bool fr_parse_time(const char *text, double *ns);
/* The same, where a bare number other than 0 is more likely a slip than seconds. */
bool fr_parse_time_with_unit(const char *text, double *ns);
/* "100Hz", "2.5 kHz", "10/s"; a bare number is hertz. */
bool fr_parse_rate(const char *text, double *hz);
/* "10GB/s", "2 GiB/s", "100Gbit/s", "100Gb/s", "100Gbps". A small b stands for bits. */
bool fr_parse_bandwidth(const char *text, double *bytes_per_s);

#endif
