/* A program that restricts its own system calls may be killed for one of ours, so its recording
 * ends before it does so. */
#include <linux/prctl.h>

#include "record/preload/loader/dynamic.h"
#include "record/preload/process.h"

extern fr_entry fr_entry_prctl;

static int wrap_prctl(fr_word option, fr_word a, fr_word b, fr_word c, fr_word d)
{
    /* Without a filter, it only asks whether the kernel has them. */
    enum { MODE_FILTER = 2 };
    if ((int)option == PR_SET_SECCOMP && (a != MODE_FILTER || b))
        fr_process_withdraw();
    return ((int (*)(fr_word, ...))fr_entry_real(&fr_entry_prctl))(option, a, b, c, d);
}
FR_WRAP(prctl, wrap_prctl)

/* libseccomp goes past prctl. */
FR_EXPORT int seccomp_load(void *filter);
int seccomp_load(void *filter)
{
    int (*real)(void *);
    *(void **)&real = fr_lookup_for((uintptr_t)__builtin_return_address(0), "seccomp_load");
    fr_process_withdraw();
    return real ? real(filter) : -1;
}
