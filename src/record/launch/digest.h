/* Short stand-ins for a secret and for a file, by which two can be told apart. */
#ifndef FR_RECORD_LAUNCH_DIGEST_H
#define FR_RECORD_LAUNCH_DIGEST_H

#include "base/common.h"

/* 24 bits. They depend on a key in the user's ~/.local/state/forerun, which is made on first use,
 * so that nobody else can try out passwords against them. */
uint32_t fr_secret_digest(const char *text, size_t length);
/* Of its contents; 0 if it cannot be read. */
uint64_t fr_file_digest(const char *path);

#endif
