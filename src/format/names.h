/* What a library or a program is, going by its whole name. The start of a name proves nothing:
 * libmpifx and srun2d are a user's own. Allocates nothing, so the recorder uses it too. */
#ifndef FR_FORMAT_NAMES_H
#define FR_FORMAT_NAMES_H

#include "base/common.h"

typedef enum {
    FR_LIBRARY_OTHER, /* the program, or a library that may be its user's */
    FR_LIBRARY_C, /* the C library and the loader */
    FR_LIBRARY_LANGUAGE, /* the rest of a language's runtime */
    FR_LIBRARY_SANITIZER,
    FR_LIBRARY_NUMERICAL, /* or an allocator */
    FR_LIBRARY_FILES, /* reads and writes a format for its caller */
    /* From here on, runtimes whose files, threads and locks are not the program's. */
    FR_LIBRARY_MPI,
    FR_LIBRARY_MPI_BINDING, /* for Fortran, C++ or Java */
    FR_LIBRARY_MPI_PART, /* a plug-in, a transport or a process manager */
    FR_LIBRARY_OPENMP,
    FR_LIBRARY_DRIVER,
    FR_LIBRARY_FORERUN,
} fr_library_kind;

/* A version, or the hash that a Python wheel adds to a name, is passed over. */
fr_library_kind fr_library_kind_of(const char *path);

/* Whether a list such as LD_PRELOAD's has MPI itself. */
bool fr_lists_mpi(const char *libraries_listed);

static inline bool fr_is_runtime_kind(fr_library_kind kind)
{
    return kind >= FR_LIBRARY_MPI;
}

/* Whether its code may be part of what the user runs, as a callback of PETSc's or HDF5's is. */
static inline bool fr_may_be_users_kind(fr_library_kind kind)
{
    return kind == FR_LIBRARY_OTHER || kind == FR_LIBRARY_NUMERICAL || kind == FR_LIBRARY_FILES;
}

static inline bool fr_is_mpi_interface(fr_library_kind kind)
{
    return kind == FR_LIBRARY_MPI || kind == FR_LIBRARY_MPI_BINDING;
}

typedef enum {
    FR_PROGRAM_OTHER,
    FR_PROGRAM_SHELL,
    FR_PROGRAM_STARTER, /* runs the rest of its command line, as env and numactl do */
    FR_PROGRAM_LAUNCHER, /* users start MPI jobs with it */
    FR_PROGRAM_DAEMON, /* works for a launcher, or for Forerun */
} fr_program_kind;

/* `words` is a command: its program, and either its first argument or NULL. */
fr_program_kind fr_program_kind_of(char *const *words);

/* Whether all of `name` fits one of the `patterns`, which spaces separate. In a pattern, * stands
 * for any text, # for a version such as 3.11 or for nothing, and {a,b} for a or b. */
bool fr_name_fits(const char *name, const char *patterns);

#endif
