#include "format/board.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/system/clock.h"
#include "base/text/digits.h"
#include "format/host.h"

/* A healthy collector answers well within this. */
#define USUAL_ANSWER_NS (20 * FR_MS)
/* Under a second, which leaves room for the naps in which the limit is reached. */
#define GRACE_NS (900 * FR_MS)
/* Beyond that, the job may be delayed by this part of its runtime. */
enum { DELAY_PART = 10 };
/* A collector that can run is only waiting for a core, unless this has passed. */
#define LONGEST_TURN_NS (5 * FR_SECOND)

void fr_nap(int64_t ns)
{
    syscall(SYS_nanosleep, &(struct timespec){0, ns}, NULL);
}

fr_board *fr_board_map(int fd, uint64_t key)
{
    fr_board *board = syscall(SYS_lseek, fd, 0L, SEEK_END) == sizeof *board
                          ? (fr_board *)syscall(SYS_mmap, NULL, sizeof *board,
                                                PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0L)
                          : MAP_FAILED;
    if (board != MAP_FAILED && board->key == key)
        return board;
    if (board != MAP_FAILED)
        syscall(SYS_munmap, board, sizeof *board);
    return NULL;
}

static char *put_folder_of(char *path, pid_t pid)
{
    return fr_put_digits(stpcpy(path, "/proc/"), (uint64_t)pid, 10);
}

fr_board *fr_board_of(pid_t collector, uint64_t key)
{
    static const char name[] = "/memfd:" FR_BOARD_NAME;
    char path[48], target[sizeof name] = "";
    fr_put_digits(stpcpy(put_folder_of(path, collector), "/fd/"), FR_BOARD_FD, 10);
    /* The id may be another process's, whose descriptor must not even be opened. */
    syscall(SYS_readlinkat, AT_FDCWD, path, target, sizeof target - 1);
    int fd = strcmp(target, name) == 0
                 ? (int)syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC)
                 : -1;
    fr_board *board = fd < 0 ? NULL : fr_board_map(fd, key);
    if (fd >= 0)
        syscall(SYS_close, fd);
    return board;
}

static bool can_run(fr_board *board, pid_t collector, int64_t now_ns)
{
    int64_t looked_ns = board->looked_ns;
    if (now_ns - looked_ns >= FR_BOARD_NAP_NS &&
        atomic_compare_exchange_strong(&board->looked_ns, &looked_ns, now_ns)) {
        char path[48], text[48];
        stpcpy(put_folder_of(path, collector), "/stat");
        fr_read_small_file(path, text, sizeof text);
        board->can_run = strstr(text, ") R ");
    }
    return board->can_run;
}

bool fr_board_allows_wait(fr_board *board, pid_t collector, int64_t *since_ns, bool is_leaving)
{
    int64_t now_ns = fr_now_ns(), from_ns = *since_ns, asked_ns = 0;
    *since_ns = now_ns;
    if (atomic_compare_exchange_strong(&board->asked_ns, &asked_ns, now_ns) ||
        now_ns - asked_ns < USUAL_ANSWER_NS)
        return true;
    if (now_ns - asked_ns < LONGEST_TURN_NS && can_run(board, collector, now_ns))
        return true;
    /* Those who wait at the same time delay the job once. */
    from_ns = fr_max(from_ns, atomic_exchange(&board->charged_until_ns, now_ns));
    board->delay_ns += fr_clamp(now_ns - from_ns, 0, 4 * FR_BOARD_NAP_NS);
    int64_t delay_ns = board->delay_ns;
    bool has_time = delay_ns < GRACE_NS + (now_ns - board->begin_ns - delay_ns) / DELAY_PART,
         has_answered = now_ns - asked_ns < GRACE_NS;
    return is_leaving ? has_time || has_answered : has_time && has_answered;
}
