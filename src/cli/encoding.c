#include "cli/encoding.h"

#include "base/text/file.h"

int fr_apply_encoding(const fr_arguments *arguments, size_t option)
{
    for (size_t i = 0; i < arguments->options.count; i++) {
        const fr_given_option *given = &arguments->options.at[i];
        if (given->option == option && !fr_text_set_encoding(given->value))
            return fr_usage_error(arguments->command,
                                  "--encoding needs a name that `iconv -l` lists, not `%s`",
                                  given->value);
    }
    return 0;
}
