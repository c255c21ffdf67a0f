/* Output at its full cost: gathering, formatting, compressing and writing, and the waiting that
 * these cause. Fix: it is written a tenth as often, or if it is written only once, in binary. */
#include <math.h>

#include "explain/findings/files/output_code.h"
#include "explain/findings/files/search.h"

#define KEPT 0.1
/* Outputs are told apart by other work between them: this part of the output's own time at least. */
#define LEAST_WORK_BETWEEN 0.1
/* With less between most writes, they are one stream. */
#define LEAST_GAP_NS (200.0 * FR_US)
/* A thread with this share of its time outside its open files does its real work there, so that what
 * it computes between two writes is for them. */
#define WORKS_ELSEWHERE 0.2
/* With less, binary output is not worth a sentence. */
#define NOTABLE_TEXT 0.2

#define WRITTEN \
    "{files} {one_file?is|are} written {count} times, {bytes} in all, by {call}. That takes " \
    "{time_s}"
#define LESS_OFTEN "If you can do with less, write it a tenth as often."
static const fr_fault frequent_text = {
    .symptom = WRITTEN ", {formatting_share} of it for formatting.",
    .remedies = {{FR_CHANGE_INPUT, LESS_OFTEN},
                 {FR_CHANGE_INPUT, "Writing it in binary instead would save about {binary_saves}."}}};
static const fr_fault frequent_output = {.symptom = WRITTEN ".",
                                         .remedies = {{FR_CHANGE_INPUT, LESS_OFTEN}}};
static const fr_fault large_text = {
    .symptom = "{files} {one_file?is|are} written as text, {bytes} in all, by {call}. That takes "
               "{time_s}, {formatting_share} of it for formatting.",
    .remedies = {{FR_CHANGE_INPUT, "Write it in a binary format."}}};

typedef struct {
    fr_search *search;
    fr_output_code code;
    uint32_t pattern, location; /* that gets the most bytes, and the thread that writes most of those */
    uint32_t site;
    double bytes;
    /* For each event. */
    bool *is_output_call;
    bool *is_enclosed; /* its burst lies between two writes to a file that is open for just those */
    bool trusts_enclosed;
} output;

static bool is_write(const fr_file_access *access)
{
    return access->op.action == FR_FILE_WRITE && !(access->op.flags & FR_FILE_INNER);
}

/* Returns false if nothing is written. */
static bool find_main_output(output *out)
{
    enum { PATTERNS, LOCATIONS, SITES };
    const fr_trace *trace = out->search->trace;
    FR_SCOPED(fr_tally) bytes = {0};
    for (const fr_file_access *access = NULL; (access = fr_next_access(trace, access));) {
        if (!is_write(access) || !access->op.bytes)
            continue;
        fr_tally_add(&bytes, PATTERNS, fr_pattern_of_file(trace, access->op.file),
                     (double)access->op.bytes);
        out->bytes += (double)access->op.bytes;
    }
    if (!bytes.cells.count)
        return false;
    out->pattern = fr_tally_largest(&bytes, PATTERNS)->column;
    for (const fr_file_access *access = NULL; (access = fr_next_access(trace, access));) {
        if (!is_write(access) || fr_pattern_of_file(trace, access->op.file) != out->pattern)
            continue;
        fr_tally_add(&bytes, LOCATIONS, fr_pool_of(trace, access->event)->location,
                     (double)access->op.bytes);
        fr_tally_add(&bytes, SITES, access->site, (double)access->op.bytes + (double)access->ns);
    }
    out->location = fr_tally_largest(&bytes, LOCATIONS)->column;
    out->site = fr_tally_largest(&bytes, SITES)->column;
    return true;
}

/* Marks the calls, and the bursts that may be formatting though no sample says so. Returns how often
 * the main thread of the output opens its files. */
static uint32_t mark_events(output *out)
{
    const fr_trace *trace = out->search->trace;
    FR_AUTO bool *is_written = FR_NEW(bool, fr_trace_source(trace)->files.count);
    FR_EACH (access, fr_file_accesses(trace))
        is_written[access->op.file] |= is_write(access);
    uint32_t opens = 0;
    const fr_file_access *last = NULL;
    for (const fr_file_access *access = NULL; (access = fr_next_access(trace, access));) {
        if (!access->is_call || !is_written[access->op.file] || access->op.action == FR_FILE_READ)
            continue;
        out->is_output_call[access->event] = true;
        if (fr_pattern_of_file(trace, access->op.file) != out->pattern)
            continue;
        opens += access->op.action == FR_FILE_OPEN && !access->op.error &&
                 fr_pool_of(trace, access->event)->location == out->location;
        out->is_enclosed[access->event] =
            last && last->event + 1 == access->event && last->op.file == access->op.file &&
            last->op.action != FR_FILE_CLOSE && access->op.action != FR_FILE_OPEN &&
            access->op.action != FR_FILE_LOOKUP;
        last = access;
    }
    for (uint32_t event = 0; event < fr_event_count(trace); event++) {
        const fr_pool *pool = fr_pool_of(trace, event);
        out->is_output_call[event] |= out->code.sites[pool->site] && fr_is_mpi_class(pool->class) &&
                                      pool->class > FR_CLASS_FINALIZE;
        out->is_enclosed[event] &= opens >= FR_LEAST_OUTPUTS;
    }
    return opens;
}

static bool works_elsewhere(const output *out)
{
    const fr_trace *trace = out->search->trace;
    const fr_location *location = fr_location_at(trace, out->location);
    double ns[2] = {0, 0};
    for (uint32_t event = location->first_event; event < location->end_event; event++)
        ns[out->is_enclosed[event]] += (double)fr_unpreempted_ns(trace, event);
    return ns[false] >= WORKS_ELSEWHERE * (ns[false] + ns[true]);
}

static double share_of(const output *out, uint32_t event)
{
    return out->is_enclosed[event] && out->trusts_enclosed
               ? 1
               : out->code.pools[fr_pool_id(out->search->trace, event)].all;
}

/* The writes of one output have little other work between them. So outputs are counted by the gaps
 * that are at least half as long as the one in the middle of all that work. */
static double count_outputs(const output *out)
{
    const fr_trace *trace = out->search->trace;
    FR_AUTO FR_VEC(double) gaps_ns = {0};
    double work_ns = 0, output_ns = 0, count = 1;
    uint32_t last = FR_NONE;
    for (const fr_file_access *access = NULL; (access = fr_next_access(trace, access));) {
        if (!is_write(access) || fr_pattern_of_file(trace, access->op.file) != out->pattern ||
            fr_pool_of(trace, access->event)->location != out->location)
            continue;
        double gap_ns = 0;
        for (uint32_t event = last + 1; last != FR_NONE && event <= access->event; event++) {
            gap_ns += (1 - share_of(out, event)) * (double)fr_unpreempted_ns(trace, event);
            output_ns += share_of(out, event) * (double)fr_unpreempted_ns(trace, event);
        }
        output_ns += (double)access->ns;
        work_ns += gap_ns;
        FR_PUSH(gaps_ns, gap_ns);
        last = access->event;
    }
    if (work_ns <= LEAST_WORK_BETWEEN * output_ns)
        return 1;
    FR_SORT(gaps_ns, fr_by_number);
    size_t middle = 0;
    for (double sum_ns = gaps_ns.at[0]; sum_ns < work_ns / 2 && middle + 1 < gaps_ns.count;)
        sum_ns += gaps_ns.at[++middle];
    if (gaps_ns.at[middle] < LEAST_GAP_NS)
        return 1;
    FR_EACH (gap_ns, gaps_ns)
        count += *gap_ns >= gaps_ns.at[middle] / 2;
    return count;
}

/* Takes the share `cut` out of the output, or with `text_only` out of its formatting. */
static void cut_output(const output *out, fr_finding *candidate, const fr_location *location,
                       double cut, bool text_only)
{
    const fr_trace *trace = out->search->trace;
    fr_evidence *evidence = &candidate->evidence;
    double computing_ns = 0, text_ns = 0, calls_ns = 0, unsure_ns = 0;
    for (uint32_t event = location->first_event + 1; event < location->end_event; event++) {
        double share = share_of(out, event), text = out->code.pools[fr_pool_id(trace, event)].text;
        if (share <= 0 && !out->is_enclosed[event] && !out->is_output_call[event])
            continue;
        double ns = (double)fr_unpreempted_ns(trace, event),
               call_ns = out->is_output_call[event]
                             ? (double)(fr_own_ns(trace, event) - fr_core_wait_ns(trace, event))
                             : 0;
        computing_ns += share * ns;
        text_ns += text * ns;
        calls_ns += call_ns;
        fr_fix(candidate, FR_EDIT_BURST, event, -llround(cut * (text_only ? text : share) * ns));
        if (text_only)
            continue;
        fr_fix(candidate, FR_EDIT_OWN, event, -llround(cut * call_ns));
        unsure_ns += out->is_enclosed[event] ? (1 - share) * ns : 0;
        if (out->is_enclosed[event])
            fr_fix_further(candidate, FR_EDIT_BURST, event, -llround(cut * (1 - share) * ns));
    }
    if (computing_ns + calls_ns > 0)
        fr_involve(candidate, location->rank);
    candidate->estimate_ns += cut * (text_only ? text_ns : computing_ns + calls_ns + unsure_ns);
    evidence->computing_ns += computing_ns;
    /* Ranks mostly write side by side. Processes without MPI may follow each other. */
    bool adds_up = !fr_trace_source(trace)->mpi && location == fr_main_location(trace, location->process);
    if (adds_up || computing_ns + calls_ns > evidence->ns) {
        evidence->ns = (adds_up ? evidence->ns : 0) + computing_ns + calls_ns;
        evidence->base = (adds_up ? evidence->base : 0) + text_ns;
    }
}

/* So that one rank's formatting does not come back as serial or uneven work. */
static void take_work(const output *out)
{
    for (uint32_t event = 0; event < fr_event_count(out->search->trace); event++)
        if (share_of(out, event) > 0)
            fr_add_work(out->search, event,
                        -llround(share_of(out, event) * (double)fr_work_ns(out->search, event)));
}

static void conclude(const output *out, fr_finding *candidate, double count)
{
    const fr_trace *trace = out->search->trace;
    const fr_file_pattern *pattern = fr_file_pattern_at(trace, out->pattern);
    fr_evidence *evidence = &candidate->evidence;
    candidate->fault = count < FR_LEAST_OUTPUTS                          ? &large_text
                       : evidence->base > NOTABLE_TEXT * evidence->ns ? &frequent_text
                                                                      : &frequent_output;
    candidate->path = fr_copy_text(pattern->path);
    evidence->file = pattern->file;
    evidence->count = count;
    evidence->bytes = out->bytes;
    evidence->writes = true;
    evidence->is_repeated_output = count >= FR_LEAST_OUTPUTS;
    fr_blame_call(trace, candidate, out->site);
}

void fr_find_output(fr_search *search)
{
    const fr_trace *trace = search->trace;
    output out = {.search = search};
    if (!find_main_output(&out))
        return;
    out.code = fr_output_code_find(trace);
    out.is_output_call = FR_NEW(bool, fr_event_count(trace));
    out.is_enclosed = FR_NEW(bool, fr_event_count(trace));
    uint32_t opens = mark_events(&out), id = fr_candidate_for(search, 0, FR_PLACE_UNKNOWN);
    out.trusts_enclosed = works_elsewhere(&out);
    double count = count_outputs(&out);
    /* One output may be many files, but a file that is opened for it is not written twice. */
    count = opens >= FR_LEAST_OUTPUTS ? fmin(count, opens) : count;
    bool is_once = count < FR_LEAST_OUTPUTS;
    fr_finding *candidate = &search->candidates.at[id];
    FR_EACH (location, fr_locations(trace))
        cut_output(&out, candidate, location, 1 - (is_once ? KEPT : fmax(KEPT, 1 / count)), is_once);
    if (fr_is_promising(search, candidate) && candidate->evidence.ns > 0) {
        conclude(&out, candidate, count);
        if (candidate->estimate_ns > FR_LEAST_USUAL_SAVING * (double)fr_traced_ns(trace))
            take_work(&out);
    }
    fr_output_code_free(&out.code);
    FR_FREE(out.is_output_call, out.is_enclosed);
}
