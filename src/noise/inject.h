/* What the two files of libforerun-noise share. */
#ifndef FR_NOISE_INJECT_H
#define FR_NOISE_INJECT_H

#include <dlfcn.h>
#include <signal.h>

enum { FR_NOISE_SIGNAL = SIGWINCH };

#define FR_NOISE_EXPORT __attribute__((visibility("default")))

/* Declares `real`, the function that this library's stands in front of. */
#define FR_FIND_REAL(name) \
    static void *_Atomic address; \
    if (!address) \
        address = dlsym(RTLD_NEXT, #name); \
    __typeof__(name) *real; \
    *(void **)&real = address

#endif
