/* OTF2 as a format of export. The build leaves out its writer, otf2/, if the library is missing. */
#include <string.h>

#include "trace/export/job.h"
#include "trace/export/target.h"

static bool recognises(const char *path)
{
    FR_AUTO char *anchor = fr_format("%s/" FR_OTF2_STEM ".otf2", path);
    FR_AUTO char *locations = fr_format("%s/" FR_OTF2_STEM, path);
    char head[1024];
    size_t size = fr_read_head(anchor, head, sizeof head);
    return memmem(head, size, FR_OTF2_CREATOR, sizeof FR_OTF2_CREATOR) &&
           fr_folder_holds_only(path, FR_OTF2_STEM "?(.otf2|.def)") &&
           fr_folder_holds_only(locations, "*([0-9]).@(evt|def)");
}

#ifndef FR_HAVE_OTF2
int fr_otf2_write_archive(fr_export_job *job, fr_error *err)
{
    return fr_fail(err,
                   "cannot write %s: this build has no OTF2; install version 3 of its library and "
                   "build again, or use --format perfetto",
                   job->request->path);
}
#endif

const fr_export_format fr_export_otf2 = {"otf2",
                                         ".otf2",
                                         .is_folder = true,
                                         .needs_events = true,
                                         .recognises = recognises,
                                         .write = fr_otf2_write_archive};
