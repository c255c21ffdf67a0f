#include "trace/read/open.h"

#include <ctype.h>
#include <glob.h>
#include <string.h>

#include "base/system/path.h"
#include "base/text/text.h"
#include "base/unread_formats.h"
#include "trace/read/otf2/otf2.h"
#include "trace/read/tau.h"

static bool ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

glob_t fr_find_in(const char *folder, const char *pattern)
{
    char *whole = fr_alloc(2 * strlen(folder) + strlen(pattern) + 2, 1), *to = whole;
    for (; *folder; *to++ = *folder++)
        if (strchr("*?[\\", *folder))
            *to++ = '\\';
    stpcpy(stpcpy(to, "/"), pattern);
    glob_t found = {0};
    glob(whole, 0, NULL, &found);
    free(whole);
    return found;
}

static fr_source *open_archive(const char *anchor, fr_error *err)
{
#ifdef FR_HAVE_OTF2
    return fr_otf2_open(anchor, err);
#else
    fr_fail(err, "%s: this build cannot read OTF2; install OTF2 3, and build Forerun again",
            anchor);
    return NULL;
#endif
}

/* Leaves *source NULL for an error. Returns false if the path holds nothing of another tool's. */
static bool open_foreign(const char *path, fr_source **source, fr_error *err)
{
    if (!fr_path_is_folder(path)) {
        bool is_profile = strncmp(fr_text_basename(path), "profile.", 8) == 0 &&
                          isdigit((unsigned char)fr_text_basename(path)[8]);
        FR_AUTO char *folder = fr_format("%.*s.", (int)(fr_text_basename(path) - path), path);
        *source = ends_with(path, ".otf2") ? open_archive(path, err)
                  : is_profile             ? fr_tau_open(folder, err)
                                           : NULL;
        return is_profile || ends_with(path, ".otf2");
    }
    glob_t job = fr_find_in(path, "job"), anchors = fr_find_in(path, "*.otf2");
    bool is_foreign = !job.gl_pathc && (anchors.gl_pathc || fr_tau_is_in(path));
    if (is_foreign && anchors.gl_pathc > 1)
        fr_fail(err, "%s holds %zu OTF2 archives; name one, such as %s", path, anchors.gl_pathc,
                anchors.gl_pathv[0]);
    else if (is_foreign)
        *source =
            anchors.gl_pathc ? open_archive(anchors.gl_pathv[0], err) : fr_tau_open(path, err);
    globfree(&job);
    globfree(&anchors);
    return is_foreign;
}

fr_source *fr_source_open(const char *path, uint32_t step, bool fit_memory, fr_error *err)
{
    fr_source *source = NULL;
    bool is_foreign = open_foreign(path, &source, err);
    if (!is_foreign)
        source = fr_run_open(path, step, fit_memory, err);
    if (!source && !(is_foreign && fr_path_is_folder(path)))
        fr_refuse_unread_format(path, err);
    if (!source || !is_foreign || step <= 1)
        return source;
    fr_source_free(source);
    fr_fail(err, "%s has one job only; leave out --step", path);
    return NULL;
}
