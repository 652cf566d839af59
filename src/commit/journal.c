#include "commit/journal.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/json.h"
#include "base/table.h"
#include "install/environment.h"

const char *wf_journal_folder(wf_scope *s, const wf_python *python)
{
    return wf_path_join(s, python->scheme.purelib, ".wheelfit-transaction");
}

const char *wf_journal_path(wf_scope *s, const wf_python *python)
{
    return wf_path_join(s, wf_journal_folder(s, python), "journal.json");
}

bool wf_journal_exists(wf_scope *s, const wf_python *python)
{
    /* An empty journal was cut short before anything had been moved. */
    return python->scheme.purelib && wf_file_size(wf_journal_path(s, python));
}

/* A file's name is on the disk only once each folder that leads to it has been synced. */
static wf_strings folders_above(wf_scope *s, const wf_python *python, const wf_strings *paths)
{
    wf_strings folders = {0};
    wf_table seen = {0};
    WF_EACH (path, *paths)
        for (const char *folder = wf_path_parent(s, *path); wf_table_add(s, &seen, folder);
             folder = wf_path_parent(s, folder)) {
            WF_PUSH(s, &folders, folder);
            if (!wf_path_is_inside(folder, python->scheme.data))
                break;
        }
    return folders;
}

static int sync_moves(wf_scope *s, const wf_python *python, const wf_moves *moves)
{
    WF_SCOPE(scratch, s);
    wf_strings paths = {0};
    WF_EACH (move, *moves)
        WF_ADD(scratch, &paths, move->file, move->kept);
    wf_strings folders = folders_above(scratch, python, &paths);
    return wf_sync(s, &folders);
}

static bool is_environments_own(wf_scope *s, const wf_scheme *scheme, const char *folder)
{
    return WF_IS_AMONG(folder, scheme->purelib, scheme->platlib, scheme->scripts, scheme->data,
                       wf_path_join(s, scheme->data, "include"));
}

/* Removes the folders that the moves have emptied, but only once the moves are on the disk. */
static int prune(wf_scope *s, const wf_python *python, const wf_moves *moves)
{
    WF_TRY(sync_moves(s, python, moves));
    bool has_pruned = false;
    WF_EACH (move, *moves) {
        WF_SCOPE(scratch, s);
        for (const char *folder = wf_path_parent(scratch, move->file);
             !is_environments_own(scratch, &python->scheme, folder) && wf_os_remove_folder(folder);
             folder = wf_path_parent(scratch, folder))
            has_pruned = true;
    }
    return has_pruned ? sync_moves(s, python, moves) : WHEELFIT_OK;
}

/* The paths are relative, so that an environment that has been moved can still be mended. */
static void write_moves(wf_json list, const wf_python *python, const wf_moves *moves)
{
    wf_scope *s = list.scope;
    const char *folder = wf_journal_folder(s, python);
    WF_EACH (move, *moves) {
        wf_json object = wf_json_add_object(list, NULL);
        wf_json_add_path(object, "file", wf_path_relative(s, move->file, python->scheme.purelib));
        wf_json_add_path(object, "kept", wf_path_relative(s, move->kept, folder));
        wf_json_add_known(object, "package", move->package);
    }
}

static int read_moves(wf_scope *s, wf_moves *moves, const wf_python *python, const cJSON *list)
{
    const char *folder = wf_journal_folder(s, python);
    WF_JSON_EACH (object, list) {
        const char *file, *kept;
        WF_TRY(wf_json_need_text(s, &file, object, "file"));
        WF_TRY(wf_json_need_text(s, &kept, object, "kept"));
        WF_PUSH(s, moves,
                (wf_move){wf_path_absolute(s, wf_path_join(s, python->scheme.purelib, file)),
                          wf_path_join(s, folder, kept), wf_json_text(object, "package")});
    }
    return WHEELFIT_OK;
}

static bool concerns(const wf_journal *journal, const char *name)
{
    return wf_equal(name, "torch") ||
           WF_ANY(move, journal->removed, wf_equal(move->package, name)) ||
           WF_ANY(move, journal->added, wf_equal(move->package, name));
}

static wf_dists concerned_dists(wf_scope *s, const wf_python *python, const wf_journal *journal)
{
    wf_dists dists = wf_dists_list(s, python);
    WF_KEEP_IF(dist, dists, wf_is_destination(python, dist->site) && concerns(journal, dist->name));
    return dists;
}

/* A RECORD tells one install of a package from another. */
static wf_strings known_records(wf_scope *s, const wf_python *python, const wf_journal *journal,
                                const wf_strings *files)
{
    wf_strings keys = WF_TEXTS(s, dist, concerned_dists(s, python, journal),
                               wf_key_of(s, wf_dist_info(s, dist, "RECORD")));
    WF_EACH (path, *files)
        if (wf_ends_with(*path, ".dist-info/RECORD"))
            WF_PUSH(s, &keys, wf_key_of(s, wf_file_peek(s, *path)));
    return keys;
}

static bool is_outdated(const wf_move *move, const wf_strings *reinstalled)
{
    /* What a guard has kept of an editable was built for the torch of that time. */
    return wf_strings_have(reinstalled, move->package) ||
           (strstr(move->kept, "/guards/") && wf_strings_have(reinstalled, "torch"));
}

/* Drops the moves of packages reinstalled since, or old files would be mixed with the new. */
static void spare_reinstalled(wf_scope *s, wf_journal *journal, const wf_python *python,
                              const wf_strings *known)
{
    wf_strings reinstalled = {0};
    WF_EACH (dist, concerned_dists(s, python, journal)) {
        const char *record = wf_dist_info(s, dist, "RECORD");
        if (record && *record && !wf_strings_have(known, wf_key_of(s, record)))
            WF_PUSH(s, &reinstalled, dist->name);
    }
    if (!reinstalled.count)
        return;
    wf_warn(s, "leaving %s, which another tool has installed since",
            wf_join(s, &reinstalled, ", "));
    WF_KEEP_IF(move, journal->removed, !is_outdated(move, &reinstalled));
    WF_KEEP_IF(move, journal->added, !is_outdated(move, &reinstalled));
}

int wf_journal_write(wf_scope *s, const wf_python *python, const wf_journal *journal,
                     const wf_strings *files)
{
    WF_SCOPE(scratch, s);
    const char *path = wf_journal_path(scratch, python), *draft = wf_format(scratch, "%s~", path);
    wf_json document = wf_json_new_document(scratch);
    write_moves(wf_json_add_array(document, "removed"), python, &journal->removed);
    write_moves(wf_json_add_array(document, "added"), python, &journal->added);
    wf_strings records = known_records(scratch, python, journal, files);
    wf_json_add_texts(document, "records", &records);
    wf_remove_with(scratch, draft);
    WF_TRY(wf_json_save(document, draft));

    wf_strings written = *files;
    WF_PUSH(scratch, &written, draft);
    wf_strings_extend(scratch, &written, folders_above(scratch, python, &written).items);
    WF_TRY(wf_sync(s, &written));
    WF_TRY(wf_check_cancel(s));
    WF_TRY(wf_file_move(s, path, draft));
    return wf_file_sync(s, wf_journal_folder(s, python));
}

/* The kept files may go only once the journal that names them is gone for good. */
static int delete_journal(wf_scope *s, const wf_python *python)
{
    const char *path = wf_journal_path(s, python);
    if (!wf_os_remove_file(path))
        return wf_fail_errno(s, "cannot remove %s", path);
    if (wf_file_sync(s, wf_journal_folder(s, python)) == WHEELFIT_OK)
        wf_remove(wf_journal_folder(s, python));
    return WHEELFIT_OK;
}

/* The only copy of an old file must not go into a folder that the disk may not have yet. */
static int make_room(wf_scope *s, const wf_python *python, const wf_moves *moves, bool is_undo)
{
    WF_EACH (move, *moves) {
        WF_SCOPE(scratch, s);
        if (wf_exists(is_undo ? move->kept : move->file))
            WF_TRY(wf_folder_make(scratch,
                                  wf_path_parent(scratch, is_undo ? move->file : move->kept)));
    }
    return sync_moves(s, python, moves);
}

static int undo(wf_scope *s, const wf_python *python, const wf_journal *journal)
{
    /* `kept` must exist afterwards, or a second undo would take the restored file for new. */
    WF_EACH (move, journal->added)
        if (!wf_exists(move->kept) && wf_exists(move->file))
            WF_TRY(wf_file_move(s, move->kept, move->file));
        else if (!wf_exists(move->kept))
            WF_TRY(wf_file_write_text(s, move->kept, ""));
    WF_TRY(prune(s, python, &journal->added));
    WF_TRY(make_room(s, python, &journal->removed, true));
    WF_EACH (move, journal->removed)
        if (wf_exists(move->kept))
            WF_TRY(wf_file_move(s, move->file, move->kept));
    WF_TRY(sync_moves(s, python, &journal->removed));
    return delete_journal(s, python);
}

/* Old files go one by one, since an overlay file system cannot rename a lower layer's folder. */
static int make_moves(wf_scope *s, const wf_python *python, const wf_journal *journal)
{
    WF_TRY(make_room(s, python, &journal->removed, false));
    /* A file that a guard has copied was replaced in place, and so is not moved. */
    WF_EACH (move, journal->removed)
        if (!wf_exists(move->kept) && wf_exists(move->file))
            WF_TRY(wf_file_move(s, move->kept, move->file));
    WF_TRY(prune(s, python, &journal->removed));
    WF_EACH (move, journal->added)
        WF_TRY(wf_file_move(s, move->file, move->kept));
    WF_TRY(sync_moves(s, python, &journal->added));
    return delete_journal(s, python);
}

int wf_journal_apply(wf_scope *s, const wf_python *python, const wf_journal *journal)
{
    int status = make_moves(s, python, journal);
    if (status == WHEELFIT_OK)
        return status;
    const wf_error *cause = wf_error_save(s);
    if (undo(s, python, journal) != WHEELFIT_OK)
        return wf_fail(s, status, "%s\nUndoing failed too, and the next install will try again: %s",
                       cause->message, wf_error_message(s));
    return wf_fail_with(s, status, cause);
}

int wf_journal_undo(wf_scope *s, const wf_python *python)
{
    WF_SCOPE(scratch, s);
    const cJSON *document;
    wf_journal journal = {0};
    if (!wf_journal_exists(scratch, python)) {
        wf_remove(wf_journal_folder(scratch, python));
        return WHEELFIT_OK;
    }
    WF_TRY(wf_json_load(scratch, &document, wf_journal_path(scratch, python)));
    WF_TRY(read_moves(scratch, &journal.removed, python, wf_json_get(document, "removed")));
    WF_TRY(read_moves(scratch, &journal.added, python, wf_json_get(document, "added")));
    wf_strings records = {0};
    WF_TRY(wf_json_read_texts(scratch, &records, document, "records"));
    if (wf_json_get(document, "records"))
        spare_reinstalled(scratch, &journal, python, &records);
    return undo(scratch, python, &journal);
}

int wf_delete_unjournaled(wf_scope *s, const wf_python *python, const wf_moves *moves)
{
    for (size_t i = moves->count; i > 0; i--)
        if (!wf_remove(moves->items[i - 1].file))
            return wf_fail_errno(s, "cannot remove %s", moves->items[i - 1].file);
    return prune(s, python, moves);
}
