/* File calls from stacks that are not a thread's usual one. Each scene writes 800 bytes. */
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "scene.h"

enum { PAGE = 4096, PAINT = 0xa5 };

/* Between two pages that cannot be read. */
static char *new_stack(size_t bytes)
{
    char *memory = mmap(NULL, bytes + 2UL * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED && mprotect(memory + PAGE, bytes, PROT_READ | PROT_WRITE) == 0);
    return memset(memory + PAGE, PAINT, bytes);
}

__attribute__((noinline)) static void step(void)
{
    append("stack.dat", 100);
}

static void run_on(char *stack, size_t bytes, void (*function)(void))
{
    static ucontext_t outside, inside;
    getcontext(&inside);
    inside.uc_stack = (stack_t){.ss_sp = stack, .ss_size = bytes};
    inside.uc_link = &outside;
    makecontext(&inside, function, 0);
    swapcontext(&outside, &inside);
}

/* What was learnt of one stack must not be looked for on it once it has gone. */
static void coroutines(long bytes)
{
    for (int i = 0; i < 8; i++) {
        char *stack = new_stack((size_t)bytes);
        run_on(stack, (size_t)bytes, step);
        mprotect(stack, (size_t)bytes, PROT_NONE);
    }
}

static void on_signal(int signal)
{
    (void)signal;
    step();
}

static void alternate(long bytes)
{
    stack_t stack = {.ss_sp = new_stack((size_t)bytes), .ss_size = (size_t)bytes}, seen;
    CHECK(sigaltstack(NULL, &seen) == 0 && seen.ss_flags == SS_DISABLE);
    CHECK(sigaltstack(&stack, NULL) == 0);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
    for (int i = 0; i < 8; i++) {
        raise(SIGUSR1);
        compute(10);
    }
    CHECK(sigaltstack(NULL, &seen) == 0 && seen.ss_sp == stack.ss_sp);
}

static void work(void)
{
    for (int i = 0; i < 8; i++) {
        step();
        compute(10);
    }
}

static void *measure(void *most_bytes)
{
    enum { BYTES = 16 * PAGE };
    char *stack = new_stack(BYTES), *deepest = stack;
    run_on(stack, BYTES, work);
    while (*deepest == (char)PAINT)
        deepest++;
    fprintf(stderr, "used %td bytes\n", stack + BYTES - deepest);
    CHECK(stack + BYTES - deepest <= (long)most_bytes);
    return NULL;
}

/* On a new thread, whose first call also attaches it. */
static void shallow(long most_bytes)
{
    pthread_t thread;
    CHECK(!pthread_create(&thread, NULL, measure, (void *)most_bytes) &&
          !pthread_join(thread, NULL));
}

int main(int argc, char **argv)
{
    return play(
        argc, argv,
        (scene[]){{"coroutines", coroutines}, {"alternate", alternate}, {"shallow", shallow}, {0}});
}
