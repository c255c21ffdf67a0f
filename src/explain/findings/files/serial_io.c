/* File I/O that one rank does while the others wait. Fix: all do an equal part at once. */
#include "explain/findings/files/search.h"

enum {
    SHORTEST_NS = 5000, /* shorter I/O would cost as much to share as it takes */
    LONGEST_PAUSE_NS =
        100000, /* longer work between two calls is no formatting, unless samples say so */
    LONGEST_UNSAMPLED_NS = 10000000 /* work that has no sample can be this long by chance */
};
/* Of a pattern's time: the others must wait through this share of it. */
#define MOSTLY 0.8

/* A rank's file calls with nothing but formatting between them. */
typedef struct {
    const fr_file_access *first, *last, *longest;
    int64_t ns; /* in the calls, and in the formatting */
    bool others_wait;
} io_phase;
typedef FR_VEC(io_phase) io_phases;

/* Formatting is many buffered calls, so the recorder may be what is seen of it. */
static bool is_formatting(const fr_search *search, uint32_t event)
{
    const fr_trace *trace = search->trace;
    if (fr_pool_of(trace, event - 1)->class != FR_CLASS_IO)
        return false;
    uint32_t place = fr_top_place(trace, fr_pool_of(trace, event));
    return place == FR_PLACE_RECORDER || fr_is_system_code(fr_trace_source(trace), place) ||
           (place == FR_PLACE_NOT_SAMPLED && fr_work_ns(search, event) <= LONGEST_UNSAMPLED_NS);
}

static bool continues(const fr_search *search, const io_phase *open, const fr_file_access *access)
{
    const fr_trace *trace = search->trace;
    return open->last->event + 1 == access->event && !fr_pool_of(trace, access->event)->hole &&
           (fr_work_ns(search, access->event) <= LONGEST_PAUSE_NS ||
            is_formatting(search, access->event));
}

static io_phases find_io_phases(const fr_search *search)
{
    const fr_trace *trace = search->trace;
    io_phases found = {0};
    for (const fr_file_access *access = NULL; (access = fr_next_access(trace, access));) {
        const fr_location *main = fr_main_location(trace, access->process);
        if (!access->is_call || access->op.flags & FR_FILE_COLLECTIVE ||
            access->event <= main->init_event || access->event >= main->finalize_event)
            continue;
        if (!found.count || !continues(search, &FR_LAST(found), access))
            FR_PUSH(found, (io_phase){access, access, access, 0, false});
        io_phase *open = &FR_LAST(found);
        open->ns += fr_access_ns(search, access) +
                    (access != open->first && is_formatting(search, access->event)
                         ? fr_work_ns(search, access->event)
                         : 0);
        open->longest = access->ns > open->longest->ns ? access : open->longest;
        open->last = access;
    }
    return found;
}

static void spread(fr_file_search *in, const io_phase *alone, fr_tally *wait_sites)
{
    fr_search *search = in->search;
    const fr_trace *trace = search->trace;
    fr_file_case *found = fr_file_case_for(in, 0, alone->longest);
    uint32_t id = (uint32_t)(search->first + (size_t)(found - in->cases.at));
    int64_t end_ns = fr_leave_ns(trace, alone->last->event),
            length_ns = end_ns - fr_enter_ns(trace, alone->first->event);
    double kept =
        1 - (double)fr_share_out(search, id, alone->first->process,
                                 end_ns - length_ns / FR_EDGE_PART, alone->ns, wait_sites) /
                (double)alone->ns;
    found->sums[0] += (double)alone->ns;
    for (const fr_file_access *access = alone->first; access <= alone->last; access++) {
        found->sums[1 + (access->op.action == FR_FILE_WRITE)] +=
            access->op.flags & FR_FILE_INNER ? 0 : (double)access->op.bytes;
        if (!access->is_call)
            continue;
        FR_PUSH(found->marks,
                (fr_file_mark){access, (int64_t)(kept * (double)fr_access_ns(search, access)), 0});
        if (access == alone->first || !is_formatting(search, access->event))
            continue;
        int64_t moved_ns = (int64_t)((1 - kept) * (double)fr_work_ns(search, access->event));
        fr_fix(&search->candidates.at[id], FR_EDIT_BURST, access->event, -moved_ns);
        search->candidates.at[id].estimate_ns += (double)moved_ns;
        fr_add_work(search, access->event, -fr_work_ns(search, access->event));
    }
}

static const fr_fault serial_io = {
    .symptom = "{ranks} {one_rank?alone spends|take turns, and spend} {time_s} "
               "{writes?writing|reading} {files}, by {call}, while the others wait in {waits_in}.",
    .remedies = {{FR_CHANGE_CODE,
                  "Let every rank {writes?write|read} its own part at once, with "
                  "MPI-IO or a file each, or give the others work that does not need that data."}},
    .assumption = "The saving assumes that the file system keeps up."};

static const fr_fault serial_output = {
    .symptom = "{ranks} {one_rank?alone spends|take turns, and spend} {time_s} writing {files} "
               "{count} times, by {call}, while the others wait in {waits_in}.",
    .remedies = {{FR_CHANGE_INPUT,
                  "If you can do with less, write it a tenth as often, which saves "
                  "{most_saved}."},
                 {FR_CHANGE_CODE,
                  "Let every rank write its own part at once, with MPI-IO or a "
                  "file each, or give the others work that does not need that data."}},
    .assumption = "The saving assumes that the file system keeps up."};

void fr_add_output_remedy(fr_finding *finding, const fr_finding *output)
{
    if (finding->fault != &serial_io || !finding->evidence.writes ||
        !output->evidence.is_repeated_output || output->saving_ns <= finding->high_ns)
        return;
    finding->fault = &serial_output;
    finding->high_ns = output->saving_ns;
    finding->evidence.is_repeated_output = true;
    finding->evidence.count = output->evidence.count;
    finding->evidence.computing_ns = output->evidence.computing_ns;
}

static void conclude(fr_finding *candidate, const fr_file_case *found)
{
    candidate->fault = &serial_io;
    candidate->evidence.wait_site = found->wait_site;
    candidate->evidence.ns = found->sums[0];
    candidate->evidence.writes = found->sums[2] >= found->sums[1];
}

void fr_find_serial_io(fr_search *search)
{
    const fr_trace *trace = search->trace;
    if (fr_process_count(trace) < 2)
        return;
    fr_file_search in = {.search = search, .in_turns = true};
    FR_AUTO io_phases all = find_io_phases(search);
    FR_SCOPED(fr_tally) times = {0}, wait_sites = {0};
    FR_EACH (each, all) {
        int64_t end_ns = fr_leave_ns(trace, each->last->event);
        each->others_wait = each->ns >= SHORTEST_NS &&
                            fr_others_wait(trace, each->first->process, end_ns,
                                           end_ns - fr_enter_ns(trace, each->first->event));
        fr_tally_add(&times, fr_pattern_of_file(trace, each->longest->op.file), each->others_wait,
                     (double)each->ns);
    }
    /* Where all ranks do the same, the last of them always has the others waiting. */
    FR_EACH (each, all) {
        uint32_t pattern = fr_pattern_of_file(trace, each->longest->op.file);
        if (each->others_wait && (1 - MOSTLY) * fr_tally_get(&times, pattern, true) >
                                     MOSTLY * fr_tally_get(&times, pattern, false))
            spread(&in, each, &wait_sites);
    }
    for (size_t i = 0; i < in.cases.count; i++) {
        const fr_tally_cell *top = fr_tally_largest(&wait_sites, (uint32_t)(search->first + i));
        in.cases.at[i].wait_site = top ? top->column : FR_SITE_UNKNOWN;
    }
    fr_file_search_finish(&in, conclude);
}
