#include "toolchain/cuda_libraries.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/folder.h"
#include "base/json.h"
#include "base/path.h"

wf_strings wf_torch_nvidia_folders(wf_scope *s, const wf_torch *torch)
{
    return torch->folder
               ? wf_glob(s, wf_format(s, "%s/nvidia/*/", wf_path_parent(s, torch->folder)))
               : (wf_strings){0};
}

wf_cuda_libraries wf_cuda_libraries_find(wf_scope *s, const wf_torch *torch)
{
    wf_cuda_libraries libraries = {0};
    wf_strings roots = wf_torch_nvidia_folders(s, torch);
    WF_JSON_EACH (item, wf_embedded_json(s, "index/toolkits.json", "libraries")) {
        wf_cuda_library library = {wf_json_text(item, "header"), wf_json_text(item, "wheel"),
                                   wf_json_text(item, "conda"), wf_json_text(item, "extra"), NULL};
        WF_EACH (root, roots) {
            const char *folder = wf_path_join(s, *root, "include");
            if (!library.folder && wf_exists(wf_path_join(s, folder, library.header)))
                library.folder = folder;
        }
        WF_PUSH(s, &libraries, library);
    }
    return libraries;
}
