#include <errno.h>
#include <string.h>
#include <strings.h>

#include "base/text/units.h"
#include "trace/export/job.h"
#include "trace/export/target.h"

const fr_export_format *const fr_export_formats[] = {&fr_export_otf2, &fr_export_perfetto,
                                                     &fr_export_folded, &fr_export_csv, NULL};

const fr_export_format *fr_export_format_named(const char *name)
{
    const fr_export_format *const *format = fr_export_formats;
    while (*format && strcasecmp((*format)->name, name) != 0)
        format++;
    return *format;
}

const fr_export_format *fr_export_format_for(const char *path)
{
    const char *ending = strrchr(path, '.');
    const fr_export_format *const *format = fr_export_formats;
    while (*format && !(ending && strcasecmp((*format)->ending, ending) == 0))
        format++;
    return *format;
}

void fr_export_note(fr_export_job *job, const char *format, ...)
{
    FR_PUSH(job->result->notes, FR_FORMAT_ARGUMENTS(format));
}

bool fr_export_has_stopped(fr_export_job *job)
{
    if (!job->write_error && job->out && ferror_unlocked(job->out))
        job->write_error = errno ? errno : EIO;
    return job->write_error || (job->request->stop && *job->request->stop);
}

void fr_export_tick(fr_export_job *job, uint32_t process, int64_t ns)
{
    int64_t length_ns = job->length_ns ? job->length_ns : job->source->command_ns;
    double part = length_ns > 0 ? (double)fr_clamp(ns, 0, length_ns) / (double)length_ns : 0;
    if (process < job->source->processes.count)
        fr_progress_show(&job->request->progress, job->task,
                         (process + part) / (double)job->source->processes.count);
}

static void note_flaws(fr_export_job *job)
{
    const fr_source *source = job->source;
    FR_EACH (each, source->notes)
        fr_export_note(job, "%s", fr_name(source, *each));
    if (source->mpi && source->step_count > 1 && source->step >= 1 &&
        source->step <= source->step_count)
        fr_export_note(job, "This is MPI job %u of the run's %u; --step chooses another.",
                       source->step, source->step_count);
    if (job->has_holes)
        fr_export_note(job, "The trace has stretches that were paused, lost, or dropped to keep "
                            "within the budget. They are marked, and their calls are missing.");
    if (job->lost_events)
        fr_export_note(job, "The recording lost %s.", fr_show_many(job->lost_events, "event").text);
}

static int write_target(fr_export_job *job, fr_error *err)
{
    const fr_export_request *request = job->request;
    fr_export_target target;
    if (!job->source->has.event_times && request->format->needs_events)
        return fr_fail(err,
                       "a profile has sums and no events, so it cannot be exported as %s; use "
                       "--format folded, or `forerun report --json`",
                       request->format->name);
    if (fr_export_check(request, err) != 0 || fr_target_open(&target, request, err) != 0)
        return -1;
    job->out = target.out;
    job->folder = target.draft;
    int status = request->format->needs_events ? fr_export_survey(job, err) : 0;
    if (status == 0)
        status = request->format->write(job, err);
    if (fr_export_has_stopped(job))
        status = job->write_error
                     ? fr_target_fail(request, job->write_error, err)
                     : fr_fail(err, "interrupted, so %s was not written", request->path);
    /* A long export gives others time to take the name. */
    if (status == 0)
        status = fr_export_check(request, err);
    if (status == 0)
        status = fr_target_commit(&target, request, &job->result->size_bytes, err);
    fr_target_close(&target);
    return status;
}

int fr_export(fr_source *source, fr_export_request *request, fr_export_result *result,
              fr_error *err)
{
    *result = (fr_export_result){0};
    fr_export_job job = {.source = source,
                         .request = request,
                         .result = result,
                         .window = request->window,
                         .zero_ns = source->begin_ns};
    int status = write_target(&job, err);
    fr_progress_end(&request->progress);
    if (status == 0)
        note_flaws(&job);
    fr_clocks_free(job.clocks);
    free(job.delays.entries);
    fr_census_free(job.census);
    fr_source_free(job.source);
    return status;
}
