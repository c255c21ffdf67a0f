#include "record/collector/gaps.h"

#include "base/text/text.h"
#include "format/record.h"

#include <string.h>

enum { MOST_OF_A_KIND = 3 };

static char *word_gap(fr_gap gap, const char *detail)
{
    switch (gap) {
    case FR_GAP_UNKNOWN_MPI:
        return fr_format("%s is an unknown MPI, so its calls are not recorded and count as "
                         "computing. Open MPI, the MPICH family and the standard ABI can be.",
                         detail);
    case FR_GAP_MPI_BYPASSED:
        return fr_format(
            "MPI calls of %s bypass the recorder, so they are not recorded and count as "
            "computing. Link MPI as a shared library, and load it without "
            "RTLD_DEEPBIND.",
            *detail ? fr_text_basename(detail) : "the program");
    case FR_GAP_OPENMP_TOOL:
        return fr_copy_text("OpenMP is not recorded: another tool has its interface. Run without "
                            "that tool to see the threads' waiting.");
    case FR_GAP_CUDA:
        return fr_format("CUDA is not recorded: %s.", detail);
    case FR_GAP_NO_MEMORY:
        return fr_copy_text(
            "Some threads are not recorded, for lack of memory: the recorder takes at "
            "most 1% of `ulimit -v` or `ulimit -d`. Raise that limit.");
    case FR_GAP_NO_DESCRIPTORS:
        return fr_copy_text("A process came so near its limit of open files that the recorder gave "
                            "way, and part of it is not recorded. Raise `ulimit -n`.");
    case FR_GAP_NO_FILE_SIZE:
        return fr_copy_text("A process is not recorded, since its limit on the size of files is "
                            "under 240 kB. Raise `ulimit -f`.");
    case FR_GAP_MANY_THREADS:
        return fr_copy_text(
            "A process had over 4,096 threads at once, and the further ones are not "
            "recorded.");
    case FR_GAP_NOT_EXPORTED:
        return fr_format("What srun started is not recorded: it drops LD_PRELOAD from the "
                         "environment because of %s. Write `srun --export=ALL`, or put `forerun "
                         "record` after srun.",
                         detail);
    case FR_GAP_UNSEEN_PROGRAM:
        return fr_format(
            "%s ran in this job, and is not recorded. It is static, setuid or 32-bit, or "
            "was started without LD_PRELOAD; `forerun doctor PROGRAM` tells which.",
            detail);
    case FR_GAP_SANDBOX:
        return fr_format("%s restricts its own system calls with seccomp, and is not recorded from "
                         "then on. Turn its sandbox off to record it.",
                         fr_text_basename(detail));
    case FR_GAP_NAMESPACE:
        return fr_format("The calls of %s bypass the recorder, since dlmopen has loaded it into a "
                         "namespace of its own. Load it with dlopen to record them.",
                         fr_text_basename(detail));
    case FR_GAP_SOCKET_CLOSED:
        return fr_format("%s has closed the recorder's descriptor by a direct system call, and is "
                         "not recorded from then on. Close descriptors through the C library.",
                         fr_text_basename(detail));
    case FR_GAP_CRASH:
        return fr_format("A process of the job died of signal %s (%s), so its work may be "
                         "unfinished. See the job's output.",
                         detail, strsignal((int)strtol(detail, NULL, 10)));
    case FR_GAP_NESTED:
        return fr_copy_text("The job ran `forerun record` itself. What that started is in a run of "
                            "its own, and not in this one.");
    case FR_GAP_STALL:
        return fr_copy_text("The collector or its disk was stuck, and the job did not wait for it: "
                            "some processes are not recorded, or lack their functions. Record to a "
                            "faster file system with -o.");
    default:
        return fr_copy_text("The collector ran out of descriptors or memory, so some processes or "
                            "threads are not recorded. Raise `ulimit -n` and `ulimit -v`.");
    }
}

void fr_gaps_add(fr_gaps *gaps, fr_bytes *records, fr_gap gap, const char *detail)
{
    if (gap >= FR_GAP_KINDS || gaps->counts[gap] == MOST_OF_A_KIND)
        return;
    FR_AUTO char *cut = fr_format("%.200s", detail ? detail : ""),
                 *printable = fr_text_printable(cut), *text = word_gap(gap, printable);
    size_t known = gaps->texts.count;
    if (fr_index_add_text(&gaps->texts, text) == known) {
        gaps->counts[gap]++;
        fr_record_put(records, FR_RECORD_GAP, FR_NOTHING, FR_TEXTS(text));
    }
}

char *fr_gaps_text(const fr_gaps *gaps)
{
    char *text = fr_copy_text("");
    for (uint32_t i = 0; i < gaps->texts.count; i++)
        fr_append(&text, "", "%s\n", (const char *)fr_index_key(&gaps->texts, i));
    return text;
}
