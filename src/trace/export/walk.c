/* Turns a process's events into the tidy timeline that job.h describes. */
#include "base/containers/hash.h"
#include "trace/export/job.h"

enum { TICK_EVENTS = 1 << 14, MOST_WAITING = 1 << 16 };
/* A pending call is written anew at each flush, so one that is older than this has returned. */
#define FRESH_PENDING_NS (100 * FR_MS)

typedef struct {
    uint32_t name;
    int64_t begin_ns;
} open_region;

/* A sample, or calls that were not timed. It waits for the thread to come to its time. */
typedef struct {
    fr_event event;
    fr_file_op file;
    bool has_file;
} early_event;

typedef struct {
    FR_VEC(early_event) items;
    size_t first;
} queue;

typedef struct {
    uint32_t number;
    bool lives, is_shown, in_hole, regions_differ;
    int64_t begin_ns, now_ns, alive_ns;
    fr_ids regions; /* that are open in the source */
    FR_VEC(open_region) shown;
    queue samples, untimed;
    fr_event pending;
    fr_op pending_op;
} thread_state;

typedef struct {
    fr_export_job *job;
    uint32_t process, clock, rank;
    bool is_helper, paused, in_totals, counts_hold;
    fr_event_sink *sink;
    void *context;
    int64_t begin_ns, end_ns, alive_ns;
    fr_map thread_ids, channel_ids;
    FR_VEC(thread_state) threads;
    FR_VEC(uint64_t) counts;
    uint64_t seen;
} walk;

static void send(walk *in, thread_state *thread, fr_event event)
{
    event.thread = thread->number;
    thread->now_ns = event.end_ns;
    in->sink(in->context, &event);
}

static void send_instant(walk *in, thread_state *thread, fr_event_kind kind, uint32_t id,
                         int64_t ns)
{
    send(in, thread, (fr_event){.kind = (uint8_t)kind, .id = id, .begin_ns = ns, .end_ns = ns});
}

static void close_regions(walk *in, thread_state *thread, size_t kept, int64_t ns)
{
    while (thread->shown.count > kept) {
        open_region region = thread->shown.at[--thread->shown.count];
        send(in, thread,
             (fr_event){.kind = FR_EVENT_REGION_END,
                        .id = region.name,
                        .begin_ns = region.begin_ns,
                        .end_ns = ns});
    }
}

static void show_regions(walk *in, thread_state *thread, int64_t ns)
{
    size_t same = 0;
    while (same < thread->shown.count && same < thread->regions.count &&
           thread->shown.at[same].name == thread->regions.at[same])
        same++;
    close_regions(in, thread, same, ns);
    for (; same < thread->regions.count; same++) {
        FR_PUSH(thread->shown, (open_region){thread->regions.at[same], ns});
        send_instant(in, thread, FR_EVENT_REGION_BEGIN, thread->regions.at[same], ns);
    }
    thread->regions_differ = false;
}

/* Sends what must come before anything at that time, and returns the time to use. */
static int64_t arrive(walk *in, thread_state *thread, int64_t ns)
{
    if (!thread->is_shown) {
        thread->is_shown = true;
        send_instant(in, thread, FR_EVENT_THREAD_BEGIN, 0,
                     fr_clamp(thread->begin_ns, fr_max(thread->now_ns, in->begin_ns), in->end_ns));
    }
    ns = fr_clamp(ns, thread->now_ns, in->end_ns);
    if (thread->in_hole && ns > thread->now_ns)
        send(in, thread,
             (fr_event){.kind = FR_EVENT_GAP, .begin_ns = thread->now_ns, .end_ns = ns});
    thread->in_hole = in->paused;
    if (thread->regions_differ)
        show_regions(in, thread, thread->now_ns);
    return ns;
}

static early_event *head_of(const queue *waiting)
{
    return waiting->first < waiting->items.count ? &waiting->items.at[waiting->first] : NULL;
}

static void pop(queue *waiting)
{
    if (++waiting->first * 2 < waiting->items.count)
        return;
    waiting->items.count -= waiting->first;
    memmove(waiting->items.at, waiting->items.at + waiting->first,
            waiting->items.count * sizeof(early_event));
    waiting->first = 0;
}

/* Sends the samples up to that time, and all untimed calls. */
static void catch_up(walk *in, thread_state *thread, int64_t ns)
{
    for (;;) {
        early_event *sample = head_of(&thread->samples), *untimed = head_of(&thread->untimed);
        bool sample_first = sample && sample->event.begin_ns <= ns &&
                            (!untimed || sample->event.begin_ns <= untimed->event.begin_ns);
        early_event *next = sample_first ? sample : untimed;
        if (!next)
            return;
        if (!sample_first || next->event.begin_ns >= thread->now_ns) {
            next->event.begin_ns = next->event.end_ns =
                arrive(in, thread, fr_min(next->event.begin_ns, ns));
            next->event.file = next->has_file ? &next->file : NULL;
            send(in, thread, next->event);
        }
        pop(sample_first ? &thread->samples : &thread->untimed);
    }
}

static int64_t advance(walk *in, thread_state *thread, int64_t ns)
{
    catch_up(in, thread, ns);
    return arrive(in, thread, ns);
}

static void hold(walk *in, thread_state *thread, queue *waiting, const fr_event *event)
{
    if (event->begin_ns < in->begin_ns || event->begin_ns > in->end_ns)
        return;
    FR_PUSH(waiting->items,
            (early_event){*event, event->file ? *event->file : (fr_file_op){0}, event->file});
    /* A thread that makes no calls must not fill the memory. */
    if (waiting->items.count - waiting->first > MOST_WAITING)
        catch_up(in, thread, head_of(waiting)[MOST_WAITING / 2].event.begin_ns);
}

static void send_call(walk *in, thread_state *thread, fr_event call)
{
    if (call.end_ns < in->begin_ns)
        thread->in_hole = in->paused;
    if (call.end_ns < in->begin_ns || call.begin_ns > in->end_ns)
        return;
    call.begin_ns = advance(in, thread, call.begin_ns);
    call.end_ns = fr_clamp(call.end_ns, call.begin_ns, in->end_ns);
    send(in, thread, call);
}

static void take_call(walk *in, thread_state *thread, fr_event *event)
{
    for (fr_op *op = event->ops; op < event->ops + event->op_count; op++) {
        if (!fr_op_is_numbered(op) || op->number != FR_NUMBER_UNKNOWN || !in->counts_hold)
            continue;
        uint64_t key = fr_hash_word(fr_channel_key(in->rank, op), op->kind);
        size_t channel = fr_map_number(&in->channel_ids, key);
        FR_EXTEND(in->counts, channel + 1);
        op->number = in->counts.at[channel]++;
    }
    fr_event call = *event;
    call.kind = FR_EVENT_CALL;
    call.count = event->kind == FR_EVENT_CALL ? 1 : event->count;
    /* As in the analysis, the work between busy polls is gathered before them. */
    if (event->kind == FR_EVENT_BUSY_POLLS)
        call.begin_ns = fr_max(call.end_ns - call.amount_ns, call.begin_ns);
    thread->pending.kind = FR_EVENT_CALL;
    send_call(in, thread, call);
}

static void take_region(walk *in, thread_state *thread, const fr_event *event)
{
    bool is_timed = event->kind == FR_EVENT_REGION_BEGIN || event->kind == FR_EVENT_REGION_END;
    if (event->begin_ns > in->end_ns)
        return;
    bool shows = is_timed && event->begin_ns >= in->begin_ns;
    int64_t ns = shows ? advance(in, thread, event->begin_ns) : 0;
    size_t depth = thread->regions.count;
    if (event->kind == FR_EVENT_NO_REGIONS) {
        thread->regions.count = 0;
    } else if (event->kind == FR_EVENT_REGION_END) {
        while (depth && thread->regions.at[depth - 1] != event->id)
            depth--;
        thread->regions.count = depth ? depth - 1 : thread->regions.count;
    } else if (depth < FR_MAX_REGION_DEPTH) {
        FR_PUSH(thread->regions, event->id);
    }
    thread->regions_differ = true;
    if (is_timed)
        thread->pending.kind = FR_EVENT_CALL;
    if (shows)
        show_regions(in, thread, ns);
}

static void end_thread(walk *in, thread_state *thread, int64_t ns)
{
    if (thread->pending.kind == FR_EVENT_PENDING &&
        ns - thread->pending.end_ns < FRESH_PENDING_NS) {
        thread->pending.end_ns = ns;
        thread->pending.ops = &thread->pending_op;
        send_call(in, thread, thread->pending);
    }
    if (thread->is_shown || (ns >= in->begin_ns && thread->begin_ns <= in->end_ns &&
                             (!in->is_helper || head_of(&thread->untimed)))) {
        ns = advance(in, thread, ns);
        close_regions(in, thread, 0, ns);
        send_instant(in, thread, FR_EVENT_THREAD_END, 0, ns);
    }
    thread->lives = thread->is_shown = false;
    thread->regions.count = thread->samples.items.count = thread->samples.first = 0;
    thread->pending.kind = FR_EVENT_CALL;
}

static thread_state *find_thread(walk *in, const fr_event *event)
{
    uint32_t number = fr_map_number(&in->thread_ids, event->thread);
    if (number == in->threads.count)
        FR_PUSH(in->threads, (thread_state){.number = number});
    thread_state *thread = &in->threads.at[number];
    if (thread->lives && event->kind == FR_EVENT_THREAD_BEGIN)
        end_thread(in, thread, thread->alive_ns);
    if (!thread->lives) {
        thread->lives = true;
        thread->in_hole = in->paused;
        thread->begin_ns = event->begin_ns;
    }
    thread->alive_ns = fr_max(thread->alive_ns, event->end_ns);
    return thread;
}

/* A gap in the stream has no time: it begins after whatever a thread did last. */
static void begin_hole(walk *in, const fr_event *event)
{
    bool is_pause = event->kind == FR_EVENT_PAUSE;
    FR_EACH (thread, in->threads) {
        int64_t ns = is_pause ? event->begin_ns : thread->alive_ns;
        if (!thread->lives || ns > in->end_ns)
            continue;
        if (ns >= in->begin_ns && !in->is_helper)
            advance(in, thread, ns);
        thread->in_hole = true;
        thread->pending.kind = FR_EVENT_CALL;
    }
    in->paused |= is_pause;
    in->counts_hold = false;
    in->job->has_holes = true;
}

static void end_pause(walk *in, int64_t ns)
{
    in->paused = false;
    FR_EACH (thread, in->threads) {
        if (thread->lives && ns >= in->begin_ns && thread->begin_ns <= in->end_ns && !in->is_helper)
            advance(in, thread, ns);
        thread->in_hole = false;
    }
}

static void take_thread_event(walk *in, thread_state *thread, fr_event *event)
{
    switch (event->kind) {
    case FR_EVENT_CALL:
    case FR_EVENT_POLLS:
    case FR_EVENT_BUSY_POLLS:
        take_call(in, thread, event);
        break;
    case FR_EVENT_MORE_POLLS:
    case FR_EVENT_FILE:
        event->kind = event->file ? FR_EVENT_FILE : FR_EVENT_CALL;
        hold(in, thread, &thread->untimed, event);
        break;
    case FR_EVENT_SAMPLE:
    case FR_EVENT_STACK:
        hold(in, thread, &thread->samples, event);
        break;
    case FR_EVENT_REGION_BEGIN:
    case FR_EVENT_REGION_END:
    case FR_EVENT_NO_REGIONS:
    case FR_EVENT_OPEN_REGION:
        take_region(in, thread, event);
        break;
    case FR_EVENT_PENDING:
        thread->pending = (fr_event){.kind = FR_EVENT_PENDING,
                                     .id = event->id,
                                     .begin_ns = event->begin_ns,
                                     .end_ns = event->end_ns,
                                     .count = 1};
        /* An OpenMP worker's last barrier lasts until its process ends. */
        thread->pending.op_count = event->op_count && event->ops->kind == FR_OP_GATHER;
        thread->pending_op = event->op_count ? *event->ops : (fr_op){0};
        break;
    case FR_EVENT_THREAD_END:
        end_thread(in, thread, thread->alive_ns);
        break;
    default:
        break;
    }
}

static void take_event(void *context, fr_event *event)
{
    walk *in = context;
    fr_export_job *job = in->job;
    in->in_totals |= event->kind == FR_EVENT_TOTALS;
    if (in->in_totals || fr_export_has_stopped(job))
        return;
    int64_t end_ns = fr_export_time(job, in->clock, event->end_ns);
    end_ns += event->op_count ? fr_export_delay_ns(job, in->process, end_ns) : 0;
    event->begin_ns = fr_export_time(job, in->clock, event->begin_ns);
    event->end_ns = fr_max(end_ns, event->begin_ns);
    if (in->seen++ % TICK_EVENTS == 0)
        fr_export_tick(job, in->process, event->end_ns);
    uint8_t kind = event->kind;
    if (kind == FR_EVENT_GAP || kind == FR_EVENT_DROPPED || kind == FR_EVENT_PAUSE)
        begin_hole(in, event);
    else if (kind == FR_EVENT_RESUME)
        end_pause(in, event->begin_ns);
    else if (kind == FR_EVENT_ALIVE)
        in->alive_ns = event->begin_ns;
    else if (kind == FR_EVENT_LOST)
        job->lost_events += job->length_ns ? 0 : event->count; /* in the first pass alone */
    else if (!in->is_helper || event->file || kind <= FR_EVENT_THREAD_END)
        take_thread_event(in, find_thread(in, event), event);
}

void fr_export_walk(fr_export_job *job, uint32_t process, fr_event_sink *sink, void *context)
{
    const fr_process *own = fr_export_process(job->source, process);
    if (fr_export_has_stopped(job) || fr_export_owner(job->source, process) == FR_NONE)
        return;
    walk in = {.job = job,
               .process = process,
               .clock = job->source->has.host_clocks ? own->host : process,
               .rank = own->rank,
               .is_helper = process >= job->source->processes.count,
               .counts_hold = true,
               .sink = sink,
               .context = context,
               .begin_ns = job->window.begin_ns,
               .end_ns = job->window.end_ns ? job->window.end_ns : FR_MAX_TIME_NS};
    job->source->read(job->source, process, take_event, &in);
    FR_EACH (thread, in.threads) {
        if (thread->lives)
            end_thread(&in, thread, fr_max(thread->alive_ns, in.alive_ns));
        FR_FREE(thread->regions.at, thread->shown.at, thread->samples.items.at,
                thread->untimed.items.at);
    }
    FR_FREE(in.threads.at, in.counts.at, in.thread_ids.entries, in.channel_ids.entries);
}
