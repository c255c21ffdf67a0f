/* A machine file as text and as JSON, with what its kernels would take. */
#ifndef FR_MACHINE_RESULTS_RESULTS_H
#define FR_MACHINE_RESULTS_RESULTS_H

#include "machine/kernels.h"
#include "present/json.h"

/* The problem for which the kernels are predicted. */
typedef struct {
    const fr_machine *machine;
    double size;
    uint32_t ranks;
    fr_wire wire; /* borrows its curves */
    const char *link; /* its name */
} fr_machine_question;

/* "a latency of 2.80 us and 425 MB/s". */
fr_label fr_show_wire(const fr_wire *wire);

void fr_view_machine(const fr_machine_question *question, FILE *out);
/* machine_json.c. With `has_grid`, it has the kernels at many sizes and rank counts on each link,
 * and the links and file systems by size. */
json_t *fr_machine_json(const fr_machine_question *question, bool has_grid);

#endif
