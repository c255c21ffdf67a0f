/* The tables that word a remedy for one application. */
#include <stdio.h>

#include "explain/advice/advice.h"
#include "support/test.h"

#define HEADINGS "program,kind,changes,unless,text\n"

static const char *save(const char *text)
{
    const char *path = scratch_path();
    FILE *out = fopen(path, "w");
    assert_true(out && fputs(text, out) >= 0 && fclose(out) == 0);
    return path;
}

static fr_advice *load(const char *paths, fr_error *err)
{
    setenv("FORERUN_ADVICE", paths, 1);
    fr_advice *advice = fr_advice_load(err);
    unsetenv("FORERUN_ADVICE");
    return advice;
}

/* The rows as lines of "changes: text". The caller frees them. */
static char *ask(const char *paths, fr_advice_question question)
{
    fr_error err;
    fr_advice *advice = load(paths, &err);
    if (!advice)
        fail_msg("%s", err.text);
    fr_advice_row rows[8];
    char *text = fr_copy_text("");
    for (size_t i = 0, count = fr_advice_find(advice, &question, rows, FR_COUNT(rows)); i < count;
         i++)
        fr_append(&text, "\n", "%s: %s", fr_change_name(rows[i].changes), rows[i].text);
    assert_int_equal(fr_advice_find(advice, &question, rows, 1), *text != '\0');
    fr_advice_free(advice);
    return text;
}

static bool says(fr_advice_question question, const char *part)
{
    FR_AUTO char *text = ask("", question);
    return strstr(text, part);
}

#define ASK(...) ((fr_advice_question){__VA_ARGS__})

TEST(a_program_is_known_by_its_name_or_a_library)
{
    assert_true(says(ASK("lmp_mpi", "", "imbalance", "", ""), "input: In LAMMPS, add `fix lb"));
    assert_true(says(ASK("python3", "libc.so.6 liblammps.so.0", "serial", "", ""), "all balance"));
    assert_true(says(ASK("mine", "libOpenFOAM.so", "output", "", ""), "writeInterval"));
    assert_true(says(ASK("reconstructPar", "", "serial-step", "", ""), "-latestTime"));
    assert_text(ask("", ASK("lmpx", "libc.so.6", "imbalance", "lmp", "")), "");
    assert_text(ask("", ASK("lmp", "", "lock", "", "")), "");
}

TEST(what_is_done_already_is_not_advised)
{
    assert_true(says(ASK("gmx_mpi", "", "idle-role", "gmx_mpi mdrun -s a-npme", ""), "-npme N"));
    assert_false(says(ASK("gmx_mpi", "", "idle-role", "gmx_mpi mdrun -npme 2", ""), "-npme N"));
    assert_true(says(ASK("pw.x", "", "imbalance", "mpirun -np 4 pw.x", ""), "-nk N"));
    assert_false(says(ASK("pw.x", "", "imbalance", "sh -c 'pw.x -npools 2'", ""), "-nk N"));
    assert_false(says(ASK("lmp", "", "imbalance", "", "main\nLAMMPS_NS::FixBalance::rebalance"),
                      "shift xyz"));
}

TEST(a_sites_rows_come_first_and_replace_those_for_their_program_and_kind)
{
    FR_AUTO char *paths = fr_format(":%s::%s", save(HEADINGS "lmp,serial,build,--done,First.\n"),
                                    save(HEADINGS "*,serial output,code,,Second.\n"));
    assert_text(ask(paths, ASK("lmp", "", "serial", "", "")), "build: First.\ncode: Second.");
    assert_text(ask(paths, ASK("lmp", "", "serial", "lmp --done", "")), "code: Second.");
    FR_AUTO char *output = ask(paths, ASK("lmp", "", "output", "", "")),
                 *other = ask(paths, ASK("pw.x", "", "serial", "", ""));
    assert_contains(output, "code: Second.\ninput: In LAMMPS");
    assert_contains(other, "-nk");
}

TEST(a_file_reads_the_same_however_it_was_saved)
{
    static const char *const files[] = {
        HEADINGS "app,\"sync, flush\",job-script,,\"Wait, then go.\"\n" HEADINGS "# the end",
        "\xef\xbb\xbfOur advice\r\n\r\nText;Kind;Program;Changes;Author\r\n;;;;\r\n"
        "Wait, then go.;FLUSH;App;Job script;me\r\n",
        "| program | kind | changes | text |\n|---|---|---|---|\n"
        "| app | flush | job-script | Wait, then go. |\n",
        "program\tkind\tchanges\ttext\napp\tflush\tjob_script\t\"Wait,\nthen go.\""};
    for (size_t i = 0; i < FR_COUNT(files); i++)
        assert_text(ask(save(files[i]), ASK("app", "", "flush", "", "")),
                    "job-script: Wait, then go.");
    assert_text(ask(save(HEADINGS "app,flush,code,,\033[2J{x}"), ASK("app", "", "flush", "", "")),
                "code: \\x1b[2J{x}");
}

static void expect_error(const char *path, const char *part)
{
    fr_error err;
    assert_null(load(path, &err));
    assert_contains(err.text, path);
    assert_contains(err.text, part);
    assert_contains(err.text, "FORERUN_ADVICE");
}

TEST(a_bad_file_is_refused_with_its_line_and_a_remedy)
{
    expect_error(scratch_path(), "check the path");
    expect_error(save("app,sync,code,,Go.\n"), ":1: this file of advice has no row of headings");
    expect_error(save(HEADINGS "\napp,synk,code,,Go."), ":3: \"synk\" is no kind of finding");
    expect_error(save(HEADINGS "app,sync,source,,Go."), "write job-script, input, build or code");
    expect_error(save(HEADINGS "app,sync,code,,"), ":2: \"text\" is empty");
    expect_error(save(HEADINGS "\",\",sync,code,,Go."), ":2: \"program\" is empty");
    expect_error(save(HEADINGS "app,sync,code,,\"Go."), "not closed");
    expect_error(save(HEADINGS "app,sync,code,,Wait, then go."),
                 "\"then go.\" belongs to no column");
    expect_error(save("program,kind,changes,text,unless\napp,sync,code,Wait, then go."),
                 "\"then go.\" belongs to no column");
    FR_AUTO char *large = fr_format(HEADINGS "%1000000s", "");
    expect_error(save(large), "over 1.00 MB");
}
