#include "trace/read/demangle.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "base/memory.h"

enum { LONGEST_MANGLED = 1024, LONGEST_READABLE = 80 };

/* From the C++ runtime, which has no C header for it. */
char *cxx_demangle(const char *mangled, char *buffer, size_t *size,
                   int *status) __asm__("__cxa_demangle");

static void drop_parameters(char *name)
{
    char *at = strrchr(name, ')');
    if (!at || strpbrk(at, ":}>"))
        return;
    for (int depth = 0; at > name; at--) {
        depth += (*at == ')') - (*at == '(');
        if (!depth) {
            *at = '\0';
            return;
        }
    }
}

/* Templates are mangled with their return type, which ends at the last space outside brackets. */
static const char *after_return_type(const char *name)
{
    const char *start = name, *end = strstr(name, "operator");
    int depth = 0;
    for (const char *at = name; *at && at != end; at++) {
        depth += (strchr("<({[", *at) != NULL) - (strchr(">)}]", *at) != NULL);
        if (*at == ' ' && !depth)
            start = at + 1;
    }
    return start;
}

/* Leaves <> in the place of each list of template arguments. */
static void drop_template_arguments(char *name)
{
    char *to = name;
    const char *sign = strstr(name, "operator"),
               *after_sign = sign ? sign + strlen("operator") : NULL;
    int depth = 0;
    /* The signs in an operator's name are no brackets, but for one that a type follows. */
    if (sign) {
        after_sign += strspn(after_sign, "<>=-");
        after_sign -= after_sign[-1] == '<' && !strchr(" :(", *after_sign);
    }
    for (const char *at = name; *at; at++) {
        bool counts = depth || !sign || at < sign || at >= after_sign;
        depth -= counts && depth && *at == '>';
        if (!depth)
            *to++ = *at;
        depth += counts && *at == '<';
    }
    *to = '\0';
}

static char *demangle_cxx(const char *symbol)
{
    int status = 0;
    char *full =
        strlen(symbol) <= LONGEST_MANGLED ? cxx_demangle(symbol, NULL, NULL, &status) : NULL;
    if (!full)
        return NULL;
    drop_parameters(full);
    char *name = fr_copy_text(strstr(full, "thunk to ") ? full : after_return_type(full));
    free(full);
    if (strlen(name) > LONGEST_READABLE)
        drop_template_arguments(name);
    return name;
}

/* gfortran writes __module_MOD_name. */
static char *demangle_fortran(const char *symbol)
{
    const char *gnu = strncmp(symbol, "__", 2) == 0 ? strstr(symbol + 2, "_MOD_") : NULL;
    if (gnu)
        return fr_format("%.*s::%s", (int)(gnu - symbol - 2), symbol + 2, gnu + 5);
    return strcmp(symbol, "MAIN__") == 0 ? fr_copy_text("MAIN") : NULL;
}

char *fr_fortran_name(const char *name, const char *file)
{
    int length = (int)strlen(name);
    if (length < 2 || !islower((unsigned char)*name) || name[length - 1] != '_' ||
        name[length - 2] == '_' || strpbrk(name, ":< ") ||
        (*file && fnmatch("*.@(f|f[0-9][0-9]|for|ftn|fpp|fypp|cuf|inc)", file,
                          FNM_EXTMATCH | FNM_CASEFOLD) != 0))
        return NULL;
    const char *intel = strstr(name, "_mp_");
    if (intel && intel + 4 < name + length)
        return fr_format("%.*s::%.*s", (int)(intel - name), name, (int)(name + length - intel - 5),
                         intel + 4);
    return fr_format("%.*s", length - 1, name);
}

char *fr_demangle(const char *symbol)
{
    /* Clones end in .constprop.0 or .cold, and versioned symbols in @VERSION. */
    char *plain = fr_copy_text(symbol);
    if (*plain && *plain != '.')
        plain[1 + strcspn(plain + 1, ".@")] = '\0';
    char *name = strncmp(plain, "_Z", 2) == 0 ? demangle_cxx(plain) : demangle_fortran(plain);
    if (!name)
        return plain;
    free(plain);
    return name;
}
