/* What the parts of a report's page share. web/report/model.js reads what they pack, in order. */
#ifndef FR_EXPLAIN_REPORT_PAGE_DRAFT_H
#define FR_EXPLAIN_REPORT_PAGE_DRAFT_H
#include "explain/findings/moment.h"
#include "explain/profile/bins.h"
#include "explain/report/page/page.h"

typedef struct {
    const fr_report *report;
    const fr_trace *trace;
    fr_report_page_options options;
    size_t rows; /* of a table at most; everything but the timeline is sized by this */
    fr_page page;
    fr_moment *moments; /* for each finding */
    fr_lanes lanes;
    fr_call_tree tree;
    fr_file_keys file_keys;
    fr_legs legs;
    fr_index texts; /* the page's table of them */
} fr_report_draft;

/* The number of a printable text in the page's table. */
uint32_t fr_draft_text(fr_report_draft *draft, const char *text);

/* tables.c: what the interactive parts need as JSON, beside the result. */
void fr_add_tables(fr_report_draft *draft);
/* excerpt.c: the lines around a place, with their times; or JSON's null. */
json_t *fr_excerpt_json(const fr_report_draft *draft, uint32_t place);

/* levels.c: the job over time, in no more than `room` bytes. */
void fr_pack_levels(fr_report_draft *draft, size_t room);
/* Makes the bins coarser until they fit, if they can. Releases them. */
void fr_pack_binned(fr_pack *pack, fr_binned binned, size_t value_count, size_t room);
/* Legs in order of time, whose `location` is a lane. */
void fr_pack_legs(fr_pack *pack, const fr_legs *legs);

/* detail.c: every segment, message and file operation of some lanes in a window. Returns false,
 * and leaves the pack as it was, if that takes more than `room` bytes. */
bool fr_pack_detail(fr_report_draft *draft, fr_window window, uint32_t first_lane,
                    uint32_t end_lane, size_t room);

#endif
