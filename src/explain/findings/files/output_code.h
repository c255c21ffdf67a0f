/* Which of a program's computing and calls serve its output: formatting and compressing, known by
 * their libraries' functions, and all that lies under the program's own functions for writing. */
#ifndef FR_EXPLAIN_FINDINGS_FILES_OUTPUT_CODE_H
#define FR_EXPLAIN_FINDINGS_FILES_OUTPUT_CODE_H

#include "trace/trace.h"

/* Shares of a pool's bursts, less their preemption. */
typedef struct {
    float all, text; /* the second is what a binary format would not need */
    float writing; /* in the system call for what is no file, which is not recorded as a call */
    uint32_t place; /* of the program's, that causes the most of these; or FR_PLACE_UNKNOWN */
} fr_output_share;

typedef struct {
    fr_output_share *pools;
    bool *sites; /* whether its calls are made for output, as a gather is */
} fr_output_code;

fr_output_code fr_output_code_find(const fr_trace *trace);
void fr_output_code_free(fr_output_code *code);

#endif
