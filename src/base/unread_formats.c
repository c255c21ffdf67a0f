#include "base/unread_formats.h"

#include <dirent.h>
#include <fnmatch.h>

#include "base/memory.h"
#include "base/text/text.h"

/* A study is often a folder with one folder of Score-P's for each point. */
enum { FOLDER_LEVELS = 2 };

#define UNPACK_TAU "unpack it with `paraprof --dump`, and give the folder of profile.* files"

static const struct {
    const char *pattern, *name, *remedy;
} formats[] = {{"*.@(cubex|cube|cube.gz)", "a Cube profile",
                "run Score-P again with SCOREP_ENABLE_TRACING=true, and give its traces.otf2"},
               {"tauprofile*.xml?(.gz)", "TAU's merged profile", UNPACK_TAU},
               {"*.ppk", "TAU's packed profile", UNPACK_TAU},
               {"*.extra-p", "a saved Extra-P experiment",
                "give `forerun fit` the text or JSON files from which it was made"}};

static int refuse(const char *path, int levels, fr_error *err)
{
    DIR *folder = opendir(path);
    for (size_t i = 0; !folder && i < FR_COUNT(formats); i++)
        if (fnmatch(formats[i].pattern, fr_text_basename(path), FNM_EXTMATCH | FNM_CASEFOLD) == 0)
            return fr_fail(err, "%s is %s, which Forerun does not read; %s", path, formats[i].name,
                           formats[i].remedy);
    int status = 0;
    for (struct dirent *entry; folder && levels && !status && (entry = readdir(folder));) {
        FR_AUTO char *inner = fr_format("%s/%s", path, entry->d_name);
        status = *entry->d_name == '.' ? 0 : refuse(inner, levels - 1, err);
    }
    if (folder)
        closedir(folder);
    return status;
}

int fr_refuse_unread_format(const char *path, fr_error *err)
{
    return refuse(path, FOLDER_LEVELS, err);
}
