#include "collector/server.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "collector/process.h"

#define FLUSH_EVERY_NS (500 * FR_MS)
/* Reading symbols takes a core for a moment, which only a very short job would feel. */
#define FIRST_NAMES_NS (900 * FR_MS)
#define SMALL_BUDGET_DRAIN_NS (40 * FR_MS)
#define NAMES_EVERY_NS (100 * FR_MS)
#define FIRST_CLIENT_NS (10 * FR_SECOND)
enum { LISTENER, SIGNALS, FIRST_CLIENT, MESSAGES_AT_ONCE = 64, MOST_ANCESTORS = 16 };

typedef struct {
    int socket; /* -1 once it has left */
    pid_t pid;
    fr_tracked_process *process; /* NULL for `forerun record` */
    bool leaving, is_rank, watches;
} client;

typedef struct {
    int listener;
    fr_output output;
    fr_places places;
    FR_VEC(client) clients;
    FR_VEC(struct pollfd) watched;
    bool naming, had_client, had_watcher, has_first_rank, closed;
} server;

static void accept_clients(server *self)
{
    for (int socket;
         (socket = accept4(self->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK)) >= 0;) {
        pid_t pid = fr_link_peer(socket);
        if (pid < 0) {
            close(socket);
            continue;
        }
        FR_PUSH(self->clients, (client){.socket = socket, .pid = pid});
        self->had_client = true;
    }
}

static void send_status(const server *self, const client *to)
{
    fr_link_message status = {.type = FR_LINK_STATUS,
                              .status = {self->output.failure, self->closed, self->has_first_rank}};
    fr_link_send(to->socket, status, NULL, 0);
}

static void finish_process(server *self, client *gone)
{
    if (!gone->process)
        return;
    self->has_first_rank |= gone->process->rank == 0;
    fr_tracked_finish(gone->process);
    gone->process = NULL;
}

static void drop(server *self, client *gone)
{
    if (gone->process)
        fr_tracked_drain(gone->process);
    finish_process(self, gone);
    close(gone->socket);
    *gone = (client){.socket = -1};
}

static const fr_tracked_process *find_ancestor(const server *self, pid_t pid)
{
    for (int depth = 0; depth < MOST_ANCESTORS && (pid = fr_parent_of(pid)) > 1; depth++)
        for (const client *each = self->clients.at; each < self->clients.at + self->clients.count;
             each++)
            if (each->pid == pid && (each->process || each->watches))
                return each->process;
    return NULL;
}

static void handle(server *self, client *from, const fr_link_message *message,
                   const int fds[FR_LINK_FDS])
{
    if (message->type == FR_LINK_THREAD) {
        if (!from->process)
            from->process =
                fr_tracked_new(&self->places, from->pid, find_ancestor(self, from->pid));
        fr_tracked_add_thread(from->process, message, fds);
    } else if (message->type == FR_LINK_SYNC && from->process) {
        fr_tracked_sync(from->process);
    } else if (message->type == FR_LINK_STAY && from->process) {
        from->process->exit_ns = 0;
    } else if (message->type == FR_LINK_WATCH || message->type == FR_LINK_HELLO) {
        self->had_watcher |= from->watches = message->type == FR_LINK_WATCH;
        send_status(self, from);
    } else if (message->type == FR_LINK_LEAVE) {
        from->is_rank = from->process;
        if (from->process)
            fr_tracked_sync(from->process);
        finish_process(self, from);
        from->leaving = true;
    }
}

static void serve(server *self, client *from)
{
    int state = 1;
    for (int i = 0; state > 0 && i < MESSAGES_AT_ONCE; i++) {
        fr_link_message message;
        int fds[FR_LINK_FDS];
        state = fr_link_receive(from->socket, &message, fds);
        if (state > 0)
            handle(self, from, &message, fds);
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
    fr_output_flush(&self->output, with_totals);
}

static void flush(server *self)
{
    for (size_t i = 0; i < self->clients.count; i++)
        if (self->clients.at[i].process)
            fr_tracked_flush(self->clients.at[i].process);
    fr_note_host_load(&self->output, false);
    write_out(self, true);
}

/* What a job has left running in the background does not keep its recording open. */
static bool is_needed(const server *self)
{
    for (const client *each = self->clients.at; each < self->clients.at + self->clients.count;
         each++)
        if (each->socket >= 0 && !each->leaving &&
            (!self->had_watcher || !each->process || each->process->rank >= 0))
            return true;
    return false;
}

static void cut_off_background(server *self)
{
    for (client *each = self->clients.at; each < self->clients.at + self->clients.count; each++) {
        if (each->process) {
            fr_tracked_sync(each->process);
            drop(self, each);
        }
    }
}

/* Only the first to leave a closed collector is told that it was the last. */
static void see_off(server *self)
{
    size_t kept = 0;
    bool flushed = self->closed;
    for (size_t i = 0; i < self->clients.count; i++) {
        client *each = &self->clients.at[i];
        if (each->leaving) {
            /* Whoever stays will see to a rank's data. */
            if (!flushed && !each->is_rank)
                flush(self);
            flushed |= !each->is_rank;
            send_status(self, each);
            self->closed = false;
            drop(self, each);
        }
    }
    for (size_t i = 0; i < self->clients.count; i++)
        if (self->clients.at[i].socket >= 0)
            self->clients.at[kept++] = self->clients.at[i];
    self->clients.count = kept;
}

/* Returns whether a signal came. */
static bool wait_and_serve(server *self, int signals, int64_t deadline_ns)
{
    self->watched.count = 0;
    FR_PUSH(self->watched, (struct pollfd){self->listener, POLLIN, 0});
    FR_PUSH(self->watched, (struct pollfd){signals, POLLIN, 0});
    for (size_t i = 0; i < self->clients.count; i++)
        FR_PUSH(self->watched, (struct pollfd){self->clients.at[i].socket, POLLIN, 0});
    poll(self->watched.at, self->watched.count,
         (int)(fr_max(deadline_ns - fr_now_ns(), 0) / FR_MS) + 1);
    for (size_t i = FIRST_CLIENT; i < self->watched.count; i++)
        if (self->watched.at[i].revents)
            serve(self, &self->clients.at[i - FIRST_CLIENT]);
    accept_clients(self);
    struct signalfd_siginfo signal;
    return self->watched.at[SIGNALS].revents && read(signals, &signal, sizeof signal) > 0;
}

void fr_server_run(int listener, int signals, const char *run, uint64_t key)
{
    server self = {.listener = listener};
    fr_output_init(&self.output, run, key);
    self.output.rate = fr_sample_rate_measure();
    self.places = (fr_places){.output = &self.output, .symbols = fr_symbols_new()};
    for (int64_t due_ns = fr_now_ns() + FLUSH_EVERY_NS, names_due_ns = 0;;) {
        bool hurried = self.output.writer && fr_budget_is_small(&self.output.budget);
        int64_t wake_ns = self.naming ? fr_min(due_ns, names_due_ns) : due_ns;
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
        if (signalled || fr_now_ns() >= due_ns) {
            due_ns = fr_now_ns() + FLUSH_EVERY_NS;
            flush(&self);
        } else if (self.naming && fr_now_ns() >= names_due_ns) {
            names_due_ns = fr_now_ns() + NAMES_EVERY_NS;
            write_out(&self, false);
        }
    }
    /* A latecomer now starts a collector of its own. */
    close(listener);
    cut_off_background(&self);
    fr_output_read_clocks(&self.output);
    fr_note_host_load(&self.output, true);
    fr_output_flush(&self.output, true);
    fr_places_finish(&self.places);
    fr_output_close(&self.output);
    self.closed = true;
    see_off(&self);
    free(self.clients.at);
    free(self.watched.at);
}
