#include "install/transaction.h"

#include "base/file.h"
#include "base/folder.h"
#include "base/json.h"
#include "base/path.h"
#include "install/environment.h"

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
        bool is_covered = false;
        WF_EACH (folder, folders)
            is_covered = is_covered || wf_path_is_inside(file->staged, *folder);
        if (is_covered)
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
