/* What the two files of libforerun-noise share. */
#ifndef FR_NOISE_INJECT_H
#define FR_NOISE_INJECT_H

#include <signal.h>

#include "record/preload/loader/entry.h"

enum { FR_NOISE_SIGNAL = SIGWINCH };

#endif
