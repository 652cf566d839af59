#include "commit/change.h"

#include "base/file.h"
#include "base/hash.h"
#include "binary/library.h"
#include "commit/displaced.h"
#include "commit/guard.h"
#include "install/overlap.h"
#include "os/process.h"

typedef struct {
    const char *own, *shared, *journal;
} folders;

/* While there is a journal, the folder holds the only copy of the old files. */
static void clean_up(void *resource)
{
    const folders *paths = resource;
    if (wf_exists(paths->journal))
        return;
    wf_remove(paths->own);
    wf_os_remove_folder(paths->shared);
}

int wf_change_begin(wf_scope *s, wf_change **change, const wf_host *host)
{
    folders *paths = WF_NEW(s, folders);
    paths->shared = wf_journal_folder(s, &host->python);
    paths->journal = wf_journal_path(s, &host->python);
    /* The pip of a wheelfit that was killed may still be writing, so no name is used twice. */
    paths->own = wf_format(s, "%s/%.8s", paths->shared,
                           wf_key_of(s, wf_format(s, "%d %.9f", wf_os_own_pid(), wf_now())));
    wf_defer(s, clean_up, paths);
    *change = WF_MAKE(s, wf_change, s, host, .folder = paths->own);
    return wf_folder_make(s, paths->own);
}

const wf_replacement *wf_change_find(const wf_change *change, const char *name)
{
    return WF_FIRST(package, change->packages, name && wf_equal(package->name, name));
}

static const char *staged_path(const wf_change *change, const wf_placement *file)
{
    return wf_path_join(change->scope, change->folder, file->staged);
}

/* Where two new packages have the same file, the later one's is taken, as it would be by pip. */
static void make_way(wf_change *change, const wf_replacement *package)
{
    WF_SCOPE(scratch, change->scope);
    wf_table arriving = {0};
    if (!change->packages.count)
        return;
    WF_EACH (file, package->files)
        *(const wf_placement **)wf_table_at(scratch, &(bool){false}, &arriving,
                                            wf_bytes_of(file->staged), sizeof(void *)) = file;
    WF_EACH (earlier, change->packages) {
        wf_strings differing = {0};
        WF_EACH (file, earlier->files) {
            const wf_placement *const *next = wf_table_find(&arriving, wf_bytes_of(file->staged));
            if (!next)
                continue;
            wf_remove(staged_path(change, file));
            if (!wf_equal((*next)->row.hash, file->row.hash) && !wf_ends_with(file->path, ".pyc"))
                WF_PUSH(scratch, &differing, file->row.path);
        }
        if (differing.count && package->name && earlier->name)
            wf_warn(scratch, "%s overwrites %s of %s %s, which is being installed with it",
                    package->name, wf_paths_text(scratch, &differing), earlier->name,
                    wf_version_text(earlier->version));
    }
}

int wf_change_add(wf_change *change, wf_replacement package)
{
    make_way(change, &package);
    WF_PUSH(change->scope, &change->packages, package);
    return wf_layout_stage(change->scope, &package.files, change->folder);
}

void wf_change_remove(wf_change *change, const char *name)
{
    if (!wf_change_find(change, name))
        WF_PUSH(change->scope, &change->packages, (wf_replacement){.name = name});
}

/* Emptied folders are removed too, or they would enter the environment with their parent. */
static void unstage(const wf_change *change, const wf_replacement *package)
{
    WF_EACH (file, package->files)
        for (const char *path = staged_path(change, file);
             wf_path_is_inside(path, change->folder) &&
             (wf_os_remove_file(path) || wf_os_remove_folder(path));)
            path = wf_path_parent(change->scope, path);
}

int wf_change_absorb(wf_change *change, const wf_change *later)
{
    WF_EACH (package, change->packages)
        if (wf_change_find(later, package->name))
            unstage(change, package);
    WF_KEEP_IF(package, change->packages, !wf_change_find(later, package->name));
    WF_EACH (package, later->packages) {
        WF_PUSH(change->scope, &change->packages, *package);
        WF_EACH (file, package->files)
            if (wf_exists(staged_path(later, file)))
                WF_TRY(wf_file_move(change->scope, staged_path(change, file),
                                    staged_path(later, file)));
    }
    return WHEELFIT_OK;
}

/* A file that another package lists is spared, but only if that package is itself to stay. */
static wf_environment with_survivors(wf_scope *s, const wf_change *change,
                                     wf_environment environment, const char *name)
{
    environment.dists =
        WF_FILTER(s, dist, environment.dists,
                  wf_equal(dist->name, name) || !wf_change_find(change, dist->name));
    if (change->changes_torch)
        environment.held = (wf_dists){0};
    return environment;
}

static int plan_removals(wf_scope *s, wf_moves *moves, const wf_change *change,
                         const wf_environment *environment)
{
    wf_displacement search = {environment, .changes_torch = change->changes_torch};
    wf_table seen = {0};
    WF_EACH (package, change->packages) {
        wf_strings paths;
        wf_environment others = with_survivors(s, change, *environment, package->name);
        int status = wf_find_displaced(s, &paths, &search, package->name, &package->files);
        WF_TRY(wf_concerning(s, package->name, status));
        if (package->name)
            wf_spare_others(s, &paths, &others, package->name, &package->files);
        WF_EACH (path, paths)
            if (wf_table_add(s, &seen, *path))
                WF_PUSH(s, moves,
                        (wf_move){*path, wf_format(s, "%s/old/%zu", change->folder, moves->count),
                                  package->name});
    }
    return WHEELFIT_OK;
}

/* A top-level folder that the environment does not have yet moves in one step. */
static wf_move move_for(wf_scope *s, const wf_change *change, const wf_placement *file)
{
    const wf_scheme *scheme = &change->host->python.scheme;
    const char *name = file->staged, *rest = wf_skip(&name, "site/") ? strchr(name, '/') : NULL;
    wf_move move = {file->path, .kept = staged_path(change, file)};
    /* Files move singly if a staged folder may serve two sites, or a site that has scripts. */
    if (!rest || !wf_equal(scheme->purelib, scheme->platlib) ||
        wf_equal(scheme->purelib, scheme->data))
        return move;
    wf_move whole = {wf_copy_bytes(s, move.file, strlen(move.file) - strlen(rest)),
                     .kept = wf_copy_bytes(s, move.kept, strlen(move.kept) - strlen(rest))};
    return wf_exists(whole.file) ? move : whole;
}

/* The metadata comes last, so that no package is listed before all of them are whole. */
static wf_moves plan_additions(wf_scope *s, const wf_change *change)
{
    wf_moves moves = {0}, metadata = {0};
    wf_table seen = {0};
    WF_EACH (package, change->packages)
        WF_EACH (file, package->files) {
            wf_move move = move_for(s, change, file);
            move.package = package->name;
            wf_moves *list = strstr(move.file, ".dist-info") ? &metadata : &moves;
            if (wf_table_add(s, &seen, move.file))
                WF_PUSH(s, list, move);
        }
    WF_EXTEND(s, &moves, metadata);
    return moves;
}

static int unlist_eggs(wf_change *change, const wf_environment *environment)
{
    wf_dists leaving =
        WF_FILTER(change->scope, dist, environment->dists, wf_change_find(change, dist->name));
    wf_layout files = wf_eggs_unlisted(change->scope, &change->host->python, &leaving);
    return files.count ? wf_change_add(change, (wf_replacement){.files = files}) : WHEELFIT_OK;
}

/*
 * Windows lets a loaded DLL be moved but not deleted. The change would seem to succeed, and leave
 * the program that has it running on a mixture of two versions.
 */
static int check_unused(wf_scope *s, const wf_moves *moves)
{
    const wf_move *held =
        WF_FIRST(move, *moves,
                 (wf_is_library_name(move->file) || wf_ends_with(move->file, ".exe")) &&
                     wf_os_is_in_use(move->file));
    if (!held)
        return WHEELFIT_OK;
    wf_set_error(s, "a running program is using %s, so nothing has changed", held->file);
    wf_set_subject(s, held->package);
    return wf_hint(s, WHEELFIT_FAILED,
                   "close the programs that use this environment, such as ComfyUI or a notebook, "
                   "and run the command again");
}

int wf_change_commit(wf_change *change)
{
    WF_SCOPE(s, change->scope);
    const wf_python *python = &change->host->python;
    wf_environment environment = wf_environment_read(s, change->host);
    WF_TRY(unlist_eggs(change, &environment));
    wf_journal journal = {.added = plan_additions(s, change)};
    WF_TRY(wf_guard_hand_over(s, &journal.removed, python));
    wf_strings files = WF_TEXTS(s, move, journal.removed, move->file);
    WF_TRY(plan_removals(s, &journal.removed, change, &environment));
    WF_TRY(check_unused(s, &journal.removed));

    WF_EACH (package, change->packages)
        WF_EACH (file, package->files)
            WF_PUSH(s, &files, staged_path(change, file));
    WF_TRY(wf_journal_write(s, python, &journal, &files));
    return wf_journal_apply(s, python, &journal);
}

int wf_remove_outright(wf_scope *s, const wf_host *host, const wf_dists *dists)
{
    wf_change change = {s, host, .folder = ""};
    wf_environment environment = wf_environment_read(s, host);
    wf_layout listings = wf_eggs_unlisted(s, &host->python, dists);
    wf_moves moves = {0};
    WF_EACH (dist, *dists) {
        wf_change_remove(&change, dist->name);
        change.changes_torch |= wf_environment_holds(&environment, dist->name);
    }
    WF_TRY(plan_removals(s, &moves, &change, &environment));
    WF_TRY(check_unused(s, &moves));
    WF_TRY(wf_delete_unjournaled(s, &host->python, &moves));
    WF_EACH (file, listings)
        WF_TRY(wf_file_write(s, file->path, file->content, 0666));
    return WHEELFIT_OK;
}
