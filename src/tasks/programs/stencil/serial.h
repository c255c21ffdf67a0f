/* The grid's first values, and the plain computation that the tasks are checked against. */
#ifndef FR_TASKS_PROGRAMS_STENCIL_SERIAL_H
#define FR_TASKS_PROGRAMS_STENCIL_SERIAL_H

#include <stdint.h>

/* Cells are numbered with x running fastest. */
double stencil_first_value(uint64_t cell);
/* A grid's fingerprint is the sum of these, so it needs no order, and changes with any bit. */
uint32_t stencil_fingerprint(uint64_t cell, double value);
uint32_t stencil_serial_fingerprint(int size, int steps);

#endif
