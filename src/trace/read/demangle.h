/* Function names as programmers write them. */
#ifndef FR_TRACE_READ_DEMANGLE_H
#define FR_TRACE_READ_DEMANGLE_H

/* Demangles C++ and Fortran, and drops parameters, return types and the compiler's suffixes, so
 * that overloads and clones share a name. The caller frees the result. */
char *fr_demangle(const char *symbol);
/* Fortran's compilers write name_, and Intel's module_mp_name_, which are valid names in C too. So
 * this returns NULL if the name has another form, or its source `file` is known and no Fortran. */
char *fr_fortran_name(const char *name, const char *file);

#endif
