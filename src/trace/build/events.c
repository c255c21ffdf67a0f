/* Reads one process's events into the trace. */

#include "trace/build/totals.h"

/* In plain calls, as bench/write-cost.sh and bench/call-cost.sh compare them. */
enum { FILE_CALL_COST = 3 };
enum { NODES_PER_SHOWING = 1 << 16 };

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
    uint32_t numbered; /* nodes with operations so far */
    size_t node_count;
    bool paused, started_mpi, ended_mpi;
    bool may_have_ended_mpi; /* events are missing since the last call that needs MPI */
    bool in_totals;
    int64_t begin_ns, end_ns; /* of the window that is asked for */
    int64_t alive_ns;
} reading;

static thread_state *find_thread(reading *in, const fr_event *event)
{
    bool begins = event->kind == FR_EVENT_THREAD_BEGIN;
    if (in->recent && in->recent_id == event->thread && !begins)
        return in->recent;
    if (begins || !fr_map_get(&in->thread_ids, event->thread)) {
        fr_trace *trace = in->trace;
        FR_PUSH(in->threads, (thread_state){.line = {.location = (uint32_t)trace->locations.count,
                                                     .cpu = FR_NONE},
                                            .ending = FR_STILL_RUNNING});
        FR_PUSH(trace->locations, (fr_location){.process = in->loader->process,
                                                .rank = in->process->rank,
                                                .thread = in->trace->source->has_files
                                                              ? (uint32_t)in->threads.count - 1
                                                              : event->thread,
                                                .starter = FR_NONE,
                                                .pending_node = FR_NONE,
                                                .last_place = FR_NONE});
        fr_map_set(&in->thread_ids, event->thread, (uint32_t)in->threads.count);
        /* A thread that only the totals know of has no time among the nodes. */
        int64_t begin_ns = fr_clamp(in->in_totals ? in->trace->source->begin_ns : event->begin_ns,
                                    in->begin_ns, in->end_ns);
        FR_LAST(in->threads).line.coverage = in->loader->past_head ? FR_WINDOW : FR_WHOLE;
        fr_timeline_add(in->loader, &FR_LAST(in->threads).line, FR_SITE_START, begin_ns, begin_ns);
        FR_LAST(in->threads).line.in_hole = in->paused || in->in_totals;
    }
    in->recent_id = event->thread;
    return in->recent = &in->threads.at[fr_map_get(&in->thread_ids, event->thread) - 1];
}

static void add_node(reading *in, thread_state *thread, uint32_t site, int64_t enter_ns,
                     int64_t leave_ns)
{
    fr_timeline_add(in->loader, &thread->line, site, enter_ns, leave_ns);
    thread->line.in_hole = in->paused;
    thread->line.in_dropped = false;
    if (++in->node_count % NODES_PER_SHOWING == 0 && !in->loader->is_piece)
        fr_show_reading(in->trace, in->loader->process, in->node_count);
}

static void add_mark(reading *in, thread_state *thread, int64_t ns)
{
    add_node(in, thread, FR_SITE_MARK, ns, ns);
    thread->line.idle_polls = 0;
}

static void count_calls(reading *in, uint32_t site, uint8_t class, uint64_t count)
{
    if (in->loader->past_head)
        return;
    fr_count_visits(in->trace, site, count);
    fr_count_calls(in->loader, class, count);
}

static void add_call(reading *in, thread_state *thread, const fr_event *event)
{
    fr_timeline *line = &thread->line;
    bool busy = event->kind == FR_EVENT_BUSY_POLLS;
    /* The work between busy polls is gathered into one burst before them. */
    add_node(in, thread, event->id,
             busy ? fr_max(event->end_ns - event->amount_ns, event->begin_ns) : event->begin_ns,
             event->end_ns);
    fr_draft *node = &FR_LAST(line->nodes);
    uint8_t class = in->trace->pools.at[node->pool].class;
    if (class == FR_CLASS_POLL && !busy)
        node = fr_timeline_join_polls(in->trace, line);
    line->idle_polls = event->kind == FR_EVENT_POLLS && !line->in_hole ? line->idle_polls + 1 : 0;
    fr_location *location = &in->trace->locations.at[line->location];
    line->mpi_calls += fr_is_mpi_class(class);
    location->is_device |= class >= FR_CLASS_STREAM;
    location->has_calls |= fr_timeline_length(line) > 2 || class != FR_CLASS_THREAD;
    location->has_run |= location->has_calls;
    if (event->file)
        fr_add_access(in->loader, line, event, false);
    count_calls(in, event->id, class,
                busy || event->kind == FR_EVENT_POLLS ? event->count : !event->resumes);
    in->started_mpi |= class == FR_CLASS_INIT;
    if (fr_is_mpi_class(class) && class != FR_CLASS_LOCAL)
        in->loader->before_init = in->may_have_ended_mpi = false;
    in->ended_mpi |= class == FR_CLASS_FINALIZE && event->kind == FR_EVENT_CALL;
    thread->pending.kind = FR_EVENT_CALL;
    if (event->op_count) {
        node->number = in->numbered++;
        fr_add_operations(in->loader, event, line->location, node->number);
    }
}

static void keep_pending(thread_state *thread, const fr_event *event)
{
    thread->pending = *event;
    thread->pending_ops.count = 0;
    for (uint32_t i = 0; i < event->op_count; i++)
        FR_PUSH(thread->pending_ops, event->ops[i]);
    thread->pending.ops = thread->pending_ops.at;
}

static void set_paused(reading *in, bool paused, int64_t ns)
{
    in->paused = paused;
    in->loader->counts_hold = false;
    FR_LAST(in->loader->summaries).has_pause = true;
    for (size_t i = 0; i < in->threads.count; i++)
        if (in->threads.at[i].ending == FR_STILL_RUNNING &&
            !in->trace->locations.at[in->threads.at[i].line.location].is_device)
            add_mark(in, &in->threads.at[i], ns);
}

static void note_gap(reading *in, bool dropped)
{
    FR_LAST(in->loader->summaries).has_pause |= dropped;
    in->loader->counts_hold = in->loader->before_init = false;
    in->loader->requests.count = 0;
    in->may_have_ended_mpi |= !dropped;
    for (size_t i = 0; i < in->threads.count; i++) {
        in->threads.at[i].line.in_hole = true;
        in->threads.at[i].line.in_dropped = dropped;
        in->threads.at[i].line.idle_polls = 0;
        in->threads.at[i].pending.kind = FR_EVENT_CALL;
    }
}

static void add_region(reading *in, thread_state *thread, const fr_event *event)
{
    add_mark(in, thread, event->begin_ns);
    thread->pending.kind = FR_EVENT_CALL;
    FR_LAST(in->loader->summaries).recording_ns += in->process->call_cost_ns;

    if (event->kind == FR_EVENT_REGION_BEGIN)
        fr_timeline_enter_region(in->loader, &thread->line, event->id, !in->loader->past_head);
    else
        fr_timeline_leave_region(in->loader, &thread->line, event->id);
}

/* A hole of no length keeps what is saved in the head from being scaled up with the windows. */
static void end_head(reading *in, thread_state *thread, int64_t ns)
{
    if (!in->trace->source->has_totals)
        return;
    add_mark(in, thread, ns);
    in->loader->past_head = true;
    thread->line.coverage = FR_WINDOW;
    thread->line.in_dropped = true;
    add_mark(in, thread, ns);
    /* The totals count a visit when it ends. */
    for (uint32_t open = thread->line.context; open; open = in->trace->contexts.at[open].parent) {
        in->trace->contexts.at[open].visits--;
        in->trace->events--;
    }
}

/* Clips the event to the window. Returns false if nothing is left, but follows the regions. */
static bool is_in_window(reading *in, thread_state *thread, fr_event *event)
{
    if (event->begin_ns > in->end_ns && event->kind != FR_EVENT_SAMPLE &&
        event->kind != FR_EVENT_STACK) {
        thread->ending = FR_ENDED_WELL;
        thread->end_ns = in->end_ns;
        in->ended_mpi = true;
    }
    if (event->begin_ns > in->end_ns)
        return false;
    if (event->end_ns < in->begin_ns) {
        if (event->kind == FR_EVENT_REGION_END)
            fr_timeline_leave_region(in->loader, &thread->line, event->id);
        if (event->kind == FR_EVENT_REGION_BEGIN)
            event->kind = FR_EVENT_OPEN_REGION;
        if (event->kind == FR_EVENT_CALL)
            thread->line.in_hole = thread->line.in_dropped = false;
        if (event->kind == FR_EVENT_THREAD_END)
            thread->ending = FR_ENDED_WELL;
        return event->kind == FR_EVENT_NO_REGIONS || event->kind == FR_EVENT_OPEN_REGION ||
               event->kind == FR_EVENT_CPU;
    }
    event->begin_ns = fr_max(event->begin_ns, in->begin_ns);
    event->end_ns = fr_min(event->end_ns, in->end_ns);
    return true;
}

static void take_loss(reading *in, const fr_event *event)
{
    if (in->loader->past_head && !in->in_totals)
        return;
    if (event->kind == FR_EVENT_STALL)
        FR_LAST(in->loader->summaries).recording_ns += (double)event->amount_ns;
    else
        *(event->kind == FR_EVENT_LOST ? &in->trace->lost_events : &in->trace->lost_samples) +=
            event->count;
}

static void take_event(void *context, fr_event *event)
{
    reading *in = context;
    fr_trace *trace = in->trace;
    if (event->kind == FR_EVENT_GAP || event->kind == FR_EVENT_DROPPED) {
        note_gap(in, event->kind == FR_EVENT_DROPPED);
        return;
    }
    in->in_totals |= event->kind == FR_EVENT_TOTALS;
    if (event->kind == FR_EVENT_TOTALS || (in->in_totals && !trace->source->has_totals))
        return;
    if (trace->nodes.count + in->node_count >= FR_MAX_NODES)
        return;
    thread_state *thread = find_thread(in, event);
    if (event->kind == FR_EVENT_PENDING)
        trace->locations.at[thread->line.location].pending_ns = event->end_ns - event->begin_ns;
    if (trace->window.end_ns && !is_in_window(in, thread, event))
        return;
    thread->end_ns = fr_max(thread->end_ns, event->end_ns);
    switch (event->kind) {
    case FR_EVENT_CALL:
    case FR_EVENT_POLLS:
    case FR_EVENT_BUSY_POLLS:
        add_call(in, thread, event);
        break;
    case FR_EVENT_MORE_POLLS:
        count_calls(in, event->id, FR_CLASS_POLL, event->count);
        break;
    case FR_EVENT_FILE:
        fr_add_access(in->loader, &thread->line, event, in->in_totals);
        break;
    case FR_EVENT_SAMPLE:
        FR_PUSH(thread->line.samples, (fr_timed_sample){event->begin_ns, event->id, FR_NONE});
        trace->samples += !in->loader->past_head;
        trace->locations.at[thread->line.location].has_run = true;
        break;
    case FR_EVENT_STACK:
        if (event->count)
            FR_PUSH(thread->line.samples,
                    (fr_timed_sample){event->begin_ns, event->id, (uint32_t)event->count - 1});
        break;
    case FR_EVENT_BURST_OFF_CPU:
        thread->line.off_cpu.preempted_ns = event->amount_ns;
        thread->line.off_cpu.blocked_ns = (int64_t)event->count;
        break;
    case FR_EVENT_CALL_OFF_CPU:
        thread->line.off_cpu.call_preempted_ns = event->amount_ns;
        break;
    case FR_EVENT_CPU:
        fr_timeline_move(in->loader, &thread->line, event->id);
        break;
    case FR_EVENT_REGION_BEGIN:
    case FR_EVENT_REGION_END:
        add_region(in, thread, event);
        break;
    case FR_EVENT_PAUSE:
    case FR_EVENT_RESUME:
        set_paused(in, event->kind == FR_EVENT_PAUSE, event->begin_ns);
        break;
    case FR_EVENT_LOST:
    case FR_EVENT_LOST_SAMPLES:
    case FR_EVENT_STALL:
        take_loss(in, event);
        break;
    case FR_EVENT_HEAD_END:
        end_head(in, thread, event->begin_ns);
        break;
    case FR_EVENT_NO_REGIONS:
        thread->line.context = 0;
        break;
    case FR_EVENT_OPEN_REGION:
        fr_timeline_enter_region(in->loader, &thread->line, event->id, false);
        break;
    case FR_EVENT_PENDING:
        keep_pending(thread, event);
        break;
    case FR_EVENT_ALIVE:
        in->alive_ns = event->begin_ns;
        break;
    case FR_EVENT_THREAD_END:
        thread->ending = event->count ? FR_ENDED_WELL : FR_KILLED;
        break;
    default:
        if (event->kind > FR_EVENT_TOTALS)
            fr_add_total(in->loader, &thread->line, event);
        in->ended_mpi |= event->kind == FR_EVENT_TOTAL_CALLS &&
                         fr_site_at(trace->source, event->id)->class == FR_CLASS_FINALIZE &&
                         thread->pending.kind != FR_EVENT_PENDING;
    }
}

static void end_thread(reading *in, thread_state *thread)
{
    fr_timeline *line = &thread->line;
    fr_location *location = &in->trace->locations.at[line->location];
    int64_t end_ns =
        thread->ending == FR_STILL_RUNNING ? fr_max(thread->end_ns, in->alive_ns) : thread->end_ns;
    /* A pending call is written anew at each flush, so an old one is a polling loop that has ended.
     */
    if (thread->pending.kind == FR_EVENT_PENDING && end_ns - thread->pending.end_ns < 100 * FR_MS) {
        fr_event pending = thread->pending;
        pending.end_ns = end_ns;
        add_call(in, thread, &pending);
        location->pending_node = fr_timeline_length(line) - 1;
    } else if (line->samples.count) {
        location->last_place = FR_LAST(line->samples).place;
    }
    add_node(in, thread, FR_SITE_END, end_ns, end_ns);
    fr_timeline_move(in->loader, line, FR_NONE);
    location->ending = thread->ending;
    if (in->ended_mpi && thread->ending == FR_KILLED)
        location->ending = FR_ENDED_WELL; /* _exit looks the same */
    else if (in->started_mpi && !in->ended_mpi && !in->may_have_ended_mpi &&
             !in->trace->source->is_imported && thread->ending == FR_ENDED_WELL &&
             (location->thread == 0 || location->pending_node != FR_NONE))
        location->ending = FR_ENDED_EARLY;
}

static void append_thread(fr_trace *trace, const fr_timeline *line, uint32_t *numbers)
{
    fr_location *location = &trace->locations.at[line->location];
    uint32_t first = location->first_node = location->init_node = (uint32_t)trace->nodes.count;
    location->end_node = first + fr_timeline_length(line);
    location->finalize_node = location->end_node - 1;
    if (location->pending_node != FR_NONE)
        location->pending_node += first;
    for (uint32_t i = first; i < location->end_node; i++) {
        fr_draft node = fr_timeline_node(line, i - first);
        int64_t cells[FR_NODE_COLUMNS];
        fr_node_cells((fr_node){node.enter, node.leave, node.pool}, cells);
        fr_packed_add(&trace->nodes, FR_NODE_COLUMNS, cells);
        fr_pool *pool = &trace->pools.at[node.pool];
        if (node.number != FR_NONE)
            numbers[node.number] = i;
        if (pool->class == FR_CLASS_INIT && location->init_node == first &&
            location->finalize_node > i)
            location->init_node = i;
        else if (pool->class == FR_CLASS_FINALIZE)
            location->finalize_node = i;
    }
    for (size_t i = 0; i < line->absences.count; i++) {
        fr_absence absence = line->absences.at[i];
        fr_pool *pool = &trace->pools.at[fr_timeline_node(line, absence.node).pool];
        absence.node += first;
        pool->preempted_ns += (double)absence.preempted_ns;
        pool->blocked_ns += (double)absence.blocked_ns;
        FR_PUSH(trace->absences, absence);
    }
}

static void load_process(fr_loader *loader)
{
    fr_trace *trace = loader->trace;
    reading in = {
        .loader = loader, .trace = trace, .process = &trace->source->processes.at[loader->process]};
    fr_operation_counts before = fr_count_operations(loader);
    uint64_t samples_before = trace->samples;
    in.begin_ns = trace->window.end_ns ? trace->source->begin_ns + trace->window.begin_ns : 0;
    in.end_ns =
        trace->window.end_ns ? trace->source->begin_ns + trace->window.end_ns : FR_MAX_TIME_NS;
    loader->counts_hold = !trace->window.end_ns;
    FR_PUSH(loader->summaries, (fr_process_summary){.has_pause = trace->window.end_ns});
    loader->past_head = false;
    loader->before_init = trace->source->mpi && trace->source->has_files &&
                          !trace->window.begin_ns &&
                          (!trace->source->is_imported ||
                           fr_index_find(&trace->source->names, "MPI_Init", 8) != FR_NONE);
    loader->file_calls = loader->other_calls = 0;
    loader->requests.count = 0;
    trace->source->read(trace->source, loader->process, take_event, &in);
    /* All of its chunks were damaged. */
    if (!in.threads.count)
        find_thread(&in, &(fr_event){.begin_ns = trace->source->begin_ns});

    const thread_state *busiest = in.threads.at;
    for (thread_state *thread = in.threads.at; thread < in.threads.at + in.threads.count;
         thread++) {
        end_thread(&in, thread);
        if (thread->line.mpi_calls != busiest->line.mpi_calls
                ? thread->line.mpi_calls > busiest->line.mpi_calls
                : !trace->source->has_files &&
                      fr_timeline_length(&thread->line) > fr_timeline_length(&busiest->line))
            busiest = thread;
    }
    FR_PUSH(trace->main_locations, busiest->line.location);
    int64_t main_end_ns = FR_LAST(busiest->line.nodes).enter;
    uint32_t *numbers = FR_NEW(uint32_t, in.numbered);
    for (thread_state *thread = in.threads.at; thread < in.threads.at + in.threads.count;
         thread++) {
        append_thread(trace, &thread->line, numbers);
        fr_location *location = &trace->locations.at[thread->line.location];
        location->is_cut_off =
            thread != busiest && trace->source->has_files &&
            (location->is_device || FR_LAST(thread->line.nodes).enter == main_end_ns ||
             (location->pending_node != FR_NONE && !thread->line.mpi_calls));
        fr_append_accesses(trace, &thread->line);
        fr_timeline_free(&thread->line);
        free(thread->pending_ops.at);
    }
    fr_renumber_operations(loader, before, numbers);
    fr_pack_ends(loader, numbers);
    fr_load_helpers(trace, loader->process);
    uint64_t calls =
                 FR_LAST(loader->summaries).mpi_calls + loader->file_calls + loader->other_calls,
             samples = trace->samples - samples_before;
    trace->events += calls + samples;
    FR_LAST(loader->summaries).recording_ns +=
        (double)(calls + (FILE_CALL_COST - 1) * loader->file_calls) * in.process->call_cost_ns +
        (double)samples * in.process->sample_cost_ns;
    free(numbers);
    free(in.threads.at);
    free(in.thread_ids.entries);
}

bool fr_load_processes(fr_loader *loader, uint32_t first, uint32_t end)
{
    const fr_trace *trace = loader->trace;
    for (loader->process = first; loader->process < end && trace->nodes.count < FR_MAX_NODES;
         loader->process++) {
        if (!loader->is_piece)
            fr_show_reading(trace, loader->process, 0);
        load_process(loader);
    }
    return trace->nodes.count < FR_MAX_NODES;
}
