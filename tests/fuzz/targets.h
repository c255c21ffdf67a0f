/* Every parser that Forerun has written, behind one signature. libFuzzer and the unit test `fuzz`
 * both drive them. */
#ifndef FR_TESTS_FUZZ_TARGETS_H
#define FR_TESTS_FUZZ_TARGETS_H

#include "format/varint.h"

typedef FR_VEC(fr_bytes) fuzz_inputs;

typedef struct {
    const char *name; /* NULL ends the table */
    /* `folder` is the target's own, for files. `text` has a zero after its `size` bytes, and may be
     * changed. Returns whether the input was accepted. */
    bool (*run)(const char *folder, char *text, size_t size);
} fuzz_target;

extern const fuzz_target fuzz_targets[];

bool fuzz_run(const fuzz_target *target, const char *folder, const uint8_t *data, size_t size);
/* The files of tests/fuzz/seeds/NAME, and for `run` the samples of tests/data. */
fuzz_inputs fuzz_seeds(const fuzz_target *target);
void fuzz_inputs_free(fuzz_inputs *inputs);
/* Returns the path, which the caller frees. */
char *fuzz_write(const char *folder, const char *name, const void *data, size_t size);

/* runs.c. An input is a row of chunks without their checksums and compression, which no fuzzer
 * would get past: a byte each for the type and the process, two for the length, and the payload. */
bool fuzz_run_payloads(const char *folder, char *text, size_t size);
void fuzz_add_sample_runs(fuzz_inputs *inputs);
/* An input is an events file as it is stored. */
bool fuzz_run_file(const char *folder, char *text, size_t size);
/* Analyses, shows and replays whatever the path holds. */
bool fuzz_use_source(const char *path);

/* advice.c. An input is a site's table. */
bool fuzz_advice(const char *folder, char *text, size_t size);

#endif
