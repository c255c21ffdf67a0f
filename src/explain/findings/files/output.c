/* Output at its full cost: gathering, formatting, compressing and writing, and the waiting that
 * these cause. Fix: it is written a tenth as often, or if it is written only once, in binary. */
#include <math.h>

#include "explain/findings/files/output_code.h"
#include "explain/findings/files/printing.h"
#include "explain/findings/files/search.h"

#define KEPT 0.1
/* Outputs are told apart by other work between them: this part of the output's own time at least.
 */
#define LEAST_WORK_BETWEEN 0.02
/* With less between most writes, they are one stream. */
#define LEAST_GAP_NS (200.0 * FR_US)
/* A thread with this share of its time between closing one file and opening the next does its real
 * work there, so that what it computes between two writes is for them. */
#define WORKS_ELSEWHERE 0.05
/* A smaller share of the time or the bytes is not worth a mention. */
#define NOTABLE 0.2

#define WRITTEN \
    "{files} {one_file?is|are} written {count} times, {bytes} in all, by {call}. That takes " \
    "{time_s}"
#define LESS_OFTEN "If you can do with less, write it a tenth as often."
static const fr_fault frequent_text = {
    .symptom = WRITTEN ", {formatting_share} of it for formatting.",
    .remedies = {
        {FR_CHANGE_INPUT, LESS_OFTEN},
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
    uint32_t pattern,
        location; /* that gets the most bytes, and the thread that writes most of those */
    uint32_t site;
    bool is_piped; /* a helper writes it, so its writes are no events */
    /* For each event. */
    bool *is_output_call;
    bool *is_enclosed; /* its burst lies between two writes to a file that is open for just those */
    bool trusts_enclosed;
} output;

static bool is_write(const fr_file_access *access)
{
    return access->op.action == FR_FILE_WRITE && !(access->op.flags & FR_FILE_INNER) &&
           access->coverage != FR_TOTAL;
}

/* A rank's helper, such as a gzip that it pipes into, writes for its main thread. */
static uint32_t writer_of(const fr_trace *trace, const fr_file_access *access)
{
    return access->event == FR_NONE ? fr_main_location_id(trace, access->process)
                                    : fr_pool_of(trace, access->event)->location;
}

/* Returns false if nothing is written. */
static bool find_main_output(output *out)
{
    enum { PATTERNS, LOCATIONS, SITES };
    const fr_trace *trace = out->search->trace;
    FR_SCOPED(fr_tally) bytes = {0};
    FR_EACH (access, fr_file_accesses(trace))
        if (is_write(access) && access->op.bytes)
            fr_tally_add(&bytes, PATTERNS, fr_pattern_of_file(trace, access->op.file),
                         (double)access->op.bytes);
    if (!bytes.cells.count)
        return false;
    out->pattern = fr_tally_largest(&bytes, PATTERNS)->column;
    out->is_piped = true;
    FR_EACH (access, fr_file_accesses(trace)) {
        if (!is_write(access) || fr_pattern_of_file(trace, access->op.file) != out->pattern)
            continue;
        out->is_piped &= access->event == FR_NONE;
        fr_tally_add(&bytes, LOCATIONS, writer_of(trace, access), (double)access->op.bytes);
        fr_tally_add(&bytes, SITES, access->site, (double)access->op.bytes + (double)access->ns);
    }
    out->location = fr_tally_largest(&bytes, LOCATIONS)->column;
    out->site = fr_tally_largest(&bytes, SITES)->column;
    return true;
}

/* Marks the calls, and the bursts that may be formatting though no sample says so. Returns how
 * often the main thread of the output opens its files. */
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
    double enclosed_ns = 0, between_ns = 0, since_ns = 0;
    for (uint32_t event = location->first_event; event < location->end_event; event++) {
        double ns = (double)fr_unpreempted_ns(trace, event);
        if (out->is_enclosed[event]) {
            between_ns += enclosed_ns > 0 ? since_ns : 0;
            enclosed_ns += ns;
        }
        since_ns = out->is_enclosed[event] ? 0 : since_ns + ns;
    }
    return between_ns >= WORKS_ELSEWHERE * (between_ns + enclosed_ns);
}

/* What is printed is formatted by the same code. */
static void leave_out_printing(output *out)
{
    const fr_printing *printing = out->search->printing;
    for (size_t i = 0; i < fr_pool_count(out->search->trace) && printing; i++) {
        fr_output_share *share = &out->code.pools[i];
        share->all = fmaxf(share->all - printing->shares[i], 0);
        share->text = fmaxf(share->text - printing->shares[i], 0);
    }
}

static double share_of(const output *out, uint32_t event)
{
    return out->is_enclosed[event] && out->trusts_enclosed
               ? 1
               : out->code.pools[fr_pool_id(out->search->trace, event)].all;
}

/* The main thread's writes of the output, or for a piped one its calls that gather it. */
static fr_ids find_marks(const output *out)
{
    const fr_trace *trace = out->search->trace;
    const fr_location *location = fr_location_at(trace, out->location);
    fr_ids events = {0};
    for (uint32_t event = location->first_event; event < location->end_event && out->is_piped;
         event++)
        if (out->is_output_call[event] && fr_is_mpi_class(fr_pool_of(trace, event)->class))
            FR_PUSH(events, event);
    for (const fr_file_access *access = NULL; (access = fr_next_access(trace, access));)
        if (is_write(access) && fr_pattern_of_file(trace, access->op.file) == out->pattern &&
            writer_of(trace, access) == out->location)
            FR_PUSH(events, access->event);
    return events;
}

/* The writes of one output have little other work between them. So outputs are counted by the gaps
 * that are at least half as long as the one in the middle of all that work. */
static double count_outputs(const output *out)
{
    const fr_trace *trace = out->search->trace;
    FR_AUTO fr_ids marks = find_marks(out);
    FR_AUTO FR_VEC(double) gaps_ns = {0};
    double work_ns = 0, output_ns = 0, count = 1;
    for (size_t i = 1; i < marks.count; i++) {
        double gap_ns = 0;
        for (uint32_t event = marks.at[i - 1] + 1; event <= marks.at[i]; event++) {
            double ns = (double)fr_unpreempted_ns(trace, event),
                   share = out->is_enclosed[event] ? 1 : share_of(out, event);
            gap_ns += (1 - share) * ns;
            output_ns += share * ns;
        }
        work_ns += gap_ns;
        FR_PUSH(gaps_ns, gap_ns);
    }
    if (!gaps_ns.count || work_ns <= LEAST_WORK_BETWEEN * output_ns)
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
    bool adds_up =
        !fr_trace_source(trace)->mpi && location == fr_main_location(trace, location->process);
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

/* The other files are mentioned only if they get a good part of the bytes. */
static void count_other_files(const output *out, fr_evidence *evidence)
{
    const fr_trace *trace = out->search->trace;
    FR_AUTO fr_map others = {0};
    double bytes[2] = {0, 0};
    FR_EACH (access, fr_file_accesses(trace)) {
        bool is_other = fr_pattern_of_file(trace, access->op.file) != out->pattern;
        bytes[is_other] += is_write(access) ? (double)access->op.bytes : 0;
        if (is_write(access) && is_other)
            fr_map_set(&others, access->op.file, 1);
    }
    bool matter = bytes[true] > NOTABLE * (bytes[false] + bytes[true]);
    evidence->other_files = matter ? (uint32_t)others.count : 0;
    evidence->bytes = bytes[false] + (matter ? bytes[true] : 0);
}

static void conclude(const output *out, fr_finding *candidate, double count)
{
    const fr_trace *trace = out->search->trace;
    const fr_file_pattern *pattern = fr_file_pattern_at(trace, out->pattern);
    fr_evidence *evidence = &candidate->evidence;
    candidate->fault = count < FR_LEAST_OUTPUTS                  ? &large_text
                       : evidence->base > NOTABLE * evidence->ns ? &frequent_text
                                                                 : &frequent_output;
    candidate->path = fr_copy_text(pattern->path);
    evidence->file = pattern->file;
    evidence->count = count;
    count_other_files(out, evidence);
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
    leave_out_printing(&out);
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
        cut_output(&out, candidate, location, 1 - (is_once ? KEPT : fmax(KEPT, 1 / count)),
                   is_once);
    if (fr_is_promising(search, candidate) && candidate->evidence.ns > 0) {
        conclude(&out, candidate, count);
        if (candidate->estimate_ns > FR_LEAST_USUAL_SAVING * (double)fr_traced_ns(trace))
            take_work(&out);
    }
    fr_output_code_free(&out.code);
    FR_FREE(out.is_output_call, out.is_enclosed);
}
