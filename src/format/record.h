/* Records: everything in a run that is not an event. A record is a tag, some numbers and some
 * texts. Readers skip tags that they do not know, and read absent fields as 0 or "", so both can be
 * added without a new format version. */
#ifndef FR_FORMAT_RECORD_H
#define FR_FORMAT_RECORD_H

#include "format/varint.h"

/* Numbers come before the semicolon, texts after it. Ids count from 0 within one file. */
typedef enum {
    FR_RECORD_JOB = 1, /* wall-clock ns at the start, budget in bytes, 1 if an outcome is to follow;
                          the command's words */
    FR_RECORD_PARAMETER, /* ; name, value */
    FR_RECORD_HOST, /* bits of its processor's widest vectors, or 0; name */
    FR_RECORD_CLOCK, /* event time, wall-clock ns, ticks, the collector's CPU time so far */
    FR_RECORD_PROCESS, /* id, pid, its nearest recorded ancestor + 1 or 0; program */
    FR_RECORD_RANK, /* process, key of its MPI job, rank, ranks in that job; MPI family */
    FR_RECORD_SAMPLER, /* process, fr_sampler, cost of a call in ps, cost of a sample in ns */
    FR_RECORD_MODULE, /* id; path */
    FR_RECORD_BUILD_ID, /* module; build-id in hexadecimal */
    FR_RECORD_PLACE, /* id, module + 1 or 0, offset in the module's file */
    FR_RECORD_SYMBOL, /* place, line, address, function's address; function, inlined one, file */
    FR_RECORD_SITE, /* id, fr_class, the places on its stack from the inside out; function called */
    FR_RECORD_NAME, /* id; a region's name */
    FR_RECORD_SCOPE, /* scope, then first rank, count and stride of each run of members */
    FR_RECORD_NOTE, /* ; something that the report's reader must know */
    FR_RECORD_BATCH_JOB, /* ; its id */
    FR_RECORD_EXPECTED_HOST, /* ; name */
    FR_RECORD_FOOTPRINT, /* process, peak resident bytes; the CPUs that it may use */
    FR_RECORD_LEVEL, /* slices below this number were dropped */
    FR_RECORD_PARTS, /* how many part files the closed file has */
    FR_RECORD_FILE, /* id, 1 if it is a pattern for many; path, mount point, type of file system */
    FR_RECORD_LOAD, /* process, event time, the counters of load.h */
    FR_RECORD_HOST_LOAD, /* event time, the counters of load.h */
    FR_RECORD_FRAME, /* id, the frame that called it + 1 or 0, place */
    FR_RECORD_TOPOLOGY, /* for each CPU: its number, core, NUMA node and package */
    FR_RECORD_MEMORY, /* process, then its resident bytes on each NUMA node */
    FR_RECORD_SENSORS, /* a bit for each fr_energy_counter that is measured; their sources, or why
                          none */
    FR_RECORD_ENERGY, /* event time, the counters of load.h */
    FR_RECORD_OUTCOME, /* the command's exit status, its length in ns, the batch system's joules or
                          0, the signal that ended it or 0 */
    FR_RECORD_SYNTHETIC, /* the run was made up, and its communication takes no time */
    FR_RECORD_GAP, /* ; which part of the job is missing, and what to do about it */
    FR_RECORD_TASK_END, /* the worst fr_task_end so far */
    FR_RECORD_SETTINGS, /* process, a number that those with one command line and folder share, 1
                           if its variables are those of the record before; else each as NAME=VALUE
                         */
    FR_RECORD_ALLOCATION, /* the CPUs of the batch job */
    FR_RECORD_PYTHON_PLACE, /* id, line; function, file */
    FR_RECORD_MODE, /* id of a place, an earlier one that it is the same as, its fr_mode */
    FR_RECORD_CODE, /* place, fr_instruction, bits of its vector, traits of code.h; what its
                       nameless function calls, between spaces */
    FR_RECORD_COUNTS, /* process, then triples: a place, 0 to 2 for cycles, instructions or cache
                         misses, and how many more of those were counted there */
    FR_RECORD_MEMORY_LIMIT, /* process, bytes, a number that those with one cgroup's limit share or
                               0 for the host's memory */
    FR_RECORD_SIGNAL, /* process, the signal that ended it or 0, 1 if the kernel has just killed a
                         process for lack of memory */
    FR_RECORD_SWEEP, /* a place in a scalar loop, the bytes of all the arrays that it goes through
                      */
} fr_record_tag;

/* How the command of a rank has ended, where `record` is inside the launcher. */
typedef enum { FR_TASK_UNKNOWN, FR_TASK_SUCCEEDED, FR_TASK_FAILED, FR_TASK_KILLED } fr_task_end;

void fr_record_put(fr_bytes *bytes, fr_record_tag tag, const uint64_t *numbers, size_t number_count,
                   const char *const *texts, size_t text_count);

/* Arguments for fr_record_put: fr_record_put(out, tag, FR_NUMBERS(id), FR_TEXTS(name)). */
#define FR_NUMBERS(...) \
    (const uint64_t[]){__VA_ARGS__}, sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t)
#define FR_TEXTS(...) \
    (const char *const[]){__VA_ARGS__}, sizeof((const char *const[]){__VA_ARGS__}) / sizeof(char *)
#define FR_NOTHING NULL, 0

/* Writes a scope's record from its members, which are ascending. */
void fr_record_put_scope(fr_bytes *bytes, uint64_t scope, const uint32_t *members, size_t count);

/* Start from zeros, and reuse it from record to record. Texts point into the payload. */
typedef struct {
    uint64_t tag;
    FR_VEC(uint64_t) numbers;
    FR_VEC(const char *) texts;
} fr_record;

/* Returns false at the end, and for a malformed record, which also sets cursor->failed. */
bool fr_record_get(fr_cursor *cursor, fr_record *record);
uint64_t fr_record_number(const fr_record *record, size_t field);
const char *fr_record_text(const fr_record *record, size_t field);
void fr_record_free(fr_record *record);

#endif
