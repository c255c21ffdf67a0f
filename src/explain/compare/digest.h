/* What a comparison keeps of one run, so that any number of them fit into memory. */
#ifndef FR_EXPLAIN_COMPARE_DIGEST_H
#define FR_EXPLAIN_COMPARE_DIGEST_H
#include "explain/profile/profile.h"

/* In the order in which a label states them. */
typedef enum {
    FR_TRAIT_PARAMETER,
    FR_TRAIT_RANKS,
    FR_TRAIT_HOSTS,
    FR_TRAIT_WRITES_TO,
    /* These are stated only if they tell further runs apart. */
    FR_TRAIT_READS_FROM,
    FR_TRAIT_MPI,
    FR_TRAIT_PROGRAM,
    FR_TRAIT_ARGUMENT,
    FR_TRAIT_BUILD,
    FR_TRAIT_NAME,
    FR_TRAIT_KINDS
} fr_trait_kind;

/* Something in which runs can differ. Its texts are printable. */
typedef struct {
    fr_trait_kind kind;
    char *name, *value;
} fr_trait;

/* Ways to divide the time. Each of the first two covers all of it. */
typedef enum { FR_BY_ACTIVITY, FR_BY_FUNCTION, FR_BY_WAIT, FR_BY_FILE, FR_BREAKDOWNS } fr_breakdown;

typedef struct {
    fr_breakdown breakdown;
    char *name;
    double ns; /* of a mean thread */
} fr_portion;

typedef struct {
    const char *path; /* borrowed */
    char *command;
    double runtime_ns;
    uint32_t exit_status; /* of the command; 0 if that is unknown */
    bool complete, has_files;
    FR_VEC(fr_trait) traits;
    FR_VEC(fr_portion) portions;
} fr_digest;

fr_digest fr_digest_make(const fr_trace *trace, const char *path);
/* Takes over the texts. */
void fr_digest_add_trait(fr_digest *digest, fr_trait_kind kind, char *name, char *value);
void fr_digest_free(fr_digest *digest);

#endif
