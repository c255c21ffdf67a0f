/* Starts `cp in out` with an environment of its own, in one of the ways that there are. */
#include <spawn.h>
#include <sys/wait.h>

#include "scene.h"

static char *const words[] = {"/bin/cp", "in", "out", NULL}, *const empty[] = {NULL};

static void start(long way)
{
    pid_t child = 0;
    int status = 0;
    if (way == 0)
        execve(words[0], words, empty);
    if (way == 1)
        execle(words[0], words[0], words[1], words[2], (char *)NULL,
               (char *[]){"LD_PRELOAD=libm.so.6", NULL});
    if (way == 2)
        fexecve(open(words[0], O_RDONLY), words, empty);
    if (way == 3)
        CHECK(posix_spawn(&child, words[0], NULL, NULL, words, empty) == 0);
    clearenv();
    if (way == 4)
        execvp("cp", words);
    if (way == 5)
        status = system("/bin/cp in out"); /* NOLINT(cert-env33-c) */
    if (way == 6)
        status = pclose(popen("/bin/cp in out", "r")); /* NOLINT(cert-env33-c) */
    CHECK(!child || waitpid(child, &status, 0) == child);
    CHECK(!status && !getenv("LD_PRELOAD"));
}

int main(int argc, char **argv)
{
    return play(argc, argv, (scene[]){{"start", start}, {0}});
}
