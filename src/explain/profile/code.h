/* What kind of work the sampled time was, for each function, each library and the job. */
#ifndef FR_EXPLAIN_PROFILE_CODE_H
#define FR_EXPLAIN_PROFILE_CODE_H

#include "explain/profile/imports.h"

/* Where the interpreter runs a loop, its own loop over the bytecode has this part of its time at
 * least. A long sort or a parser leaves that none. */
#define FR_BYTECODE_PART 0.08

typedef struct {
    double ns; /* all of it */
    double instruction_ns[FR_INSTRUCTION_COUNT]; /* of native user code */
    double vector_bit_ns; /* the vector arithmetic's time, times its width */
    double python_ns, bytecode_ns; /* in the interpreter; the first includes the second */
    double system_ns, fault_ns; /* the first includes the second */
    double counts[FR_HARDWARE_COUNTERS];
} fr_code_mix;

void fr_code_mix_add(fr_code_mix *sum, const fr_code_mix *part, double weight);
/* The time whose instructions are known. */
double fr_decoded_ns(const fr_code_mix *mix);

typedef enum { FR_BOUND_UNKNOWN, FR_BOUND_BY_CORE, FR_BOUND_BY_MEMORY } fr_bound;
/* Unknown without hardware counters. */
fr_bound fr_bound_of(const fr_code_mix *mix);

typedef struct {
    fr_code_mix job;
    fr_map function_ids; /* by name: + 1 */
    FR_VEC(fr_code_mix) functions;
    fr_index library_names; /* a file's last part, or a package of Python's */
    FR_VEC(fr_code_mix) libraries; /* for each */
    fr_imports imports;
    uint32_t vector_bits; /* the widest that all hosts have; 0 if unknown */
} fr_code_profile;

fr_code_profile fr_code_profile_make(const fr_trace *trace);
/* All zeros for a function that was not sampled. */
const fr_code_mix *fr_mix_of_function(const fr_code_profile *profile, uint32_t name);
void fr_code_profile_free(fr_code_profile *profile);

uint32_t fr_common_vector_bits(const fr_source *source);

#endif
