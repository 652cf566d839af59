#include "install/transaction.h"

#include "base/file.h"

#include <unistd.h>

struct wf_transaction {
    const wf_python *python;
    const wf_layout *layout;
    const char *folder, *journal;
};

static wf_transaction locate(wf_scope *s, const wf_python *python)
{
    const char *folder = wf_path_join(s, python->scheme.purelib, ".wheelfit-transaction");
    return (wf_transaction){python, NULL, folder, wf_path_join(s, folder, "journal.json")};
}

/* Removes the folders that `path` leaves empty, short of the environment's own. */
static void prune(wf_scope *s, const wf_scheme *scheme, const char *path)
{
    WF_SCOPE(scratch, s);
    do
        path = wf_path_parent(scratch, path);
    while (!wf_equal(path, scheme->purelib) && !wf_equal(path, scheme->platlib) &&
           !wf_equal(path, scheme->scripts) && !wf_equal(path, scheme->data) &&
           !wf_equal(path, wf_path_join(scratch, scheme->data, "include")) && rmdir(path) == 0);
}

/*
 * A move is {"file": in the environment, "kept": in the transaction's folder}. Whether "kept"
 * exists tells whether the move was made, so undoing can itself be interrupted and repeated.
 */
static int undo_moves(wf_scope *s, const wf_transaction *t, const cJSON *moves, bool were_added)
{
    WF_JSON_EACH (move, moves) {
        const char *file, *kept;
        WF_TRY(wf_json_need_text(s, &file, move, "file"));
        WF_TRY(wf_json_need_text(s, &kept, move, "kept"));
        file = wf_path_absolute(s, wf_path_join(s, t->python->scheme.purelib, file));
        kept = wf_path_join(s, t->folder, kept);
        if (!were_added && wf_exists(kept))
            WF_TRY(wf_file_move(s, file, kept));
        if (were_added && !wf_exists(kept))
            WF_TRY(wf_exists(file) ? wf_file_move(s, kept, file) : wf_file_write_text(s, kept, ""));
        if (were_added)
            prune(s, &t->python->scheme, file);
    }
    return WHEELFIT_OK;
}

static int undo(wf_scope *s, const wf_transaction *t, const cJSON *journal)
{
    WF_TRY(undo_moves(s, t, wf_json_get(journal, "added"), true));
    WF_TRY(undo_moves(s, t, wf_json_get(journal, "removed"), false));
    return wf_remove(t->journal) ? WHEELFIT_OK : wf_fail_errno(s, "cannot remove %s", t->journal);
}

static int recover_locked(wf_scope *s, const wf_transaction *t)
{
    const cJSON *journal;
    /* A power cut can leave it empty, but only before any old file has been moved. */
    if (wf_file_size(t->journal)) {
        wf_note(s, "Undoing an install that was interrupted");
        WF_TRY(wf_json_load(s, &journal, t->journal));
        WF_TRY(undo(s, t, journal));
    }
    return wf_remove(t->folder) ? WHEELFIT_OK : wf_fail_errno(s, "cannot remove %s", t->folder);
}

bool wf_transaction_is_unfinished(wf_scope *s, const wf_python *python)
{
    return python->scheme.purelib && wf_file_size(locate(s, python).journal);
}

int wf_transaction_recover(wf_scope *s, bool *was_needed, const wf_python *python)
{
    WF_SCOPE(scratch, s);
    wf_transaction t = locate(scratch, python);
    *was_needed = wf_exists(t.folder);
    if (!*was_needed)
        return WHEELFIT_OK;
    WF_TRY(wf_environment_lock(scratch, python));
    return recover_locked(scratch, &t);
}

/* While there is a journal, the folder holds the only copy of the old files. */
static void clean_up(void *transaction)
{
    const wf_transaction *t = transaction;
    if (!wf_exists(t->journal))
        wf_remove(t->folder);
}

int wf_transaction_begin(wf_scope *s, wf_transaction **transaction, const wf_python *python,
                         const wf_layout *layout)
{
    wf_transaction *t = *transaction = WF_NEW(s, wf_transaction);
    *t = locate(s, python);
    t->layout = layout;
    WF_TRY(wf_environment_lock(s, python));
    WF_TRY(recover_locked(s, t));
    wf_defer(s, clean_up, t);
    return wf_layout_stage(s, layout, t->folder);
}

const char *wf_transaction_site(wf_scope *s, const wf_transaction *transaction)
{
    return wf_path_join(s, transaction->folder, "site");
}

static const char *backup_name(wf_scope *s, const wf_strings *displaced, const char *const *path)
{
    return wf_format(s, "old/%td", path - displaced->items);
}

static void add_move(wf_json moves, const wf_transaction *t, const char *file, const char *kept)
{
    wf_json move = wf_json_add_object(moves, NULL);
    wf_json_add_path(move, "file", wf_path_relative(moves.scope, file, t->python->scheme.purelib));
    wf_json_add_path(move, "kept", kept);
}

typedef struct {
    const char *staged, *path;
} addition;

typedef WF_LIST(addition) additions;

/* A top-level folder that the environment does not have yet moves in one step. */
static addition whole_folder(wf_scope *s, const wf_placement *file)
{
    const char *name = file->staged, *rest = wf_skip(&name, "site/") ? strchr(name, '/') : NULL;
    const char *path =
        rest ? wf_copy_bytes(s, file->path, strlen(file->path) - strlen(rest)) : NULL;
    if (!path || wf_exists(path))
        return (addition){file->staged, file->path};
    return (addition){wf_copy_bytes(s, file->staged, (size_t)(rest - file->staged)), path};
}

static additions plan_additions(wf_scope *s, const wf_transaction *t)
{
    const wf_scheme *scheme = &t->python->scheme;
    /* Otherwise a staged folder may hold files for both. */
    bool has_one_site = wf_equal(scheme->purelib, scheme->platlib);
    additions all = {0};
    wf_strings folders = {0};
    WF_EACH (file, *t->layout) {
        if (WF_ANY(folder, folders, wf_path_is_inside(file->staged, *folder)))
            continue;
        addition next = has_one_site ? whole_folder(s, file) : (addition){file->staged, file->path};
        if (next.path != file->path)
            WF_PUSH(s, &folders, next.staged);
        WF_PUSH(s, &all, next);
    }
    return all;
}

static int make_moves(wf_scope *s, const wf_transaction *t, const wf_strings *displaced,
                      const additions *added)
{
    /* Only the journal says where the old files belong, so it must outlast a power cut. */
    if (displaced->count)
        WF_TRY(wf_file_sync(s, t->journal));
    WF_EACH (path, *displaced) {
        if (!wf_exists(*path))
            continue;
        WF_TRY(wf_file_move(s, wf_path_join(s, t->folder, backup_name(s, displaced, path)), *path));
        prune(s, &t->python->scheme, *path);
    }
    WF_EACH (file, *added)
        WF_TRY(wf_file_move(s, file->path, wf_path_join(s, t->folder, file->staged)));
    return unlink(t->journal) == 0 ? WHEELFIT_OK : wf_fail_errno(s, "cannot remove %s", t->journal);
}

int wf_transaction_commit(wf_scope *s, const wf_transaction *transaction,
                          const wf_strings *displaced)
{
    additions arriving = plan_additions(s, transaction);
    wf_json journal = wf_json_new_document(s);
    wf_json removed = wf_json_add_array(journal, "removed");
    wf_json added = wf_json_add_array(journal, "added");
    WF_EACH (path, *displaced)
        add_move(removed, transaction, *path, backup_name(s, displaced, path));
    WF_EACH (file, arriving)
        add_move(added, transaction, file->path, file->staged);
    WF_TRY(wf_check_cancel(s));
    WF_TRY(wf_json_save(journal, transaction->journal));

    int status = make_moves(s, transaction, displaced, &arriving);
    if (status == WHEELFIT_OK)
        return status;
    const wf_error *cause = wf_error_save(s);
    if (undo(s, transaction, journal.node) != WHEELFIT_OK)
        return wf_fail(s, status, "%s\nUndoing failed too, and the next install will try again: %s",
                       cause->message, wf_error_message(s));
    return wf_fail_with(s, status, cause);
}

struct search {
    const wf_environment *environment;
    wf_strings *paths;
    wf_record held_files; /* read only once an existing file is in question */
    bool held_files_read;
    const char *folder, *respelt; /* the last one looked up */
};

static bool is_in_torch(const wf_host *host, const char *path)
{
    /* A second torch/ folder in the environment would hide one that lives elsewhere. */
    const char *const sites[] = {host->python.scheme.purelib, host->python.scheme.platlib};
    for (size_t i = 0; i < WF_COUNT(sites); i++) {
        const char *rest = path;
        if (wf_skip(&rest, sites[i]) && wf_starts_with(rest, "/torch/"))
            return true;
    }
    return host->torch.folder && wf_path_is_inside(path, host->torch.folder);
}

static bool is_held(wf_scope *s, struct search *search, const char *path)
{
    if (is_in_torch(search->environment->host, path))
        return true;
    if (!wf_exists(path))
        return false;
    if (!search->held_files_read) {
        WF_EACH (dist, search->environment->held) {
            wf_record files;
            if (wf_dist_files(s, &files, dist) == WHEELFIT_OK)
                WF_EACH (row, files)
                    WF_PUSH(s, &search->held_files, *row);
        }
        WF_SORT(search->held_files, wf_by_string);
        search->held_files_read = true;
    }
    return WF_FIND(search->held_files, &path, wf_by_string);
}

static bool is_in_scheme(const wf_scheme *scheme, const char *path)
{
    return wf_path_is_inside(path, scheme->purelib) || wf_path_is_inside(path, scheme->platlib) ||
           wf_path_is_inside(path, scheme->scripts) || wf_path_is_inside(path, scheme->headers) ||
           wf_path_is_inside(path, scheme->data);
}

static const char *real_as_far_as_it_exists(wf_scope *s, const char *path)
{
    const char *real = wf_equal(path, "/") ? path : wf_path_real(s, path);
    return real ? real
                : wf_path_join(s, real_as_far_as_it_exists(s, wf_path_parent(s, path)),
                               wf_path_name(path));
}

static const char *respell(wf_scope *s, const wf_host *host, const char *folder)
{
    const wf_scheme *scheme = &host->python.scheme;
    const char *const roots[] = {host->torch.folder, scheme->purelib, scheme->platlib,
                                 scheme->scripts,    scheme->headers, scheme->data};
    const char *real = real_as_far_as_it_exists(s, folder);
    for (size_t i = 0; i < WF_COUNT(roots); i++) {
        const char *root = roots[i] ? wf_path_real(s, roots[i]) : NULL;
        if (root && (wf_equal(real, root) || wf_path_is_inside(real, root)))
            return wf_format(s, "%s%s", roots[i], real + strlen(root));
    }
    return real;
}

/* Where a path leads through any links, such as a venv's lib64, as the environment spells it. */
static const char *destination_of(wf_scope *s, struct search *search, const char *path)
{
    const char *folder = wf_path_parent(s, path);
    if (!wf_equal(folder, search->folder)) {
        search->folder = folder;
        search->respelt = respell(s, search->environment->host, folder);
    }
    return wf_path_join(s, search->respelt, wf_path_name(path));
}

static void add_file(wf_scope *s, const struct search *search, const char *path)
{
    struct stat status;
    if (lstat(path, &status) != 0 || S_ISDIR(status.st_mode))
        return;
    WF_PUSH(s, search->paths, path);
    if (!wf_ends_with(path, ".py"))
        return;
    const char *name = wf_path_name(path),
               *stem = wf_copy_bytes(s, name, strlen(name) - strlen("py"));
    const char *cache = wf_path_join(s, wf_path_parent(s, path), "__pycache__");
    WF_EACH (entry, wf_folder_list(s, cache))
        if (wf_starts_with(*entry, stem))
            WF_PUSH(s, search->paths, wf_path_join(s, cache, *entry));
}

static void add_tree(wf_scope *s, const struct search *search, const char *path)
{
    struct stat status;
    add_file(s, search, path);
    if (lstat(path, &status) != 0 || !S_ISDIR(status.st_mode))
        return;
    WF_EACH (entry, wf_folder_list(s, path))
        add_tree(s, search, wf_path_join(s, path, *entry));
}

static int add_old_version(wf_scope *s, struct search *search, const wf_dist *old)
{
    wf_record files;
    if (wf_dist_files(s, &files, old) != WHEELFIT_OK) {
        wf_set_error(s, "cannot replace %s %s: %s", old->name, old->version->text,
                     wf_error_message(s));
        return wf_hint(s, WHEELFIT_FAILED, "remove it with the tool that installed it");
    }
    /* First, so that it is no longer listed once it is no longer whole. */
    add_tree(s, search, old->info);
    const wf_scheme *scheme = &search->environment->host->python.scheme;
    WF_EACH (row, files) {
        const char *destination = destination_of(s, search, row->path);
        if (!is_in_scheme(scheme, row->path))
            wf_warn(s, "leaving %s, which the old RECORD lists: it is outside the environment",
                    row->path);
        else if (is_held(s, search, row->path) || is_held(s, search, destination))
            continue;
        else if (is_in_scheme(scheme, destination))
            add_file(s, search, row->path);
        else if (wf_exists(destination)) {
            wf_set_error(s,
                         "cannot replace %s %s: a link leads from %s out of the environment, to %s",
                         old->name, old->version->text, row->path, destination);
            return wf_hint(s, WHEELFIT_FAILED, "remove the link, or uninstall it with pip");
        }
    }
    return WHEELFIT_OK;
}

int wf_find_displaced(wf_scope *s, wf_strings *paths, const wf_environment *environment,
                      const char *name, const wf_layout *layout)
{
    *paths = (wf_strings){0};
    struct search search = {.environment = environment, .paths = paths};
    WF_EACH (dist, environment->dists)
        if (wf_equal(dist->name, name) && wf_is_destination(&environment->host->python, dist->site))
            WF_TRY(add_old_version(s, &search, dist));
    const char *absent = NULL; /* a folder that is not there, and so holds nothing */
    WF_EACH (file, *layout) {
        if (absent && wf_path_is_inside(file->path, absent) &&
            !is_in_torch(environment->host, file->path))
            continue;
        const char *folder = wf_path_parent(s, file->path);
        absent = wf_exists(folder) ? NULL : folder;
        if (is_held(s, &search, file->path) ||
            is_held(s, &search, destination_of(s, &search, file->path)))
            return wf_fail(s, WHEELFIT_INVALID, "it would change %s, which belongs to torch",
                           file->path);
        add_file(s, &search, file->path);
    }
    return WHEELFIT_OK;
}
