/* What the two files of libforerun-noise share. */
#ifndef FR_RECORD_PRELOAD_NOISE_INJECT_H
#define FR_RECORD_PRELOAD_NOISE_INJECT_H

#include <signal.h>

#include "record/preload/loader/entry.h"

enum { FR_NOISE_SIGNAL = SIGWINCH };

#endif
