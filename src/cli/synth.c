#include <math.h>
#include <string.h>

#include "base/text/quantity.h"
#include "cli/command.h"
#include "machine/topology.h"
#include "trace/synth/write.h"
#include "trace/trace.h"

enum { OUTPUT, RANKS, GRID, STEPS, BYTES, WORK, FORCE };

static const fr_option options[] = {
    [OUTPUT] = {"output", 'o', "RUN", "Write the run here; by default to PATTERN.run."},
    [RANKS] = {"ranks", 0, "N", "That many ranks; by default 64."},
    [GRID] = {"grid", 0, "AxB[xC]", "Arrange the ranks so; by default as evenly as they divide."},
    [STEPS] = {"steps", 0, "N", "Repeat the pattern that often; by default 10 times."},
    [BYTES] = {"bytes", 0, "SIZE",
               "The size of each message; by default 8KiB, and 8 for allreduce."},
    [WORK] = {"work", 0, "TIME", "What each rank computes in a step; by default 1ms."},
    [FORCE] = {"force", 0, NULL, "Replace the run if it exists."},
    {0},
};

static int read_grid(const fr_command *command, const char *text, fr_synth_job *job)
{
    double ranks = 1;
    const char *rest = text;
    for (uint32_t d = 0; d < job->pattern->dimensions; d++) {
        char *end;
        long long size = strtoll(rest, &end, 10);
        bool is_last = d + 1 == job->pattern->dimensions;
        ranks *= (double)size;
        if (size < 1 || ranks > FR_MAX_RANKS || (is_last ? *end : (*end | ' ') != 'x'))
            return fr_usage_error(command, "--grid needs %s for %s, of %s ranks at most, not `%s`",
                                  job->pattern->dimensions == 1   ? "one size"
                                  : job->pattern->dimensions == 2 ? "two sizes such as 8x16"
                                                                  : "three sizes such as 8x8x16",
                                  job->pattern->name, fr_show_count(FR_MAX_RANKS).text, text);
        job->grid[d] = (uint32_t)size;
        rest = end + 1;
    }
    if (job->ranks && job->ranks != ranks)
        return fr_usage_error(command, "--grid %s has %.0f ranks, and --ranks says %u", text, ranks,
                              job->ranks);
    job->ranks = (uint32_t)ranks;
    return 0;
}

static int read_option(const fr_arguments *arguments, const fr_given_option *given,
                       fr_synth_job *job)
{
    double value = 0;
    if (given->option == RANKS || given->option == STEPS)
        return fr_read_count(arguments, given, given->option == RANKS ? &job->ranks : &job->steps);
    if (given->option == BYTES && !(fr_parse_bytes(given->value, &value) && value <= 1e12))
        return fr_usage_error(arguments->command,
                              "--bytes needs a size up to 1TB, such as 64KiB, not `%s`",
                              given->value);
    if (given->option == WORK && !(fr_parse_time_with_unit(given->value, &value) && value <= 1e15))
        return fr_usage_error(arguments->command,
                              "--work needs a time with its unit, such as 10ms, not `%s`",
                              given->value);
    job->bytes = given->option == BYTES ? (uint64_t)llround(value) : job->bytes;
    job->work_ns = given->option == WORK ? llround(value) : job->work_ns;
    return 0;
}

static int check_size(const fr_command *command, const fr_synth_job *job)
{
    if (fr_synth_calls(job) + 2.0 * job->ranks > FR_MAX_EVENTS)
        return fr_usage_error(
            command,
            "that makes more than the %s calls that a run can have; take fewer --steps or --ranks",
            fr_show_count(FR_MAX_EVENTS).text);
    if (((double)job->steps + job->grid[0] + job->grid[1]) * (double)job->work_ns > 1e18)
        return fr_usage_error(command, "that job would take more than 30 years; take less --work");
    return 0;
}

static int write_run(const fr_synth_job *job, const char *given_path, bool force)
{
    FR_AUTO char *path = given_path ? fr_copy_text(given_path)
                                    : fr_format("%s.run", job->pattern->name),
                 *word = fr_quote_path(path);
    fr_error err;
    if (fr_synth_write(job, path, force, &err) != 0)
        return fr_say_error("%s", err.text);
    fr_say("wrote %s of %s; next: forerun predict %s --machine bgp",
           fr_show_many(job->steps, "step").text, fr_show_many(job->ranks, "rank").text, word);
    return 0;
}

static int run(const fr_arguments *arguments)
{
    const fr_command *command = arguments->command;
    fr_synth_job job = {fr_synth_patterns, 0, {1, 1, 1}, 10, 8192, FR_MS};
    while (job.pattern->name && strcasecmp(job.pattern->name, arguments->operands[0]) != 0)
        job.pattern++;
    if (!job.pattern->name)
        return fr_usage_error(command, "there is no pattern `%s`", arguments->operands[0]);
    job.bytes = strcmp(job.pattern->name, "allreduce") == 0 ? sizeof(double) : job.bytes;
    const char *grid = fr_option_value(arguments, GRID);
    int status = 0;
    FR_EACH (given, arguments->options)
        status = status ? status : read_option(arguments, given, &job);
    if (!status && job.ranks > FR_MAX_RANKS)
        status =
            fr_usage_error(command, "a run has %s ranks at most", fr_show_count(FR_MAX_RANKS).text);
    if (!status && grid) {
        status = read_grid(command, grid, &job);
    } else if (!status) {
        job.ranks = job.ranks ? job.ranks : 64;
        fr_factorise(job.ranks, job.pattern->dimensions, job.grid);
    }
    status = status ? status : check_size(command, &job);
    return status ? status
                  : write_run(&job, fr_option_value(arguments, OUTPUT),
                              fr_option_value(arguments, FORCE));
}

const fr_command fr_command_synth = {
    "synth",
    "PATTERN",
    "Write a run of a standard pattern at any scale, for `forerun predict`. The patterns are "
    "halo2d and halo3d (periodic), alltoall, allreduce, pencil-fft and wavefront.",
    options,
    1,
    1,
    false,
    run};
