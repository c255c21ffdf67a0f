/* The graph that each runtime runs: a one-dimensional stencil of three points, in two rows of
 * cells.
 *
 * bench-tasks-NAME WORKERS TURNS STEPS ... prints the seconds of each (TURNS, STEPS) pair, from the
 * first task's creation to the last one's end. Each peer is a program of its own, since two OpenMP
 * runtimes cannot share a process, and idle workers would disturb the others. */
#ifndef FR_BENCH_TASKS_PEER_H
#define FR_BENCH_TASKS_PEER_H

#include <stdint.h>

enum { WIDTH = 16 };

typedef struct {
    _Alignas(64) uint64_t value;
} cell;

extern cell cells[2][WIDTH];
extern long turns;

/* The body of a task. At the ends of the row, the cell stands in for the neighbour that it lacks.
 */
void peer_work(const cell *left, const cell *middle, const cell *right, cell *result);

void peer_start(int workers);
void peer_run(long steps);
void peer_stop(void);

#endif
