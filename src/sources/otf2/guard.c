/* libotf2 trusts the lengths in its files, and damage can make it abort or fault. No reading can go
 * on after that, so the process ends with a message that names the file. */
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "sources/otf2/archive.h"

static const int signals[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE};
static struct sigaction before[FR_COUNT(signals)];
static _Thread_local const char *volatile guarded;

static void say(const char *text)
{
    for (; *text; text++)
        if (write(STDERR_FILENO, (unsigned char)*text < ' ' && text[1] ? "?" : text, 1) != 1)
            return;
}

/* A fault of any other code is left to happen again, under the handler that it had. */
static void on_fault(int number)
{
    for (size_t i = 0; i < FR_COUNT(signals) && !guarded; i++)
        sigaction(signals[i], &before[i], NULL);
    if (!guarded) {
        raise(number);
        return;
    }
    say("forerun: ");
    say(guarded);
    say(" is damaged past reading; copy the archive again, or move that file away\n");
    _exit(1);
}

void fr_otf2_guard(const char *path)
{
    static bool installed;
    for (size_t i = 0; i < FR_COUNT(signals) && !installed; i++)
        sigaction(signals[i], &(struct sigaction){.sa_handler = on_fault}, &before[i]);
    installed = true;
    guarded = path;
}
