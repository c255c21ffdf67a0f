#include "trace/build/accesses.h"
#include "base/text/pattern.h"
#include "trace/build/passes.h"

static fr_file_access access_of(const fr_event *input, uint32_t process, uint32_t event,
                                fr_coverage coverage)
{
    bool is_call = input->kind == FR_EVENT_CALL;
    return (fr_file_access){*input->file,
                            process,
                            input->id,
                            event,
                            (uint8_t)coverage,
                            is_call,
                            is_call ? 1 : input->count,
                            is_call ? input->end_ns - input->begin_ns : input->amount_ns};
}

void fr_add_access(fr_loader *loader, fr_timeline *line, const fr_event *input, bool in_totals)
{
    fr_trace *trace = loader->trace;
    bool is_call = input->kind == FR_EVENT_CALL;
    fr_file_access access = access_of(input, loader->process, fr_timeline_length(line) - is_call,
                                      in_totals ? FR_TOTAL : line->coverage);
    FR_PUSH(line->accesses, access);
    /* The totals of timed calls have counted those already. */
    if (is_call || access.coverage == FR_WINDOW || access.op.flags & FR_FILE_INNER ||
        !(access.op.flags & FR_FILE_BUFFERED))
        return;
    fr_count_visits(trace, input->id, input->count);
    trace->sums.events_read += input->count;
    FR_LAST(loader->summaries).recording_ns +=
        (double)input->count * trace->source->processes.at[loader->process].call_cost_ns / 2;
}

void fr_append_accesses(fr_trace *trace, const fr_timeline *line)
{
    const fr_location *location = &trace->locations.at[line->location];
    for (size_t i = 0; i < line->accesses.count; i++) {
        fr_file_access access = line->accesses.at[i];
        access.event = access.coverage == FR_TOTAL
                           ? FR_NONE
                           : (uint32_t)fr_min((int64_t)location->first_event + access.event,
                                              location->end_event - 1);
        FR_PUSH(trace->file_accesses, access);
    }
}

typedef struct {
    fr_trace *trace;
    uint32_t process;
    bool past_head, in_totals;
} helper_reading;

static void take_helper_event(void *context, fr_event *input)
{
    helper_reading *in = context;
    fr_trace *trace = in->trace;
    int64_t ns = input->begin_ns - trace->source->begin_ns;
    in->past_head |= input->kind == FR_EVENT_HEAD_END && trace->has_totals;
    in->in_totals |= input->kind == FR_EVENT_TOTALS;
    if (in->in_totals ? !trace->has_totals
                      : in->past_head || (trace->window.end_ns && (ns < trace->window.begin_ns ||
                                                                   ns > trace->window.end_ns)))
        return;
    if (input->kind == FR_EVENT_LOST)
        trace->sums.lost_events += input->count;
    if (input->file)
        FR_PUSH(trace->file_accesses, access_of(input, in->process, FR_NONE, FR_WHOLE));
}

void fr_load_helpers(fr_loader *loader)
{
    fr_trace *trace = loader->trace;
    uint32_t process = loader->process;
    fr_source *source = trace->source;
    FR_AUTO fr_ids helpers = {0};
    for (uint32_t next = source->processes.at[process].helper_before; next;
         next = source->helpers.at[next - 1].helper_before)
        FR_PUSH(helpers, (uint32_t)source->processes.count + next - 1);
    while (helpers.count)
        fr_loader_read(loader, helpers.at[--helpers.count], take_helper_event,
                       &(helper_reading){.trace = trace, .process = process});
}

static void join_pattern(fr_trace *trace, fr_index *skeletons, uint32_t id)
{
    const fr_file *file = &trace->source->files.at[id];
    const char *path = fr_file_path(trace->source, id);
    FR_AUTO char *skeleton = fr_pattern_skeleton(path),
                 *key = fr_format("%u %s", file->mount, skeleton);
    uint32_t number = trace->pattern_ids.at[id] = fr_index_add_text(skeletons, key);
    FR_EXTEND(trace->file_patterns, (size_t)number + 1);
    fr_file_pattern *pattern = &trace->file_patterns.at[number];
    char *merged = fr_pattern_merge(path, pattern->path ? pattern->path : path);
    free(pattern->path);
    *pattern = (fr_file_pattern){merged, id, pattern->file_count + 1,
                                 pattern->has_more || file->is_pattern};
}

void fr_find_patterns(fr_trace *trace)
{
    FR_SCOPED(fr_index) skeletons = {0};
    while (trace->pattern_ids.count < trace->source->files.count)
        FR_PUSH(trace->pattern_ids, FR_NONE);
    FR_EACH (access, trace->file_accesses)
        if (trace->pattern_ids.at[access->op.file] == FR_NONE)
            join_pattern(trace, &skeletons, access->op.file);
}
