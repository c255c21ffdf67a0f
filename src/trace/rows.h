/* Part of trace.h: the rows of a trace's packed tables. A column holds a difference where that is
 * small. Of a whole row, only the fields that the caller uses are unpacked. */
#include "trace/trace.h"

#ifndef FR_TRACE_ROWS_H
#define FR_TRACE_ROWS_H

enum { FR_EVENT_COLUMNS = 3, FR_MESSAGE_COLUMNS = 9, FR_DEPENDENCY_COLUMNS = 4 };
#define FR_ROW static inline __attribute__((always_inline))

FR_ROW int64_t fr_enter_ns(const fr_trace *trace, size_t event)
{
    return fr_packed_get(&trace->events, FR_EVENT_COLUMNS, event, 0);
}

/* Of the call. */
FR_ROW int64_t fr_length_ns(const fr_trace *trace, size_t event)
{
    return fr_packed_get(&trace->events, FR_EVENT_COLUMNS, event, 1);
}

FR_ROW int64_t fr_leave_ns(const fr_trace *trace, size_t event)
{
    return fr_enter_ns(trace, event) + fr_length_ns(trace, event);
}

FR_ROW uint32_t fr_pool_id(const fr_trace *trace, size_t event)
{
    return (uint32_t)fr_packed_get(&trace->events, FR_EVENT_COLUMNS, event, 2);
}

FR_ROW fr_trace_event fr_event_at(const fr_trace *trace, size_t event)
{
    return (fr_trace_event){fr_enter_ns(trace, event), fr_leave_ns(trace, event),
                            fr_pool_id(trace, event)};
}

/* An event's dependencies end where those of `event + 1` begin, even if it is the last. */
FR_ROW uint32_t fr_first_dependency(const fr_trace *trace, size_t event)
{
    return (uint32_t)fr_packed_get(&trace->first_dependencies, 1, event, 0);
}

FR_ROW uint32_t fr_message_cell(const fr_trace *trace, size_t index, size_t column)
{
    return (uint32_t)fr_packed_get(&trace->messages, FR_MESSAGE_COLUMNS, index, column);
}

FR_ROW fr_message fr_message_at(const fr_trace *trace, size_t index)
{
    uint32_t send = fr_message_cell(trace, index, 0), post = fr_message_cell(trace, index, 2);
    return (fr_message){send,
                        send + fr_message_cell(trace, index, 1),
                        post,
                        post + fr_message_cell(trace, index, 3),
                        fr_message_cell(trace, index, 4),
                        fr_message_cell(trace, index, 5),
                        fr_message_cell(trace, index, 6),
                        fr_message_cell(trace, index, 7),
                        (uint64_t)fr_packed_get(&trace->messages, FR_MESSAGE_COLUMNS, index, 8)};
}

/* From the first columns of any table. */
FR_ROW fr_dependency fr_dependency_in(const fr_packed *table, size_t columns, size_t index)
{
    int64_t traits = fr_packed_get(table, columns, index, 3);
    return (fr_dependency){(uint32_t)fr_packed_get(table, columns, index, 0),
                           (uint32_t)fr_packed_get(table, columns, index, 1),
                           (uint32_t)fr_packed_get(table, columns, index, 2),
                           (uint8_t)(traits >> 2),
                           traits & 2,
                           traits & 1};
}

FR_ROW fr_dependency fr_dependency_at(const fr_trace *trace, size_t index)
{
    return fr_dependency_in(&trace->dependencies, FR_DEPENDENCY_COLUMNS, index);
}

/* The other way, for the loader: each fills in a row's cells. */

static inline void fr_event_cells(fr_trace_event event, int64_t *cells)
{
    cells[0] = event.enter;
    cells[1] = event.leave - event.enter;
    cells[2] = event.pool;
}

static inline void fr_message_cells(const fr_message *message, int64_t *cells)
{
    cells[0] = fr_packed_index(message->send);
    cells[1] = (int32_t)(message->sent - message->send);
    cells[2] = fr_packed_index(message->post);
    cells[3] = (int32_t)(message->received - message->post);
    cells[4] = fr_packed_index(message->from);
    cells[5] = fr_packed_index(message->to);
    cells[6] = message->flags;
    cells[7] = fr_packed_index(message->probe);
    cells[8] = (int64_t)message->bytes;
}

static inline void fr_dependency_cells(fr_dependency dependency, int64_t *cells)
{
    cells[0] = dependency.source;
    cells[1] = fr_packed_index(dependency.subject);
    cells[2] = dependency.late_ns;
    cells[3] = dependency.kind << 2 | dependency.on_all << 1 | dependency.weak;
}

#endif
