#include "commit/guard.h"

#include "base/file.h"
#include "base/hash.h"

static const char *guards_folder(wf_scope *s, const wf_python *python)
{
    return wf_path_join(s, wf_journal_folder(s, python), "guards");
}

bool wf_guard_exists(wf_scope *s, const wf_python *python)
{
    return wf_exists(guards_folder(s, python));
}

static const char *place_of(wf_scope *s, const char *guard, const char *part, const char *path)
{
    return wf_format(s, "%s/%s%s", guard, part, path);
}

/* Returns the project's files that have an entry in that part of the guard. */
static wf_strings paths_in(wf_scope *s, const char *guard, const char *part)
{
    const char *top = place_of(s, guard, part, "");
    wf_strings paths = WF_TEXTS(s, place, wf_tree_list(s, top), *place + strlen(top));
    /* A name that ends in a tilde is a copy that was never finished. */
    WF_KEEP_IF(path, paths, !wf_ends_with(*path, "~"));
    return paths;
}

static wf_strings files_of(wf_scope *s, const wf_dist *dist)
{
    const char *project = dist ? wf_dist_editable_folder(s, dist) : NULL;
    return project ? wf_editable_files(s, dist, project) : (wf_strings){0};
}

/* The copy keeps the file's time, by which the next build and the receipt recognise it. */
static int keep_copy(wf_scope *s, const char *copy, const char *path)
{
    WF_TRY(wf_file_copy(s, copy, path));
    wf_os_touch(copy, wf_stat(path).modified);
    return WHEELFIT_OK;
}

/* Folders are made in old/ even if empty, since the build's Python watches just those. */
static int fill(wf_scope *s, const char *guard, const wf_dist *dist)
{
    WF_SCOPE(scratch, s);
    WF_TRY(wf_folder_make(scratch, guard));
    WF_EACH (path, files_of(scratch, dist)) {
        const char *copy = place_of(scratch, guard, "old", *path);
        if (wf_is_library_name(*path))
            WF_TRY(keep_copy(scratch, copy, *path));
        else
            WF_TRY(wf_folder_make(scratch, wf_path_parent(scratch, copy)));
    }
    return WHEELFIT_OK;
}

static bool is_installed_from(wf_scope *s, const wf_dist *dist, const char *project)
{
    const char *folder = wf_dist_editable_folder(s, dist);
    const char *real = folder ? wf_path_real(s, folder) : NULL;
    return real && wf_equal(real, wf_path_real(s, project));
}

int wf_guard_start(wf_scope *s, const char **guard, const wf_environment *environment,
                   const char *project)
{
    const wf_dist *dist = WF_FIRST(each, environment->dists,
                                   is_installed_from(s, each, project) &&
                                       wf_dists_find(&environment->dists, each->name) == each);
    *guard =
        dist ? wf_path_join(s, guards_folder(s, &environment->host->python), dist->name) : NULL;
    if (!dist || wf_exists(*guard))
        return WHEELFIT_OK;
    int status = fill(s, *guard, dist);
    if (status == WHEELFIT_OK)
        return wf_guard_update(s, environment);
    /* A library that has no copy would be taken for a new one. */
    wf_remove(*guard);
    return status;
}

/* An undo passes over a move that has no copy, so each file is listed before it has one. */
static void add_moves(wf_scope *s, wf_journal *journal, const char *guard, const wf_dist *dist)
{
    wf_strings paths = files_of(s, dist);
    wf_strings_extend(s, &paths, paths_in(s, guard, "old").items);
    WF_EACH (path, wf_strings_distinct(s, paths)) {
        const char *copy = place_of(s, guard, "old", *path);
        bool is_built = wf_is_library_name(*path) || wf_exists(place_of(s, guard, "made", *path));
        if (is_built && !wf_exists(copy))
            WF_PUSH(s, &journal->added,
                    (wf_move){*path, place_of(s, guard, "new", *path), wf_path_name(guard)});
        else
            WF_PUSH(s, &journal->removed, (wf_move){*path, copy, wf_path_name(guard)});
    }
}

int wf_guard_update(wf_scope *s, const wf_environment *environment)
{
    WF_SCOPE(scratch, s);
    const wf_python *python = &environment->host->python;
    const char *folder = guards_folder(scratch, python);
    wf_strings names = wf_folder_list(scratch, folder);
    wf_journal journal = {0};
    WF_EACH (name, names)
        add_moves(scratch, &journal, wf_path_join(scratch, folder, *name),
                  wf_dists_find(&environment->dists, *name));
    wf_strings copies = WF_TEXTS(scratch, move, journal.removed, move->kept);
    WF_KEEP_IF(copy, copies, wf_exists(*copy));
    return names.count ? wf_journal_write(s, python, &journal, &copies) : WHEELFIT_OK;
}

static const char *content_of(wf_scope *s, const char *path)
{
    const char *sha256;
    return wf_is_file(path) && wf_sha256_file(s, &sha256, path) == WHEELFIT_OK ? sha256 : "absent";
}

int wf_guard_note(wf_scope *s, const char *guard, const char *path)
{
    const char *note = place_of(s, guard, "made", path);
    return wf_exists(note) ? wf_file_write_text(s, note, content_of(s, path)) : WHEELFIT_OK;
}

static int spare_if_edited(wf_scope *s, const char *guard, const char *path)
{
    const char *made = wf_file_peek(s, place_of(s, guard, "made", path));
    if (!made || !*made || wf_is_library_name(path) || wf_equal(made, content_of(s, path)))
        return WHEELFIT_OK;
    /* With a file in new/ and none in old/, the journal takes both moves for already undone. */
    WF_TRY(wf_file_write_text(s, place_of(s, guard, "new", path), ""));
    wf_remove(place_of(s, guard, "old", path));
    return WHEELFIT_OK;
}

int wf_guard_spare_edits(wf_scope *s, const wf_python *python)
{
    WF_SCOPE(scratch, s);
    const char *folder = guards_folder(scratch, python);
    WF_EACH (name, wf_folder_list(scratch, folder)) {
        const char *guard = wf_path_join(scratch, folder, *name);
        WF_EACH (path, paths_in(scratch, guard, "made"))
            WF_TRY(spare_if_edited(scratch, guard, *path));
    }
    return WHEELFIT_OK;
}

int wf_guard_hand_over(wf_scope *s, wf_moves *removed, const wf_python *python)
{
    const char *folder = guards_folder(s, python);
    WF_TRY(wf_guard_spare_edits(s, python));
    WF_EACH (name, wf_folder_list(s, folder)) {
        const char *guard = wf_path_join(s, folder, *name);
        WF_EACH (path, paths_in(s, guard, "old"))
            WF_PUSH(s, removed, (wf_move){*path, place_of(s, guard, "old", *path), *name});
    }
    return WHEELFIT_OK;
}
