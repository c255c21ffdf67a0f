/* A site's file of advice. */
#include "explain/advice/advice.h"
#include "base/memory.h"
#include "fuzz/targets.h"

bool fuzz_advice(const char *folder, char *text, size_t size)
{
    FR_AUTO char *path = fuzz_write(folder, "input", text, size);
    fr_error err;
    setenv("FORERUN_ADVICE", path, 1);
    fr_advice *advice = fr_advice_load(&err);
    unsetenv("FORERUN_ADVICE");
    if (!advice)
        return false;
    fr_advice_row rows[2];
    fr_advice_find(advice, &(fr_advice_question){"mysolver", text, "serial", text, text}, rows,
                   FR_COUNT(rows));
    fr_advice_free(advice);
    return true;
}
