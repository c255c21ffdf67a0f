/* Dates and lengths of time, as accounting tools write them. */
#ifndef FR_QUEUE_LOG_TIMES_H
#define FR_QUEUE_LOG_TIMES_H

#include "base/common.h"

/* Remembers the latest days, since the C library takes as long for a date as all else for a job.
 * Start from zeros. */
typedef struct {
    struct fr_known_day {
        int year, month, day;
        int64_t midnight, east_s; /* by the local clock, as if that were UTC; and its offset */
        bool exists, is_near_change; /* of the offset */
    } days[32]; /* by the day of the month */
} fr_calendar;

/* 2025-03-01T10:00:00 and its relatives, 01.03.2025 10:00 or 1 Mar 2025 10:00:00, as seconds since
 * 1970. A date such as 01/03/2025, which has two readings, is none. Without a zone it is in local
 * time. When summer time ends, an hour occurs twice: the first is taken, unless that would lie
 * before `not_before`. */
bool fr_read_date(fr_calendar *calendar, const char *text, double not_before, double *seconds);

/* [DAYS-]HH:MM:SS, DAYS-HH[:MM], or "2 days, 03:00:00". Two parts alone, such as 30:00, are minutes
 * and seconds if `is_slurm`, and otherwise too unclear to read. */
bool fr_read_clock_time(const char *text, bool is_slurm, double *seconds);

#endif
