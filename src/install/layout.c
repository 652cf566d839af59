#include "install/layout.h"

#include "base/file.h"
#include "base/thread.h"
#include "base/units.h"
#include "binary/library.h"
#include "install/launcher.h"

#include <inttypes.h>

/*
 * An edit of a hard link changes the cache's file and every other environment's too. So only large
 * libraries are linked: they hold nearly all of the bytes, and nobody edits them. On Windows
 * none is, since a program in one environment would keep the others from changing.
 */
#define SMALLEST_LINKED (16 * WF_MIB)

struct planner {
    const wf_wheel *wheel;
    const wf_python *python;
    const char *root; /* purelib or platlib, as WHEEL says */
    const char *headers;
    wf_layout *layout;
    wf_launchers launchers;
};

wf_placement wf_place(wf_scope *s, const char *folder, const char *area, const char *name)
{
    return (wf_placement){wf_path_join(s, folder, name), wf_path_join(s, area, name),
                          .row = {name, "", ""}};
}

static void add_written(wf_scope *s, const struct planner *p, wf_placement file, wf_bytes content)
{
    file.content = content;
    file.row = wf_record_row_for(s, wf_path_relative(s, file.path, p->root), content);
    WF_PUSH(s, p->layout, file);
}

static void add_member(wf_scope *s, const struct planner *p, wf_placement file,
                       const wf_wheel_file *member)
{
    file.source = wf_path_join(s, p->wheel->folder, member->path);
    file.executable = member->executable;
    file.may_be_linked = !WF_LOADED_FILES_STAY && member->size >= SMALLEST_LINKED &&
                         wf_is_library_name(member->path);
    file.row = (wf_record_row){wf_path_relative(s, file.path, p->root), member->hash,
                               wf_format(s, "%" PRIu64, member->size)};
    WF_PUSH(s, p->layout, file);
}

static void add_script(wf_scope *s, const struct planner *p, const char *name, wf_bytes content)
{
    wf_placement file = wf_place(s, p->python->scheme.scripts, "scripts", name);
    file.executable = true;
    add_written(s, p, file, content);
}

static int add_data(wf_scope *s, const struct planner *p, const wf_wheel_file *member)
{
    const wf_scheme *scheme = &p->python->scheme;
    const char *name = wf_after(member->path, "/");
    wf_bytes script;
    if (wf_skip(&name, "purelib/")) {
        add_member(s, p, wf_place(s, scheme->purelib, "site", name), member);
    } else if (wf_skip(&name, "platlib/")) {
        add_member(s, p, wf_place(s, scheme->platlib, "site", name), member);
    } else if (wf_skip(&name, "data/")) {
        add_member(s, p, wf_place(s, scheme->data, "data", name), member);
    } else if (wf_skip(&name, "headers/")) {
        add_member(s, p, wf_place(s, p->headers, "headers", name), member);
    } else if (wf_skip(&name, "scripts/")) {
        if (WF_ANY(launcher, p->launchers, wf_equal(launcher->name, name)))
            return WHEELFIT_OK;
        WF_TRY(wf_file_map(s, &script, wf_path_join(s, p->wheel->folder, member->path)));
        add_script(s, p, name, wf_script_rewrite(s, script, p->python->executable));
    } else {
        return wf_fail(s, WHEELFIT_INVALID,
                       "`%s` is in none of purelib, platlib, scripts, headers and data",
                       member->path);
    }
    return WHEELFIT_OK;
}

static void add_dist_info(wf_scope *s, const struct planner *p, const wf_info_files *added)
{
    const char *info = p->wheel->dist_info;
    /* A wheel must not bring its own copies of the files that the installer writes. */
    wf_strings ours = WF_STRINGS(s, "direct_url.json", "REQUESTED");
    WF_EACH (file, *added) {
        WF_PUSH(s, &ours, file->name);
        add_written(s, p, wf_place(s, p->root, "site", wf_path_join(s, info, file->name)),
                    wf_bytes_of(file->text));
    }
    WF_EACH (member, p->wheel->files)
        if (wf_path_is_inside(member->path, info) &&
            !wf_strings_have(&ours, member->path + strlen(info) + 1))
            add_member(s, p, wf_place(s, p->root, "site", member->path), member);

    const char *name = wf_path_join(s, info, "RECORD");
    wf_record record = {0};
    WF_EACH (file, *p->layout)
        WF_PUSH(s, &record, file->row);
    WF_PUSH(s, &record, (wf_record_row){name, "", ""});
    WF_SORT(record, wf_by_string);
    add_written(s, p, wf_place(s, p->root, "site", name), wf_bytes_of(wf_record_text(s, &record)));
}

static int check_distinct(wf_scope *s, const wf_layout *layout)
{
    wf_strings paths =
        WF_TEXTS(s, file, *layout, WF_NAMES_IGNORE_CASE ? wf_lower(s, file->path) : file->path);
    WF_SORT(paths, wf_by_string);
    for (size_t i = 1; i < paths.count; i++)
        if (wf_equal(paths.items[i - 1], paths.items[i]))
            return wf_fail(s, WHEELFIT_INVALID, "two of its files would both be %s",
                           paths.items[i]);
    return WHEELFIT_OK;
}

int wf_layout_plan(wf_scope *s, wf_layout *layout, const wf_wheel *wheel, const wf_python *python,
                   const wf_info_files *added)
{
    *layout = (wf_layout){0};
    const char *pure = wf_metadata_get(s, wf_wheel_info(s, wheel, "WHEEL"), "Root-Is-Purelib");
    struct planner p = {.wheel = wheel, .python = python, .layout = layout};
    p.root =
        pure && wf_equal_any_case(pure, "true") ? python->scheme.purelib : python->scheme.platlib;
    p.headers = wf_path_join(s, python->scheme.headers,
                             wf_name_normalize(s, wf_copy_until(s, wheel->dist_info, "-")));

    WF_TRY(wf_launchers_make(s, &p.launchers, wf_wheel_info(s, wheel, "entry_points.txt"),
                             python->executable));
    WF_EACH (member, wheel->files) {
        const char *top = wf_copy_until(s, member->path, "/");
        if (wf_ends_with(top, ".data") && !wf_equal(top, member->path))
            WF_TRY(add_data(s, &p, member));
        else if (!wf_equal(top, wheel->dist_info))
            add_member(s, &p, wf_place(s, p.root, "site", member->path), member);
    }
    WF_EACH (launcher, p.launchers)
        add_script(s, &p, launcher->name, launcher->content);
    add_dist_info(s, &p, added);
    return check_distinct(s, layout);
}

static int stage_file(wf_scope *s, wf_sharing *sharing, const wf_placement *file,
                      const char *folder)
{
    WF_SCOPE(scratch, s);
    const char *path = wf_path_join(scratch, folder, file->staged);
    unsigned mode = file->executable ? 0777 : 0666;
    int fd;
    if (!file->source)
        return wf_file_write(scratch, path, file->content, mode);
    if (file->may_be_linked)
        return wf_file_share_as(scratch, sharing, path, file->source, mode);
    WF_TRY(wf_file_create(scratch, &fd, path, mode));
    return wf_file_copy_into(scratch, fd, path, file->source);
}

/* The kernel locks a folder for each new file, so each thread takes a run of adjacent files. */
enum { MOST_WORKERS = 4, RUN_FILES = 256 };

typedef struct {
    const wf_layout *layout;
    const char *folder;
} staging;

static int stage_run(wf_scope *s, void *context, size_t run)
{
    const staging *job = context;
    wf_sharing sharing = {0};
    for (size_t i = run * RUN_FILES; i < WF_MIN((run + 1) * RUN_FILES, job->layout->count); i++) {
        WF_TRY(wf_check_cancel(s));
        WF_TRY(stage_file(s, &sharing, &job->layout->items[i], job->folder));
    }
    return WHEELFIT_OK;
}

int wf_layout_stage(wf_scope *s, const wf_layout *layout, const char *folder)
{
    size_t workers = WF_MIN(wf_os_cpu_count(), (size_t)MOST_WORKERS);
    size_t runs = (layout->count + RUN_FILES - 1) / RUN_FILES;
    return wf_work_side_by_side(s, workers, runs, stage_run, &(staging){layout, folder});
}
