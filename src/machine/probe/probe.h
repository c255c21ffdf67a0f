/* The parts of `forerun probe`. All ranks of the job call each. What they return is a new
 * reference on rank 0, laid out as in a machine file, and NULL elsewhere. */
#ifndef FR_MACHINE_PROBE_PROBE_H
#define FR_MACHINE_PROBE_PROBE_H

#include "machine/probe/series.h"

/* links.c: between the first two of `members`, and collectives among all of them. */
json_t *fr_probe_link(fr_peers members, double budget_ns);
/* collectives.c */
json_t *fr_probe_collectives(fr_peers members, double budget_ns);

/* kernels.c. Sets this rank's time for one of them, by which hosts can be compared. */
json_t *fr_probe_kernels(fr_peers world, double budget_ns, double *sample_ns);

/* files.c. Sets `*failed` on all ranks if it fails on any, and the error on the first of those;
 * other ranks get an empty one. */
json_t *fr_probe_directory(fr_peers world, const char *directory, double budget_ns, bool *failed,
                           fr_error *err);

/* noise.c */
json_t *fr_probe_noise(fr_peers world, double budget_ns);

typedef struct {
    const char *const *directories;
    size_t directory_count;
    double budget_ns;
    void (*say)(const char *step); /* is called on rank 0 */
} fr_probe_request;

/* probe.c: the whole file. It fails as fr_probe_directory does. */
json_t *fr_probe_machine(fr_peers world, const fr_probe_request *request, bool *failed,
                         fr_error *err);

#endif
