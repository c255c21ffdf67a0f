#include "trace/build/events.h"

#include "trace/build/accesses.h"
#include "trace/build/ends.h"
#include "trace/build/operations.h"
#include "trace/build/totals.h"

/* A pending call is written anew at each flush, so an older one is a polling loop that has ended.
 */
#define STALE_PENDING_NS (100 * FR_MS)
enum { EVENTS_PER_SHOWING = 1 << 16 };

typedef struct {
    fr_timeline line;
    int64_t end_ns; /* the last sign of life */
    fr_ending ending;
    fr_event pending; /* its kind is FR_EVENT_PENDING until the thread does something else */
    FR_VEC(fr_op) pending_ops;
} thread_state;

typedef struct {
    fr_loader *loader;
    fr_trace *trace;
    const fr_process *process;
    fr_map thread_ids;
    FR_VEC(thread_state) threads;
    thread_state *recent;
    uint32_t recent_id;
    uint32_t numbered; /* events with operations so far */
    size_t event_count;
    bool paused, started_mpi, ended_mpi;
    bool may_have_ended_mpi; /* events are missing since the last call that needs MPI */
    bool in_totals;
    int64_t begin_ns, end_ns; /* of the window that is asked for */
    int64_t alive_ns;
} reading;

static thread_state *find_thread(reading *in, const fr_event *input)
{
    bool begins = input->kind == FR_EVENT_THREAD_BEGIN;
    if (in->recent && in->recent_id == input->thread && !begins)
        return in->recent;
    if (begins || !fr_map_get(&in->thread_ids, input->thread)) {
        fr_trace *trace = in->trace;
        FR_PUSH(in->threads, (thread_state){.line = {.location = (uint32_t)trace->locations.count,
                                                     .cpu = FR_NONE},
                                            .ending = FR_STILL_RUNNING});
        FR_PUSH(trace->locations, (fr_location){.process = in->loader->process,
                                                .rank = in->process->rank,
                                                .thread = (uint32_t)in->threads.count - 1,
                                                .starter = FR_NONE,
                                                .pending_event = FR_NONE,
                                                .last_place = FR_NONE});
        fr_map_set(&in->thread_ids, input->thread, (uint32_t)in->threads.count);
        /* A thread that only the totals know of has no time among the events. */
        int64_t begin_ns = fr_clamp(in->in_totals ? in->trace->source->begin_ns : input->begin_ns,
                                    in->begin_ns, in->end_ns);
        FR_LAST(in->threads).line.coverage = in->loader->past_head ? FR_WINDOW : FR_WHOLE;
        fr_timeline_add(in->loader, &FR_LAST(in->threads).line, FR_SITE_START, begin_ns, begin_ns);
        FR_LAST(in->threads).line.in_hole = in->paused || in->in_totals;
    }
    in->recent_id = input->thread;
    return in->recent = &in->threads.at[fr_map_get(&in->thread_ids, input->thread) - 1];
}

static void add_event(reading *in, thread_state *thread, uint32_t site, int64_t enter_ns,
                      int64_t leave_ns)
{
    fr_timeline_add(in->loader, &thread->line, site, enter_ns, leave_ns);
    thread->line.in_hole = in->paused;
    thread->line.in_dropped = false;
    if (++in->event_count % EVENTS_PER_SHOWING == 0 && !in->loader->is_piece)
        fr_show_reading(in->trace, in->loader->process, in->event_count);
}

static void add_mark(reading *in, thread_state *thread, int64_t ns)
{
    add_event(in, thread, FR_SITE_MARK, ns, ns);
    thread->line.idle_polls = 0;
}

static void count_calls(reading *in, uint32_t site, uint8_t class, uint64_t count)
{
    if (in->loader->past_head)
        return;
    fr_count_visits(in->trace, site, count);
    fr_count_calls(in->loader, class, count);
}

static void add_call(reading *in, thread_state *thread, const fr_event *input)
{
    fr_timeline *line = &thread->line;
    bool busy = input->kind == FR_EVENT_BUSY_POLLS;
    /* The work between busy polls is gathered into one burst before them. */
    add_event(in, thread, input->id,
              busy ? fr_max(input->end_ns - input->amount_ns, input->begin_ns) : input->begin_ns,
              input->end_ns);
    fr_draft *event = &FR_LAST(line->events);
    uint8_t class = in->trace->pools.at[event->pool].class;
    if (class == FR_CLASS_POLL && !busy)
        event = fr_timeline_join_polls(in->trace, line);
    line->idle_polls = input->kind == FR_EVENT_POLLS && !line->in_hole ? line->idle_polls + 1 : 0;
    fr_location *location = &in->trace->locations.at[line->location];
    line->mpi_calls += fr_is_mpi_class(class);
    location->is_device |= class >= FR_CLASS_STREAM;
    location->has_calls |= fr_timeline_length(line) > 2 || class != FR_CLASS_THREAD;
    location->has_run |= location->has_calls;
    if (input->file)
        fr_add_access(in->loader, line, input, false);
    count_calls(in, input->id, class,
                busy || input->kind == FR_EVENT_POLLS ? input->count : !input->resumes);
    in->started_mpi |= class == FR_CLASS_INIT;
    if (fr_is_mpi_class(class) && class != FR_CLASS_LOCAL)
        in->loader->before_init = in->may_have_ended_mpi = false;
    in->ended_mpi |= class == FR_CLASS_FINALIZE && input->kind == FR_EVENT_CALL;
    thread->pending.kind = FR_EVENT_CALL;
    if (input->op_count) {
        event->number = in->numbered++;
        fr_add_operations(in->loader, input, line->location, event->number);
    }
}

static void keep_pending(thread_state *thread, const fr_event *input)
{
    thread->pending = *input;
    thread->pending_ops.count = 0;
    for (uint32_t i = 0; i < input->op_count; i++)
        FR_PUSH(thread->pending_ops, input->ops[i]);
    thread->pending.ops = thread->pending_ops.at;
}

static void set_paused(reading *in, bool paused, int64_t ns)
{
    in->paused = paused;
    in->loader->counts_hold = false;
    FR_LAST(in->loader->summaries).has_pause = true;
    FR_EACH (thread, in->threads)
        if (thread->ending == FR_STILL_RUNNING &&
            !in->trace->locations.at[thread->line.location].is_device)
            add_mark(in, thread, ns);
}

static void note_gap(reading *in, bool dropped)
{
    FR_LAST(in->loader->summaries).has_pause |= dropped;
    in->loader->counts_hold = in->loader->before_init = false;
    in->loader->requests.count = 0;
    in->may_have_ended_mpi |= !dropped;
    FR_EACH (thread, in->threads) {
        thread->line.in_hole = true;
        thread->line.in_dropped = dropped;
        thread->line.idle_polls = 0;
        thread->pending.kind = FR_EVENT_CALL;
    }
}

static void add_region(reading *in, thread_state *thread, const fr_event *input)
{
    add_mark(in, thread, input->begin_ns);
    thread->pending.kind = FR_EVENT_CALL;
    FR_LAST(in->loader->summaries).recording_ns += in->process->call_cost_ns;

    if (input->kind == FR_EVENT_REGION_BEGIN)
        fr_timeline_enter_region(in->loader, &thread->line, input->id, !in->loader->past_head);
    else
        fr_timeline_leave_region(in->loader, &thread->line, input->id);
}

/* A hole of no length keeps what is saved in the head from being scaled up with the windows. */
static void end_head(reading *in, thread_state *thread, int64_t ns)
{
    if (!in->trace->has_totals)
        return;
    add_mark(in, thread, ns);
    in->loader->past_head = true;
    thread->line.coverage = FR_WINDOW;
    thread->line.in_dropped = true;
    add_mark(in, thread, ns);
    /* The totals count a visit when it ends. */
    for (uint32_t open = thread->line.context; open; open = in->trace->contexts.at[open].parent) {
        in->trace->contexts.at[open].visits--;
        in->trace->sums.events_read--;
    }
}

/* Clips the event to the window. Returns false if nothing is left, but follows the regions. */
static bool is_in_window(reading *in, thread_state *thread, fr_event *input)
{
    if (input->begin_ns > in->end_ns && input->kind != FR_EVENT_SAMPLE &&
        input->kind != FR_EVENT_STACK) {
        thread->ending = FR_ENDED_WELL;
        thread->end_ns = in->end_ns;
        in->ended_mpi = true;
    }
    if (input->begin_ns > in->end_ns)
        return false;
    if (input->end_ns < in->begin_ns) {
        if (input->kind == FR_EVENT_REGION_END)
            fr_timeline_leave_region(in->loader, &thread->line, input->id);
        if (input->kind == FR_EVENT_REGION_BEGIN)
            input->kind = FR_EVENT_OPEN_REGION;
        if (input->kind == FR_EVENT_CALL)
            thread->line.in_hole = thread->line.in_dropped = false;
        if (input->kind == FR_EVENT_THREAD_END)
            thread->ending = FR_ENDED_WELL;
        return input->kind == FR_EVENT_NO_REGIONS || input->kind == FR_EVENT_OPEN_REGION ||
               input->kind == FR_EVENT_CPU;
    }
    input->begin_ns = fr_max(input->begin_ns, in->begin_ns);
    input->end_ns = fr_min(input->end_ns, in->end_ns);
    return true;
}

static void take_loss(reading *in, const fr_event *input)
{
    if (in->loader->past_head && !in->in_totals)
        return;
    if (input->kind == FR_EVENT_STALL)
        FR_LAST(in->loader->summaries).recording_ns += (double)input->amount_ns;
    else
        *(input->kind == FR_EVENT_LOST ? &in->trace->sums.lost_events
                                       : &in->trace->sums.lost_samples) += input->count;
}

static void take_event(void *context, fr_event *input)
{
    reading *in = context;
    fr_trace *trace = in->trace;
    if (input->kind == FR_EVENT_GAP || input->kind == FR_EVENT_DROPPED) {
        note_gap(in, input->kind == FR_EVENT_DROPPED);
        return;
    }
    in->in_totals |= input->kind == FR_EVENT_TOTALS;
    if (input->kind == FR_EVENT_TOTALS || (in->in_totals && !trace->has_totals))
        return;
    if (trace->events.count + in->event_count >= FR_MAX_EVENTS)
        return;
    thread_state *thread = find_thread(in, input);
    if (input->kind == FR_EVENT_PENDING)
        trace->locations.at[thread->line.location].pending_ns = input->end_ns - input->begin_ns;
    if (trace->window.end_ns && !is_in_window(in, thread, input))
        return;
    thread->end_ns = fr_max(thread->end_ns, input->end_ns);
    switch (input->kind) {
    case FR_EVENT_CALL:
    case FR_EVENT_POLLS:
    case FR_EVENT_BUSY_POLLS:
        add_call(in, thread, input);
        break;
    case FR_EVENT_MORE_POLLS:
        count_calls(in, input->id, FR_CLASS_POLL, input->count);
        break;
    case FR_EVENT_FILE:
        fr_add_access(in->loader, &thread->line, input, in->in_totals);
        break;
    case FR_EVENT_SAMPLE:
        FR_PUSH(thread->line.samples, (fr_timed_sample){input->begin_ns, input->id, FR_NONE});
        trace->sums.samples += !in->loader->past_head;
        trace->locations.at[thread->line.location].has_run = true;
        break;
    case FR_EVENT_STACK:
        if (input->count || fr_is_python(trace->source, input->id))
            FR_PUSH(thread->line.samples,
                    (fr_timed_sample){input->begin_ns, input->id,
                                      input->count ? (uint32_t)input->count - 1 : FR_NO_CALLERS});
        break;
    case FR_EVENT_BURST_OFF_CPU:
        thread->line.off_cpu.preempted_ns = input->amount_ns;
        thread->line.off_cpu.blocked_ns = (int64_t)input->count;
        break;
    case FR_EVENT_CALL_OFF_CPU:
        thread->line.off_cpu.call_preempted_ns = input->amount_ns;
        break;
    case FR_EVENT_CPU:
        fr_timeline_move(in->loader, &thread->line, input->id);
        break;
    case FR_EVENT_REGION_BEGIN:
    case FR_EVENT_REGION_END:
        add_region(in, thread, input);
        break;
    case FR_EVENT_PAUSE:
    case FR_EVENT_RESUME:
        set_paused(in, input->kind == FR_EVENT_PAUSE, input->begin_ns);
        break;
    case FR_EVENT_LOST:
    case FR_EVENT_LOST_SAMPLES:
    case FR_EVENT_STALL:
        take_loss(in, input);
        break;
    case FR_EVENT_HEAD_END:
        end_head(in, thread, input->begin_ns);
        break;
    case FR_EVENT_NO_REGIONS:
        thread->line.context = 0;
        break;
    case FR_EVENT_OPEN_REGION:
        fr_timeline_enter_region(in->loader, &thread->line, input->id, false);
        break;
    case FR_EVENT_PENDING:
        keep_pending(thread, input);
        break;
    case FR_EVENT_ALIVE:
        in->alive_ns = input->begin_ns;
        break;
    case FR_EVENT_THREAD_END:
        thread->ending = input->count ? FR_ENDED_WELL : FR_KILLED;
        break;
    default:
        if (input->kind > FR_EVENT_TOTALS)
            fr_add_total(in->loader, &thread->line, input);
        in->ended_mpi |= input->kind == FR_EVENT_TOTAL_CALLS &&
                         fr_site_at(trace->source, input->id)->class == FR_CLASS_FINALIZE &&
                         thread->pending.kind != FR_EVENT_PENDING;
    }
}

static void end_thread(reading *in, thread_state *thread)
{
    fr_timeline *line = &thread->line;
    fr_location *location = &in->trace->locations.at[line->location];
    int64_t end_ns =
        thread->ending == FR_STILL_RUNNING ? fr_max(thread->end_ns, in->alive_ns) : thread->end_ns;
    if (thread->pending.kind == FR_EVENT_PENDING &&
        end_ns - thread->pending.end_ns < STALE_PENDING_NS) {
        fr_event pending = thread->pending;
        pending.end_ns = end_ns;
        add_call(in, thread, &pending);
        location->pending_event = fr_timeline_length(line) - 1;
    } else if (line->samples.count) {
        location->last_place = FR_LAST(line->samples).place;
    }
    add_event(in, thread, FR_SITE_END, end_ns, end_ns);
    fr_timeline_move(in->loader, line, FR_NONE);
    location->ending = thread->ending;
    if (in->ended_mpi && thread->ending == FR_KILLED)
        location->ending = FR_ENDED_WELL; /* _exit looks the same */
    else if (in->started_mpi && !in->ended_mpi && !in->may_have_ended_mpi &&
             in->trace->source->has.all_mpi_calls && thread->ending == FR_ENDED_WELL &&
             (location->thread == 0 || location->pending_event != FR_NONE))
        location->ending = FR_ENDED_EARLY;
}

static void append_thread(fr_trace *trace, const fr_timeline *line, uint32_t *numbers)
{
    fr_location *location = &trace->locations.at[line->location];
    uint32_t first = location->first_event = location->init_event = (uint32_t)trace->events.count;
    location->end_event = first + fr_timeline_length(line);
    location->finalize_event = location->end_event - 1;
    if (location->pending_event != FR_NONE)
        location->pending_event += first;
    for (uint32_t i = first; i < location->end_event; i++) {
        fr_draft event = fr_timeline_event(line, i - first);
        fr_add_event(&trace->events, (fr_trace_event){event.enter, event.leave, event.pool});
        fr_pool *pool = &trace->pools.at[event.pool];
        if (event.number != FR_NONE)
            numbers[event.number] = i;
        if (pool->class == FR_CLASS_INIT && location->init_event == first &&
            location->finalize_event > i)
            location->init_event = i;
        else if (pool->class == FR_CLASS_FINALIZE)
            location->finalize_event = i;
    }
    for (size_t i = 0; i < line->off_cpus.count; i++) {
        fr_off_cpu off_cpu = line->off_cpus.at[i];
        fr_pool *pool = &trace->pools.at[fr_timeline_event(line, off_cpu.event).pool];
        off_cpu.event += first;
        pool->preempted_ns += (double)off_cpu.preempted_ns;
        pool->blocked_ns += (double)off_cpu.blocked_ns;
        FR_PUSH(trace->off_cpus, off_cpu);
    }
}

/* The threads of a process are read at once, so the numbers of their events are known only at its
 * end. This gives them to the rows that were added since `trace_before` and `before`. */
static void renumber_operations(fr_loader *loader, const fr_trace *trace_before,
                                const fr_loader *before, const uint32_t *numbers)
{
#define OPERATION(field) (void)((field) = fr_renumbered(field, numbers))
#define EVENT(field) (void)(field)
#define LOCATION EVENT
#define SPAN EVENT
#define COLLECTIVE EVENT
#define APPEND(...) (void)(__VA_ARGS__)
#define MERGE (void)row
#define DERIVED MERGE
#define KEY MERGE
#define RENUMBER(type, array, first, joining) \
    for (size_t i = first; i < (array).count; i++) { \
        __typeof__((array).at) row = &(array).at[i]; \
        joining; \
    }
#define IN_TRACE(type, one, all, joining) \
    RENUMBER(type, loader->trace->all, trace_before->all.count, joining)
#define IN_LOADER(type, one, all, joining) RENUMBER(type, loader->all, before->all.count, joining)
    FR_TRACE_ARRAYS(IN_TRACE)
    FR_LOADER_ARRAYS(IN_LOADER)
}

static void load_process(fr_loader *loader)
{
    fr_trace *trace = loader->trace;
    reading in = {
        .loader = loader, .trace = trace, .process = &trace->source->processes.at[loader->process]};
    const fr_trace trace_before = *trace;
    const fr_loader before = *loader;
    FR_PUSH(trace->process_calls, 0);
    in.begin_ns = trace->window.end_ns ? trace->source->begin_ns + trace->window.begin_ns : 0;
    in.end_ns =
        trace->window.end_ns ? trace->source->begin_ns + trace->window.end_ns : FR_MAX_TIME_NS;
    loader->counts_hold = !trace->window.end_ns;
    FR_PUSH(loader->summaries, (fr_process_summary){.has_pause = trace->window.end_ns});
    loader->past_head = false;
    loader->before_init = trace->source->mpi && trace->source->has.real_machine &&
                          !trace->window.begin_ns &&
                          (trace->source->has.all_mpi_calls ||
                           fr_index_find(&trace->source->names, "MPI_Init", 8) != FR_NONE);
    loader->file_calls = loader->other_calls = 0;
    loader->requests.count = 0;
    fr_loader_read(loader, loader->process, take_event, &in);
    /* All of its chunks were damaged. */
    if (!in.threads.count)
        find_thread(&in, &(fr_event){.begin_ns = trace->source->begin_ns});

    const thread_state *busiest = in.threads.at;
    FR_EACH (thread, in.threads) {
        end_thread(&in, thread);
        if (thread->line.mpi_calls > busiest->line.mpi_calls)
            busiest = thread;
    }
    FR_PUSH(trace->main_locations, busiest->line.location);
    int64_t main_end_ns = FR_LAST(busiest->line.events).enter;
    FR_AUTO uint32_t *numbers = FR_NEW(uint32_t, in.numbered);
    FR_EACH (thread, in.threads) {
        append_thread(trace, &thread->line, numbers);
        fr_location *location = &trace->locations.at[thread->line.location];
        location->is_cut_off =
            thread != busiest &&
            (location->is_device || FR_LAST(thread->line.events).enter == main_end_ns ||
             (location->pending_event != FR_NONE && !thread->line.mpi_calls));
        fr_append_accesses(trace, &thread->line);
        fr_timeline_free(&thread->line);
        free(thread->pending_ops.at);
    }
    renumber_operations(loader, &trace_before, &before, numbers);
    fr_pack_ends(loader, numbers);
    fr_load_helpers(loader);
    uint64_t calls = FR_LAST(trace->process_calls) + loader->file_calls + loader->other_calls,
             samples = trace->sums.samples - trace_before.sums.samples;
    trace->sums.events_read += calls + samples;
    FR_LAST(loader->summaries).recording_ns +=
        (double)(calls + (FR_FILE_CALL_COST - 1) * loader->file_calls) * in.process->call_cost_ns +
        (double)samples * in.process->sample_cost_ns;
    FR_FREE(in.threads.at, in.thread_ids.entries);
}

bool fr_load_processes(fr_loader *loader, uint32_t first, uint32_t end)
{
    const fr_trace *trace = loader->trace;
    for (loader->process = first; loader->process < end && trace->events.count < FR_MAX_EVENTS;
         loader->process++) {
        if (!loader->is_piece)
            fr_show_reading(trace, loader->process, 0);
        load_process(loader);
    }
    return trace->events.count < FR_MAX_EVENTS;
}
