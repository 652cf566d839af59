#include "builder/source.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/process.h"
#include "base/units.h"
#include "builder/project.h"
#include "builder/reads.h"
#include "net/git.h"
#include "net/url.h"
#include "wheel/stream.h"

wf_source_kind wf_source_kind_of(wf_scope *s, const char *url)
{
    if (wf_starts_with(url, "git+"))
        return WF_GIT;
    const char *path = wf_url_local_path(s, url);
    return path && wf_is_folder(path) ? WF_FOLDER : WF_SDIST;
}

/* A later tag can change a commit's version, so a checkout is named after the tags that matter. */
static const char *checkout_path(wf_scope *s, const wf_store *store, const char *commit,
                                 const wf_git_tags *tags)
{
    bool is_tagged = WF_ANY(tag, *tags, wf_equal(tag->commit, commit));
    wf_strings fields = {0};
    WF_EACH (tag, *tags)
        if (!is_tagged || wf_equal(tag->commit, commit))
            WF_ADD(s, &fields, tag->name, tag->commit);
    return wf_store_path(s, store, "git", wf_format(s, "%s-%.12s", commit, wf_key(s, &fields)));
}

static const char *last_used_checkout(wf_scope *s, const wf_store *store, const char *commit)
{
    const char *latest = NULL;
    uint64_t used = 0;
    WF_EACH (name, wf_folder_list(s, wf_path_join(s, store->root, "git"))) {
        const char *path = wf_store_path(s, store, "git", *name);
        uint64_t modified = wf_starts_with(*name, commit) ? wf_stat(path).modified : 0;
        if (modified > used) {
            latest = path;
            used = modified;
        }
    }
    return latest;
}

static int obtain_checkout(wf_scope *s, wf_source *source, const wf_git_remote *remote,
                           const wf_store *store, const char *revision)
{
    WF_SCOPE(scratch, s);
    const char *workspace;
    wf_git_tags tags;
    source->commit = revision;
    if (!wf_git_is_commit(revision))
        WF_TRY(wf_git_resolve(s, &source->commit, remote, revision));
    else if ((source->path = last_used_checkout(s, store, revision)) &&
             wf_store_has_tree(s, store, source->path))
        return WHEELFIT_OK;
    WF_TRY(wf_git_list_tags(s, &tags, remote));
    if (wf_git_is_commit(source->commit) &&
        wf_store_has_tree(s, store, source->path = checkout_path(s, store, source->commit, &tags)))
        return WHEELFIT_OK;
    wf_note(s, "Cloning %s", remote->url);
    WF_TRY(wf_store_workspace(scratch, &workspace, store));
    WF_TRY(wf_git_check_out(s, &source->commit, workspace, remote, revision));
    source->path = checkout_path(s, store, source->commit, &tags);
    return wf_store_publish_tree(s, store, source->path, workspace);
}

static int fetch_git(wf_scope *s, wf_source *source, wf_net *net, const wf_store *store,
                     const wf_candidate *candidate)
{
    wf_git_location location = wf_git_location_parse(s, candidate->url);
    const char *subdirectory = location.subdirectory;
    if (*location.revision == '-' || (*subdirectory && !wf_path_is_confined(subdirectory)))
        return wf_fail(s, WHEELFIT_USAGE, "its revision or subdirectory is malformed");

    wf_git_remote remote = {net, location.url, !candidate->is_from_metadata};
    WF_TRY(obtain_checkout(s, source, &remote, store, location.revision));
    if (!wf_equal(source->commit, location.revision))
        wf_note(s, "%s is commit %s", location.revision, source->commit);
    const char *tag = wf_git_describe(s, source->path);
    source->url = location.url;
    source->subdirectory = subdirectory;
    source->identity =
        wf_format(s, "%s/%s%s%s", source->commit, subdirectory, tag ? " " : "", tag ? tag : "");
    wf_store_touch(source->path);
    return WHEELFIT_OK;
}

int wf_source_fetch(wf_scope *s, wf_source *source, wf_net *net, const wf_store *store,
                    const wf_candidate *candidate)
{
    *source = (wf_source){.kind = wf_source_kind_of(s, candidate->url), .subdirectory = ""};
    if (source->kind == WF_GIT)
        return fetch_git(s, source, net, store, candidate);
    const char *inner = candidate->subdirectory ? candidate->subdirectory : "";
    if (*inner && !wf_path_is_confined(inner))
        return wf_fail(s, WHEELFIT_USAGE, "the subdirectory `%s` is malformed", inner);
    if (source->kind == WF_FOLDER) {
        source->path =
            wf_path_absolute(s, wf_path_join(s, wf_url_local_path(s, candidate->url), inner));
        return WHEELFIT_OK;
    }
    wf_archive archive;
    WF_TRY(wf_fetch_archive(s, &archive, net, store, candidate));
    source->path = archive.path;
    source->subdirectory = inner;
    source->identity = archive.sha256;
    return WHEELFIT_OK;
}

/* A folder that is worked in has leftovers and environments; a fresh checkout has neither. */
static int copy_tree(wf_scope *s, const char *folder, const char *original, bool is_pristine)
{
    wf_strings argv = {0}, names = wf_folder_list(s, original);
    WF_ADD(s, &argv, "cp", "-RP", "--preserve=mode,timestamps", "--reflink=auto", "-t", folder,
           "--");
    WF_EACH (name, names) {
        const char *path = wf_path_join(s, original, *name);
        if (is_pristine || (!wf_is_leftover(s, path) && !wf_path_is_inside(folder, path)))
            WF_PUSH(s, &argv, path);
    }
    if (!names.count)
        return WHEELFIT_OK;
    wf_process *cp;
    wf_command command = {.argv = argv.items};
    WF_ADD(s, &command.environment, "LC_ALL=C");
    WF_TRY(wf_process_run(s, &cp, &command));
    const char *errors = wf_buffer_text(&cp->output);
    if (cp->status == 0)
        return WHEELFIT_OK;
    return wf_fail(s, strstr(errors, "No space left") ? WHEELFIT_RESOURCES : WHEELFIT_FAILED, "%s",
                   wf_copy_until(s, errors, "\n"));
}

/* A relative link that leads out of the project leads nowhere from its copy. */
static int mend_links(wf_scope *s, const char *copy, const char *original)
{
    WF_SCOPE(scratch, s);
    WF_EACH (name, wf_folder_list(scratch, copy)) {
        const char *path = wf_path_join(scratch, copy, *name),
                   *theirs = wf_path_join(scratch, original, *name), *target;
        wf_file_kind kind = wf_equal(*name, ".git") ? WF_NO_FILE : wf_lstat(path).kind;
        if (kind == WF_DIRECTORY)
            WF_TRY(mend_links(scratch, path, theirs));
        else if (kind == WF_SYMLINK && wf_stat(path).kind == WF_NO_FILE &&
                 (target = wf_path_real(scratch, theirs)) && wf_remove(path))
            WF_TRY(wf_file_link(scratch, copy, *name, target));
    }
    return WHEELFIT_OK;
}

/* A project may reach for "../csrc", so links to the rest of its repository surround the copy. */
static int copy_in_context(wf_scope *s, const char **project, const char *folder,
                           const char *original)
{
    const char *repository = wf_repository_around(s, original, wf_split(s, original, "/").count);
    bool is_in_git = wf_exists(wf_path_join(s, repository, ".git"));
    const char *top = repository, *copy = folder;
    /* Without git nothing marks the top of a source tree, so the project's own paths decide. */
    for (size_t level = is_in_git ? 0 : wf_levels_reached(s, original); level > 0; level--)
        top = wf_path_parent(s, top);
    WF_EACH (step, wf_split(s, original + strlen(top), "/")) {
        WF_EACH (name, wf_folder_list(s, top))
            if (!wf_equal(*name, *step) && !wf_equal(*name, ".git"))
                WF_TRY(wf_file_link(s, folder, *name, wf_path_join(s, top, *name)));
        top = wf_path_join(s, top, *step);
        folder = wf_path_join(s, folder, *step);
        WF_TRY(wf_folder_make(s, folder));
    }
    *project = folder;
    WF_TRY(copy_tree(s, folder, original, false));
    WF_TRY(mend_links(s, folder, original));
    copy = is_in_git ? copy : folder;
    WF_TRY(wf_git_copy_mend(s, copy, repository));
    if (folder != copy || wf_exists(wf_path_join(s, original, "build")))
        wf_git_copy_hide_gaps(s, copy, repository);
    return WHEELFIT_OK;
}

/* Unpacks the archive into a folder that goes with the scope. */
static int open_sdist(wf_scope *s, const char **top, const wf_store *store, const char *archive)
{
    WF_TRY(wf_store_workspace(s, top, store));
    WF_TRY(wf_extract(s, *top, archive));
    wf_strings names = wf_folder_list(s, *top);
    if (names.count == 1 && wf_is_folder(wf_path_join(s, *top, names.items[0])))
        *top = wf_path_join(s, *top, names.items[0]);
    return WHEELFIT_OK;
}

int wf_sdist_read_metadata(wf_scope *s, const char **metadata, const wf_store *store,
                           const char *archive)
{
    WF_SCOPE(scratch, s);
    const char *top;
    WF_TRY(open_sdist(scratch, &top, store, archive));
    *metadata = wf_file_peek_in(s, top, "PKG-INFO");
    return WHEELFIT_OK;
}

/* Templates count, since a build may make its sources from them. */
static bool is_native_code(const char *path)
{
    static const char *const templates[] = {"*.in", "*.j2", "*.jinja*", "*.pyx", NULL};
    const char *name = wf_path_name(path);
    return wf_is_native_source(name) ||
           (wf_matches_any(name, templates) && !wf_equal(name, "MANIFEST.in"));
}

int wf_sdist_find_missing(wf_scope *s, const char **missing, const wf_store *store,
                          const char *archive)
{
    WF_SCOPE(scratch, s);
    const char *top;
    *missing = NULL;
    WF_TRY(open_sdist(scratch, &top, store, archive));
    wf_strings files = wf_tree_list(scratch, top);
    if (WF_ANY(file, files, is_native_code(*file)))
        return WHEELFIT_OK;
    WF_EACH (literal, wf_split(scratch, wf_file_peek_in(scratch, top, "setup.py"), "\"'"))
        if (!*missing && (wf_ends_with(*literal, ".cu") || wf_ends_with(*literal, ".cpp")) &&
            *wf_path_name(*literal) != '.' && wf_made_of(*literal, WF_LETTERS WF_DIGITS "-_./"))
            *missing = wf_copy(s, *literal);
    return WHEELFIT_OK;
}

int wf_source_open(wf_scope *s, const char **project, const wf_source *source,
                   const wf_store *store)
{
    const char *top = source->path;
    if (source->kind == WF_SDIST)
        WF_TRY(wf_about(s, "cannot unpack the source", open_sdist(s, &top, store, source->path)));
    *project = wf_path_absolute(s, wf_path_join(s, top, source->subdirectory));
    return WHEELFIT_OK;
}

static int fill(wf_scope *s, const char **project, const wf_source *source, const char *folder)
{
    if (source->kind == WF_SDIST)
        return wf_extract(s, folder, source->path);
    if (source->kind == WF_GIT)
        return copy_tree(s, folder, source->path, true);
    return copy_in_context(s, project, folder, source->path);
}

int wf_source_unpack(wf_scope *s, const char **project, const wf_source *source, const char *folder)
{
    if (!wf_remove(folder))
        return wf_fail_errno(s, "cannot clear %s", folder);
    WF_TRY(wf_folder_make(s, folder));
    *project = *source->subdirectory ? wf_path_join(s, folder, source->subdirectory) : folder;
    WF_TRY(wf_about(s, "cannot unpack the source", fill(s, project, source, folder)));
    wf_strings names = wf_folder_list(s, folder);
    if (source->kind == WF_SDIST && names.count == 1)
        *project = wf_path_absolute(
            s, wf_format(s, "%s/%s/%s", folder, names.items[0], source->subdirectory));
    if (!wf_has_build_file(s, *project))
        return wf_fail(s, source->kind == WF_SDIST ? WHEELFIT_INVALID : WHEELFIT_USAGE,
                       "the source has neither pyproject.toml nor setup.py");
    return WHEELFIT_OK;
}

/* Returns the quoted words in the project's top-level scripts that could name a variable. */
static wf_strings quoted_names(wf_scope *s, const char *project)
{
    wf_strings names = {0};
    WF_EACH (file, wf_folder_list(s, project)) {
        const char *script = wf_ends_with(*file, ".py") ? wf_file_peek_in(s, project, *file) : NULL;
        WF_EACH (piece, wf_split(s, script, "'\""))
            if (wf_made_of(*piece, WF_LETTERS WF_DIGITS "_"))
                wf_strings_add_once(s, &names, *piece);
    }
    return names;
}

static wf_strings settings_among(wf_scope *s, const wf_strings *names, const char *patterns,
                                 const char *value, const wf_strings *variables)
{
    wf_strings wanted = wf_split(s, patterns, " "), settings = {0};
    wf_strings negated = wf_split(s, "NO_* *_NO_* *SKIP_* *DISABLE_*", " ");
    WF_EACH (name, *names) {
        const char *own = wf_variable_after(variables, *name);
        if (wf_strings_match(&wanted, *name) && !wf_strings_match(&negated, *name) &&
            (!own || !*own))
            WF_PUSHF(s, &settings, "%s=%s", *name, value);
    }
    return settings;
}

wf_strings wf_switches_to_compile(wf_scope *s, const char *project, const wf_strings *variables)
{
    wf_strings names = quoted_names(s, project);
    return settings_among(s, &names, "*FORCE_BUILD", "TRUE", variables);
}

wf_strings wf_switches_for_gpu_code(wf_scope *s, const char *project, const wf_strings *variables)
{
    wf_strings names = quoted_names(s, project);
    /* This is the commonest switch, and may be read in a file that is not at the top. */
    wf_strings_add_once(s, &names, "FORCE_CUDA");
    return settings_among(
        s, &names,
        "*FORCE_CUDA *FORCE_CUDA_EXT* *USE_CUDA *WITH_CUDA *BUILD_CUDA *ENABLE_CUDA *CUDA_EXT", "1",
        variables);
}

void wf_build_dir_inspect(wf_scope *s, const char *folder)
{
    wf_disk disk = wf_os_disk(folder);
    if (disk.is_in_memory)
        wf_warn(s, "%s is on tmpfs, so the build's files take memory from its compilers", folder);
    if (disk.is_windows_drive)
        wf_warn(s, "%s is on a Windows drive, where a build is many times slower", folder);
}

int wf_build_dir_open(wf_scope *s, const char **claim, const char *folder, uint64_t disk)
{
    const char *parent = wf_path_parent(s, folder);
    WF_TRY(wf_folder_make(s, parent));
    WF_TRY(wf_file_lock(s, wf_format(s, "%s.lock", folder), folder));
    if (!wf_remove(folder))
        return wf_fail_errno(s, "cannot clear %s", folder);
    wf_remove_with(s, folder);
    wf_build_dir_inspect(s, parent);

    uint64_t room = wf_os_disk(parent).free;
    if (room >= disk)
        return wf_folder_temporary(s, claim, folder);
    wf_set_error(s, "not enough disk: the build needs about %s, and %s has %s free",
                 wf_size_text(s, disk), parent, wf_size_text(s, room));
    return wf_hint(s, WHEELFIT_RESOURCES, "choose another folder with --build-dir");
}

int wf_build_dir_check_claim(wf_scope *s, const char *claim)
{
    if (wf_is_folder(claim))
        return WHEELFIT_OK;
    wf_set_error(s,
                 "another build has used %s meanwhile, so this file system does not share locks "
                 "between machines",
                 wf_path_parent(s, claim));
    return wf_hint(s, WHEELFIT_FAILED,
                   "run it again, or give each its own --build-dir; finished units are kept");
}
