#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text/file.h"
#include "format/directory.h"
#include "format/record.h"
#include "support/measured.h"
#include "support/sim.h"
#include "support/test.h"

TEST(a_table_reads_alike_however_it_was_saved)
{
    static const char *const sheets[] = {
        "p,Time (s)\n2,1.5\n1024,0.25\n",
        "\ufeffStrong scaling;\r\n;\r\np;Time [s];;\r\n2;1,5;;\r\n;;;\r\n1.024;0,25;;\r\n",
        "sep=;\rp;Time in seconds\r2;1.5\r1'024;2.5E-1",
        "\"p\"\t\"Time\n(s)\"\n2\t1,50\n1\u00a0024\t0,25\n",
        "\"p\", \"Time(s)\"\n\"2\", \"1.5\"\n\"1,024\", .25\n",
        "p,\tTime (s)\n2,\t1.5\n1024,\t0.25\n",
        "p,Time (s)\n2,\"1,5\"\n1024,\"0,25\"\n",
        "# by Ren\u00e9\n#  p   Time (s)\n   2   1.5\n# later\n1024   0.25\n",
        "Report,2024\n,p,Time\n,,s\n,2,1.5\n,p,Time\n,1024,0.25\n",
        ",Rep,p,host,Time (s),Date\n0,1,2,n1,1.5,2024-01-02\n1,1,1024,n1,0.25,3.1.2024\n",
        "```csv\np,Time \uff08S\uff09\n2,1.5\n1024,0.25\n```",
        "|   | p | Time (s) |\n|---|--:|:--------:|\n| 0 | 2 | 1.5 |\n| 1 | 1024 | 0.25 |\n",
        "p    Time (s)\n---- --------\n2    1.5\n1024 0.25\n",
        "#|p|Time (s)|Comment\n1|2|1.5|1st, of two\n2|1024|0.25\n"};
    for (size_t i = 0; i < FR_COUNT(sheets); i++)
        assert_text(SHOW(sheets[i]), "p; (job)|Time|s 2=1.5 1024=0.25");
    assert_has(SHOW("p|t\n-|-\n1|2\n1K|3"),
               "p; (job)|t| 1=2 1024=3 NOTE F:4: `1K` is read as a multiple of 1,024");
}

TEST(text_is_utf8_unless_its_encoding_is_named)
{
    static const char wide[] = "\xff\xfep\0\t\0\xb5\0\r\0\n\0002\0\t\0003\0",
                      latin[] = "\rp,\xb5\r2,3";
    const char *path = file_of(wide, sizeof wide - 1);
    assert_has(show_inputs(&path, 1, (fr_columns){0}), "F:1: this is not text in UTF-8");
    assert_has(SHOW(latin), "F:2: this is not text in UTF-8; name its encoding, as in --encoding");
    assert_false(fr_text_set_encoding("no such encoding"));
    assert_true(fr_text_set_encoding("UTF-16"));
    char *from_wide = show_inputs(&path, 1, (fr_columns){0});
    fr_text_set_encoding("latin1");
    char *from_latin = SHOW(latin);
    fr_text_set_encoding(NULL);
    assert_text(from_wide, "p; (job)|\u00b5| 2=3");
    assert_text(from_latin, "p; (job)|\u00b5| 2=3");
}

TEST(columns_give_regions_metrics_and_repetitions)
{
    assert_text(SHOW("Call path,metric,unit,p,value\n\"f(a, \"\"b\"\")\",time,s,2,3\ng,io,B,4,5"),
                "p; f(a, \"b\")|time|s 2=3; g|io|B 4=5");
    assert_text(SHOW("p,Run 1,Run 2\n2,3,4\n4,5,6"), "p; (job)|value| 2=3 2=4 4=5 4=6");
    assert_has(SHOW("kernel,p,t\na,1,2\nb,1,3\na,2,4\nb,2,5"),
               "p; a|t| 1=2 2=4; b|t| 1=3 2=5 NOTE F:1: each text under `kernel`");
    assert_has(SHOW("p,host,t\n1,a,2\n2,b,4"),
               "1=2 2=4 NOTE F:1: the text under `host` is ignored");
    assert_has(SHOW("p,n,t\n1,7,2\n2,7,\n3,7,4"), "p; (job)|t| 1=2 3=4 NOTE F:3: 1 empty value");
    assert_text(SHOW("name,p,t\na,1,2\nTotal,1,2"),
                "p; a|t| 1=2 NOTE F:3: the row `Total` is left out.");
    assert_text(SHOW("name,p,t\ntotal,1,2\ntotal,2,3"), "p; total|t| 1=2 2=3");
    assert_has(SHOW("name,p,t\na,1,2\nA,2,3"), "F:3: `t` of `A` is spelt almost as at F:2");
    assert_has(SHOW("1 2\n3 4"), "x; (job)|value| 1=2 3=4 NOTE");
    const char *sheet = "t (ms),n,p,bytes\n9,5,1,7\n8,6,2,6\n";
    fr_columns columns = {(const char *[]){"T", "bytes"}, (const char *[]){"p"}, 2, 1};
    assert_text(show_texts(&sheet, 1, columns), "p; (job)|t|ms 1=9 2=8; (job)|bytes| 1=7 2=6");
    columns.parameters = (const char *[]){"q"};
    assert_has(show_texts(&sheet, 1, columns), "F:1: no column is headed `q`; choose among t, n,");
}

TEST(measured_columns_never_become_parameters)
{
    static const char *const sheets[][2] = {
        {"p,run1,run2,average\n1,8,10,9\n2,4,6,5", "p; (job)|value| 1=8 1=10 2=4 2=6 NOTE"},
        {"p,t1,t2\n1,9,10\n2,5,6", "p; (job)|value| 1=9 1=10 2=5 2=6 NOTE F:1: `t1` to `t2`"},
        {"p,t1,t2,Mean,SD\n1,9,10,9.5,1\n2,5,6,5.5,1", "p; (job)|value| 1=9 1=10 2=5 2=6 NOTE"},
        {"p,time\n1,4\n2,-\n4,NA\n8,n/a\n16,1", "p; (job)|time| 1=4 16=1 NOTE"},
        {"p,L1,L2\n1,90,10\n2,50,6", "p; (job)|L1| 1=90 2=50; (job)|L2| 1=10 2=6 NOTE"},
        {"p,a,b,all\n1,8,1,9\n2,4,2,6", "p; (job)|a| 1=8 2=4; (job)|b| 1=1 2=2; (job)|all|"},
        {"p,time,speedup\n1,4,1\n2,2,2", "p; (job)|time| 1=4 2=2; (job)|speedup| 1=1 2=2 NOTE"},
        {"p;solve;halo\n1;4,5;1\n1;4,4;1\n2;2;2", "p; (job)|solve| 1=4.5 1=4.4 2=2; (job)|halo|"},
        {"kernel,p,comm,t\na,1,1,2\nb,1,5,6\na,2,2,4\nb,2,7,9", "p; a|comm| 1=1 2=2; a|t|"}};
    for (size_t i = 0; i < FR_COUNT(sheets); i++)
        assert_has(SHOW(sheets[i][0]), sheets[i][1]);
    const char *sheet = "p,compute,total\n1,8,9\n2,4,6";
    assert_has(show_texts(&sheet, 1, (fr_columns){(const char *[]){"total"}, NULL, 1, 0}),
               "p; (job)|total| 1=9 2=6 NOTE F:1: `compute` is taken for a measurement, and left");
}

TEST(settings_stay_parameters_though_they_resemble_measurements)
{
    static const char *const sheets[] = {
        "p,dt (s),t\n1,0.1,8\n1,0.2,4\n2,0.1,5\n2,0.2,3", "p,n1,n2,t\n1,10,11,8\n2,20,21,9",
        "p;n;t\n1;1.024;8,5\n2;2.048;9,5", "p,tol,t\n1,0.9,8\n1,1.1,4\n2,0.9,5\n2,1.1,3",
        "p,fill,t\n1,0.9,8\n2,0.1,4\n3,0.7,5\n4,0.2,3\n5,0.5,3"};
    for (size_t i = 0; i < FR_COUNT(sheets); i++) {
        char *shown = SHOW(sheets[i]);
        assert_null(strstr(shown, "taken for a measurement"));
        free(shown);
    }
    assert_has(SHOW(sheets[4]), "`fill` is taken for a parameter");
}

TEST(three_digits_after_a_mark_are_never_guessed_in_silence)
{
    assert_text(SHOW("p,t\n1,1.234\n2,5"), "p; (job)|t| 1=1.234 2=5");
    assert_text(SHOW("p;t\n1;1.234\n2;0.5"), "p; (job)|t| 1=1.234 2=0.5");
    assert_text(SHOW("p;t\n1;1.234\n2;1.234.567"), "p; (job)|t| 1=1234 2=1234567");
    assert_has(SHOW("p;t\n1;1,234\n2;2,345"), "1=1.234 2=2.345 NOTE F:2: `1,234` is read as");
    static const char *const doubtful[] = {"p;t\n1;1.234\n2;2.345", "p,t\n1,\"1,234\"\n2,5",
                                           "p\tt\n1.024\t2\n512\t1", "p\tt\n1\t1,234\n2\t2,345"};
    for (size_t i = 0; i < FR_COUNT(doubtful); i++)
        assert_has(SHOW(doubtful[i]), "may have decimals or thousands");
}

TEST(extrap_files_have_their_known_contents)
{
    static const char *const files[] = {
        "# c\nPARAMETER p\nPARAMETER n\nPOINTS ( 2 10 )\nPOINTS ((4) (10))\nMETRIC time\n"
        "REGION  a->b;c\nDATA 3 3.1\nDATA 5\nregion d\ndata\ndata 7\n",
        "{\"parameters\":[\"p\",\"n\"],\"measurements\":{\"a->b;c\":{\"time\":[{\"point\":[2,10],"
        "\"values\":[3,3.1]},{\"point\":[4,10],\"values\":[5]}]},\"d\":{\"time\":[{\"point\":[4,10]"
        ","
        "\"values\":[7]}]}}}",
        "{\"params\":{\"p\":2,\"n\":10},\"callpath\":\"a->b;c\",\"metric\":\"time\",\"value\":[3,3."
        "1]}"
        "\n\n{\"parameters\":{\"n\":10;\"p\":4};\"metric\":\"time\";\"callpath\":\"a->b;c\";"
        "\"value\":5}\r\n{\"params\":{\"p\":4,\"n\":10},\"callpath\":\"d\",\"metric\":\"time\","
        "\"value\":7}"};
    for (size_t i = 0; i < FR_COUNT(files); i++)
        assert_text(SHOW(files[i]), "p,n; a->b;c|time| 2,10=3 2,10=3.1 4,10=5; d|time| 4,10=7");
    assert_has(SHOW("PARAMETER p\nPOINTS 1 2\nDATA 3"), "NOTE F:3: (job) has DATA for 1 of 2");
    assert_text(SHOW("[{\"params\":{\"p\":2},\n\"value\":1,\"callpath\":\"\\u001b\"}]"),
                "p; \\x1b|value| 2=1");
}

#define IMB_TABLE(name, ranks, rows) \
    "#----\n# Benchmarking " name " \n# #processes = " ranks "\n#----\n" \
    " #bytes #repetitions  t_min[usec]  t_max[usec]  t_avg[usec]\n" rows

TEST(benchmark_tables_are_found_among_other_output)
{
    assert_text(
        SHOW("{\"job\": 1}\n# OSU MPI Latency Test v7.1\n# Size   Avg Latency(us)  Iterations\n"
             "# Datatype: MPI_CHAR.\n0  1.5  100\n8  2  100\ndone\n12 s in all\n\n"
             "# OSU MPI Bandwidth Test v5.8\n# Size  Bandwidth (MB/s)\n1  0.78\n"),
        "bytes; OSU MPI Latency Test|time|us 0=1.5 8=2; OSU MPI Bandwidth "
        "Test|bandwidth|MB/s 1=0.78");
    assert_text(SHOW(IMB_TABLE("Bcast", "2", "0 9 1 3 2\n4 9 1 5 4\n")),
                "bytes; Bcast|time|us 0=2 4=4");
    assert_has(
        SHOW(IMB_TABLE("Bcast", "2", "0 9 1 3 2\n4 9 1 5 4\n8 time-out.; Time limit\n"),
             IMB_TABLE(
                 "Bcast", "4",
                 "4 9 1 7 6\n") "# Benchmarking Barrier\n# #processes = 4\n"
                                "#repetitions t_min[usec] t_max[usec] t_avg[usec]\n1000 1 3 2\n"),
        "bytes,p; Bcast|time|us 0,2=2 4,2=4 4,4=6; Barrier|time|us 0,4=2 NOTE F:8: IMB gave up");
}

#define OSU_PAIRS(pairs, rate) \
    "# OSU Rate v7.5\n# [ pairs: " pairs " ] [ window size: 64 ]\n# Size MB/s Messages/s\n4 " rate \
    " 9\n"

TEST(osu_gives_its_pairs_and_its_pure_communication)
{
    assert_text(SHOW(OSU_PAIRS("1", "8") OSU_PAIRS("2", "16")),
                "bytes,pairs; OSU Rate|bandwidth|MB/s 4,1=8 4,2=16");
    assert_text(SHOW(OSU_PAIRS("2", "8") "# OSU Ping\n# Size Latency (us)\n4 1\n"),
                "bytes; OSU Rate|bandwidth|MB/s 4=8; OSU Ping|time|us 4=1");
    assert_text(
        SHOW("# OSU I\n# Size Overall(us) Compute(us) Pure Comm.(us) Overlap(%)\n4 5 3 2 0\n"
             "# OSU I\n# Size Overall(us) Compute(us) Coll. Init(us) MPI_Test(us) MPI_Wait(us) "
             "Pure Comm.(us) Overlap(%)\n8 9 5 1 0 3 4 0\n"),
        "bytes; OSU I|time|us 4=2 8=4 NOTE F: another table of OSU I counts as a repetition, "
        "since OSU does not state the number of ranks.");
}

TEST(inputs_are_merged_by_the_names_of_their_parameters)
{
    assert_text(
        SHOW("p,n,t\n1,5,2\n2,5,3", "{\"params\":{\"n\":6,\"p\":1},\"metric\":\"t\",\"value\":4}"),
        "p,n; (job)|t| 1,5=2 2,5=3 1,6=4");
    assert_has(SHOW("p,t\n1,2", "p,n,t\n1,2,3"),
               "ERROR F:1: the parameter `n` is missing, which F:1");
    assert_has(SHOW("p,t (s)\n1,2", "p,t (ms)\n2,3"),
               "ERROR F:2: `t` is in ms here, but in s at F:2");
    assert_has(SHOW("n (kB),t\n1,2", "n (B),t\n2,3"), "`n` is in B here");
    const char *path = file_of("p,t\n1,2", 7);
    assert_has(show_inputs((const char *[]){path, path}, 2, (fr_columns){0}), "t| 1=2 NOTE");
}

TEST(a_fault_is_reported_with_its_line)
{
    static const char *const faults[][2] = {
        {"", "F: it has no measurements"},
        {"p,t\n", "F: no row has"},
        {"p,t\n1,2\n2,NaN", "F:3: the value is NaN"},
        {"p,t\n1,1e999", "F:2: the value is infinite"},
        {"p,t\n-1,2", "F:2: the parameter `p` is -1"},
        {"p,t\n1,oops\n2,3\n4,5", "F:2: `oops` under `t`"},
        {"p,n,t\n1,1,2 s\n2,2,3 s", "F:2: `2 s` under `t`"},
        {"p,t\n1,2\ntwo,2", "F:3: `two` under `p`"},
        {"p,t\n1,2\n#DIV/0!,3", "F:3: `#DIV/0!` under `p`"},
        {"p,t\n1,2\n2,3,5", "F:3: this row has 3 cells"},
        {"p,n,t\n1,2,3\n2,3", "F:3: there is nothing under `t`"},
        {"p,n,t\n1,2,\n2,3,", "F: it has no measurements"},
        {"p,t\n1,2\n2,\"3\n4,5", "F:3: a quote is never closed"},
        {"p;t\n1;2,5\n2;3.5", "F:3: `t` has both"},
        {"p,p,t\n1,2,3", "F:1: two parameters"},
        {"n,1,2\n10,3,4\n20,5,6", "F:1: the columns have no headings"},
        {"a,b,c,d,e,t\n1,1,1,1,1,1\n2,2,2,2,2,2", "F:1: there are 5 parameters"},
        {"PK\3\4\x81", "F:1: this is not text"},
        {"PARAMETER p\nPOINTS 1 2\nDATA 7,0", "F:3: `7,0` is not a number"},
        {"PARAMETER p\nPOINTS 1\nDATA nan", "F:3: the value is NaN"},
        {"PARAMETER p\nPOINTS 1\nDATA 1\nDATA 2", "F:4: there are more DATA lines"},
        {"PARAMETER p n\nPOINTS (1 2) (3)", "F:2: a point needs one number for each"},
        {"PARAMETER p\nPOINTS (1", "F:2: the parentheses"},
        {"PARAMETER p\nPOINTS 1\nDTA 1", "F:3: `DTA` is no keyword"},
        {"PARAMETER a b c d e\nPOINTS 1", "F:1: a formula has 4 parameters at most"},
        {"{\"params\":{\"p\":1},\"value\":1}\n\n{\"params\":{\"p\":1},\"value\":NaN}",
         "F:3: a number is NaN"},
        {"{\"params\":{\"p\":1},\"value\":1\n{\"params\":{\"p\":1},\"value\":1}",
         "F:1: this is not JSON"},
        {"{\"params\":{\"p\":1},\"value\":1}\n{\"params\":{\"q\":1},\"value\":1}",
         "F:2: the parameter `p` is missing"},
        {"{\"params\":{\"p\":1},\"value\":null}", "F:1: a value is missing"},
        {"{\"parameters\":[\"p\"],\n\"measurements\":{\"a\":{\"t\":[{\"point\":[1,2]}]}}}",
         "F: item 1 of `t` in `a`"},
        {"{\"parameters\":[{\"id\":1,\"name\":\"p\"}],\"measurements\":[{\"callpath_id\":1}]}",
         "F: item 1 of \"measurements\""},
        {"# OSU X\n# Size Latency (us)\n1 2\n2 3,5", "F:4: `3,5` is not a number"},
        {IMB_TABLE("Bcast", "2", "0 9 1 3 2\n4 9 1"), "F:7: this row is cut short"}};
    for (size_t i = 0; i < FR_COUNT(faults); i++) {
        char *expected = fr_format("ERROR %s", faults[i][1]);
        assert_has(SHOW(faults[i][0]), expected);
        free(expected);
    }
}

TEST(inputs_past_the_limits_are_refused)
{
    const char *path = file_of("", 0);
    assert_int_equal(truncate(path, 256000001), 0);
    assert_has(show_inputs(&path, 1, (fr_columns){0}), "F holds over 256 MB");
    enum { COUNT = 1000001 };
    char *text = fr_alloc(2 * COUNT + 64, 1), *to = stpcpy(text, "PARAMETER p\nPOINTS 1\nDATA");
    for (size_t i = 0; i < COUNT; i++)
        to = stpcpy(to, " 1");
    assert_has(SHOW(text), "F:3: there are over 1,000,000 measurements");
    char *document = fr_alloc(COUNT, 16);
    to = stpcpy(document, "{\"parameters\":[\"p\"],\"measurements\":[");
    for (size_t i = 0; i < COUNT + COUNT / 5; i++)
        to = stpcpy(to, "{\"value\":1},");
    assert_has(SHOW(document), "F: there are over 1,000,000 measurements");
    free(document);
    memset(text, '[', 5000);
    text[5000] = '\0';
    assert_has(SHOW(text), "F:1: the JSON is nested over");
    free(text);
}

/* Rank 0 solves for 100 ms; the others take 40 and wait. With 4 ranks they also tidy up. */
static const char *simulated(int ranks, const char *name, const char *value, uint64_t status)
{
    sim *job = sim_new((sim_machine){.ranks = ranks});
    for (int rank = 0; rank < ranks; rank++) {
        ISEND(job, rank, (rank + 1) % ranks, 100);
        IRECV(job, rank, (rank + ranks - 1) % ranks);
        WAITALL(job, rank);
        WORK(job, rank, "solve", (rank ? 40 : 100) * FR_MS);
        ALLREDUCE(job, rank);
        WORK(job, rank, ranks == 4 ? "tidy" : "tiny", ranks == 4 ? 20 * FR_MS : 500 * FR_US);
        ALLREDUCE(job, rank);
    }
    const char *path = sim_store(job, NULL);
    fr_bytes records = {0};
    fr_record_put(&records, FR_RECORD_PARAMETER, FR_NOTHING, FR_TEXTS(name, value));
    fr_record_put(&records, FR_RECORD_OUTCOME, FR_NUMBERS(status, 1), FR_NOTHING);
    char *job_file = fr_format("%s/" FR_JOB_FILE, path);
    FILE *file = fopen(job_file, "r");
    fr_chunk_header header;
    assert_int_equal(fread(&header, sizeof header, 1, file), 1);
    fclose(file);
    fr_run_add_to_job(path, header.key, 1, &records);
    free(job_file);
    free(records.at);
    return path;
}

static char *show_runs(const char *first, const char *second)
{
    return show_inputs((const char *[]){first, second}, 2, (fr_columns){0});
}

TEST(runs_give_the_job_and_its_functions_for_a_mean_rank)
{
    char *text = show_runs(simulated(2, "mode", "fast", 0), simulated(4, "mode", "fast", 0));
    assert_contains(text, "p; (job)|time|s 2=0.1005 4=0.12; (job)|waiting|s 2=0.03 4=0.045; "
                          "(job)|messages| 2=2 4=4; (job)|bytes|B 2=200 4=400; ");
    assert_contains(text, "; solve|time|s 2=0.07 4=0.055; ");
    assert_contains(text, "; MPI_Allreduce|visits| 2=2 4=2");
    assert_contains(text, "; tidy|time|s 2=0 4=0.02");
    assert_null(strstr(text, "tiny"));
    free(text);
}

TEST(the_rank_count_is_a_parameter_once)
{
    static const char *const cases[][4] = {{"p", "2", "4", "p; (job)|time|s 2="},
                                           {"np", "2", "4", "np; (job)|time|s 2="},
                                           {"p", "3", "5", "p,ranks; (job)|time|s 3,2="},
                                           {"n", "7", "7", "p; (job)|time|s 2="},
                                           {"n", "a", "b", "ERROR the parameter `n` is `a` in F"}};
    for (size_t i = 0; i < FR_COUNT(cases); i++) {
        char *text = show_runs(simulated(2, cases[i][0], cases[i][1], 0),
                               simulated(4, cases[i][0], cases[i][2], 0));
        assert_ptr_equal(strstr(text, cases[i][3]), text);
        free(text);
    }
    assert_has(show_runs(simulated(2, "n", "1", 0), simulated(2, "n", "2", 0)),
               "n; (job)|time|s 1=");
    assert_has(show_runs(simulated(2, "n", "1", 0), simulated(2, "m", "2", 0)), "`n` is missing");
}

TEST(tau_profiles_give_times_and_visits_and_nothing_that_needs_events)
{
    const char *folders[] = {scratch_path(), scratch_path()};
    for (int ranks = 1; ranks <= 2; ranks++)
        for (int rank = 0; rank < ranks; rank++) {
            mkdir(folders[ranks - 1], 0777);
            char *path = fr_format("%s/profile.%d.0.0", folders[ranks - 1], rank);
            FILE *file = fopen(path, "w");
            fprintf(file,
                    "1 templated_functions_MULTI_TIME\n# Name Calls Subrs Excl Incl ProfileCalls\n"
                    "\"solve\" 10 0 %d %d 0 GROUP=\"TAU_USER\"\n0 aggregates\n",
                    8000000 / ranks, 8000000 / ranks);
            fclose(file);
            free(path);
        }
    assert_text(show_runs(folders[0], folders[1]),
                "p; (job)|time|s 1=8 2=4; solve|time|s 1=8 2=4; solve|visits| 1=10 2=10");
}

TEST(a_folder_gives_its_whole_runs)
{
    const char *folder = scratch_path();
    mkdir(folder, 0777);
    assert_has(show_inputs(&folder, 1, (fr_columns){0}), "F: it is no run, and holds none");
    static const char *const names[] = {"a.run", "b.partial", "c.run", "d.run"};
    for (size_t i = 0; i < FR_COUNT(names); i++) {
        char *path = fr_format("%s/%s", folder, names[i]);
        assert_int_equal(rename(simulated(i == 3 ? 4 : 2, "n", "1", i == 2 ? 9 : 0), path), 0);
        free(path);
    }
    char *text = show_inputs(&folder, 1, (fr_columns){0});
    assert_contains(text, "p; (job)|time|s 2=0.1005 4=0.12; ");
    assert_contains(text, "F/b.partial: left out, since it is unfinished");
    assert_has(text, "F/c.run: left out, since its command exited with 9");
}
