/* The schedule as CSV: a row for each job of each scenario. */
#include <inttypes.h>

#include "base/text/text.h"
#include "queue/results/results.h"

static void put_name(FILE *out, const char *name)
{
    FR_AUTO char *printable = fr_text_printable(name), *cell = fr_text_csv_cell(printable);
    fprintf(out, ",%s", cell);
}

static void put_numbered(FILE *out, const fr_index *names, uint32_t number)
{
    put_name(out, number == FR_NONE ? "" : fr_index_key(names, number));
}

static void put_seconds(FILE *out, int64_t ms)
{
    fprintf(out, ",%" PRId64, ms / 1000);
    if (ms % 1000)
        fprintf(out, ".%03d", (int)(ms % 1000));
}

static void put_job(FILE *out, const fr_batch_log *log, const fr_queue_scenario *scenario,
                    size_t number)
{
    const fr_batch_job *job = &log->jobs.at[number];
    const fr_batch_schedule *schedule = &scenario->schedule;
    const fr_job_outcome *outcome = &schedule->jobs[number];
    fputs(fr_placement_names[scenario->placement], out);
    put_name(out, log->ids.at + job->id);
    put_numbered(out, &log->users, job->user);
    put_numbered(out, &log->applications, job->application);
    fprintf(out, ",%u,%u,%u,%" PRId64, job->nodes, outcome->held_nodes, job->request_s,
            job->submit_s);
    put_seconds(out, outcome->start_ms);
    put_seconds(out, outcome->end_ms);
    put_seconds(out, outcome->start_ms - 1000 * job->submit_s);
    fputc(',', out);
    if (job->real_wait_s >= 0)
        fprintf(out, "%d", job->real_wait_s);
    fputs(outcome->is_relaxed ? ",yes" : ",no", out);
    put_numbered(out, &schedule->place_names,
                 schedule->places ? schedule->places[number] : FR_NONE);
    fputc('\n', out);
}

char *fr_queue_schedule_csv(const fr_queue_study *study)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        fr_out_of_memory();
    fputs("placement,job,user,application,nodes,held_nodes,request_s,submit_s,start_s,end_s,wait_s,"
          "real_wait_s,relaxed,place\n",
          out);
    for (size_t s = 0; s < study->scenario_count; s++)
        for (size_t i = 0; i < study->asked.log->jobs.count; i++)
            put_job(out, study->asked.log, &study->scenarios[s], i);
    if (fclose(out) != 0)
        fr_out_of_memory();
    return text;
}
