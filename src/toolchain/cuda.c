/* The CUDA libraries whose headers torch's own include (index/toolkits.json), and CUDA_HOMEs. */
#include "base/embedded.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/process.h"
#include "toolchain/toolchain.h"

/* The folders of the NVIDIA packages beside torch, each with an include/ or a lib/. */
static wf_strings nvidia_folders(wf_scope *s, const wf_torch *torch)
{
    if (!torch->folder)
        return (wf_strings){0};
    return wf_glob(s, wf_format(s, "%s/nvidia/*/", wf_path_parent(s, torch->folder)));
}

wf_cuda_libraries wf_cuda_libraries_find(wf_scope *s, const wf_torch *torch)
{
    wf_cuda_libraries libraries = {0};
    wf_strings roots = nvidia_folders(s, torch);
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

static int link_files_of(wf_scope *s, const char *home, const char *root)
{
    static const char *const parts[] = {"include", "lib"};
    for (size_t i = 0; i < WF_COUNT(parts); i++) {
        const char *folder = wf_path_join(s, root, parts[i]);
        WF_EACH (name, wf_folder_list(s, folder))
            WF_TRY(wf_file_link(s, wf_path_join(s, home, parts[i]), *name,
                                wf_path_join(s, folder, *name)));
    }
    return WHEELFIT_OK;
}

static int complete(wf_scope *s, const char *home, const wf_host *host)
{
    WF_EACH (root, nvidia_folders(s, &host->torch))
        WF_TRY(link_files_of(s, home, *root));
    /* A wheel has libcudart.so.13 alone, and -lcudart looks for libcudart.so. */
    const char *folder = wf_path_join(s, home, "lib");
    WF_EACH (name, wf_folder_list(s, folder)) {
        const char *version = strstr(*name, ".so.");
        if (version)
            WF_TRY(wf_file_link(s, folder,
                                wf_copy_bytes(s, *name, (size_t)(version - *name) + strlen(".so")),
                                *name));
    }
    return wf_file_link(s, home, "lib64", "lib");
}

/* A CUDA_HOME links to one environment's libraries, so that environment is part of its key. */
static const char *home_key(wf_scope *s, wf_strings fields, const wf_host *host)
{
    WF_PUSH(s, &fields, host->torch.folder);
    WF_PUSH(s, &fields, wf_version_text(host->torch.version));
    return wf_key(s, &fields);
}

int wf_cuda_home_from_wheels(wf_scope *s, const char **home, const wf_store *store,
                             const wf_wheels *wheels, const wf_host *host)
{
    /* nvlink looks here for the libnvvm that -dlto needs, and the wheel has it in lib/. */
    static const char nvvm_libraries[] = "nvvm/lib64";
    WF_SCOPE(work, s);
    wf_strings hashes = WF_TEXTS(work, wheel, *wheels, wheel->sha256);
    wf_sharing sharing = {0};
    const char *draft;
    /* The link is part of the key, so that a toolkit assembled without it is not reused. */
    WF_PUSH(work, &hashes, nvvm_libraries);
    *home = wf_store_path(s, store, "toolkits", home_key(work, hashes, host));
    if (wf_store_has_tree(work, store, *home))
        return WHEELFIT_OK;

    /* nvcc finds its parts from where it really is, so these cannot be symbolic links. */
    WF_TRY(wf_store_workspace(work, &draft, store));
    WF_EACH (wheel, *wheels)
        WF_EACH (file, wheel->files) {
            const char *name = file->path;
            name = wf_skip(&name, "nvidia/") ? wf_after(name, "/") : NULL;
            if (name && !wf_exists(wf_path_join(work, draft, name)))
                WF_TRY(wf_file_share(work, &sharing, wf_path_join(work, draft, name),
                                     wf_path_join(work, wheel->folder, file->path)));
        }
    if (wf_is_folder(wf_path_join(work, draft, "nvvm")))
        WF_TRY(wf_file_link(work, draft, nvvm_libraries, "../lib"));
    WF_TRY(complete(work, draft, host));
    return wf_store_publish_tree(work, store, *home, draft);
}

/* A conda prefix cannot be moved, so it is made in place and marked when it is whole. */
static int create_prefix(wf_scope *s, const char *prefix, const wf_strings *create)
{
    const char *mark = wf_path_join(s, prefix, ".complete");
    if (wf_exists(mark))
        return WHEELFIT_OK;
    wf_strings argv = *create;
    wf_process *conda;
    WF_ADD(s, &argv, "--prefix", prefix);
    wf_remove(prefix);
    wf_note(s, "Running %s", wf_join(s, &argv, " "));
    WF_TRY(wf_process_run(s, &conda, &(wf_command){.argv = argv.items}));
    const char *output = wf_buffer_text(&conda->output);
    if (conda->status == 0)
        return wf_file_write_text(s, mark, "");
    wf_remove(prefix);
    int status = strstr(output, "No space left") ? WHEELFIT_RESOURCES : WHEELFIT_FAILED;
    if (strstr(output, "Download error") || strstr(output, "CondaHTTPError"))
        status = WHEELFIT_NETWORK;
    return wf_fail(s, status, "%s could not fetch the toolkit:\n%s", wf_path_name(*argv.items),
                   wf_last_lines(s, output, 6));
}

int wf_cuda_home_from_conda(wf_scope *s, const char **home, const wf_store *store,
                            const wf_strings *create, const wf_host *host)
{
    WF_SCOPE(work, s);
    wf_strings arguments = {.items = create->items + 1, .count = create->count - 1};
    const char *name = wf_key(work, &arguments), *draft;
    const char *entry = wf_store_path(work, store, "toolkits", name),
               *prefix = wf_path_join(work, entry, "prefix");
    *home = wf_path_join(s, entry, home_key(work, (wf_strings){0}, host));
    WF_TRY(wf_file_lock(work, wf_store_path(work, store, WF_LOCK_AREA, "conda"), "the toolkit"));
    WF_TRY(wf_folder_make(work, entry));
    WF_TRY(create_prefix(work, prefix, create));
    wf_store_touch(entry);
    if (wf_is_folder(*home))
        return WHEELFIT_OK;

    /* The prefix's own lib/ is left out, or the extension would come to need its libstdc++. */
    wf_strings targets = wf_glob(work, wf_format(work, "%s/targets/*-linux", prefix));
    WF_TRY(wf_store_workspace(work, &draft, store));
    WF_TRY(wf_file_link(work, draft, "bin", wf_path_join(work, prefix, "bin")));
    WF_TRY(wf_file_link(work, draft, "nvvm", wf_path_join(work, prefix, "nvvm")));
    WF_EACH (target, targets)
        WF_TRY(link_files_of(work, draft, *target));
    WF_TRY(complete(work, draft, host));
    return wf_store_publish(work, *home, draft);
}
