/* The other end of forerun/annotate.h. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "forerun/annotate.h"
#include "record/preload/call.h"
#include "record/preload/threads/tasks.h"

static void record_parameter(fr_thread *thread, const char *name, const char *text,
                             const double *number)
{
    int saved = errno;
    char data[2 * (FR_MAX_NAME_BYTES + 1)];
    char *value = data + 1 + snprintf(data, sizeof data, "%.*s", FR_MAX_NAME_BYTES, name);
    int length = number ? snprintf(value, FR_MAX_NAME_BYTES + 1, "%.15g", *number)
                        : snprintf(value, FR_MAX_NAME_BYTES + 1, "%.*s", FR_MAX_NAME_BYTES, text);
    /* The program's locale may have a decimal comma. */
    char *comma = number ? strchr(value, ',') : NULL;
    if (comma)
        *comma = '.';
    errno = saved;
    fr_call_mark(thread, FR_SLOT_PARAMETER, data, (size_t)(value + length - data));
}

FR_EXPORT void forerun_hook(int what, const char *name, const void *value)
{
    if (value && (what == FR_HOOK_ENTER_TASKS || what == FR_HOOK_LEAVE_TASKS)) {
        fr_tasks_hook(what, value);
        return;
    }
    fr_thread *thread = fr_self ? fr_self : fr_thread_attach();
    if (!thread || !name || !value || fr_call_is_nested(thread, (uintptr_t)__builtin_dwarf_cfa()))
        return;
    if (what == FORERUN_HOOK_BEGIN || what == FORERUN_HOOK_END)
        fr_call_mark(thread, what == FORERUN_HOOK_BEGIN ? FR_SLOT_REGION_BEGIN : FR_SLOT_REGION_END,
                     name, strnlen(name, FR_MAX_NAME_BYTES));
    else if (what == FORERUN_HOOK_NUMBER || what == FORERUN_HOOK_TEXT)
        record_parameter(thread, name, value, what == FORERUN_HOOK_NUMBER ? value : NULL);
}
