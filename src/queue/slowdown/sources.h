/* The readers behind fr_slowdowns_parse. Each returns 0, or -1 after filling err. */
#ifndef FR_QUEUE_SLOWDOWN_SOURCES_H
#define FR_QUEUE_SLOWDOWN_SOURCES_H

#include "queue/slowdown.h"

int fr_slowdowns_parse_table(fr_slowdowns *all, const char *text, const char *path, fr_error *err);
int fr_slowdowns_parse_predictions(fr_slowdowns *all, const char *text, const char *path,
                                   fr_error *err);
int fr_slowdowns_pair_predictions(fr_slowdowns *all, fr_error *err);

/* Copies the row's texts. */
int fr_slowdowns_add(fr_slowdowns *all, fr_slowdown_row row, fr_error *err);

#endif
