/* `FORERUN_FUZZ=TARGET fuzzer [FLAG]... corpus`, in a folder of its own: see scripts/fuzz. */
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "fuzz/targets.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const fuzz_target *target = fuzz_targets;

/* NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer's signature */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    const char *name = getenv("FORERUN_FUZZ");
    for (; target->name && (!name || strcmp(name, target->name) != 0); target++)
        if (!name)
            puts(target->name);
    if (!target->name)
        exit(name != NULL);
    mkdir("corpus", 0700);
    mkdir("scratch", 0700);
    fuzz_inputs seeds = fuzz_seeds(target);
    for (size_t i = 0; i < seeds.count; i++) {
        char *file = fr_format("seed-%zu", i);
        free(fuzz_write("corpus", file, seeds.at[i].at, seeds.at[i].count));
        free(file);
    }
    fuzz_inputs_free(&seeds);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_run(target, "scratch", data, size);
    return 0;
}
