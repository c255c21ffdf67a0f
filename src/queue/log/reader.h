/* What the readers of all formats share: one record, and the rules that keep or drop it. */
#ifndef FR_QUEUE_LOG_READER_H
#define FR_QUEUE_LOG_READER_H

#include "base/containers/map.h"
#include "queue/log.h"

/* Seconds and sizes as the file has them; negative where it has none. */
typedef struct {
    double submit, wait, run, request, size;
    const char *id, *user, *application; /* "" for none */
    bool never_started, is_unfinished, is_marked;
} fr_log_record;

typedef struct {
    fr_batch_log *log;
    const char *path;
    fr_log_options options;
    bool drops_repeats;
    fr_map seen; /* then each job's place in the log, plus one, by its id and times */
    fr_error *err;
} fr_log_reader;

/* Keeps the record as a job or counts it as dropped. Fails only past FR_MAX_BATCH_JOBS. */
int fr_log_add(fr_log_reader *in, size_t line, const fr_log_record *record);
void fr_log_add_unreadable(fr_log_reader *in, size_t line, const char *format, ...) FR_PRINTF(3, 4);

/* Each returns 1 if the text is not in its format, 0 once it is read, or -1 after filling err. */
int fr_log_read_swf(fr_log_reader *in, char *text);
int fr_log_read_sacct(fr_log_reader *in, char *text);
int fr_log_read_csv(fr_log_reader *in, char *text);

#endif
