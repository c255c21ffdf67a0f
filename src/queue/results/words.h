/* What the text and the page of a queue both say. Every char * is printable, and the caller's. */
#ifndef FR_QUEUE_RESULTS_WORDS_H
#define FR_QUEUE_RESULTS_WORDS_H

#include "base/text/units.h"
#include "queue/study.h"

/* "45 s", "12 min", "3.5 h", "4.2 d". */
fr_label fr_show_wait(double seconds);
/* "+3.5%", "-12%". */
fr_label fr_show_gain(double fraction);
/* "512", "33-64". */
fr_label fr_show_size_class(fr_size_class size);

/* The answer, in a sentence. */
char *fr_queue_verdict(const fr_queue_study *study);
/* NULL if it was not sought. */
char *fr_queue_break_even_words(const fr_queue_study *study);

typedef FR_VEC(char *) fr_queue_notes;
/* What was dropped, changed or assumed. */
fr_queue_notes fr_queue_list_notes(const fr_queue_study *study);

#endif
