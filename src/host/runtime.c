#include "host/runtime.h"

#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"

static wf_strings spare_folders(wf_scope *s, const wf_host *host)
{
    wf_strings folders = {0};
    WF_PUSH(s, &folders, wf_path_join(s, host->torch.folder, "lib"));
    WF_EACH (site, host->python.path)
        wf_strings_extend(s, &folders, wf_glob(s, wf_path_join(s, *site, "nvidia/*/lib")).items);
    if (host->python.is_conda)
        WF_PUSH(s, &folders, wf_path_join(s, host->python.prefix, "lib"));
    return folders;
}

static void open_matching(wf_scope *s, wf_loader *process, const char *folder, const char *pattern,
                          bool is_global)
{
    wf_strings paths = wf_glob(s, wf_path_join(s, folder, pattern));
    WF_EACH (path, paths)
        wf_loader_open(s, process, *path, is_global);
}

const wf_loader *wf_runtime_after_import(wf_scope *s, const wf_host *host)
{
    const char *torch = host->torch.folder;
    if (!torch || !host->python.executable)
        return NULL;
    wf_loader *process = WF_NEW(s, wf_loader);
    *process = wf_loader_start(s, host->arch);
    /* torch finds its NVIDIA libraries there by itself, if its RPATH does not. */
    process->spare_folders = spare_folders(s, host);
    const char *program = wf_path_real(s, host->python.executable);
    if (program)
        wf_loader_open(s, process, program, true);
    open_matching(s, process, torch, "lib/libtorch_global_deps.so", true);
    open_matching(s, process, torch, "_C.*so", false);
    /* Its extension module brings these in, with the rest of torch's own. */
    if (!wf_loader_find(process, "libc10.so"))
        open_matching(s, process, torch, "lib/lib[ct]*.so", false);
    return process;
}
