/* Holds the recorder's unwinder against the C library's on random stacks, and feeds it rubbish.
 * It is linked with the recorder's unwind.c and modules.c. The number is a seed. */
#include <alloca.h>
#include <execinfo.h>
#include <sys/mman.h>

#include "record/preload/unwind.h"
#include "scene.h"

enum { MOST_FRAMES = 256, PAGE = 4096 };

static int descend(int depth);

__attribute__((noinline)) static int compare(void)
{
    void *expected[MOST_FRAMES];
    int count = backtrace(expected, MOST_FRAMES), found = 1;
    fr_stack_walk walk;
    CHECK(fr_unwind_begin(&walk, (uintptr_t)__builtin_dwarf_cfa()));
    do
        CHECK(found < count && walk.address == (uintptr_t)expected[found++]);
    while (fr_unwind_step(&walk));
    CHECK(found == count);
    return 0;
}

static int with_alloca(int depth)
{
    volatile char *room = alloca((size_t)random() % 9000 + 1);
    *room = 1;
    return descend(depth) + *room;
}

static int realigned(int depth)
{
    _Alignas(256) volatile char wide[300];
    volatile char varying[depth + 1];
    wide[0] = varying[0] = 1;
    return descend(depth) + wide[0] + varying[0];
}

static int by_descending(const void *depth, const void *other)
{
    (void)other;
    return descend(*(const int *)depth);
}

static int through_libc(int depth)
{
    int pair[] = {depth, depth};
    qsort(pair, 2, sizeof *pair, by_descending);
    return pair[0];
}

static int descend(int depth)
{
    static int (*const volatile ways[])(int) = {descend, with_alloca, realigned, through_libc};
    return depth ? ways[random() % 4](depth - 1) + 1 : compare() + 1;
}

static void agree(long seed)
{
    srandom((unsigned)seed);
    for (int i = 0; i < 2000; i++)
        descend((int)(random() % 20));
}

static uintptr_t any_code(void)
{
    const fr_module *module = fr_module_at((uintptr_t)(random() % 2 ? stdout : (void *)descend));
    return module->begin + (uintptr_t)random() % (module->end - module->begin);
}

/* The stack is one page between two that cannot be read, and is full of plausible words. */
static void rubbish(long seed)
{
    srandom((unsigned)seed);
    char *pages = mmap(NULL, 3UL * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    uintptr_t *words = (uintptr_t *)(pages + PAGE);
    CHECK(mprotect(words, PAGE, PROT_READ | PROT_WRITE) == 0);
    long steps = 0;
    for (int i = 0; i < 200000; i++) {
        uintptr_t near = (uintptr_t)pages + (uintptr_t)random() % (3 * PAGE / 8) * 8;
        words[random() % (PAGE / 8)] = i % 3 ? any_code() : near;
        fr_stack_walk walk = {any_code(), near, words[random() % (PAGE / 8)], near};
        for (walk.module = fr_module_at(walk.address); fr_unwind_step(&walk);)
            steps++;
    }
    CHECK(steps > 10000);
}

int main(int argc, char **argv)
{
    return play(argc, argv, (scene[]){{"agree", agree}, {"rubbish", rubbish}, {0}});
}
