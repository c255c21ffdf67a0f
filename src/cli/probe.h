/* The options of `forerun probe`, which a helper program carries out, since it needs LAPACK. */
#ifndef FR_CLI_PROBE_H
#define FR_CLI_PROBE_H

typedef enum {
    FR_PROBE_OUTPUT,
    FR_PROBE_DIR,
    FR_PROBE_TIME,
    FR_PROBE_LIBRARY,
    FR_PROBE_FORCE
} fr_probe_option;

#endif
