/* What the programs of this folder share. Each takes the name of a scene, and perhaps a number. */
#ifndef FR_TESTS_GUEST_SCENE_H
#define FR_TESTS_GUEST_SCENE_H

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define CHECK(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))

typedef struct {
    const char *name;
    void (*play)(long amount);
} scene;

static inline int play(int argc, char **argv, const scene *scenes)
{
    while (scenes->name && strcmp(scenes->name, argv[1]) != 0)
        scenes++;
    CHECK(scenes->name);
    scenes->play(argc > 2 ? strtol(argv[2], NULL, 10) : 0);
    return puts("done") < 0;
}

static inline long cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

__attribute__((always_inline)) static inline void compute(long ms)
{
    for (long end = cpu_ms() + ms; cpu_ms() < end;)
        for (volatile int i = 0; i < 100000; i++)
            continue;
}

static inline void append(const char *path, size_t bytes)
{
    static const char zeros[4096];
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND, 0600);
    CHECK(write(fd, zeros, bytes) == (ssize_t)bytes && close(fd) == 0);
}

#endif
