/* The collector's file in the run, and the clock that its events are stated in. */
#ifndef FR_RECORD_COLLECTOR_OUTPUT_H
#define FR_RECORD_COLLECTOR_OUTPUT_H

#include "base/containers/index.h"
#include "format/record.h"
#include "record/collector/budget.h"
#include "record/collector/gaps.h"
#include "record/collector/meter.h"
#include "record/collector/rate.h"
#include "record/collector/settings.h"
#include "record/collector/totals.h"

typedef struct {
    uint32_t process;
    fr_totals *totals;
} fr_process_totals;

typedef struct {
    const char *run;
    uint64_t key;
    fr_chunk_writer *writer; /* NULL until there is something to record */
    int failure; /* errno of the first write that failed */
    fr_bytes records; /* for the next flush */
    uint32_t serial, process_count;
    fr_index names, sites, scopes, groups;

    fr_gaps gaps;
    fr_known_settings settings;
    fr_catalog catalog;
    fr_sample_rate rate;
    fr_meter *meter; /* NULL until the file is open */
    unsigned numa_nodes;
    int64_t load_due_ns;
    fr_budget budget;
    FR_VEC(fr_process_totals) totals; /* also of the processes that have ended */
    uint64_t job; /* the MPI job that last began here, and how many of its ranks have */
    uint32_t local_ranks;

    bool has_clock;
    int64_t wall_offset_ns; /* wall-clock time less event time */
    int64_t first_ticks, first_ns, now_ticks, now_ns;
    uint64_t ns_per_tick; /* with 48 bits after the point */
} fr_collector_output;

void fr_output_init(fr_collector_output *output, const char *run, uint64_t key);
/* Creates the file if that has not been done. After a failure, what is written is discarded. */
void fr_output_open(fr_collector_output *output);

static inline void fr_output_gap(fr_collector_output *output, fr_gap gap, const char *detail)
{
    fr_gaps_add(&output->gaps, &output->records, gap, detail);
}

/* Reads the clocks. Only ticks from before this moment can be converted. */
void fr_output_read_clocks(fr_collector_output *output);

static inline int64_t fr_output_length_ns(const fr_collector_output *output, int64_t ticks)
{
    return (int64_t)((__int128)ticks * (int64_t)output->ns_per_tick >> 48);
}

static inline int64_t fr_output_counter_ns(const fr_collector_output *output, int64_t ticks)
{
    return output->first_ns +
           fr_output_length_ns(output, fr_clamp(ticks, 0, output->now_ticks) - output->first_ticks);
}

/* These define the thing in the file the first time, and return its id. */
uint32_t fr_output_name(fr_collector_output *output, const char *name);
uint32_t fr_output_site(fr_collector_output *output, const char *callee, unsigned class,
                        const uint32_t *places, size_t place_count);
/* `members` are ascending. */
void fr_output_scope(fr_collector_output *output, uint64_t scope, const uint32_t *members,
                     size_t count);

/* Writes the records so far. Must precede any chunk of events that refers to them. */
void fr_output_write_records(fr_collector_output *output);
/* A rank of a job of `size` ranks has begun, which gives this host more of the budget. */
void fr_output_add_rank(fr_collector_output *output, uint64_t job, uint32_t size);
void fr_output_keep_budget(fr_collector_output *output);
/* Hands everything to the kernel. The totals, which are rewritten whole, only on request. */
void fr_output_flush(fr_collector_output *output, bool with_totals);
/* Marks the file as finished and releases everything. `failure` stays readable. */
void fr_output_close(fr_collector_output *output);

#endif
