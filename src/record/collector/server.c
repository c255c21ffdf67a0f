#include "record/collector/server.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/system/clock.h"
#include "format/directory.h"
#include "record/collector/proc.h"
#include "record/collector/process.h"
#include "record/collector/strays.h"

#define FLUSH_EVERY_NS (500 * FR_MS)
/* Reading symbols takes a core for a moment, which only a very short job would feel. */
#define FIRST_NAMES_NS (900 * FR_MS)
#define SMALL_BUDGET_DRAIN_NS (40 * FR_MS)
#define NAMES_EVERY_NS (100 * FR_MS)
#define LAST_NAMES_NS (60 * FR_SECOND)
#define FIRST_CLIENT_NS (10 * FR_SECOND)
#define FIRST_WORD_NS (200 * FR_MS)
enum { LISTENER, SIGNALS, FIRST_CLIENT, MESSAGES_AT_ONCE = 64, MOST_ANCESTORS = 16 };

/* Less CPU time than this may come from reading the two clocks one after the other. */
#define LEAST_PROGRESS_NS (FR_MS / 10)

typedef struct {
    int socket; /* -1 once it has left */
    pid_t pid;
    fr_tracked_process *process; /* NULL for `forerun record` */
    int64_t accepted_ns; /* 0 once it has spoken */
    bool leaving, is_rank, watches, is_task; /* a task is a `record` inside a launcher */
} client;

typedef struct {
    int listener;
    int spare; /* a descriptor to give up when there is no other for turning a client away */
    fr_board *board;
    fr_collector_output output;
    fr_places places;
    fr_strays strays;
    FR_VEC(client) clients;
    FR_VEC(struct pollfd) watched;
    fr_ids tasks; /* the ranks whose `record` has been here */
    size_t stored_tasks;
    fr_task_end worst_end;
    bool naming, had_client, had_watcher, has_first_rank, has_events, has_lost_events, closed;
    char *gaps; /* once the output is closed */
} server;

/* Tells those who wait that the collector is not stuck. */
static void show_progress(const server *self)
{
    atomic_store_explicit(&self->board->asked_ns, 0, memory_order_relaxed);
}

static bool turn_client_away(server *self)
{
    close(self->spare);
    int socket = accept4(self->listener, NULL, NULL, SOCK_CLOEXEC);
    if (socket >= 0) {
        close(socket);
        fr_output_gap(&self->output, FR_GAP_COLLECTOR_LIMITS, NULL);
    }
    self->spare = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    return socket >= 0;
}

static void accept_clients(server *self)
{
    for (;;) {
        int socket = accept4(self->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
        if (socket < 0 && errno == EMFILE && turn_client_away(self))
            continue;
        if (socket < 0)
            return;
        pid_t pid = fr_link_peer(socket);
        if (pid < 0) {
            close(socket);
            continue;
        }
        FR_PUSH(self->clients, (client){.socket = socket, .pid = pid, .accepted_ns = fr_now_ns()});
        fr_strays_acquit(&self->strays, pid);
        self->had_client = true;
    }
}

static void answer(const server *self, const client *to, fr_link_type question, bool is_repeat)
{
    static const int board = FR_BOARD_FD;
    fr_link_message status = {.type = question,
                              .status = {self->output.failure, getpid(), self->closed,
                                         self->has_first_rank, self->has_events,
                                         self->has_lost_events, is_repeat}};
    fr_link_parcel parcel = {question == FR_LINK_WATCH ? self->output.run : self->gaps, &board,
                             question != FR_LINK_LEAVE};
    /* The kernel limits how many descriptors a user has in transit, so the answer may have to go
     * without. */
    if (fr_link_send(to->socket, status, parcel) != 0)
        fr_link_send(to->socket, status, (fr_link_parcel){.text = parcel.text});
}

static void finish_process(server *self, client *gone)
{
    if (!gone->process)
        return;
    self->has_first_rank |= gone->process->rank == 0;
    self->has_lost_events |= !fr_tracked_finish(gone->process);
    gone->process = NULL;
}

static void note_task_end(server *self, const client *from, fr_task_end end)
{
    if (from->is_task && end > self->worst_end)
        fr_record_put(&self->output.records, FR_RECORD_TASK_END, FR_NUMBERS(self->worst_end = end),
                      FR_NOTHING);
}

static void drop(server *self, client *gone)
{
    if (gone->process)
        fr_tracked_drain(gone->process);
    finish_process(self, gone);
    if (gone->watches && !gone->leaving) {
        /* `record` was killed. What it has started is recorded for as long as it runs on. */
        self->had_watcher = false;
        note_task_end(self, gone, FR_TASK_KILLED);
    }
    close(gone->socket);
    *gone = (client){.socket = -1};
}

static const fr_tracked_process *find_ancestor(const server *self, pid_t pid)
{
    for (int depth = 0; depth < MOST_ANCESTORS && (pid = fr_proc_stat_of(pid).parent) > 1; depth++)
        FR_EACH (each, self->clients)
            if (each->pid == pid && (each->process || each->watches))
                return each->process;
    return NULL;
}

static void store_tasks(server *self)
{
    fr_run_add_tasks(self->output.run, self->output.key, self->tasks.at + self->stored_tasks,
                     self->tasks.count - self->stored_tasks);
    self->stored_tasks = self->tasks.count;
}

/* A rank that comes again has begun another recording in the same step. */
static void welcome_watcher(server *self, client *from, int64_t rank)
{
    if (rank >= 0 && !self->tasks.count) {
        self->tasks = fr_run_read_tasks(self->output.run, self->output.key);
        self->stored_tasks = self->tasks.count;
    }
    bool is_repeat = false;
    FR_EACH (task, self->tasks)
        is_repeat |= *task == rank;
    if (is_repeat) {
        store_tasks(self);
    } else {
        self->had_watcher = from->watches = true;
        self->has_first_rank |= rank == 0;
        from->is_task = rank >= 0;
        if (from->is_task)
            FR_PUSH(self->tasks, (uint32_t)rank);
    }
    answer(self, from, FR_LINK_WATCH, is_repeat);
}

static void welcome_thread(server *self, client *from, const fr_link_message *hello,
                           const char *program, const int fds[FR_LINK_FDS])
{
    fr_feed feed;
    bool is_first = !from->process;
    fr_output_open(&self->output);
    if (!fr_feed_open(&feed, hello, fds, &self->output.rate, !self->output.failure)) {
        fr_output_gap(&self->output, FR_GAP_COLLECTOR_LIMITS, NULL);
        if (is_first)
            shutdown(from->socket, SHUT_RDWR);
        return;
    }
    if (is_first)
        from->process = fr_tracked_new(&self->places, from->pid, program, feed.ring,
                                       find_ancestor(self, from->pid));
    fr_tracked_add_thread(from->process, hello, &feed);
    self->has_events = true;
    if (is_first)
        answer(self, from, FR_LINK_THREAD, false);
}

static void handle(server *self, client *from, const fr_link_message *message, const char *text,
                   const int fds[FR_LINK_FDS])
{
    from->accepted_ns = 0;
    if (message->type == FR_LINK_THREAD) {
        welcome_thread(self, from, message, text, fds);
    } else if (message->type == FR_LINK_SYNC && from->process) {
        fr_tracked_sync(from->process, message->end.ns);
    } else if (message->type == FR_LINK_UNLOAD && from->process) {
        fr_tracked_prepare_unload(from->process);
    } else if (message->type == FR_LINK_STAY && from->process) {
        from->process->exit_ns = 0;
    } else if (message->type == FR_LINK_GAP) {
        fr_output_gap(&self->output, (fr_gap)message->gap, text);
    } else if (message->type == FR_LINK_WATCH) {
        welcome_watcher(self, from, message->rank);
    } else if (message->type == FR_LINK_LEAVE) {
        from->is_rank = from->process;
        if (from->process)
            fr_tracked_sync(from->process, message->end.ns);
        finish_process(self, from);
        note_task_end(self, from, (fr_task_end)fr_min(message->end.how, FR_TASK_KILLED));
        from->leaving = true;
    }
}

static void serve(server *self, client *from)
{
    int state = 1;
    for (int i = 0; state > 0 && i < MESSAGES_AT_ONCE; i++) {
        fr_link_message message;
        char text[FR_LINK_TEXT_BYTES];
        int fds[FR_LINK_FDS];
        state = fr_link_receive(from->socket, &message, text, fds);
        if (state > 0)
            handle(self, from, &message, text, fds);
        for (int j = 0; j < FR_LINK_FDS; j++)
            if (fds[j] >= 0)
                close(fds[j]);
    }
    if (state < 0)
        drop(self, from);
    else if (from->process)
        fr_tracked_drain(from->process);
}

static void write_out(server *self, bool with_totals)
{
    self->naming = fr_now_ns() - self->output.first_ns > FIRST_NAMES_NS &&
                   fr_symbols_exchange(self->places.symbols, &self->output.records);
    if (self->board->has_missed)
        fr_output_gap(&self->output, FR_GAP_STALL, NULL);
    fr_output_flush(&self->output, with_totals);
}

static void flush(server *self)
{
    FR_EACH (each, self->clients)
        if (each->process)
            fr_tracked_flush(each->process);
    fr_note_host_load(&self->output, false);
    write_out(self, true);
}

static void look_for_strays(server *self)
{
    FR_AUTO fr_ids pids = {0};
    FR_EACH (each, self->clients)
        if (each->socket >= 0 && each->pid)
            FR_PUSH(pids, (uint32_t)each->pid);
    fr_strays_look(&self->strays, &self->output, &pids);
}

/* What a job has left running in the background does not keep its recording open. */
static bool is_needed(const server *self)
{
    FR_EACH (each, self->clients)
        if (each->socket >= 0 && !each->leaving &&
            (!self->had_watcher || !each->process || each->process->rank >= 0))
            return true;
    return false;
}

/* After a stall, processes that are long over may still be waiting to be heard. */
static bool has_unheard_client(const server *self)
{
    int64_t now_ns = fr_now_ns();
    FR_EACH (each, self->clients)
        if (each->accepted_ns && now_ns - each->accepted_ns < FIRST_WORD_NS)
            return true;
    return false;
}

/* Only the first to leave a closed collector is told that it was the last. */
static void see_off(server *self)
{
    size_t kept = 0;
    bool flushed = self->closed;
    FR_EACH (each, self->clients)
        if (each->leaving && (flushed || !has_unheard_client(self))) {
            /* A rank need not wait for a flush, since a client that stays will cause one later. */
            if (!flushed && !each->is_rank)
                flush(self);
            flushed |= !each->is_rank;
            answer(self, each, FR_LINK_LEAVE, false);
            self->closed = false;
            drop(self, each);
        }
    FR_EACH (each, self->clients)
        if (each->socket >= 0)
            self->clients.at[kept++] = *each;
    self->clients.count = kept;
}

/* Returns whether a signal came. */
static bool wait_and_serve(server *self, int signals, int64_t deadline_ns)
{
    self->watched.count = 0;
    FR_PUSH(self->watched, (struct pollfd){self->listener, POLLIN, 0});
    FR_PUSH(self->watched, (struct pollfd){signals, POLLIN, 0});
    FR_EACH (each, self->clients)
        FR_PUSH(self->watched, (struct pollfd){each->socket, POLLIN, 0});
    show_progress(self);
    poll(self->watched.at, self->watched.count,
         (int)(fr_max(deadline_ns - fr_now_ns(), 0) / FR_MS) + 1);
    for (size_t i = FIRST_CLIENT; i < self->watched.count; i++) {
        if (self->watched.at[i].revents) {
            serve(self, &self->clients.at[i - FIRST_CLIENT]);
            show_progress(self);
        }
    }
    accept_clients(self);
    struct signalfd_siginfo signal;
    return self->watched.at[SIGNALS].revents && read(signals, &signal, sizeof signal) > 0;
}

/* The names are looked up on another thread, whose use of the CPU is progress. */
static void await_names(server *self)
{
    int64_t end_ns = fr_now_ns() + LAST_NAMES_NS;
    for (int64_t others_ns = 0;
         fr_symbols_exchange(self->places.symbols, &self->output.records) && fr_now_ns() < end_ns;
         fr_nap(FR_MS / 4)) {
        int64_t now_ns =
            fr_clock_ns(CLOCK_PROCESS_CPUTIME_ID) - fr_clock_ns(CLOCK_THREAD_CPUTIME_ID);
        if (now_ns > others_ns + LEAST_PROGRESS_NS) {
            others_ns = now_ns;
            show_progress(self);
        }
    }
}

static void close_run(server *self)
{
    /* A latecomer now starts a collector of its own, and must find which ranks have been here. */
    if (self->has_events)
        store_tasks(self);
    close(self->listener);
    FR_EACH (each, self->clients) {
        if (each->process) {
            fr_tracked_sync(each->process, each->process->exit_ns);
            drop(self, each);
        }
    }
    fr_strays_finish(&self->strays, &self->output);
    fr_output_read_clocks(&self->output);
    fr_note_host_load(&self->output, true);
    write_out(self, true);
    await_names(self);
    fr_places_finish(&self->places);
    self->gaps = fr_gaps_text(&self->output.gaps);
    fr_output_close(&self->output);
    self->closed = true;
    see_off(self);
}

void fr_server_run(int listener, int signals, fr_board *board, const char *run, uint64_t key)
{
    server self = {
        .listener = listener, .spare = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), .board = board};
    fr_chunk_watchdog = &board->asked_ns;
    fr_output_init(&self.output, run, key);
    self.output.rate = fr_sample_rate_measure();
    self.places = (fr_places){.output = &self.output, .symbols = fr_symbols_new()};
    for (int64_t due_ns = fr_now_ns() + FLUSH_EVERY_NS, names_due_ns = 0;;) {
        bool hurried = self.output.writer && fr_budget_is_small(&self.output.budget);
        int64_t wake_ns =
            fr_min(self.naming ? fr_min(due_ns, names_due_ns) : due_ns, self.strays.due_ns);
        bool signalled = wait_and_serve(
            &self, signals,
            hurried ? fr_min(wake_ns, fr_now_ns() + SMALL_BUDGET_DRAIN_NS) : wake_ns);
        for (size_t i = 0; hurried && i < self.clients.count; i++)
            if (self.clients.at[i].process)
                fr_tracked_drain(self.clients.at[i].process);
        if (!is_needed(&self) &&
            (self.had_client || fr_now_ns() - self.output.first_ns > FIRST_CLIENT_NS))
            break;
        see_off(&self);
        if (fr_now_ns() >= self.strays.due_ns)
            look_for_strays(&self);
        if (signalled || fr_now_ns() >= due_ns) {
            due_ns = fr_now_ns() + FLUSH_EVERY_NS;
            flush(&self);
        } else if (self.naming && fr_now_ns() >= names_due_ns) {
            names_due_ns = fr_now_ns() + NAMES_EVERY_NS;
            write_out(&self, false);
        }
    }
    close_run(&self);
    FR_FREE(self.gaps, self.tasks.at, self.clients.at, self.watched.at);
}
