/* Function names as programmers write them. */
#ifndef FR_TRACE_READ_DEMANGLE_H
#define FR_TRACE_READ_DEMANGLE_H

/* Demangles C++ and Fortran, and drops parameters, return types and the compiler's suffixes, so
 * that overloads and clones share a name. The caller frees the result. */
char *fr_demangle(const char *symbol);

#endif
