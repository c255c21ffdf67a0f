#include "record/launch/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/system/clock.h"
#include "base/text/text.h"
#include "format/directory.h"
#include "format/gap.h"
#include "record/launch/environment.h"
#include "record/launch/naming.h"

enum { MOST_NAMESAKES = 10000, GREETINGS = 5, NEEDED_DESCRIPTORS = 4 };

typedef enum { JOINED = 0, REPEAT, CLOSING } greeting;

static bool has_served(const char *run, const fr_watch_request *request)
{
    FR_AUTO fr_ids tasks = fr_run_read_tasks(run, request->key);
    FR_EACH (task, tasks)
        if (*task == request->rank)
            return true;
    return false;
}

/* Claims the first name that is free, or is this launch's and has not had this rank. Counts those
 * that have had it. Returns the path, which the caller frees, or NULL. */
static char *claim_run(const fr_watch_request *request, uint32_t *earlier, fr_error *err)
{
    FR_AUTO fr_bytes records = {0};
    request->describe(request->context, &records);
    for (int number = 1; number <= MOST_NAMESAKES; number++) {
        FR_AUTO char *path = fr_numbered_name(request->name, number);
        fr_claim claim =
            fr_run_claim(path, request->key, &records, request->force && number == 1, err);
        if (claim == FR_CLAIM_FAILED)
            return NULL;
        if (claim == FR_CLAIM_OURS && !has_served(path, request))
            return fr_copy_text(path);
        *earlier += claim == FR_CLAIM_OURS;
    }
    fr_fail(err, "%s and %d more of that name exist; choose another with -o", request->name,
            MOST_NAMESAKES - 1);
    return NULL;
}

static int start_collector(fr_watch *watch, const char *absolute, int listener)
{
    FR_AUTO char *collector = fr_own_file(FR_COLLECTOR_FILE);
    int result = fr_link_start(collector, absolute, watch->address.key, listener), failure = errno;
    watch->started_ns = fr_now_ns();
    errno = failure;
    return result == 0 ? fr_link_open(&watch->link, watch->address, NULL) : -1;
}

/* Sets `absolute` to the collector's run. One that is stuck will find the message later. */
static greeting greet(fr_watch *watch, int64_t rank, char *absolute)
{
    fr_link_message answer = {0};
    fr_link_send(watch->link.socket, (fr_link_message){.type = FR_LINK_WATCH, .rank = rank},
                 (fr_link_parcel){0});
    bool is_gone =
        fr_link_await(&watch->link, FR_LINK_WATCH, &answer, absolute) != 0 && errno != ETIMEDOUT;
    watch->address.collector = (uint64_t)answer.status.collector;
    if (!is_gone && !answer.status.is_repeat)
        return JOINED;
    fr_link_close(&watch->link);
    watch->link.board = NULL;
    return is_gone ? CLOSING : REPEAT;
}

/* Returns a greeting, or a failure of fr_watch_begin. `generation` is the number of recordings of
 * this name that the rank is taken to have made in this launch. */
static int try_channel(fr_watch *watch, const fr_watch_request *request, uint32_t generation,
                       char *absolute, fr_error *err)
{
    int listener = -1;
    if (fr_link_open(&watch->link, watch->address, &listener) == 0)
        return (int)greet(watch, request->rank, absolute);
    if (listener < 0)
        return FR_WATCH_NO_COLLECTOR;
    uint32_t earlier = 0;
    free(watch->run);
    watch->run = claim_run(request, &earlier, err);
    if (!watch->run || earlier > generation || !realpath(watch->run, absolute)) {
        close(listener);
        return !watch->run            ? FR_WATCH_NO_RUN
               : earlier > generation ? REPEAT
                                      : FR_WATCH_NO_COLLECTOR;
    }
    return start_collector(watch, absolute, listener) == 0
               ? (int)greet(watch, request->rank, absolute)
               : FR_WATCH_NO_COLLECTOR;
}

/* The collector's run, under the folder that the user has named if it lies there. */
static char *name_for_user(const char *name, const char *absolute)
{
    FR_AUTO char *near =
        fr_format("%.*s%s", (int)(fr_text_basename(name) - name), name, fr_text_basename(absolute));
    FR_AUTO char *resolved = realpath(near, NULL);
    return fr_copy_text(resolved && strcmp(resolved, absolute) == 0 ? near : absolute);
}

/* A recording that this one runs within will not see what this one starts. */
static void tell_outer_recording(void)
{
    const char *run = getenv(FR_ENV_RUN), *key = getenv(FR_ENV_KEY);
    fr_link outer = FR_NO_LINK;
    if (run && *run && key && fr_link_open(&outer, fr_link_parse_address(key), NULL) == 0)
        fr_link_send(outer.socket, (fr_link_message){.type = FR_LINK_GAP, .gap = FR_GAP_NESTED},
                     (fr_link_parcel){0});
    fr_link_close(&outer);
}

static bool has_descriptors(int count)
{
    int fd = open("/", O_PATH | O_CLOEXEC);
    bool enough = fd >= 0 && (count == 1 || has_descriptors(count - 1));
    if (fd >= 0)
        close(fd);
    return enough;
}

int fr_watch_begin(fr_watch *watch, const fr_watch_request *request, fr_error *err)
{
    *watch = (fr_watch){.link = FR_NO_LINK, .address.key = request->key};
    if (!has_descriptors(NEEDED_DESCRIPTORS)) {
        fr_fail(err, "too few files may be open for recording; raise `ulimit -n`");
        return FR_WATCH_NO_COLLECTOR;
    }
    tell_outer_recording();
    char absolute[FR_LINK_TEXT_BYTES] = "";
    bool is_shared = request->rank < 0 || request->shares_launch;
    int result = CLOSING;
    for (uint32_t generation = 0, closings = 0; result > JOINED && closings < GREETINGS;) {
        watch->address.channel = is_shared ? 0 : fr_run_channel(request->name, generation);
        *absolute = '\0';
        result = try_channel(watch, request, generation, absolute, err);
        closings += result == CLOSING;
        generation += result == REPEAT && !is_shared;
        is_shared &= result != REPEAT;
    }
    if (result == JOINED && (*absolute || realpath(request->name, absolute))) {
        watch->absolute = fr_copy_text(absolute);
        watch->run = watch->run ? watch->run : name_for_user(request->name, absolute);
        return 0;
    }
    if (result != FR_WATCH_NO_RUN)
        fr_fail(err, "cannot start the collector: %s; see `forerun doctor`", strerror(errno));
    fr_link_close(&watch->link);
    if (watch->run)
        fr_run_remove_if_empty(watch->run);
    free(watch->run);
    watch->run = NULL;
    return result == FR_WATCH_NO_RUN ? result : FR_WATCH_NO_COLLECTOR;
}

/* Where each rank has a container of its own, the collector dies with the first process of the one
 * that has started it. So that rank gives the others a moment to end. */
static void outlast_collector(const fr_watch *watch)
{
    pid_t collector = (pid_t)watch->address.collector;
    if (!watch->started_ns || !collector || (getpid() != 1 && getppid() != 1))
        return;
    int64_t end_ns = fr_now_ns() + FR_SECOND + (fr_now_ns() - watch->started_ns) / 10;
    while (waitpid(collector, NULL, WNOHANG) <= 0 && kill(collector, 0) == 0 &&
           fr_now_ns() < end_ns)
        fr_nap(FR_MS);
}

bool fr_watch_leave(fr_watch *watch, fr_task_end how, fr_link_message *status, char *gaps)
{
    bool answered =
        fr_link_send(watch->link.socket, (fr_link_message){.type = FR_LINK_LEAVE, .end.how = how},
                     (fr_link_parcel){0}) == 0 &&
        fr_link_await(&watch->link, FR_LINK_LEAVE, status, gaps) == 0;
    if (!answered)
        *status = (fr_link_message){0};
    fr_link_close(&watch->link);
    if (answered && !status->status.last && how == FR_TASK_SUCCEEDED)
        outlast_collector(watch);
    return answered;
}

bool fr_collector_works(void)
{
    fr_watch watch = {.link = FR_NO_LINK, .address.key = fr_random_key()};
    fr_link_message status;
    int listener = -1;
    fr_link_open(&watch.link, watch.address, &listener);
    return listener >= 0 && start_collector(&watch, "/", listener) == 0 &&
           greet(&watch, -1, NULL) == JOINED &&
           fr_watch_leave(&watch, FR_TASK_UNKNOWN, &status, NULL);
}
