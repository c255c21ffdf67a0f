#include "record/collector/code/options.h"

#include <string.h>

#include "base/memory.h"
#include "format/code.h"
#include "format/names.h"

/* Only GCC's default level is known, and the linker's part of -flto may have been given none. */
uint32_t fr_traits_of_producer(const char *producer)
{
    bool has_level = (strncmp(producer, "GNU C", 5) == 0 || strncmp(producer, "GNU F", 5) == 0) &&
                     strstr(producer, " -"),
         is_optimised = false;
    uint32_t traits = 0;
    FR_AUTO char *words = fr_copy_text(producer);
    for (char *rest = words, *word; (word = strsep(&rest, " "));) {
        if (fr_name_fits(word, "-O{#,s,z,g,fast}")) {
            has_level = true;
            is_optimised = strcmp(word, "-O0") != 0;
        } else if (fr_name_fits(word, "-fcheck=*{all,bounds}* -fbounds-check -CB -Mbounds")) {
            traits |= strstr(word, "no-bounds") ? 0 : FR_CODE_CHECKS_BOUNDS;
        } else if (fr_name_fits(word, "-fsanitize=*")) {
            traits |=
                (strstr(word, "address") ? FR_CODE_ADDRESS_SANITIZER : 0) |
                (strstr(word, "thread") || strstr(word, "memory") ? FR_CODE_THREAD_SANITIZER : 0) |
                (strstr(word, "undefined") ? FR_CODE_UNDEFINED_SANITIZER : 0);
        }
    }
    return traits | (has_level ? FR_CODE_HAS_FLAGS : 0) |
           (has_level && !is_optimised ? FR_CODE_UNOPTIMISED : 0);
}
