/* files SCENE: uses files in the working directory in ways whose counts are known. No MPI. */
#define _GNU_SOURCE 1 /* NOLINT(bugprone-reserved-identifier) */
#include <aio.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#define MUST(holds) ((holds) ? (void)0 : fail(#holds, __LINE__))

static char block[1 << 20];
static volatile size_t ten = 10; /* unknown to the compiler, so that it calls the _chk forms */
static volatile int read_only = O_RDONLY;

static void fail(const char *what, int line)
{
    fprintf(stderr, "line %d: %s (errno %d)\n", line, what, errno);
    _exit(99);
}

static void put(const char *path, size_t bytes)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND, 0600);
    MUST(write(fd, block, bytes) == (ssize_t)bytes && close(fd) == 0);
}

static ssize_t finish(struct aiocb *request)
{
    while (aio_error(request) == EINPROGRESS)
        aio_suspend((const struct aiocb *[]){request}, 1, NULL);
    return aio_return(request);
}

/* 8 writes and 8 reads of 10 bytes each, in order, through 3 opens. */
static void posix(void)
{
    char small[10];
    struct iovec halves[] = {{small, 5}, {small + 5, 5}};
    int fd = creat("data", 0600), copy = dup(fd), high = fcntl(fd, F_DUPFD_CLOEXEC, 100);
    MUST(write(fd, block, 10) == 10 && close(fd) == 0 && writev(copy, halves, 2) == 10);
    MUST(dprintf(high, "%10d", 1) == 10 && dup2(high, 50) == 50 && pwrite(50, block, 10, 30) == 10);
    MUST(pwritev(copy, halves, 2, 40) == 10 && pwritev2(copy, halves, 2, 50, 0) == 10);
    struct aiocb request = {
        .aio_fildes = copy, .aio_buf = small, .aio_nbytes = 10, .aio_offset = 60};
    MUST(aio_write(&request) == 0 && finish(&request) == 10);
    request.aio_offset = 70;
    request.aio_lio_opcode = LIO_WRITE;
    MUST(lio_listio(LIO_WAIT, (struct aiocb *[]){&request}, 1, NULL) == 0 &&
         finish(&request) == 10);
    MUST(fsync(copy) == 0 && fdatasync(high) == 0 && !close(copy) && !close(high) && !close(50));

    fd = open("data", read_only);
    MUST(read(fd, small, ten) == 10 && readv(fd, halves, 2) == 10 &&
         pread(fd, small, ten, 20) == 10);
    MUST(preadv(fd, halves, 2, 30) == 10 && lseek(fd, 40, SEEK_SET) == 40 &&
         preadv2(fd, halves, 2, -1, 0) == 10);
    int folder = open(".", O_RDONLY | O_DIRECTORY), target = creat("copy", 0600);
    MUST(sendfile(target, fd, NULL, 10) == 10 &&
         copy_file_range(fd, NULL, target, NULL, 10, 0) == 10);
    request = (struct aiocb){.aio_fildes = openat(folder, "data", read_only),
                             .aio_buf = block,
                             .aio_nbytes = 999,
                             .aio_offset = 70};
    MUST(aio_read(&request) == 0 && finish(&request) == 10);
    MUST(mmap(NULL, 80, PROT_READ, MAP_SHARED, fd, 0) != MAP_FAILED);

    /* The descriptor's number comes back as a socket. */
    int pair[2];
    MUST(close(fd) == 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0 &&
         write(pair[0], block, 7) == 7);
    put("/dev/null", 100);
    MUST(read(open("/proc/self/stat", read_only), small, 10) == 10);
}

/* 8 calls on `folder/a`, 3 of them through a link, and a listing of 102 entries. */
static void metadata(void)
{
    struct stat status;
    struct statx more;
    MUST(mkdir("folder", 0700) == 0 && symlink("folder", "link") == 0);
    put("folder/a", 1);
    int folder = open("folder", read_only);
    MUST(stat("folder/a", &status) == 0 && lstat("./folder/../folder//a", &status) == 0);
    MUST(fstatat(folder, "a", &status, 0) == 0 && statx(folder, "a", 0, STATX_SIZE, &more) == 0);
    MUST(access("link/a", R_OK) == 0 && chmod("link/a", 0400) == 0 && chdir("link") == 0);
    MUST(stat("a", &status) == 0 && chdir("..") == 0 && stat("a", &status) != 0);
    MUST(renameat(folder, "a", folder, "b") == 0 && unlink("folder/b") == 0);
    for (int i = 0; i < 100; i++) {
        char name[32];
        snprintf(name, sizeof name, "folder/dump.%d.h5", i);
        put(name, 3);
    }
    DIR *listing = opendir("folder");
    int entries = 0;
    while (readdir(listing))
        entries++;
    MUST(entries == 102 && closedir(listing) == 0);
}

/* Writes 1,000 lines of 25 bytes in 6 calls each, one of them inlined, and reads them in 5. */
static void stdio(void)
{
    FILE *file = fopen("text", "w+");
    for (int i = 0; i < 1000; i++) {
        MUST(fprintf(file, "%9d ", i) == 10 && fwrite(block, 2, 2, file) == 2);
        MUST(fputs(&"0123456789"[ten - 8], file) >= 0 && fputc('x', file) == 'x');
        putc_unlocked('y', file);
        MUST(putc('\n', file) == '\n');
    }
    MUST(fflush(file) == 0);
    rewind(file);
    char *line = NULL, small[10];
    size_t capacity = 0;
    for (int i = 0, number; i < 1000; i++) {
        MUST(fscanf(file, "%d", &number) == 1 && number == i); /* NOLINT(cert-err34-c) */
        MUST(ungetc(fgetc(file), file) == ' ' && fread(small, 1, ten - 5, file) == 5);
        MUST(fgets(small, (int)ten - 5, file) && getline(&line, &capacity, file) == 7);
    }
    free(line);
    MUST(fclose(file) == 0 && (file = fopen("unclosed", "w")) && fprintf(file, "%5zu", ten) == 5);
    MUST(freopen("output", "w", stdout) && printf("%zu\n", ten) == 3 && puts("abc") >= 0);
    MUST((file = fmemopen(small, 10, "w")) && fprintf(file, "%zu", ten) == 2 && fclose(file) == 0);
}

/* Three ways to a file, whose links another process turns from `one` to `two`. */
static void links(void)
{
    char *absolute = NULL, *home = getcwd(NULL, 0);
    MUST(asprintf(&absolute, "%s/in/b", home) > 0);
    MUST(!mkdir("one", 0700) && !mkdir("one/in", 0700) && !mkdir("two", 0700) &&
         !mkdir("two/in", 0700));
    for (size_t bytes = 1; bytes <= 2; bytes++) {
        int status;
        if (fork() == 0) {
            unlink("in");
            unlink("c");
            _exit(symlink(bytes == 1 ? "one/in" : "two/in", "in") ||
                  symlink(bytes == 1 ? "one/c" : "two/c", "c"));
        }
        MUST(wait(&status) > 0 && status == 0);
        put("in/a", bytes);
        put(absolute, bytes);
        put("c", bytes);
    }
    free(absolute);
    free(home);
}

/* Two files get 8 MB each through fflush(NULL). Seeks then read one of them over. */
static void buffers(void)
{
    FILE *one = fopen("one", "w+"), *two = fopen("two", "w"), *idle = fopen("idle", "w");
    MUST(one && two && idle);
    for (int i = 0; i < 8000; i++) {
        MUST(fwrite(block, 1, 1000, one) == 1000 && fwrite(block, 1, 1000, two) == 1000);
        MUST(fflush(NULL) == 0 && fflush(idle) == 0);
    }
    for (long i = 0; i < 4000; i++) {
        MUST(fseek(one, i * 377 % 4000 * 2000, SEEK_SET) == 0 && fread(block, 1, 8, one) == 8);
        MUST(fseek(one, -4, SEEK_CUR) == 0);
    }
    MUST(fclose(one) == 0 && fclose(two) == 0 && fclose(idle) == 0);
}

/* Prints what each failing call gives, which must not depend on the recorder. */
static void failures(void)
{
    const char *volatile wild = (const char *)16, *volatile nothing = NULL;
    struct stat status;
    put("file", 1);
    int fd = open("file", read_only), full = open("/dev/full", O_WRONLY);
    memset(block, 'a', 9000);
#define SHOW(call) (errno = 77, result = (long)(call), printf(#call ": %ld %d\n", result, errno))
    long result;
    /* NOLINTBEGIN(clang-analyzer-core.NonNullParamChecker) */
    SHOW(open("absent", read_only));
    SHOW(open(wild, read_only));
    SHOW(open(nothing, read_only));
    SHOW(open(wild, O_TMPFILE, 0));
    SHOW(open(block, read_only));
    SHOW(open("", read_only));
    SHOW(openat(999, "file", read_only));
    SHOW(stat(wild, &status));
    SHOW(fstatat(AT_FDCWD, wild, &status, -1));
    SHOW(rename("absent/a", wild));
    SHOW(symlink("", wild));
    SHOW(mkdir("file", 0700));
    SHOW(write(fd, block, 1));
    SHOW(readv(fd, (const struct iovec *)wild, 1));
    SHOW(read(-5, block, 1));
    SHOW(read(1 << 30, block, 1));
    SHOW(write(full, block, 1));
    SHOW(lseek(fd, -1, SEEK_SET));
    SHOW(fopen("absent", "r"));
    SHOW(fopen("file", "?"));
    SHOW(opendir("file"));
    SHOW(dup2(999, fd));
    SHOW(execl("./absent", "absent", "a", NULL));
    SHOW(fflush(NULL));
    SHOW(fputc('a', fopen("file", "r")));
    SHOW(close(fd));
    SHOW(close(fd));
    SHOW(close(700));
    /* NOLINTEND(clang-analyzer-core.NonNullParamChecker) */
    SHOW(open("file", read_only));
    closefrom(3);
    put("after", 5);
}

static void odd_paths(void)
{
    put("with space", 1);
    put("new\nline\t\"\\", 2);
    put("bad\xff\xc3", 3);
    put("\033[2J%s%n<script>", 4);
    put("gr\xc3\xbc\xc3\x9f", 5);
}

/* `shared` gets 1 + 2 + 4 + 8 + 16 bytes from five programs. */
static void family(char *self)
{
    int fd = open("shared", O_WRONLY | O_CREAT | O_APPEND, 0600), status;
    MUST(write(fd, block, 1) == 1);
    if (fork() == 0)
        _exit(write(fd, block, 2) != 2);
    MUST(wait(&status) > 0 && status == 0);
    if (vfork() == 0) { /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
        dup2(fd, STDOUT_FILENO); /* NOLINT(clang-analyzer-unix.Vfork) */
        close(fd);
        execlp("printf", "printf", "four", NULL);
        _exit(1);
    }
    MUST(wait(&status) > 0 && status == 0 && write(fd, block, 8) == 8);
    execle(self, self, "heir", NULL, environ);
    MUST(0);
}

static void *write_lines(void *shared)
{
    for (int i = 0; i < 2000; i++) {
        MUST(fprintf(shared, "%9d\n", i) == 10);
        put("each", 1);
    }
    return NULL;
}

static void threads(void)
{
    FILE *shared = fopen("shared", "w");
    pthread_t ids[4];
    for (int i = 0; i < 4; i++)
        MUST(pthread_create(&ids[i], NULL, write_lines, shared) == 0);
    for (int i = 0; i < 4; i++)
        pthread_join(ids[i], NULL);
    MUST(fclose(shared) == 0);
}

static void on_alarm(int signal)
{
    int saved = errno;
    put("handler", (size_t)signal);
    errno = saved;
}

static void signals(void)
{
    struct sigaction action = {.sa_handler = on_alarm, .sa_flags = SA_RESTART};
    sigaction(SIGALRM, &action, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    int fd = creat("main", 0600);
    for (int i = 0; i < 100000; i++)
        MUST(write(fd, block, 1) == 1);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
}

static void many(long count)
{
    for (long i = 0; i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, "part.%ld.h5", i);
        put(name, 2);
        MUST(unlink(name) == 0);
    }
}

/* 8 MiB through the C library, and 8 MiB past it. */
static void unseen(void)
{
    int fd = creat("data", 0600);
    for (int i = 0; i < 8; i++)
        MUST(write(fd, block, sizeof block) > 0 && syscall(SYS_write, fd, block, sizeof block) > 0);
}

static void nap(void)
{
    const char *seconds = getenv("SECONDS_ASLEEP");
    usleep((useconds_t)(1e6 * strtod(seconds ? seconds : "0", NULL)));
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"posix", posix},       {"metadata", metadata},   {"stdio", stdio},
                  {"failures", failures}, {"odd-paths", odd_paths}, {"threads", threads},
                  {"signals", signals},   {"unseen", unseen},       {"nap", nap},
                  {"links", links},       {"buffers", buffers}};
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(argv[1], scenes[i].name) == 0)
            scenes[i].play();
    if (strcmp(argv[1], "family") == 0)
        family(argv[0]);
    if (strcmp(argv[1], "heir") == 0)
        put("shared", 16);
    if (argc > 2)
        many(strtol(argv[2], NULL, 10));
    return 0;
}
