/* Measurements read from text, and shown as text. */
#ifndef FR_TESTS_SUPPORT_MEASURED_H
#define FR_TESTS_SUPPORT_MEASURED_H
#include "explain/scaling/runs.h"

const char *file_of(const void *bytes, size_t size);
/* "p,n; region|metric|unit 2,10=3 4,10=5; ...", then " NOTE " before each note; or "ERROR " and the
 * message. Paths are cut to "F". The caller frees it. */
char *show_inputs(const char *const *paths, size_t count, fr_columns columns);
/* The same for files with these texts. */
char *show_texts(const char *const *texts, size_t count, fr_columns columns);
#define SHOW(...) \
    show_texts((const char *const[]){__VA_ARGS__}, \
               sizeof((const char *const[]){__VA_ARGS__}) / sizeof(char *), (fr_columns){0})
/* Frees the text. */
void assert_has(char *text, const char *part);

#endif
