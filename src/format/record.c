#include "format/record.h"

#include <string.h>

void fr_record_put(fr_bytes *bytes, fr_record_tag tag, const uint64_t *numbers, size_t number_count,
                   const char *const *texts, size_t text_count)
{
    fr_put(bytes, tag);
    fr_put(bytes, number_count);
    for (size_t i = 0; i < number_count; i++)
        fr_put(bytes, numbers[i]);
    fr_put(bytes, text_count);
    for (size_t i = 0; i < text_count; i++)
        fr_put_block(bytes, texts[i], strlen(texts[i]) + 1);
}

void fr_record_put_scope(fr_bytes *bytes, uint64_t scope, const uint32_t *members, size_t count)
{
    FR_AUTO FR_VEC(uint64_t) numbers = {0};
    FR_PUSH(numbers, scope);
    for (size_t first = 0, next; first < count; first = next) {
        uint32_t stride = first + 1 < count ? members[first + 1] - members[first] : 1;
        for (next = first + 1; next < count && members[next] - members[next - 1] == stride;)
            next++;
        FR_PUSH(numbers, members[first]);
        FR_PUSH(numbers, next - first);
        FR_PUSH(numbers, stride);
    }
    fr_record_put(bytes, FR_RECORD_SCOPE, numbers.at, numbers.count, FR_NOTHING);
}

bool fr_record_get(fr_cursor *cursor, fr_record *record)
{
    if (cursor->at == cursor->end)
        return false;
    record->tag = fr_get(cursor);
    record->numbers.count = record->texts.count = 0;
    for (uint64_t left = fr_get(cursor); left && !cursor->failed; left--)
        FR_PUSH(record->numbers, fr_get(cursor));
    for (uint64_t left = fr_get(cursor); left && !cursor->failed; left--) {
        fr_cursor text = fr_get_block(cursor);
        if (text.at == text.end || text.end[-1] != '\0')
            fr_cursor_fail(cursor);
        else
            FR_PUSH(record->texts, (const char *)text.at);
    }
    return !cursor->failed;
}

uint64_t fr_record_number(const fr_record *record, size_t field)
{
    return field < record->numbers.count ? record->numbers.at[field] : 0;
}

const char *fr_record_text(const fr_record *record, size_t field)
{
    return field < record->texts.count ? record->texts.at[field] : "";
}

void fr_record_free(fr_record *record)
{
    FR_FREE(record->numbers.at, record->texts.at);
    *record = (fr_record){0};
}
