/* The option --encoding, of the commands that read text files. */
#ifndef FR_CLI_ENCODING_H
#define FR_CLI_ENCODING_H

#include "cli/command.h"

#define FR_ENCODING_OPTION \
    { \
        "encoding", 0, "NAME", \
            "Read text files in this encoding, such as WINDOWS-1252 or UTF-16; UTF-8 by default." \
    }

/* Applies the option, which has that position in the command's table, to all files that are read
 * afterwards. Returns 0, or the status of a usage error. */
int fr_apply_encoding(const fr_arguments *arguments, size_t option);

#endif
