#include "base/path.h"

#include "os/file.h"

bool wf_path_is_absolute(const char *path)
{
    return wf_os_root_length(path) > 0;
}

bool wf_path_is_root(const char *path)
{
    return *path && !path[wf_os_root_length(path)];
}

bool wf_path_has_folder(const char *path)
{
    return strpbrk(path, WF_PATH_SEPARATORS) || wf_os_drive_length(path);
}

const char *wf_path_join(wf_scope *s, const char *folder, const char *name)
{
    if (wf_path_is_absolute(name) || wf_os_drive_length(name))
        return wf_copy(s, name);
    bool has_separator = *folder && !*wf_path_name(folder);
    return wf_format(s, "%s%s%s", folder, has_separator ? "" : "/", name);
}

const char *wf_path_parent(wf_scope *s, const char *path)
{
    size_t length = (size_t)(wf_path_name(path) - path);
    if (!length)
        return ".";
    size_t least = wf_os_root_length(path) + wf_os_drive_length(path);
    return wf_copy_bytes(s, path, WF_MAX(length - 1, least));
}

const char *wf_path_above(wf_scope *s, const char *folder)
{
    return wf_path_is_root(folder) ? NULL : wf_path_parent(s, folder);
}

const char *wf_path_name(const char *path)
{
    path += wf_os_drive_length(path);
    for (const char *separator = WF_PATH_SEPARATORS; *separator; separator++) {
        const char *last = strrchr(path, *separator);
        if (last)
            path = last + 1;
    }
    return path;
}

/* A root has one spelling: with slashes, with one at its end, and with a drive in upper case. */
static const char *root_of(wf_scope *s, const char *path)
{
    char *root = wf_replace(s, wf_copy_bytes(s, path, wf_os_root_length(path)), "\\", "/");
    if (*root >= 'a' && *root <= 'z')
        *root += 'A' - 'a';
    return wf_ends_with(root, "/") ? root : wf_format(s, "%s/", root);
}

const char *wf_path_absolute(wf_scope *s, const char *path)
{
    WF_SCOPE(scratch, s);
    char folder[WF_PATH_SIZE];
    if (!wf_path_is_absolute(path) && wf_os_working_folder(folder, path))
        path = wf_path_join(scratch, folder, path + wf_os_drive_length(path));
    size_t root_length = wf_os_root_length(path);
    /* A path from the root of no drive is on that of the working folder. */
    bool lacks_drive = WF_ON_WINDOWS && root_length == 1 && wf_os_working_folder(folder, path);
    const char *root = root_of(scratch, lacks_drive ? folder : path);

    wf_strings parts = wf_split(scratch, path + root_length, WF_PATH_SEPARATORS), kept = {0};
    WF_EACH (part, parts) {
        if (wf_equal(*part, ".."))
            kept.count -= kept.count > 0;
        else if (!wf_equal(*part, "."))
            WF_PUSH(scratch, &kept, *part);
    }
    return wf_format(s, "%s%s", root, wf_join(scratch, &kept, "/"));
}

const char *wf_path_real(wf_scope *s, const char *path)
{
    char real[WF_PATH_SIZE];
    return wf_os_real_path(real, path) ? wf_copy(s, real) : NULL;
}

const char *wf_path_unlimited(wf_scope *s, const char *path)
{
    if (!WF_ON_WINDOWS)
        return path;
    const char *prefix = wf_skip(&path, "//") ? "//?/UNC/" : "//?/";
    return wf_replace(s, wf_format(s, "%s%s", prefix, path), "/", "\\");
}

bool wf_path_is_inside(const char *path, const char *folder)
{
    return wf_skip(&path, folder) && *path && (*path == '/' || wf_path_is_root(folder));
}

const char *wf_path_relative(wf_scope *s, const char *path, const char *folder)
{
    wf_buffer relative = {0};
    while (!wf_path_is_inside(path, folder) && strlen(folder) > 1 && !wf_path_is_root(folder)) {
        wf_append(s, &relative, "../");
        folder = wf_path_parent(s, folder);
    }
    /* No path leads from one drive to another. */
    if (wf_path_is_root(folder) && wf_path_is_absolute(path) && !wf_starts_with(path, folder))
        return wf_copy(s, path);
    path += strlen(folder);
    wf_append(s, &relative, path + (*path == '/'));
    return relative.data;
}

/* Windows takes such a name for a device in every folder, and whatever its suffix. */
static bool is_device_name(const char *name)
{
    static const char *const devices[] = {"CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"};
    size_t length = strcspn(name, "./");
    while (length && name[length - 1] == ' ')
        length--;
    for (size_t i = 0; i < WF_COUNT(devices); i++)
        if (length == strlen(devices[i]) && wf_start_equal_any_case(name, devices[i], length))
            return true;
    if (!wf_start_equal_any_case(name, "COM", 3) && !wf_start_equal_any_case(name, "LPT", 3))
        return false;
    /* The superscripts of 1, 2 and 3 count as digits too. */
    return (length == 4 && wf_is_digit(name[3])) ||
           (length == 5 && name[3] == '\xC2' && wf_is_one_of(name[4], "\xB9\xB2\xB3"));
}

const char *wf_path_fault_on_windows(const char *name)
{
    if (strchr(name, ':'))
        return "a colon names a drive or a stream";
    if (strpbrk(name, "<>\"|?*"))
        return "no name may have any of <>\"|?*";
    do {
        size_t length = strcspn(name, "/");
        if (length && wf_is_one_of(name[length - 1], ". "))
            return "a dot or a space at the end of a name is dropped";
        if (is_device_name(name))
            return "it is the name of a device";
        name += length;
    } while (*name++);
    return NULL;
}

bool wf_path_is_confined(const char *name)
{
    if (strchr(name, '\\') || wf_has_control_character(name) ||
        (WF_ON_WINDOWS && wf_path_fault_on_windows(name)))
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
    const char *suffix = strrchr(name, '.');
    if (!suffix || !wf_equal_any_case(suffix, WF_PROGRAM_SUFFIX))
        name = wf_format(s, "%s" WF_PROGRAM_SUFFIX, name);
    if (wf_path_has_folder(name))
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
