#include "record/preload/loader/start.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* There the kernel has put the number of arguments, the arguments and the environment. */
extern char **__libc_stack_end __attribute__((weak));
int __register_atfork(void (*before)(void), void (*parent)(void), void (*child)(void), void *owner);

bool fr_has_glibc(void)
{
    return &__libc_stack_end;
}

char *const *fr_initial_arguments(void)
{
    return __libc_stack_end + 1;
}

uintptr_t fr_initial_stack(void)
{
    return (uintptr_t)__libc_stack_end;
}

bool fr_after_fork(void (*child)(void))
{
    return __register_atfork(NULL, NULL, child, NULL) == 0;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
__attribute__((used, visibility("hidden"))) char *getenv(const char *name)
{
    char *const *entry = environ;
    if (!entry)
        for (entry = fr_initial_arguments(); *entry++;)
            continue;
    for (size_t length = strlen(name); *entry; entry++)
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            return *entry + length + 1;
    return NULL;
}
