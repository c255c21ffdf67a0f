/* The result of `forerun machine`: a machine file, with what its kernels would take. */
#ifndef FR_MACHINE_RESULTS_H
#define FR_MACHINE_RESULTS_H

#include "machine/kernels.h"
#include "present/result.h"

/* The problem for which the kernels are predicted. */
typedef struct {
    const fr_machine *machine;
    double size;
    uint32_t ranks;
    fr_wire wire; /* borrows its curves */
    const char *link; /* its name */
    bool lacks_link; /* neither the file nor an option gives it */
} fr_machine_question;

/* Its subject is an fr_machine_question. A page also gets the links by size, and the kernels at
 * many sizes and rank counts on each link. */
fr_describer fr_describe_machine;

/* "a latency of 2.80 us and 425 MB/s". */
fr_label fr_show_wire(const fr_wire *wire);

#endif
