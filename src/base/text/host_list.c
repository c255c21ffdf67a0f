#include "base/text/host_list.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_NAME = 255, MOST_RANGES = 8, MOST_DIGITS = 9 };

typedef struct {
    fr_host_visitor *visitor;
    const char *end; /* of the current pattern */
    char name[LONGEST_NAME + MOST_DIGITS + 1];
} expansion;

/* Returns how many digits the number has, or 0 if it has none or too many. */
static int take_number(const char **at, unsigned long *value)
{
    size_t digits = strspn(*at, "0123456789");
    *value = strtoul(*at, NULL, 10);
    *at += digits;
    return digits <= MOST_DIGITS ? (int)digits : 0;
}

/* Visits the names that begin with `size` letters of list->name and go on as `at` says. Returns
 * NULL, or what is wrong with the pattern. */
static const char *expand(expansion *list, const char *at, size_t size, int ranges)
{
    for (; at < list->end && *at != '[' && size <= LONGEST_NAME; at++) {
        if (*at == ']')
            return "closes a bracket that is not open";
        list->name[size++] = *at;
    }
    if (size > LONGEST_NAME || ranges > MOST_RANGES)
        return "has over 255 letters or 8 ranges";
    if (at == list->end) {
        if (!list->visitor->names_left)
            return "makes too many names";
        list->visitor->names_left--;
        list->name[size] = '\0';
        list->visitor->add(list->name, list->visitor->context);
        return NULL;
    }
    const char *close = memchr(at, ']', (size_t)(list->end - at)), *fault = NULL;
    if (!close)
        return "leaves a bracket open";
    while (at++ < close && !fault) {
        unsigned long low, high;
        int width = take_number(&at, &low);
        high = low;
        if (!width || (*at == '-' && at++ && !take_number(&at, &high)) || high < low ||
            (*at != ',' && at != close))
            return "has a range that is not from a number up to another";
        for (unsigned long number = low; number <= high && !fault; number++) {
            int added = snprintf(list->name + size, MOST_DIGITS + 1, "%0*lu", width, number);
            fault = expand(list, close + 1, size + (size_t)added, ranges + 1);
        }
    }
    return fault;
}

int fr_host_list_expand(const char *list, fr_host_visitor *visitor, fr_error *err)
{
    expansion each = {.visitor = visitor};
    for (; *(list += strspn(list, ", ")); list = each.end) {
        bool is_inside = false;
        for (each.end = list; *each.end && (is_inside || !strchr(", ", *each.end)); each.end++)
            is_inside = *each.end == '[' || (is_inside && *each.end != ']');
        const char *fault = expand(&each, list, 0, 0);
        if (fault)
            return fr_fail(err, "`%.*s` %s; write lists as tux[0-3,12],login1",
                           (int)fr_min(each.end - list, 80), list, fault);
    }
    return 0;
}
