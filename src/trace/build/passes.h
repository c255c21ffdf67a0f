/* The passes over a trace whose processes have all been read. Only load.c calls them, in this
 * order. */
#ifndef FR_TRACE_BUILD_PASSES_H
#define FR_TRACE_BUILD_PASSES_H

#include "trace/build/loader.h"

/* matching.c: fills in messages and collectives, and whom pending calls wait for. */
void fr_match(fr_loader *loader);
/* alignment.c: corrects the hosts' clocks. */
void fr_align_clocks(fr_trace *trace);
/* matching.c: orders the parts of each collective, now that times are final. */
void fr_sort_parts(fr_trace *trace);
/* dataflow.c: takes the task runtime's notes out of the syncs, and adds their links. */
void fr_build_dataflow(fr_loader *loader);
/* sync.c: adds the links within processes. */
void fr_pair_syncs(fr_loader *loader);
/* unreported.c: needs the pools' sums. */
void fr_add_unreported_time(fr_trace *trace);
/* totals.c: gives each pool of the windows the weight by which its calls stand for all of their
 * site. */
void fr_weigh_windows(fr_trace *trace);
/* threads.c: marks the threads that hardly ever run, and takes their sleep and waiting out of their
 * pools; then counts the others. */
void fr_count_threads(fr_trace *trace);
/* shares.c: divides each pool's time among places, and each place's among its callers. */
void fr_share_pools(fr_loader *loader);
/* message_links.c */
void fr_link_messages(fr_loader *loader);
/* collective_links.c: also the locks of one-sided communication. */
void fr_link_collectives(fr_loader *loader);
/* core_waits.c: needs the settled dependencies. */
void fr_find_core_waits(fr_trace *trace);
/* accesses.c: groups the files by pattern. */
void fr_find_patterns(fr_trace *trace);

#endif
