#include "trace/python.h"

#include <string.h>

#include "base/memory.h"
#include "base/text/text.h"
#include "format/names.h"

static const char frozen[] = "<frozen ";

/* The rest of the path after the last folder that Python searches, or NULL. */
static const char *within_search_path(const char *path, bool *is_standard)
{
    const char *found = NULL;
    fr_label outer = {""};
    for (const char *at = path, *slash; (slash = strchr(at, '/')); at = slash + 1) {
        fr_label folder = fr_label_of("%.*s", (int)(slash - at), at);
        bool has_packages = fr_name_fits(folder.text, "{site,dist}-packages");
        if (has_packages || (fr_name_fits(folder.text, "python{2,3}.#{,t}") &&
                             fr_name_fits(outer.text, "lib{,64}"))) {
            found = slash + 1;
            *is_standard = !has_packages;
        } else if (found == at && fr_name_fits(folder.text, "*.egg")) {
            found = slash + 1;
        }
        outer = folder;
    }
    return found;
}

fr_label fr_package_of(const char *path)
{
    bool is_standard = strncmp(path, frozen, strlen(frozen)) == 0;
    const char *rest = within_search_path(path, &is_standard);
    return is_standard
               ? fr_label_of(FR_STANDARD_LIBRARY)
               : fr_label_of("%.*s", rest ? (int)strcspn(rest, "/.-") : 0, rest ? rest : "");
}

char *fr_python_function(const char *path, const char *function)
{
    static const char package_file[] = "/__init__";
    bool is_standard;
    const char *rest = within_search_path(path, &is_standard);
    if (strncmp(path, frozen, strlen(frozen)) == 0)
        return fr_format("%.*s.%s", (int)strcspn(path + strlen(frozen), ">"), path + strlen(frozen),
                         function);
    FR_AUTO char *module = fr_copy_text(rest ? rest : path);
    if (fr_name_fits(module, "*.py"))
        *strrchr(module, '.') = '\0';
    if (fr_name_fits(module, "*/__init__"))
        module[strlen(module) - strlen(package_file)] = '\0';
    for (char *slash = module; rest && (slash = strchr(slash, '/'));)
        *slash = '.';
    return fr_format("%s.%s", fr_text_basename(module), function);
}
