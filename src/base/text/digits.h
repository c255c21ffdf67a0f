/* Whole numbers as text, for the recorder: printf needs more stack than a wrapper may take, and
 * newer compilers bind strtoull to a name that older C libraries lack. */
#ifndef FR_BASE_TEXT_DIGITS_H
#define FR_BASE_TEXT_DIGITS_H

#include "base/common.h"

enum { FR_DIGITS_BYTES = 21 };

/* In base 10 or 16. Returns the place of the zero that ends the text. */
static inline char *fr_put_digits(char *text, uint64_t number, unsigned base)
{
    char *end = text + 1;
    for (uint64_t rest = number; rest >= base; rest /= base)
        end++;
    *end = '\0';
    for (char *at = end; at > text; number /= base)
        *--at = "0123456789abcdef"[number % base];
    return end;
}

/* Moves *text past the digits. */
static inline uint64_t fr_read_digits(const char **text, unsigned base)
{
    for (uint64_t number = 0;; ++*text) {
        unsigned digit = **text >= 'a' ? (unsigned)**text - 'a' + 10 : (unsigned)**text - '0';
        if (digit >= base || (digit >= 10 && **text < 'a'))
            return number;
        number = number * base + digit;
    }
}

#endif
