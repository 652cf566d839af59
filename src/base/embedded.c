#include "base/embedded.h"

const char *wf_embedded_text(const char *path)
{
    for (const wf_embedded_file *file = wf_embedded_files; file->path; file++)
        if (wf_equal(file->path, path))
            return file->content.data;
    return "";
}
