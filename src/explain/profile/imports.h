/* What Python's imports take, by package. */
#ifndef FR_EXPLAIN_PROFILE_IMPORTS_H
#define FR_EXPLAIN_PROFILE_IMPORTS_H

#include "trace/cells.h"

/* Its times are summed over ranks. What a package imports from another belongs to that other. */
typedef struct {
    double computing_ns, file_ns;
    uint64_t file_calls, bytes;
    bool is_used; /* its code was seen to run, or to make a call, outside any import */
} fr_import_row;

/* The first stands for the search and the program's own modules. Installed packages follow these.
 */
enum { FR_NO_PACKAGE, FR_STANDARD_PACKAGE };

typedef struct {
    const fr_source *source;
    fr_index names; /* of the packages */
    FR_VEC(fr_import_row) rows; /* for each */
    uint32_t *of_module; /* for each of the source's names that is a module: its package */
} fr_imports;

/* Has no rows if no import was seen. */
fr_imports fr_imports_find(const fr_cells *cells);
void fr_imports_free(fr_imports *imports);

typedef struct {
    bool is_import;
    bool is_unused; /* the outermost installed package that is being imported there */
    bool may_be_needed; /* that or one within it is used */
    uint32_t package; /* the innermost */
    uint32_t statement; /* the program's place that has asked for it, or FR_NONE */
} fr_import_state;

/* Of a sample. The code of the program's own modules is no import, even while they are imported. */
fr_import_state fr_import_at(const fr_imports *imports, uint32_t place, uint32_t frame);

/* Whether it is a file call of the machinery for imports. */
bool fr_is_import_call(const fr_source *source, uint32_t site);
/* The package of the file that such a call is about. */
uint32_t fr_import_of_file(const fr_imports *imports, uint32_t file);

#endif
