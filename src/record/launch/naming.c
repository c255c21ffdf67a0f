#include "record/launch/naming.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"
#include "base/text/text.h"
#include "format/names.h"
#include "record/launch/environment.h"

static char *file_name_part(const char *text)
{
    char *part = fr_format("%.100s", *text ? text : "job");
    for (char *at = part; *at; at++)
        if (!isalnum((unsigned char)*at) && (at == part || !strchr("+-.", *at)))
            *at = '_';
    return part;
}

/* An interpreter's run is named after its script or module. */
static char *program_name(char *const *program)
{
    size_t word = 0;
    if (fr_name_fits(fr_text_basename(program[0]), "python#{,t,d}")) {
        for (word = 1; program[word] && *program[word] == '-' && strcmp(program[word], "-c") != 0;)
            word++;
        word = program[word] && *program[word] != '-' ? word : 0;
    }
    char *name = file_name_part(fr_text_basename(program[word])), *dot = strrchr(name, '.');
    if (dot && (strcmp(dot, ".py") == 0 || strcmp(dot, ".sh") == 0))
        *dot = '\0';
    return name;
}

char *fr_run_name(const char *output, char *const *program)
{
    FR_AUTO char *job = file_name_part(fr_batch_job_id() ? fr_batch_job_id() : "local"),
                 *stem = program_name(program);
    FR_AUTO char *pattern =
        output ? fr_copy_text(output) : fr_format("%s%s.run", stem, fr_batch_job_id() ? ".%j" : "");
    char *name = fr_alloc(strlen(pattern) * (strlen(job) + 1) + 1, 1), *to = name;
    for (const char *at = pattern; *at; at++) {
        bool escape = *at == '%' && (at[1] == 'j' || at[1] == '%');
        at += escape;
        if (escape && *at == 'j')
            to = stpcpy(to, job);
        else
            *to++ = *at;
    }
    while (to > name + 1 && to[-1] == '/')
        *--to = '\0';
    return name;
}

char *fr_numbered_name(const char *name, int number)
{
    size_t length = strlen(name),
           stem = length > 4 && strcmp(name + length - 4, ".run") == 0 ? length - 4 : length;
    return number == 1 ? fr_copy_text(name)
                       : fr_format("%.*s-%d%s", (int)stem, name, number, name + stem);
}
