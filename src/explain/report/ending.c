/* How an unfinished job ended, and where its ranks were. */
#include <signal.h>
#include <string.h>

#include "explain/report/results.h"

enum { MOST_GROUPS = 8 };

typedef struct {
    fr_ids ranks, waits_for;
    const fr_location *example;
    int64_t shortest_ns;
} group;

static char *describe_position(const fr_trace *trace, const fr_location *location)
{
    if (location->pending_event != FR_NONE)
        return fr_describe_site(fr_trace_source(trace),
                                fr_pool_of(trace, location->pending_event)->site);
    if (fr_pool_of(trace, location->end_event - 1)->hole)
        return fr_copy_text("a part of the job that is not recorded");
    uint32_t before = fr_pool_of(trace, location->end_event - 2)->site;
    char *seen = location->last_place == FR_NONE
                     ? NULL
                     : fr_describe_work(trace, location->last_place, FR_SITE_END);
    char *place = fr_format("its own code%s%s", seen ? ", last seen in " : "", seen ? seen : "");
    free(seen);
    if (before < FR_SITE_UNKNOWN)
        return place;
    char *call = fr_describe_site(fr_trace_source(trace), before),
         *text = fr_format("%s, after %s", place, call);
    FR_FREE(place, call);
    return text;
}

static void describe_group(const fr_trace *trace, group *ranks, fr_sentences out)
{
    fr_ids_make_set(&ranks->ranks);
    fr_ids_make_set(&ranks->waits_for);
    FR_AUTO char *position = describe_position(trace, ranks->example);
    fr_label subject = fr_capital(fr_show_ranks(ranks->ranks.at, ranks->ranks.count));
    if (ranks->waits_for.count)
        fr_sentence(out, "%s: in %s for %s, waiting for %s%s.", subject.text, position,
                    fr_show_time((double)ranks->shortest_ns).text,
                    ranks->example->waits_for_any ? "any of " : "",
                    fr_show_ranks(ranks->waits_for.at, ranks->waits_for.count).text);
    else
        fr_sentence(out, "%s: in %s.", subject.text, position);
}

/* Ranks at the same place share a line, unless there is room for a line each. */
static void describe_positions(const fr_report *report, fr_sentences out)
{
    const fr_trace *trace = report->trace;
    const fr_ids *blocked = &report->ending.blocked;
    FR_SCOPED(fr_index) keys = {0};
    FR_AUTO FR_VEC(group) groups = {0};
    for (uint32_t i = 0; i < blocked->count; i++) {
        const fr_location *location = fr_location_at(trace, blocked->at[i]);
        uint32_t event =
            location->pending_event == FR_NONE ? location->end_event - 2 : location->pending_event;
        uint32_t key[] = {blocked->count <= MOST_GROUPS ? i : 0, fr_pool_of(trace, event)->site,
                          location->pending_event == FR_NONE};
        size_t id = fr_index_add(&keys, key, sizeof key);
        if (id >= groups.count)
            FR_PUSH(groups, (group){.example = location, .shortest_ns = INT64_MAX});
        group *same = &groups.at[id];
        FR_PUSH(same->ranks, location->rank);
        for (size_t k = 0; k < location->waits_for.count; k++)
            FR_PUSH(same->waits_for, location->waits_for.at[k]);
        same->shortest_ns = fr_min(same->shortest_ns, fr_length_ns(trace, event));
    }
    for (size_t i = 0; i < groups.count; i++) {
        if (i < MOST_GROUPS)
            describe_group(trace, &groups.at[i], out);
        FR_FREE(groups.at[i].ranks.at, groups.at[i].waits_for.at);
    }
    if (groups.count > MOST_GROUPS)
        fr_sentence(out,
                    "Other ranks were at %zu more places; --json lists each under \"blocked\".",
                    groups.count - MOST_GROUPS);
}

fr_label fr_signal_name(uint32_t signal)
{
#define NAME(name) [name] = #name
    static const char *const names[] = {
        NAME(SIGHUP),  NAME(SIGINT),  NAME(SIGQUIT), NAME(SIGILL),  NAME(SIGTRAP), NAME(SIGABRT),
        NAME(SIGBUS),  NAME(SIGFPE),  NAME(SIGKILL), NAME(SIGUSR1), NAME(SIGSEGV), NAME(SIGUSR2),
        NAME(SIGPIPE), NAME(SIGALRM), NAME(SIGTERM), NAME(SIGXCPU), NAME(SIGXFSZ), NAME(SIGSYS)};
#undef NAME
    return signal < FR_COUNT(names) && names[signal] ? fr_label_of("%s", names[signal])
                                                     : fr_label_of("signal %u", signal);
}

/* Where the collector came too late to see it, a launcher's status of 128 and a signal tells. */
static uint32_t signal_of(const fr_source *source, const fr_process *process)
{
    enum { SIGNALLED = 128 };
    return process->signal  ? process->signal
           : source->signal ? source->signal
           : source->exit_status > SIGNALLED && source->exit_status < SIGNALLED + 32
               ? source->exit_status - SIGNALLED
               : 0;
}

static void link_to_memory(const fr_report *report, fr_sentences out, size_t i)
{
    const fr_source *source = fr_trace_source(report->trace);
    const fr_process *process = &source->processes.at[i];
    if (!process->lacked_memory && signal_of(source, process) != SIGKILL)
        return;
    fr_label peak = fr_show_bytes((double)process->peak_bytes),
             limit = fr_show_bytes((double)process->limit_bytes);
    if (process->lacked_memory || fr_is_nearly_full(report, i))
        fr_sentence(
            out,
            "%s: it had reached %s, and %s %s. Ask for more memory, or put fewer ranks on a host.",
            process->lacked_memory ? "The kernel killed it for lack of memory"
                                   : "It probably ran out of memory",
            peak.text, process->limit_group ? "the job's limit there is" : "the host has",
            limit.text);
    else if (report->memory.processes[i].grows)
        fr_sentence(out,
                    "Its memory had been growing, to %s. No cgroup's limit was reached, but a "
                    "batch system that watches memory by itself also sends SIGKILL.",
                    peak.text);
}

static void describe_first_end(const fr_report *report, fr_sentences out)
{
    const fr_source *source = fr_trace_source(report->trace);
    uint32_t id = report->ending.first_to_end;
    const fr_location *first = id == FR_NONE ? NULL : fr_location_at(report->trace, id);
    if (!first)
        return;
    FR_AUTO char *position = describe_position(report->trace, first);
    uint32_t signal = signal_of(source, &source->processes.at[first->process]);
    fr_sentence(out, "Rank %u went first: it %s in %s.", first->rank,
                strncmp(position, "MPI_Abort", 9) == 0 ? "aborted the job"
                : first->ending == FR_ENDED_EARLY      ? "exited without MPI_Finalize"
                : signal ? fr_label_of("was ended by %s", fr_signal_name(signal).text).text
                         : "crashed or was killed",
                position);
    link_to_memory(report, out, first->process);
}

static void describe_cause(const fr_report *report, fr_sentences out)
{
    const fr_job_ending *ending = &report->ending;
    const fr_trace *trace = report->trace;
    size_t sending = 0;
    for (size_t i = 0; i < ending->blocked.count; i++) {
        uint32_t event = fr_location_at(trace, ending->blocked.at[i])->pending_event;
        const char *call =
            event == FR_NONE ? "" : fr_trace_name(trace, fr_site_of(trace, event)->callee);
        sending += strcmp(call, "MPI_Send") == 0 || strcmp(call, "MPI_Ssend") == 0;
    }
    if (ending->deadlock.count)
        fr_sentence(out, "Deadlock: %s wait%s. %s",
                    fr_show_ranks(ending->deadlock.at, ending->deadlock.count).text,
                    ending->deadlock.count == 1 ? "s for itself" : " for each other",
                    sending >= ending->deadlock.count
                        ? "A large or synchronous send blocks until it is received: use "
                          "MPI_Sendrecv, or post the receives first with MPI_Irecv."
                        : "Check that each receive has its send, with the same tag, and that all "
                          "ranks make their collective calls in one order.");
    describe_first_end(report, out);
}

static void describe_ending(const fr_report *report, fr_sentences out)
{
    const fr_job_ending *ending = &report->ending;
    fr_sentence(out, "Incomplete: %s.",
                ending->running ? "the recording stops while the job still runs"
                : ending->blocked.count || fr_trace_source(report->trace)->was_killed
                    ? "the job did not reach its end"
                    : "part of the recording is missing, and the figures cover the rest");
    if (ending->missing.count)
        fr_sentence(out, "Not recorded: %s.",
                    fr_show_ranks(ending->missing.at, ending->missing.count).text);
    for (size_t i = 0; i < ending->missing_hosts.count && i < MOST_GROUPS; i++)
        fr_sentence(out, "Nothing came from host %s%s.",
                    fr_trace_name(report->trace, ending->missing_hosts.at[i]),
                    i + 1 == MOST_GROUPS && i + 1 < ending->missing_hosts.count
                        ? ", nor from others that --json lists"
                        : "");
    if (ending->missing.count)
        fr_sentence(out, "Every host must see Forerun and the run under the same paths.");
    describe_cause(report, out);
    describe_positions(report, out);
}

static void add_blocked(fr_fields row, const fr_trace *trace, const fr_location *location)
{
    const fr_source *source = fr_trace_source(trace);
    bool in_call = location->pending_event != FR_NONE;
    uint32_t event = in_call ? location->pending_event : location->end_event - 2;
    const fr_site *site = fr_site_at(source, fr_pool_of(trace, event)->site);
    bool is_lost = !in_call && fr_pool_of(trace, location->end_event - 1)->hole;
    fr_set(row, "rank", NULL, fr_id(location->rank));
    fr_set(row, "thread", NULL, fr_id(location->thread));
    fr_set(row, "call", NULL, fr_if(in_call, fr_named(source, site->callee)));
    fr_set_place(row, NULL, source,
                 is_lost                                      ? FR_PLACE_NOT_RECORDED
                 : in_call || location->last_place == FR_NONE ? site->frames[0]
                                                              : location->last_place);
    fr_set(row, "waits_for", NULL, fr_ranks(&location->waits_for));
    fr_set(row, "waited_s", NULL, fr_time(in_call ? (double)fr_length_ns(trace, event) : 0));
}

void fr_add_ending(fr_fields out, const fr_report *report)
{
    const fr_job_ending *ending = &report->ending;
    fr_set(out, "complete", NULL, fr_flag(report->complete));
    fr_set(out, "missing_ranks", NULL, fr_ranks(&ending->missing));
    fr_set(out, "deadlock", NULL, fr_ranks(&ending->deadlock));
    fr_fields hosts = fr_add_array(out, "missing_hosts");
    FR_EACH (host, ending->missing_hosts)
        fr_set(hosts, "", NULL, fr_named(fr_trace_source(report->trace), *host));
    fr_rows rows = fr_add_table(out, "blocked");
    FR_EACH (location, ending->blocked)
        add_blocked(fr_add_row(&rows), report->trace, fr_location_at(report->trace, *location));
    fr_sentences warnings = fr_add_sentences(out, "warnings", FR_TONE_WARNING);
    if (!report->complete)
        describe_ending(report, warnings);
}
