#include "slurm/dispatch.h"

#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "base/units.h"

const char *wf_take_line(wf_scope *s, wf_buffer *buffer)
{
    char *end = buffer->size ? memchr(buffer->data, '\n', buffer->size) : NULL;
    if (!end)
        return NULL;
    size_t length = (size_t)(end - buffer->data);
    const char *line = wf_copy_bytes(s, buffer->data, length);
    buffer->size -= length + 1;
    memmove(buffer->data, end + 1, buffer->size + 1);
    return line;
}

const cJSON *wf_line_parse(wf_scope *s, const char *line)
{
    const cJSON *object;
    return *line == '{' && wf_json_parse(s, &object, wf_bytes_of(line)) == WHEELFIT_OK ? object
                                                                                       : NULL;
}

bool wf_await_file(wf_scope *s, const char *path, double seconds)
{
    for (double deadline = wf_now() + seconds; !wf_exists(path);) {
        WF_SCOPE(scratch, s);
        if (wf_now() > deadline || wf_sleep(scratch, 0.1) != WHEELFIT_OK)
            return false;
        for (const char *folder = path; strlen(folder) > 1 && !wf_exists(folder);)
            wf_folder_list(scratch, folder = wf_path_parent(scratch, folder));
    }
    return true;
}
