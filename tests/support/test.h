/* What all unit tests share. */
#ifndef FR_TESTS_SUPPORT_TEST_H
#define FR_TESTS_SUPPORT_TEST_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/memory.h"

void test_register(const char *file, const char *name, CMUnitTestFunction function);

/* Defines a test. Those of one file are a group: `unit-tests GROUP` runs it. */
#define TEST(name) \
    static void name(void **state); \
    __attribute__((constructor)) static void register_##name(void) \
    { \
        test_register(__FILE__, #name, name); \
    } \
    static void name(__attribute__((unused)) void **state)

#define assert_near(value, expected, margin) \
    test_near((double)(value), (double)(expected), (double)(margin), #value, __FILE__, __LINE__)
void test_near(double value, double expected, double margin, const char *text, const char *file,
               int line);
void assert_contains(const char *text, const char *part);
/* Frees the text. */
void assert_text(char *text, const char *expected);

/* Every test starts from the same seed, which FORERUN_SEED changes. */
uint64_t random_word(void);
uint32_t random_below(uint64_t limit);

/* A path that does not exist yet, in a directory that is removed at the end. Valid until then. */
const char *scratch_path(void);

#endif
