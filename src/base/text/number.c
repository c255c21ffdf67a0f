#include "base/text/number.h"

#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

bool fr_read_number(const char *text, double *value)
{
    char *end;
    *value = strtod(text, &end);
    return end != text && !*end && !strpbrk(text, "xX( \t\n");
}

/* The size of the separator of thousands at `text`, or 0. */
static size_t separator_size(const char *text, char mark)
{
    if (*text == ' ' || *text == '\'' || *text == (mark == '.' ? ',' : '.'))
        return 1;
    return strncmp(text, "\u2019", strlen("\u2019")) == 0 ? strlen("\u2019") : 0;
}

bool fr_read_grouped_number(const char *text, char mark, double *value)
{
    char plain[400], *to = plain;
    if (strlen(text) >= sizeof plain)
        return false;
    if (*text == '-' || *text == '+')
        *to++ = *text++;
    size_t lead = strspn(text, DIGITS);
    bool may_group = lead >= 1 && lead <= 3 && *text != '0';
    to = mempcpy(to, text, lead);
    text += lead;
    const char *first = text;
    for (size_t size; may_group && *text == *first && (size = separator_size(text, mark)) &&
                      strspn(text + size, DIGITS) == 3;
         text += size + 3)
        to = mempcpy(to, text + size, 3);
    /* No one groups the digits before an exponent. */
    if (text != first && strpbrk(text, "eE"))
        return false;
    if (*text == mark) {
        *to++ = '.';
        text++;
    }
    stpcpy(to, text);
    return !strpbrk(text, ".,") && fr_read_number(plain, value);
}
