/* The parts of a queue's result. */
#ifndef FR_QUEUE_RESULTS_PARTS_H
#define FR_QUEUE_RESULTS_PARTS_H

#include "queue/results/results.h"

/* People read a result by topic, while its JSON has an object for each scenario. */
typedef struct {
    const fr_queue_study *study;
    fr_fields out, of[FR_PLACEMENTS];
} fr_queue_view;

/* "45 s", "12 min", "3.5 h", "4.2 d". */
fr_formatter fr_show_wait;
/* "+3.5%", "-12%". */
fr_formatter fr_show_gain;

static inline fr_value fr_queue_wait(double seconds)
{
    return fr_real(seconds, fr_show_wait);
}

/* A row of a table that compares the scenarios. It begins with the placement, and its fields go
 * into the JSON of `place`. */
fr_fields fr_queue_add_row(const fr_queue_view *view, fr_rows *table, size_t scenario,
                           fr_fields place);

/* groups.c: all jobs, and the sections on sizes, on windows, and on users or applications. */
void fr_queue_describe_overall(const fr_queue_view *view);
void fr_queue_describe_sizes(const fr_queue_view *view);
void fr_queue_describe_windows(const fr_queue_view *view);
void fr_queue_describe_names(const fr_queue_view *view, fr_queue_grouping by);

/* verdict.c */
void fr_queue_say_verdict(fr_sentences list, const fr_queue_study *study);
void fr_queue_say_break_even(fr_sentences list, const fr_break_even *found);

/* notes.c: what was dropped, changed or assumed. */
void fr_queue_say_notes(fr_sentences notes, const fr_queue_study *study);

#endif
