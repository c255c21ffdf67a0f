/* Regions and files whose names would harm a spreadsheet, a parser or a terminal. */
#include <forerun/annotate.h>
#include <stdio.h>
#include <unistd.h>

int main(void)
{
    static const char *const names[] = {"=1+1",
                                        "+cmd",
                                        "-2",
                                        "@SUM(A1)",
                                        "  =2",
                                        "a;=3",
                                        "\uff1d4",
                                        "\t=5",
                                        "a,\"b\"\\",
                                        "one\r\ntwo",
                                        "<script>\033[2J\xff",
                                        "phase 12",
                                        "gr\u00fc\u00df"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        forerun_begin(names[i]);
        FILE *file = fopen(names[i], "w");
        if (!file || fputs("text", file) < 0 || fclose(file) != 0)
            return 1;
        usleep(1000);
        forerun_end(names[i]);
    }
    return 0;
}
