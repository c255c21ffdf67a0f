#include "base/system/progress.h"

#include <unistd.h>

#include "base/system/clock.h"

/* Spaces clear the line, since they need no escape codes. */
enum { WIDTH = 48 };

fr_progress fr_progress_start(FILE *out)
{
    return (fr_progress){.out = isatty(fileno(out)) ? out : NULL};
}

void fr_progress_show(fr_progress *progress, const char *task, double fraction)
{
    if (!progress->out || fr_now_ns() < progress->due_ns)
        return;
    char line[WIDTH + 1];
    snprintf(line, sizeof line, "%s: %d%%", task, (int)fr_clamp((int64_t)(100 * fraction), 0, 100));
    fprintf(progress->out, "\r%-*s", WIDTH, line);
    fflush(progress->out);
    progress->due_ns = fr_now_ns() + 100 * FR_MS;
    progress->shown = true;
}

void fr_progress_end(fr_progress *progress)
{
    if (progress->shown)
        fprintf(progress->out, "\r%*s\r", WIDTH, "");
    progress->shown = false;
}
