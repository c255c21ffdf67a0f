/* What a function of another tool's trace does, as far as its name tells. */
#ifndef FR_TRACE_READ_CLASSES_H
#define FR_TRACE_READ_CLASSES_H
#include "format/event.h"

/* As a class: no call, but the program's own code. */
enum { FR_NO_CALL = FR_CLASS_COUNT };

/* Of MPI, OpenMP's locks and POSIX threads; FR_NO_CALL for any other name. */
unsigned fr_class_of_name(const char *name);
/* Whether the C library has a file function of that name. */
bool fr_is_file_function(const char *name);

#endif
