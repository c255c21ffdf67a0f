/* What the path of a Python file or extension says about it. */
#ifndef FR_TRACE_PYTHON_H
#define FR_TRACE_PYTHON_H

#include "base/text/units.h"

#define FR_STANDARD_LIBRARY "Python's library"

/* The installed package that the file or folder belongs to, such as "numpy"; FR_STANDARD_LIBRARY;
 * or "" for any other path. */
fr_label fr_package_of(const char *path);
/* A function after its module: "heat.step", "numpy.linalg.linalg.solve". The caller frees it. */
char *fr_python_function(const char *path, const char *function);

#endif
