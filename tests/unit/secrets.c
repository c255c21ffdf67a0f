/* What is stored of a command. Words are separated by | here. */
#include <string.h>

#include "record/launch/program.h"
#include "record/launch/secrets.h"
#include "support/test.h"

/* The caller frees it. */
static char *stored(const char *command)
{
    setenv("XDG_STATE_HOME", scratch_path(), 1);
    char *copy = fr_copy_text(command), *words[64] = {0}, *text = fr_copy_text("");
    size_t count = 0;
    for (char *rest = copy; rest;)
        words[count++] = strsep(&rest, "|");
    fr_texts kept = fr_words_to_store(words, words + fr_find_program_word(words));
    for (size_t i = 0; i < kept.count; i++) {
        char *longer = fr_format("%s%s%s", text, i ? "|" : "", kept.at[i]);
        free(text);
        text = longer;
    }
    fr_texts_free(&kept);
    free(copy);
    return text;
}

/* The spelling has an @@ where the secret stands. */
static void expect_hidden(const char *before, const char *spelling, const char *after)
{
    char *texts[2];
    for (int i = 0; i < 2; i++) {
        const char *mark = strstr(spelling, "@@");
        char *command = fr_format("%s%.*ssesame%d%s%s", before, (int)(mark - spelling), spelling, i,
                                  mark + 2, after);
        texts[i] = stored(command);
        if (strstr(texts[i], "sesame"))
            fail_msg("%s is stored as %s", command, texts[i]);
        free(command);
    }
    if (!*after)
        assert_string_not_equal(texts[0], texts[1]);
    free(texts[0]);
    free(texts[1]);
}

TEST(secret_arguments_are_hidden_and_still_told_apart)
{
    static const char *const spellings[] = {
        "--token|@@",
        "--api-key=@@",
        "-password|@@",
        "--hfToken=@@",
        "db.password=@@",
        "AWS_SECRET_ACCESS_KEY=@@",
        "-Dauth.token=@@",
        "https://me:@@@host/path",
        "--url=ftp://me:a/@@@host",
        "https://host/?a=1&access_token=@@&b=2",
        "-H|Authorization: Bearer @@",
        "-u|me:@@",
        "{\"password\": \"@@\"}",
        "ghp_0123456789abcdef@@",
        "0123456789abcdef0123456789abcdef@@",
        "-c|A=@@ ./solver",
        "-c|cd x && export B='x @@'; ./solver",
        "-c|./solver --secret @@",
        "-H|Authorization: token @@",
        "--secretkey=@@",
        "--dbpass|@@",
        "set|aws_secret_access_key|@@",
        "-c|mpiexec -genv=A @@ ./solver",
        "--user=me:@@",
        "-ume:@@",
        "me:@@@host:/path",
        "--set|password = @@",
        "{\"password\" : \"@@\"}",
        "-lec|a=@@ ./solver",
        "-c|--|a=@@ ./solver",
        "-c|A=(1 @@); ./solver",
        "-c|mpirun --mca a b --mca mca_base_env_list A=@@ ./solver"};
    for (size_t i = 0; i < FR_COUNT(spellings); i++) {
        expect_hidden("/bin/cat|", spellings[i], "");
        expect_hidden("mpirun|-np|2|/bin/cat|in.dat|", spellings[i], "");
    }
}

TEST(no_chain_of_launchers_stores_a_variable)
{
    static const char *const fillers[] = {"",
                                          "nice|",
                                          "env|-C|/tmp|",
                                          "numactl|-m|0|",
                                          "timeout|10|",
                                          "mpiexec|-wdir|/tmp|-n|2|",
                                          "/usr/bin/time|-v|",
                                          "srun|-n2|"};
    static const char *const settings[] = {"env|A=@@|",
                                           "env|-i|PATH=/bin|A=@@|",
                                           "env|-SA=@@|",
                                           "env|-S|A=@@ B=1|",
                                           "env|--|A=/bin/@@|",
                                           "mpirun|-x|A=@@|",
                                           "mpiexec|-genv|A|@@|",
                                           "mpiexec|-env|A=@@|",
                                           "srun|--export=ALL,A=@@|",
                                           "srun|--export|A=@@|",
                                           "aprun|-e|A=@@|",
                                           "flux|run|--env=A=@@|",
                                           "apptainer|exec|--env|A=@@|image|",
                                           "mpiexec|-n|1|/bin/true|:|-env|A|@@|",
                                           "mpirun|-n|1|/bin/true|:|-n|1|env|A=@@|"};
    for (int trial = 0; trial < 2000; trial++) {
        char *after = fr_format("%s%s|in.dat", fillers[random_below(FR_COUNT(fillers))],
                                random_below(4) ? "/bin/cat" : "./absent");
        expect_hidden(fillers[random_below(FR_COUNT(fillers))],
                      settings[random_below(FR_COUNT(settings))], after);
        free(after);
    }
}

TEST(ordinary_arguments_are_kept)
{
    static const char *const commands[] = {
        "/bin/cat|-in|in.melt|-var|x|2", "/bin/cat|--max-tokens|512|--key-file|id.pem|--key|2",
        "/bin/cat|n=100|if=/dev/zero|https://example.org:8080/a@b",
        "/bin/sh|-c|./solver --size=4 > out"};
    for (size_t i = 0; i < FR_COUNT(commands); i++)
        assert_text(stored(commands[i]), commands[i]);
    assert_text(stored("mpirun|-np|2|env|A=1|/bin/cat|x"), "/bin/cat|x");
}
