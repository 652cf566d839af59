#include "install/damage.h"

#include "base/file.h"
#include "install/overlap.h"

/* conda and the system's package managers split and patch a package without mending its RECORD. */
static bool has_true_record(wf_scope *s, const wf_dist *dist)
{
    const char *installer = wf_either(wf_dist_info(s, dist, "INSTALLER"), "");
    return !wf_dist_is_egg(dist) &&
           !WF_MATCHES(installer, "conda*", "rpm*", "deb*", "dpkg*", "brew*");
}

static bool is_empty(const char *path)
{
    wf_file_info file = wf_stat(path);
    return file.kind == WF_REGULAR_FILE && file.size == 0;
}

/* Checks METADATA and RECORD, without which nothing else of the package can be checked. */
static wf_damage info_damage(wf_scope *s, const wf_dist *dist)
{
    const char *folder = wf_path_name(dist->info);
    wf_damage damage = {0};
    if (!has_true_record(s, dist))
        return damage;
    WF_EACH (name, WF_STRINGS(s, "METADATA", "RECORD"))
        if (is_empty(wf_path_join(s, dist->info, *name)))
            WF_PUSH(s, &damage.emptied, wf_path_join(s, folder, *name));
    if (!wf_exists(wf_path_join(s, dist->info, "METADATA")))
        WF_PUSH(s, &damage.missing, wf_path_join(s, folder, "METADATA"));
    return damage;
}

bool wf_dist_info_is_damaged(wf_scope *s, const wf_dist *dist)
{
    wf_damage damage = info_damage(s, dist);
    return damage.emptied.count || damage.missing.count;
}

/*
 * Other installers' rows are often wrong outside the site, as after pip's --target. People who
 * build images also delete the tests of what those have installed, and lose nothing by it.
 */
static bool counts(const wf_dist *dist, const char *path, bool is_ours)
{
    if (wf_ends_with(path, ".pyc"))
        return false;
    return is_ours ||
           (wf_path_is_inside(path, dist->site) && !strstr(path + strlen(dist->site), "/tests/") &&
            !wf_is_stray_file(path + strlen(dist->site) + 1));
}

/* Returns the list that the row's file belongs in, or NULL if the file is sound. */
static wf_strings *list_for(wf_scope *s, wf_damage *damage, const wf_dist *dist,
                            const wf_record_row *row, bool rehash)
{
    wf_file_info file = wf_stat(row->path);
    /* Other tools edit a .dist-info freely, so only a deep check minds a file missing there. */
    bool is_info = wf_path_is_inside(row->path, dist->info);
    if (file.kind == WF_NO_FILE)
        return is_info && !rehash ? NULL : &damage->missing;
    if (file.kind == WF_REGULAR_FILE && file.size == 0 && *row->size && !wf_equal(row->size, "0"))
        return &damage->emptied;
    return rehash && !wf_record_row_holds(s, row) ? &damage->changed : NULL;
}

static void drop_overwritten(wf_scope *s, wf_damage *damage, const wf_dists *dists,
                             const wf_dist *dist)
{
    WF_SCOPE(scratch, s);
    if (!damage->emptied.count && !damage->changed.count)
        return;
    wf_clashes clashes = wf_find_clashes(scratch, dists);
    WF_EACH (overwrite, wf_find_overwritten(scratch, &clashes, dist)) {
        WF_KEEP_IF(path, damage->emptied, !wf_strings_have(&overwrite->paths, *path));
        WF_KEEP_IF(path, damage->changed, !wf_strings_have(&overwrite->paths, *path));
    }
}

static wf_damage find(wf_scope *s, const wf_dists *dists, const wf_dist *dist, bool rehash)
{
    WF_SCOPE(scratch, s);
    wf_damage damage = info_damage(s, dist);
    wf_record files;
    if (damage.emptied.count || damage.missing.count || !has_true_record(scratch, dist) ||
        wf_dist_files(scratch, &files, dist) != WHEELFIT_OK)
        return damage;
    bool is_ours = wf_equal(wf_dist_info(scratch, dist, "INSTALLER"), "wheelfit\n");
    WF_EACH (row, files) {
        if (wf_scope_caller(s)->cancelled || !counts(dist, row->path, is_ours))
            continue;
        wf_strings *list = list_for(scratch, &damage, dist, row, rehash);
        if (list)
            WF_PUSH(s, list, wf_copy(s, wf_path_relative(scratch, row->path, dist->site)));
    }
    drop_overwritten(s, &damage, dists, dist);
    if (is_ours)
        wf_strings_extend(s, &damage.missing, wf_editable_missing(s, dist).items);
    return damage;
}

wf_damage wf_find_damage(wf_scope *s, const wf_dists *dists, const wf_dist *dist)
{
    return find(s, dists, dist, false);
}

int wf_find_deep_damage(wf_scope *s, wf_damage *damage, const wf_dists *dists, const wf_dist *dist)
{
    *damage = find(s, dists, dist, true);
    return wf_check_cancel(s);
}

static void refuse(wf_scope *s, wf_verdict *verdict, const wf_strings *paths, const char *state)
{
    if (paths->count == 1)
        wf_refuse(s, verdict, WF_CODE_DAMAGED, "%s %s", paths->items[0], state);
    else if (paths->count)
        wf_refuse(s, verdict, WF_CODE_DAMAGED, "%s %s, like %s", paths->items[0], state,
                  wf_counted(s, paths->count - 1, "more file", "more files"));
}

void wf_judge_damage(wf_scope *s, wf_verdict *verdict, const wf_damage *damage)
{
    refuse(s, verdict, &damage->emptied, "has been emptied");
    refuse(s, verdict, &damage->missing, "is missing");
    refuse(s, verdict, &damage->changed, "has changed since it was installed");
}
