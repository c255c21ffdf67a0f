/* The readers of accounting logs. */
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "queue/log/times.h"
#include "support/batch_jobs.h"
#include "support/test.h"

#define SWF_REST " -1 1 3 -1 7 -1 -1 -1 -1\n"
#define SACCT \
    "JobID|JobName|Submit|Start|Elapsed|NNodes|Timelimit|Comment\n" \
    "7|a|b|2025-03-01T10:00:00|2025-03-01T10:00:30|1-00:00:00|4|UNLIMITED|\n" \
    "7.batch|batch|2025-03-01T10:00:00|2025-03-01T10:00:00|1-00:00:00|1||\n" \
    "8_1|two\nlines|2025-03-01T09:00:00|2025-03-01T09:00:00|01:00:09|2K|1:00:00|x|y\n" \
    "8_[2-9%4]|c|2025-03-01T09:00:00|Unknown|00:00:00|1|30:00|\n" \
    "9+0|d|2025-03-01T11:00:00|2025-03-01T11:00:00|05:00|99999|Partition_Limit|\n" \
    "7|a|b|2025-03-01T10:00:00|2025-03-01T10:00:30|1-00:00:00|4|UNLIMITED|\n" \
    "10|e|yesterday|2025-03-01T11:00:00|05:00|1|30:00|\n"

static void job_is(const fr_batch_log *log, size_t i, const char *expected)
{
    const fr_batch_job *job = &log->jobs.at[i];
    assert_text(fr_format("%s at %lld waits %d runs %u of %u on %u", log->ids.at + job->id,
                          (long long)job->submit_s, job->real_wait_s, job->run_s, job->request_s,
                          job->nodes),
                expected);
}

TEST(swf_is_sorted_clipped_and_counted)
{
    fr_batch_log log =
        batch_log_from("; MaxProcs: 64\n"
                       "1 50 5 100 4 -1 -1 8 60" SWF_REST "2 10 -1 30.9 -1 -1 -1 8 -1" SWF_REST
                       "3 -1 0 30 4 -1 -1 4 60" SWF_REST "4 20 0 0 4 -1 -1 4 60" SWF_REST
                       "5 20 0 9 0 -1 -1 -1 60" SWF_REST "6 20 0 9 60000 -1 -1 4 60" SWF_REST
                       "7 20 0 x 4 -1 -1 4 60" SWF_REST "8 20 0\n",
                       NULL);
    assert_int_equal(log.jobs.count, 2);
    job_is(&log, 0, "2 at 10 waits -1 runs 30 of 30 on 8");
    job_is(&log, 1, "1 at 50 waits 5 runs 60 of 60 on 4");
    const size_t dropped[FR_DROP_REASONS] = {[FR_DROP_UNREADABLE] = 2,
                                             [FR_DROP_NO_SUBMIT] = 1,
                                             [FR_DROP_NO_RUN_TIME] = 1,
                                             [FR_DROP_NO_SIZE] = 1,
                                             [FR_DROP_TOO_LARGE] = 1};
    assert_memory_equal(log.dropped, dropped, sizeof dropped);
    assert_true(log.overran == 1 && log.without_request == 1 && log.stated_cores == 64);
    assert_true(log.unreadable.at[0].line == 8 && log.unreadable.at[1].line == 9);
    fr_batch_log_free(&log);
}

TEST(sacct_has_steps_arrays_repeats_and_any_names)
{
    fr_batch_log log = batch_log_from(SACCT, NULL);
    assert_int_equal(log.jobs.count, 2);
    job_is(&log, 0, "8_1 at 1740819600 waits 0 runs 3600 of 3600 on 2048");
    job_is(&log, 1, "7 at 1740823200 waits 30 runs 86400 of 86400 on 4");
    assert_string_equal(fr_index_key(&log.applications, log.jobs.at[0].application), "two\nlines");
    assert_string_equal(fr_index_key(&log.applications, log.jobs.at[1].application), "a|b");
    const size_t dropped[FR_DROP_REASONS] = {[FR_DROP_UNREADABLE] = 1,
                                             [FR_DROP_REPEATED] = 1,
                                             [FR_DROP_NEVER_STARTED] = 1,
                                             [FR_DROP_TOO_LARGE] = 1};
    assert_memory_equal(log.dropped, dropped, sizeof dropped);
    assert_true(log.steps == 1 && log.unreadable.at[0].line == 9);
    fr_batch_log_free(&log);
}

TEST(a_table_reads_alike_however_it_is_saved)
{
    static const char *const cases[][2] = {
        {"id,submit,wait,run,request,nodes\n1,1740823200,60,5400,7200,1024\n"},
        {"Jobs of March\n\nJob ID;Submit Time;Wait (min);Run time "
         "(h);Walltime;Nodes\n-;-;-;-;-;-\n1;01.03.2025 10:00;1;1,5;02:00:00;1.024\n;;;;;\n"},
        {"\"job\",\"queued_timestamp\",\"start\",\"end\",\"limit\",\"size\"\n1,2025-03-01T11:00:00+"
         "01:00,1 Mar 2025 10:01:00,Sat Mar  1 11:31:00 2025,2h,\"1,024\"\n"},
        {"id\tsubmit\twait\trun\trequest\tnodes\ta\tb\tc\td\n1\t1740823200\t60\t5400\t7200\t1024\t0"
         "\t0\t0\t0\n"},
        {"| id | submit | wait | run | request | nodes |\n|---|---|---|---|---|--:|\n| 1 | "
         "1740823200 | 60 | 5400 | 7200 | 1K |\n"},
        {"n,q,w,used,asked,k\n1,1740823200000,60,90,7200,1024\n",
         "id=n,submit=q:ms,wait=w,run=used:min,request=asked,nodes=k"},
        {"JobID|Submit|Start|Elapsed|Timelimit|AllocTRES\n"
         "1|1740823200|1740823260|01:30:00|02:00:00|billing=8,cpu=4096,gres/gpu=2,node=1K\n"},
        {"JobID|Submit|Start|Elapsed|Timelimit|NNodes|AllocTRES\n"
         "1|1740823200|1740823260|01:30:00|02:00:00|2|cpu=1024,node=2\n",
         "cores=AllocTRES"},
        {"1|1740823200|1740823260|5400|120|1K|\n",
         "JobID%20,Submit,Start,ElapsedRaw,TimelimitRaw,NNodes"}};
    for (size_t i = 0; i < FR_COUNT(cases); i++) {
        fr_batch_log log = batch_log_from(cases[i][0], cases[i][1]);
        assert_int_equal(log.jobs.count + fr_batch_log_dropped(&log), 1);
        job_is(&log, 0, "1 at 1740823200 waits 60 runs 5400 of 7200 on 1024");
        fr_batch_log_free(&log);
    }
}

TEST(what_could_mean_two_things_is_refused)
{
    static const char *const cases[][2] = {
        {"submit,run,nodes\n01/03/2025 10:00,5,1\n", "log:2: submit is `01/03/2025 10:00`"},
        {"submit,run,nodes\n1.54E+09,5,1\n", "all their digits"},
        {"submit,run,nodes\n0,30:00,1\n", "log:2: run is `30:00`"},
        {"submit,run,nodes,nodes\n0,5,1,2\n", "two columns are named `nodes`"},
        {"submit;run;nodes\n0;1.5;1\n0;0,5;1\n", "log:3: `run` has both `1.5` (line 2) and `0,5`"},
        {"submit;run;nodes\n0;1.500;1\n",
         "log:2: `1.500` under `run` may have decimals or thousands"},
        {"submit,run,width\n0,5,1\n", "--columns nodes=HEADING"},
        {"JobID|Submit|Elapsed|NNodes\n7.0|0|5|1\n", "only job steps"},
        {"7|0|5|1\n", "name all its columns"},
        {" \n", "is empty"}};
    for (size_t i = 0; i < FR_COUNT(cases); i++) {
        fr_batch_log log;
        fr_error err;
        char *text = fr_copy_text(cases[i][0]);
        assert_int_equal(fr_batch_log_parse(&log, text, "log", (fr_log_options){NULL, 1, 9}, &err),
                         -1);
        assert_contains(err.text, cases[i][1]);
        fr_batch_log_free(&log);
        free(text);
    }
}

TEST(dates_without_a_zone_follow_the_local_summer_time)
{
    setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
    fr_batch_log log =
        batch_log_from("id,submit,start,end,nodes\n"
                       "1,2025-03-30T01:50:00,2025-03-30T03:10:00,30 Mar 2025 03:11:00,1\n"
                       "2,2025-10-26T02:50:00,2025-10-26T02:10:00,2025-10-26T02:55:00,1\n"
                       "3,2025-10-26T02:30:00Z,2025-10-26T03:30:00,2025-10-26T03:31:00,1\n",
                       NULL);
    setenv("TZ", "UTC0", 1);
    tzset();
    job_is(&log, 0, "1 at 1743295800 waits 1200 runs 60 of 60 on 1");
    job_is(&log, 1, "2 at 1761439800 waits 1200 runs 2700 of 2700 on 1");
    job_is(&log, 2, "3 at 1761445800 waits 0 runs 60 of 60 on 1");
    fr_batch_log_free(&log);
}

TEST(a_date_is_the_instant_that_the_local_clock_shows_whichever_came_before)
{
    setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
    tzset();
    fr_calendar calendar = {0};
    for (int trial = 0; trial < 20000; trial++) {
        time_t instant = 1700000000 + (time_t)random_below(70000000);
        char text[32];
        strftime(text, sizeof text, "%FT%T", localtime(&instant));
        double seconds;
        assert_true(fr_read_date(&calendar, text, (double)instant, &seconds));
        assert_near(seconds, (double)instant, 0);
    }
    setenv("TZ", "UTC0", 1);
    tzset();
}

static void put_job(FILE *out, size_t format, size_t id, const fr_batch_job *job)
{
    static const char *const names[] = {"lmp", "a|b", "|", "x\ny", "3|4\n5", "a,b", "", "'q'"};
    const char *name = names[random_below(FR_COUNT(names))];
    time_t submit = 1700000000 + job->submit_s;
    char date[32];
    strftime(date, sizeof date, "%FT%T", gmtime(&submit));
    if (format == 0)
        fprintf(out, "%zu %lld -1 %u %u -1 -1 -1 %u" SWF_REST, id, (long long)submit, job->run_s,
                job->nodes, job->request_s);
    else if (format == 1)
        fprintf(out, "%zu|%s|%s|00:%02u:%02u|%u|%u:%02u\n", id, name, date, job->run_s / 60,
                job->run_s % 60, job->nodes, job->request_s / 60, job->request_s % 60);
    else
        fprintf(out, "%u,\"%s\",%s,%u,%u\n", job->nodes, name, date, job->request_s, job->run_s);
}

static char *write_log(const fr_batch_log *log, size_t format)
{
    static const char *const headings[] = {"", "JobID|JobName|Submit|Elapsed|NNodes|Timelimit\n",
                                           "nodes,name,submit,request,run\n"};
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    fputs(headings[format], out);
    for (size_t i = 0; i < log->jobs.count; i++)
        put_job(out, format, i + 1, &log->jobs.at[i]);
    fclose(out);
    return text;
}

TEST(all_formats_give_the_same_jobs)
{
    for (size_t trial = 0; trial < 150; trial++) {
        fr_batch_log made = random_batch_log(40, 5000);
        char *text = write_log(&made, trial % 3);
        fr_batch_log read = batch_log_from(text, NULL);
        assert_int_equal(read.jobs.count, made.jobs.count);
        assert_int_equal(fr_batch_log_dropped(&read), 0);
        for (size_t i = 0; i < made.jobs.count; i++) {
            const fr_batch_job *a = &made.jobs.at[i], *b = &read.jobs.at[i];
            assert_true(a->submit_s + 1700000000 == b->submit_s && a->run_s == b->run_s &&
                        a->request_s == b->request_s && a->nodes == b->nodes);
        }
        fr_batch_log_free(&made);
        fr_batch_log_free(&read);
        free(text);
    }
}

TEST(a_damaged_log_is_refused_or_gives_sound_jobs)
{
    for (size_t trial = 0; trial < 1500; trial++) {
        fr_batch_log made = random_batch_log(5, 100), read;
        char *text = trial % 4 == 3 ? fr_copy_text(SACCT) : write_log(&made, trial % 4);
        for (size_t n = 1 + random_below(6), size = strlen(text); n; n--)
            text[random_below(size)] = "|,;\t\n\" -.:e9K"[random_below(14)];
        fr_error err;
        if (fr_batch_log_parse(&read, text, "log", (fr_log_options){NULL, 1, 100}, &err) != 0)
            assert_contains(err.text, "log");
        for (size_t i = 0; i < read.jobs.count; i++) {
            const fr_batch_job *job = &read.jobs.at[i];
            assert_true(job->submit_s >= 0 && job->run_s && job->run_s <= job->request_s &&
                        job->nodes && job->nodes <= 100);
        }
        fr_batch_log_free(&made);
        fr_batch_log_free(&read);
        free(text);
    }
}
