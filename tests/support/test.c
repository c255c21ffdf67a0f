#include "support/test.h"

#include <ftw.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/containers/hash.h"
#include "base/containers/index.h"
#include "base/text/text.h"

static FR_VEC(struct CMUnitTest) tests;
static FR_VEC(const char *) files;
static uint64_t draws;
static char scratch[] = "/tmp/forerun-unit-XXXXXX";
static fr_index paths;

static int reseed(__attribute__((unused)) void **state)
{
    const char *seed = getenv("FORERUN_SEED");
    draws = seed ? strtoull(seed, NULL, 10) << 32 : 0;
    return 0;
}

void test_register(const char *file, const char *name, CMUnitTestFunction function)
{
    FR_PUSH(tests, (struct CMUnitTest){.name = name, .test_func = function, .setup_func = reseed});
    FR_PUSH(files, fr_text_basename(file));
}

void test_near(double value, double expected, double margin, const char *text, const char *file,
               int line)
{
    if (fabs(value - expected) <= margin)
        return;
    print_error("%s is %.9g, not %.9g within %.3g\n", text, value, expected, margin);
    _fail(file, line);
}

void assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("`%s` is not in `%s`", part, text);
}

void assert_text(char *text, const char *expected)
{
    assert_string_equal(text, expected);
    free(text);
}

uint64_t random_word(void)
{
    return fr_hash_word(fr_hash_word(fr_hash_word(1, ++draws), 2), 3);
}

uint32_t random_below(uint64_t limit)
{
    return (uint32_t)((random_word() >> 16) % limit);
}

const char *scratch_path(void)
{
    char *path = fr_format("%s/%zu", scratch, paths.count);
    uint32_t number = fr_index_add_text(&paths, path);
    free(path);
    return fr_index_key(&paths, number);
}

static int remove_entry(const char *path, __attribute__((unused)) const struct stat *status,
                        __attribute__((unused)) int type,
                        __attribute__((unused)) struct FTW *position)
{
    return remove(path);
}

int main(int argc, char **argv)
{
    setenv("TZ", "UTC0", 1);
    size_t kept = 0;
    for (size_t i = 0; i < tests.count; i++)
        if (argc < 2 || (strncmp(files.at[i], argv[1], strlen(argv[1])) == 0 &&
                         files.at[i][strlen(argv[1])] == '.'))
            tests.at[kept++] = tests.at[i];
    if (!kept || !mkdtemp(scratch))
        return 1;
    int failures = _cmocka_run_group_tests(argc < 2 ? "all" : argv[1], tests.at, kept, NULL, NULL);
    nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    return failures != 0;
}
