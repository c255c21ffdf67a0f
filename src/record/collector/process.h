/* One recorded process: merges its threads' rings into one stream of events. */
#ifndef FR_RECORD_COLLECTOR_PROCESS_H
#define FR_RECORD_COLLECTOR_PROCESS_H

#include "base/containers/tally.h"
#include "format/codec.h"
#include "format/load.h"
#include "record/collector/feed.h"
#include "record/collector/handles.h"
#include "record/collector/memory_limit.h"
#include "record/collector/places.h"
#include "record/collector/translate.h"
#include "record/sensors/overflows.h"

typedef struct {
    fr_feed feed;
    uint32_t id, cpu;
    bool uses_counter, ended;
    int64_t last_ns; /* the end of its last timed record */
    bool polled_last; /* that record was a fold of polls */
    fr_ids regions; /* the names of those that are open */
    uint32_t regions_too_deep;
    bool has_regions;
    /* For the recorder's number: 1 + twice the run's, and 1 more if it starts or ends MPI. */
    fr_ids sites;
    uint64_t lost_events, lost_samples, stall_ns; /* as far as they have been written */
    fr_thread_files files;
    int64_t file_ns; /* in file calls since the recorder last read the CPU clock, at most */
} fr_tracked_thread;

typedef struct {
    fr_tracked_thread thread; /* with no feed */
    uint64_t key;
    int64_t offset_ns, submitted_ns,
        slack_ns; /* of the device's clock, at that time, within that */
} fr_tracked_stream;

typedef struct {
    fr_collector_output *output;
    fr_places *places;
    fr_encoder *encoder;
    fr_ring *first_ring; /* outlasts its thread */
    uint32_t unloads; /* as far as `space` knows of them */
    bool has_lost_events;
    fr_address_space space;
    fr_translator translator;
    FR_VEC(fr_tracked_thread) threads;
    FR_VEC(fr_tracked_stream) streams;
    fr_ids free_ids, busy; /* of threads that have ended; positions of those with records */
    uint32_t id, thread_count, sampler;
    int32_t rank; /* -1 until MPI has started */
    bool paused;
    fr_totals *totals; /* the output's; NULL during the head of the job */
    uint32_t slice;
    int64_t slice_end_ns;
    uint64_t peak_bytes;
    int64_t footprint_due_ns;
    int64_t exit_ns; /* when it announced its exit, or 0 */
    fr_handles handles;
    int counters[FR_COUNTERS];
    fr_overflows *overflows; /* of its first thread, or NULL */
    fr_tally counts; /* by place and counter, since they were last written */
    fr_memory_limit limit;
    uint64_t memory_kills; /* when that was read */
    int handle; /* a pidfd, or -1 */
    uint64_t last_load[FR_LOAD_COUNT];
    int64_t begin_ns, load_due_ns, memory_due_ns;
    uint64_t io_wait_ns, recorded_bytes[2], other_bytes[2], switches[2], living_switches[2];
} fr_tracked_process;

/* `ancestor` is the nearest one that is recorded, or NULL. `program` stands in if the process has
 * gone already. */
fr_tracked_process *fr_tracked_new(fr_places *places, pid_t pid, const char *program,
                                   fr_ring *first_ring, const fr_tracked_process *ancestor);
/* Takes over the feed. */
void fr_tracked_add_thread(fr_tracked_process *process, const fr_link_message *hello,
                           const fr_feed *feed);
/* Encodes what the threads have written. */
void fr_tracked_drain(fr_tracked_process *process);
/* The same, with the calls that the threads are stuck in, and sent to the output. */
void fr_tracked_flush(fr_tracked_process *process);
/* Serves FR_LINK_SYNC. The process has ended at `exit_ns`, or for 0 does so now. */
void fr_tracked_sync(fr_tracked_process *process, int64_t exit_ns);
/* Serves FR_LINK_UNLOAD. */
void fr_tracked_prepare_unload(fr_tracked_process *process);
/* The process is gone: writes the rest, and releases it. Returns false if events were lost. */
bool fr_tracked_finish(fr_tracked_process *process);

static inline uint32_t fr_known_site(const fr_tracked_thread *thread, uint32_t number)
{
    return number < thread->sites.count ? thread->sites.at[number] : 0;
}

/* plain_calls.c: takes the plain calls that come next. Unless the thread is `alone` in having
 * records, only those whose order among the threads does not matter. */
void fr_tracked_take_plain_calls(fr_tracked_process *process, fr_tracked_thread *thread,
                                 bool alone);

/* streams.c: takes the data of an FR_SLOT_DEVICE. */
void fr_tracked_take_device_work(fr_tracked_process *process, const void *data, size_t size);

/* load.c */

/* Unless `exactly`, a small growth is not worth a record. */
void fr_tracked_note_footprint(fr_tracked_process *process, bool exactly);
/* Unless `at_once`, these take a sample only if one is due. */
void fr_tracked_note_load(fr_tracked_process *process, bool at_once);
void fr_note_host_load(fr_collector_output *output, bool at_once);

/* Adds up where the hardware's counters have overflowed. Each sample of the load writes the sums.
 */
void fr_tracked_take_overflows(fr_tracked_process *process);

/* ending.c */

/* Once it has run for a moment: its limit of memory. */
void fr_tracked_note_limit(fr_tracked_process *process);
/* As soon as it is gone: what has killed it, if anything has. */
void fr_tracked_note_end(fr_tracked_process *process);

/* file_events.c */

/* Translates an FR_SLOT_FILE of the thread's record. Returns false if it makes no event. */
bool fr_tracked_file_op(fr_tracked_process *process, fr_tracked_thread *thread,
                        const fr_staged_slot *staged, fr_file_op *op);
/* The same, for a slot and its name, or NULL. */
bool fr_tracked_translate_file(fr_tracked_process *process, fr_tracked_thread *thread,
                               const fr_slot *slot, const char *name, fr_file_op *op);
/* Writes the buffered calls that an ending thread has left in its ring. */
void fr_tracked_take_last_folds(fr_tracked_process *process, fr_tracked_thread *thread, int64_t ns);
void fr_tracked_note_file_call(fr_tracked_thread *thread, int64_t length_ns);
/* The part of some sleep that was in file calls, if up to `elsewhere_ns` of it was not. */
int64_t fr_tracked_take_io_wait(fr_tracked_process *process, fr_tracked_thread *thread,
                                int64_t blocked_ns, int64_t elsewhere_ns);

/* emit.c */

fr_writer_choice fr_tracked_writer;
void fr_tracked_emit(fr_tracked_process *process, fr_tracked_thread *thread, fr_event *event);
/* Moves on to the slice that `ns` lies in. Only between records. */
void fr_tracked_keep_budget(fr_tracked_process *process, int64_t ns);
void fr_tracked_begin_slice(fr_tracked_process *process, uint32_t slice, int64_t end_ns);

/* events.c: what the records of one thread mean. */

/* Turns the record that fr_feed_peek has returned into events. */
void fr_tracked_take_record(fr_tracked_process *process, fr_tracked_thread *thread);
/* Says that events are missing after the thread's last one. */
void fr_tracked_mark_loss(fr_tracked_process *process, fr_tracked_thread *thread);
/* Writes the samples that are known to lie outside calls, and any losses. With `pending_after_ns`
 * of 0 or more, it also writes the call that the thread has been in for that long. */
void fr_tracked_catch_up(fr_tracked_process *process, fr_tracked_thread *thread,
                         int64_t pending_after_ns);

#endif
