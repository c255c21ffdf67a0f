/* The energy of a job's hosts, and how it divides among what their threads did.
 *
 * Sensors measure a host as a whole. What it used between two readings is shared among its working
 * threads by their time then, whether they computed or waited. */
#ifndef FR_EXPLAIN_RESOURCES_ENERGY_H
#define FR_EXPLAIN_RESOURCES_ENERGY_H
#include "explain/profile/profile.h"

typedef struct {
    bool measured; /* on at least one host */
    size_t measured_hosts, intervals;
    double joules, waiting_joules;
    unsigned parts; /* a bit for each fr_energy_counter of the hosts that lack the node's */
    double (*hosts)[FR_ENERGY_COUNT]; /* joules of each kind; NaN where it is not measured */
    double *watts; /* for each host and interval */
    fr_profile split; /* with nanojoules in the place of nanoseconds */
} fr_energy;

fr_energy fr_energy_find(const fr_account *account);
/* Such as "CPUs and memory only", or NULL if the total is of whole hosts. */
const char *fr_energy_covers(const fr_energy *energy);
void fr_energy_free(fr_energy *energy);

#endif
