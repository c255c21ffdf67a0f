/* Other tools' files that Forerun does not read, and what to give it in their place. */
#ifndef FR_BASE_UNREAD_FORMATS_H
#define FR_BASE_UNREAD_FORMATS_H

#include "base/error.h"

/* Fails, and names the format, if the path is such a file or a folder that holds one. Ask about a
 * folder only once nothing else in it could be read. */
int fr_refuse_unread_format(const char *path, fr_error *err);

#endif
