/* An editable's libraries lie in its project's folder, where no RECORD lists them. */
#include "base/file.h"
#include "base/hash.h"
#include "install/damage.h"

void wf_editable_record(wf_json receipt, const wf_wheel *wheel, const char *project,
                        const wf_python *python)
{
    wf_scope *s = receipt.scope;
    wf_json list = wf_json_add_array(receipt, "libraries");
    wf_dist dist = {.site = wheel->folder,
                    .info = wf_path_join(s, wheel->folder, wheel->dist_info)};
    WF_EACH (library, wf_editable_libraries(s, &dist, project)) {
        const char *path = library->file, *stamp = wf_file_stamp(s, path), *sha256;
        /* Environments with different Pythons can share one checkout, each with its own modules. */
        const char *abi = wf_python_abi_of(s, path);
        if (wf_path_is_inside(path, wheel->folder) || (abi && !wf_equal(abi, python->abi)) ||
            wf_sha256_file(s, &sha256, path) != WHEELFIT_OK)
            continue;
        wf_json object = wf_json_add_object(list, NULL);
        wf_json_add_path(object, "path", path);
        wf_json_add_text(object, "stamp", stamp);
        wf_json_add_text(object, "sha256", sha256);
    }
}

/* A library may take a gigabyte, so it is read only once its size or its time has changed. */
static bool is_replaced(wf_scope *s, const char *path, const cJSON *record)
{
    const char *sha256;
    return !wf_equal(wf_file_stamp(s, path), wf_json_text(record, "stamp")) &&
           wf_sha256_file(s, &sha256, path) == WHEELFIT_OK &&
           !wf_equal(sha256, wf_json_text(record, "sha256"));
}

static wf_strings damaged_libraries(wf_scope *s, const wf_dist *dist, bool wants_missing)
{
    WF_SCOPE(scratch, s);
    wf_strings paths = {0};
    if (!wf_dist_editable_folder(scratch, dist))
        return paths;
    WF_JSON_EACH (record, wf_json_get(wf_dist_receipt(scratch, dist), "libraries")) {
        const char *path = wf_json_text(record, "path");
        if (path && (wants_missing ? !wf_is_file(path) : is_replaced(scratch, path, record)))
            WF_PUSH(s, &paths, wf_copy(s, path));
    }
    return paths;
}

wf_strings wf_editable_missing(wf_scope *s, const wf_dist *dist)
{
    return damaged_libraries(s, dist, true);
}

wf_strings wf_editable_replaced(wf_scope *s, const wf_dist *dist)
{
    return damaged_libraries(s, dist, false);
}
