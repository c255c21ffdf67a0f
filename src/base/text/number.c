#include "base/text/number.h"

#include <stdlib.h>
#include <string.h>

bool fr_read_number(const char *text, double *value)
{
    char *end;
    *value = strtod(text, &end);
    return end != text && !*end && !strpbrk(text, "xX( \t\n");
}
