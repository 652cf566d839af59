#include "host/contents.h"

#include "base/file.h"
#include "base/path.h"

wf_contents wf_wheel_contents(wf_scope *s, const wf_wheel *wheel)
{
    wf_contents contents = {.folder = wheel->folder};
    WF_EACH (file, wheel->files)
        WF_PUSH(s, &contents.names, file->path);
    return contents;
}

wf_contents wf_dist_contents(wf_scope *s, const wf_dist *dist)
{
    wf_contents contents = {.folder = dist->site};
    const char *text = wf_dist_info(s, dist, "RECORD");
    wf_record record = {0};
    if (text && wf_record_parse(s, &record, text) == WHEELFIT_OK)
        WF_EACH (row, record)
            WF_PUSH(s, &contents.names, row->path);
    return contents;
}

bool wf_contents_are_empty(wf_scope *s, const wf_contents *contents)
{
    WF_EACH (name, contents->names)
        if (!wf_ends_with(wf_copy_until(s, *name, "/"), ".dist-info"))
            return false;
    return contents->names.count;
}

static bool names_compiler(wf_scope *s, const char *folder, const char *name)
{
    WF_SCOPE(scratch, s);
    const char *text = wf_file_peek_in(scratch, folder, name);
    return text && (strstr(text, "cpp_extension") || strstr(text, "nvcc") || strstr(text, "hipcc"));
}

/* Many wheels carry their sources, and even a setup.py, for no purpose. */
bool wf_contents_can_compile(wf_scope *s, const wf_contents *contents)
{
    bool has_sources = false;
    WF_EACH (name, contents->names)
        has_sources |= wf_ends_with(*name, ".cu") || wf_ends_with(*name, ".hip");
    if (!has_sources)
        return false;
    WF_EACH (name, contents->names)
        if (wf_ends_with(*name, ".py") && !wf_equal(wf_path_name(*name), "setup.py") &&
            names_compiler(s, contents->folder, *name))
            return true;
    return false;
}
