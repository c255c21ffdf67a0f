#include "present/html/page.h"

#include <stdio.h>
#include <string.h>

#include "base/text/text.h"
#include "present/html/web_files.h"

enum { LONGEST_TITLE = 80 };

static void put_base64(const uint8_t *bytes, size_t count, FILE *out)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t i = 0; i < count; i += 3) {
        size_t left = count - i;
        uint32_t word = (uint32_t)bytes[i] << 16 | (left > 1 ? (uint32_t)bytes[i + 1] << 8 : 0) |
                        (left > 2 ? bytes[i + 2] : 0U);
        for (size_t k = 0; k < 4; k++)
            putc_unlocked(k <= left ? digits[word >> (18 - 6 * k) & 63] : '=', out);
    }
}

/* Writes every `<` and `&` as `less` and `ampersand`, so that no text can end its element. */
static void put_escaped(const char *text, const char *less, const char *ampersand, FILE *out)
{
    for (; *text; text++) {
        if (*text == '<' || *text == '&')
            fputs(*text == '<' ? less : ampersand, out);
        else
            putc_unlocked(*text, out);
    }
}

static bool belongs(const fr_web_file *file, const char *folder, const char *ending)
{
    size_t length = strlen(folder);
    return strncmp(file->name, folder, length) == 0 && file->name[length] == '/' &&
           strcmp(strrchr(file->name, '.'), ending) == 0;
}

/* The modules stay as they are: an import map gives each its text in the place of an address. */
static void put_code(const fr_page *page, FILE *out)
{
    const char *folders[] = {"parts", page->folder}, *comma = "";
    fputs("<style>\n", out);
    for (size_t i = 0; i < FR_COUNT(folders); i++)
        for (const fr_web_file *file = fr_web_files; file->name; file++)
            if (belongs(file, folders[i], ".css"))
                fputs(file->text, out);
    fputs("</style>\n<script type=\"importmap\">{\"imports\":{", out);
    for (const fr_web_file *file = fr_web_files; file->name; file++) {
        if (!belongs(file, folders[0], ".js") && !belongs(file, folders[1], ".js"))
            continue;
        fprintf(out, "%s\n\"forerun/%s\":\"data:text/javascript;base64,", comma, file->name);
        put_base64((const uint8_t *)file->text, strlen(file->text), out);
        fputc('"', out);
        comma = ",";
    }
    fputs("}}</script>\n", out);
}

char *fr_page_render(const fr_page *page)
{
    char *text = NULL, *json = json_dumps(page->data, JSON_COMPACT | JSON_REAL_PRECISION(12));
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out || !json)
        fr_out_of_memory();
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
          "script-src 'unsafe-inline' data:; style-src 'unsafe-inline'; img-src data:\">\n"
          "<link rel=\"icon\" href=\"data:,\">\n<title>",
          out);
    const char *subject = "";
    json_unpack(page->data, "{s[{s[[s]]}]}", "view", "rows", &subject);
    json_t *title = fr_json_clipped(subject, LONGEST_TITLE);
    put_escaped(json_string_value(title), "&lt;", "&amp;", out);
    json_decref(title);
    fputs(" - Forerun</title>\n", out);
    put_code(page, out);
    fputs("</head>\n<body>\n<p id=\"loading\">If this line stays, save the file and open it in a "
          "browser of 2023 or later, with JavaScript.</p>\n"
          "<script type=\"application/json\" id=\"data\">",
          out);
    put_escaped(json, "\\u003c", "&", out);
    fputs("</script>\n<script type=\"application/octet-stream\" id=\"pack\">", out);
    put_base64(page->pack.at, page->pack.count, out);
    fprintf(out,
            "</script>\n<script type=\"module\">import \"forerun/%s/main.js\";</script>\n"
            "</body>\n</html>\n",
            page->folder);
    if (fclose(out) != 0)
        fr_out_of_memory();
    free(json);
    return text;
}

size_t fr_page_room(const fr_page *page, size_t limit_bytes)
{
    FR_AUTO char *text = fr_page_render(page);
    size_t size = strlen(text);
    return size < limit_bytes ? (limit_bytes - size) / 4 * 3 : 0;
}

void fr_page_free(fr_page *page)
{
    json_decref(page->data);
    free(page->pack.at);
}

void fr_json_set(json_t *object, const char *key, json_t *value)
{
    json_object_set_new(object, key, value ? value : json_null());
}

json_t *fr_json_add_array(json_t *object, const char *key)
{
    fr_json_set(object, key, json_array());
    return json_object_get(object, key);
}

json_t *fr_json_add_row(json_t *array)
{
    json_t *row = json_object();
    json_array_append_new(array, row);
    return row;
}

json_t *fr_json_count(uint64_t count)
{
    return fr_value_json(fr_count(count));
}

json_t *fr_json_rounded(double count)
{
    return fr_value_json(fr_rounded(count));
}

json_t *fr_json_clipped(const char *text, size_t most_bytes)
{
    size_t length = fr_text_prefix_size(text, most_bytes);
    return json_sprintf("%.*s%s", (int)length, text, text[length] ? "\u2026" : "");
}
