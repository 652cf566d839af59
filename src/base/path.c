#include "base/path.h"

#include "os/file.h"

const char *wf_path_join(wf_scope *s, const char *folder, const char *name)
{
    if (*name == '/')
        return wf_copy(s, name);
    return wf_format(s, "%s%s%s", folder, wf_ends_with(folder, "/") ? "" : "/", name);
}

const char *wf_path_parent(wf_scope *s, const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return ".";
    return slash == path ? "/" : wf_copy_bytes(s, path, (size_t)(slash - path));
}

const char *wf_path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *wf_path_absolute(wf_scope *s, const char *path)
{
    WF_SCOPE(scratch, s);
    char folder[WF_PATH_SIZE];
    if (*path != '/' && wf_os_working_folder(folder))
        path = wf_path_join(scratch, folder, path);

    wf_strings parts = wf_split(scratch, path, "/"), kept = {0};
    WF_EACH (part, parts) {
        if (wf_equal(*part, ".."))
            kept.count -= kept.count > 0;
        else if (!wf_equal(*part, "."))
            WF_PUSH(scratch, &kept, *part);
    }
    return wf_format(s, "/%s", wf_join(scratch, &kept, "/"));
}

const char *wf_path_real(wf_scope *s, const char *path)
{
    char real[WF_PATH_SIZE];
    return wf_os_real_path(real, path) ? wf_copy(s, real) : NULL;
}

bool wf_path_is_inside(const char *path, const char *folder)
{
    return wf_skip(&path, folder) && *path && (*path == '/' || wf_equal(folder, "/"));
}

const char *wf_path_relative(wf_scope *s, const char *path, const char *folder)
{
    wf_buffer relative = {0};
    while (!wf_path_is_inside(path, folder) && strlen(folder) > 1) {
        wf_append(s, &relative, "../");
        folder = wf_path_parent(s, folder);
    }
    path += strlen(folder);
    wf_append(s, &relative, path + (*path == '/'));
    return relative.data;
}

bool wf_path_is_confined(const char *name)
{
    if (strchr(name, '\\') || wf_has_control_character(name))
        return false;
    do {
        size_t length = strcspn(name, "/");
        if (length <= 2 && strspn(name, ".") == length)
            return false;
        name += length;
    } while (*name++);
    return true;
}

const char *wf_user_path(wf_scope *s, wf_user_folder_kind kind, const char *name)
{
    const char *below, *folder = wf_os_user_folder(&below, kind);
    return folder ? wf_path_join(s, folder, wf_format(s, "%s%s", below, name)) : NULL;
}

static bool is_program(const char *path)
{
    return wf_stat(path).kind == WF_REGULAR_FILE && wf_os_may_run(path);
}

const char *wf_path_find_program(wf_scope *s, const char *name)
{
    if (strchr(name, '/'))
        return is_program(name) ? wf_path_absolute(s, name) : NULL;
    WF_EACH (folder, wf_split(s, getenv("PATH"), WF_SEARCH_SEPARATOR)) {
        const char *path = wf_path_join(s, *folder, name);
        if (is_program(path))
            return wf_path_absolute(s, path);
    }
    return NULL;
}

bool wf_is_gpu_source(const char *path)
{
    return wf_ends_with(path, ".cu") || wf_ends_with(path, ".hip");
}

bool wf_is_native_source(const char *path)
{
    return WF_MATCHES(path, "*.cu", "*.hip", "*.c", "*.cc", "*.cpp", "*.cxx", "*.cuh", "*.h",
                      "*.hpp");
}

bool wf_is_side_folder(wf_scope *s, const char *name)
{
    return WF_MATCHES(wf_lower(s, name), ".*", "test", "tests", "bench*", "doc", "docs", "example*",
                      "extern*", "vendor*", "th*party", "3rd*party", "*-packages");
}
