#include "queue/log/times.h"

#include <string.h>
#include <time.h>

#include "base/text/file.h"

#define DIGITS "0123456789"

enum { DAY_S = 86400 };

/* No zone is 30 hours from UTC, so such a number is hours and minutes, as in +0530. */
#define LEAST_HHMM 30

/* From one to `most` digits. */
static bool take_number(const char **at, size_t most, int *value)
{
    const char *digit = *at;
    int number = 0;
    for (; *digit >= '0' && *digit <= '9'; digit++) {
        if (!most--)
            return false;
        number = 10 * number + (*digit - '0');
    }
    bool has_digits = digit > *at;
    *value = number;
    *at = digit;
    return has_digits;
}

static bool take(const char **at, const char *letters)
{
    bool found = **at && strchr(letters, **at);
    *at += found;
    return found;
}

/* Up to three numbers between colons; a fraction of a second is passed over. Returns how many. */
static size_t take_clock(const char **at, size_t first_digits, int parts[3])
{
    size_t count = take_number(at, first_digits, &parts[0]);
    for (; count && count < 3 && take(at, ":"); count++)
        if (!take_number(at, 2, &parts[count]) || parts[count] > 60)
            return 0;
    if (count > 1 && take(at, ".,"))
        *at += strspn(*at, DIGITS);
    return count;
}

static time_t local_offset_s(time_t instant)
{
    struct tm date = {0};
    localtime_r(&instant, &date);
    return date.tm_gmtoff;
}

/* `wall` is what the local clock showed, counted as if it were UTC. mktime() would look at the
 * zone's file for each date, and cannot be told which of two equal hours to take. */
static double from_local_time(time_t wall, double not_before)
{
    time_t old = wall - local_offset_s(wall - DAY_S), new = wall - local_offset_s(wall + DAY_S);
    bool is_old = old == new || (old + local_offset_s(old) == wall &&
                                 ((double)old >= not_before || new + local_offset_s(new) != wall));
    return (double)(is_old ? old : new);
}

static const struct fr_known_day *find_day(fr_calendar *calendar, int year, int month, int day)
{
    struct fr_known_day *known = &calendar->days[(size_t)day % FR_COUNT(calendar->days)];
    if (known->year == year && known->month == month && known->day == day)
        return known;
    struct tm date = {.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day};
    time_t midnight = timegm(&date), east_s = local_offset_s(midnight - DAY_S);
    *known = (struct fr_known_day){
        year,
        month,
        day,
        midnight,
        east_s,
        .exists = year >= 1970 && date.tm_mon == month - 1 && date.tm_mday == day,
        .is_near_change = east_s != local_offset_s(midnight + DAY_S + DAY_S)};
    return known;
}

static bool read_zone(const char *at, int *east_s)
{
    int sign = *at == '-' ? -1 : 1, hours, minutes = 0;
    *east_s = 0;
    if (!*at || fr_is_one_of(at, "Z UTC GMT"))
        return true;
    if (!take(&at, "+-") || !take_number(&at, 4, &hours))
        return false;
    if (take(&at, ":") && !take_number(&at, 2, &minutes))
        return false;
    *east_s =
        sign * 60 * (hours >= LEAST_HHMM ? hours / 100 * 60 + hours % 100 : hours * 60 + minutes);
    return !*at;
}

/* As spreadsheets, `date` and PBS write them. */
static bool read_named_month(const char *text, double not_before, double *seconds)
{
    static const char *const forms[] = {"%d %b %Y %H:%M:%S", "%d-%b-%Y %H:%M:%S",
                                        "%b %d, %Y %H:%M:%S", "%b %d %Y %H:%M:%S",
                                        "%a %b %d %H:%M:%S %Y"};
    for (size_t i = 0; i < FR_COUNT(forms); i++) {
        struct tm date = {0};
        const char *end = strptime(text, forms[i], &date);
        int day = date.tm_mday;
        time_t wall = end && !*end && date.tm_year >= 70 ? timegm(&date) : -1;
        if (wall >= 0 && date.tm_mday == day) {
            *seconds = from_local_time(wall, not_before);
            return true;
        }
    }
    return false;
}

bool fr_read_date(fr_calendar *calendar, const char *text, double not_before, double *seconds)
{
    const char *at = text;
    bool year_first = strspn(at, DIGITS) == 4;
    const char *between = year_first ? "-/." : ".";
    int first, month, last, clock[3] = {0}, east_s;
    if (!take_number(&at, 4, &first) || !take(&at, between) || !take_number(&at, 2, &month) ||
        !take(&at, between) || !take_number(&at, year_first ? 2 : 4, &last) || !take(&at, "Tt -"))
        return strchr(text, ':') && read_named_month(text, not_before, seconds);
    at += strspn(at, " ");
    if (take_clock(&at, 2, clock) < 2 || clock[0] > 24)
        return false;
    at += strspn(at, " ");
    if (*at && fr_is_one_of(at, "AM PM")) {
        clock[0] = clock[0] % 12 + (strchr("Pp", *at) ? 12 : 0);
        at += 2;
    }
    const struct fr_known_day *day =
        find_day(calendar, year_first ? first : last, month, year_first ? last : first);
    if (!day->exists || !read_zone(at, &east_s))
        return false;
    time_t wall = day->midnight + (clock[0] * 3600 + clock[1] * 60 + clock[2]);
    *seconds = *at                   ? (double)(wall - east_s)
               : day->is_near_change ? from_local_time(wall, not_before)
                                     : (double)(wall - day->east_s);
    return true;
}

bool fr_read_clock_time(const char *text, bool is_slurm, double *seconds)
{
    const char *at = text, *after = text + strspn(text, DIGITS);
    int days = 0, parts[3] = {0};
    bool has_days = *after == '-' || (*after == ' ' && strncasecmp(after, " day", 4) == 0);
    if (has_days) {
        if (!take_number(&at, 6, &days))
            return false;
        at += *at == '-' ? 1 : strspn(at, " daysDAYS,");
    }
    size_t count = take_clock(&at, has_days ? 2 : 7, parts);
    if (*at || count < (has_days ? 1U : is_slurm ? 2U : 3U))
        return false;
    *seconds = !has_days && count == 2
                   ? 60.0 * parts[0] + parts[1]
                   : 86400.0 * days + 3600.0 * parts[0] + 60.0 * parts[1] + parts[2];
    return true;
}
