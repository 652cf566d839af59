#include "compile/source.h"

#include "base/file.h"
#include "base/folder.h"
#include "base/hash.h"
#include "base/path.h"
#include "base/process.h"
#include "net/url.h"

#include <unistd.h>

static int run_tool(wf_scope *s, const char **output, int failure, const char *folder,
                    const char *const *argv)
{
    wf_process *process;
    wf_command command = {.argv = argv, .folder = folder, .output = WF_OUTPUT_SEPARATE};
    WF_ADD(s, &command.environment, "LC_ALL=C", "GIT_TERMINAL_PROMPT=0", "GIT_DIR",
           "GIT_WORK_TREE");
    WF_TRY(wf_process_run(s, &process, &command));
    const char *errors = wf_buffer_text(&process->errors);
    if (output)
        *output = wf_trim(s, wf_buffer_text(&process->output));
    if (process->status == 0)
        return WHEELFIT_OK;
    return wf_fail(s, strstr(errors, "No space left") ? WHEELFIT_RESOURCES : failure, "%s",
                   wf_copy_until(s, errors + strspn(errors, WF_SPACES), "\n"));
}

#define RUN(failure, folder, ...)                                                                  \
    run_tool(s, NULL, failure, folder, (const char *[]){__VA_ARGS__, NULL})

wf_source_kind wf_source_kind_of(wf_scope *s, const char *url)
{
    const char *path = wf_url_local_path(s, url);
    return wf_starts_with(url, "git+") ? WF_GIT : path && wf_is_folder(path) ? WF_FOLDER : WF_SDIST;
}

static bool is_commit(const char *revision)
{
    return strlen(revision) == 40 && wf_made_of(revision, WF_DIGITS "abcdef");
}

static int check_out(wf_scope *s, const char **commit, const char *folder, const char *url,
                     const char *revision, bool is_offline)
{
    wf_strings submodules = {0};
    WF_ADD(s, &submodules, "git", is_offline ? "-c" : NULL, "protocol.allow=never");
    WF_ADD(s, &submodules, "submodule", "-q", "update", "--init", "--recursive", "--depth=1");
    WF_TRY(RUN(WHEELFIT_FAILED, folder, "git", "init", "-q"));
    WF_TRY(RUN(WHEELFIT_FAILED, folder, "git", "remote", "add", "--", "origin", url));
    /* Not every server gives out one commit, and none knows an abbreviated one. */
    if (RUN(WHEELFIT_NETWORK, folder, "git", "fetch", "-q", "--depth=1", "origin", "--",
            revision) == WHEELFIT_OK)
        revision = "FETCH_HEAD";
    else
        WF_TRY(RUN(WHEELFIT_NETWORK, folder, "git", "fetch", "-q", "--tags", "origin"));
    WF_TRY(RUN(WHEELFIT_USAGE, folder, "git", "checkout", "-q", "--detach", revision, "--"));
    WF_TRY(run_tool(s, NULL, WHEELFIT_NETWORK, folder, submodules.items));
    /* The address may hold a password. */
    WF_TRY(RUN(WHEELFIT_FAILED, folder, "git", "remote", "remove", "origin"));
    wf_remove(wf_path_join(s, folder, ".git/FETCH_HEAD"));
    return run_tool(s, commit, WHEELFIT_FAILED, folder,
                    (const char *[]){"git", "rev-parse", "HEAD", NULL});
}

/* From "git+URL[@REVISION][#subdirectory=FOLDER]". */
static int fetch_git(wf_scope *s, wf_source *source, wf_net *net, const wf_store *store,
                     const char *location)
{
    char *url = wf_copy_until(s, location + strlen("git+"), "#");
    const char *after_scheme = wf_after(url, "://"),
               *subdirectory = wf_after(location, "subdirectory=");
    const char *path = after_scheme ? strchr(after_scheme, '/') : NULL;
    char *at = path ? strrchr(path, '@') : NULL;
    const char *revision = at ? at + 1 : "HEAD";
    if (at)
        *at = '\0';
    source->subdirectory = subdirectory ? wf_copy_until(s, subdirectory, "&") : "";
    if (*revision == '-' || (subdirectory && !wf_path_is_confined(source->subdirectory)))
        return wf_fail(s, WHEELFIT_USAGE, "its revision or subdirectory is malformed");

    if (!is_commit(revision) || !wf_is_folder(wf_store_path(s, store, "git", revision))) {
        WF_SCOPE(scratch, s);
        const char *workspace;
        WF_TRY(wf_net_locate(s, &(const char *){NULL}, net, url));
        wf_note(s, "Cloning %s", url);
        WF_TRY(wf_store_workspace(scratch, &workspace, store));
        WF_TRY(check_out(s, &revision, workspace, wf_net_reveal(s, net, url), revision,
                         wf_net_is_offline(net)));
        WF_TRY(wf_store_publish(s, wf_store_path(s, store, "git", revision), workspace));
    }
    source->url = url;
    source->commit = revision;
    source->path = wf_store_path(s, store, "git", revision);
    source->identity = wf_format(s, "%s/%s", revision, source->subdirectory);
    return WHEELFIT_OK;
}

int wf_source_fetch(wf_scope *s, wf_source *source, wf_net *net, const wf_store *store,
                    const wf_candidate *candidate)
{
    *source = (wf_source){.kind = wf_source_kind_of(s, candidate->url), .subdirectory = ""};
    if (source->kind == WF_GIT)
        return wf_about(s, candidate->url, fetch_git(s, source, net, store, candidate->url));
    if (source->kind == WF_FOLDER) {
        source->path = wf_path_absolute(s, wf_url_local_path(s, candidate->url));
        return WHEELFIT_OK;
    }
    wf_archive archive;
    WF_TRY(wf_fetch_archive(s, &archive, net, store, candidate));
    source->path = archive.path;
    source->identity = archive.sha256;
    return WHEELFIT_OK;
}

static bool is_project(wf_scope *s, const char *folder)
{
    return wf_is_file(wf_path_join(s, folder, "pyproject.toml")) ||
           wf_is_file(wf_path_join(s, folder, "setup.py"));
}

static int copy_tree(wf_scope *s, const char *folder, const char *original)
{
    wf_strings argv = {0}, names = wf_folder_list(s, original);
    WF_ADD(s, &argv, "cp", "-RP", "--preserve=mode,timestamps", "--reflink=auto", "-t", folder,
           "--");
    WF_EACH (name, names) {
        const char *path = wf_path_join(s, original, *name);
        if (!wf_equal(*name, "build") && !wf_exists(wf_path_join(s, path, "pyvenv.cfg")) &&
            !wf_path_is_inside(folder, path))
            WF_PUSH(s, &argv, path);
    }
    return names.count ? run_tool(s, NULL, WHEELFIT_FAILED, NULL, argv.items) : WHEELFIT_OK;
}

/* The top of the repository that a folder lies a little way inside; else the folder itself. */
static const char *repository_around(wf_scope *s, const char *folder)
{
    enum { MOST_LEVELS = 3 };
    const char *top = folder;
    for (int level = 0; level <= MOST_LEVELS; level++, top = wf_path_parent(s, top))
        if (wf_exists(wf_path_join(s, top, ".git")))
            return top;
    return folder;
}

/* A project may reach for "../csrc", so links to the rest of its repository surround the copy. */
static int copy_in_context(wf_scope *s, const char **project, const char *folder,
                           const char *original)
{
    const char *top = repository_around(s, original);
    wf_strings steps = wf_split(s, original + strlen(top), "/");
    WF_EACH (step, steps) {
        wf_strings names = wf_folder_list(s, top);
        WF_EACH (name, names)
            if (!wf_equal(*name, *step) && !wf_equal(*name, ".git") &&
                symlink(wf_path_join(s, top, *name), wf_path_join(s, folder, *name)) != 0)
                return wf_fail_errno(s, "cannot make a link in %s", folder);
        top = wf_path_join(s, top, *step);
        folder = wf_path_join(s, folder, *step);
        WF_TRY(wf_folder_make(s, folder));
    }
    *project = folder;
    return copy_tree(s, folder, original);
}

static int extract(wf_scope *s, const char *folder, const char *archive)
{
    wf_bytes content;
    WF_TRY(wf_file_map(s, &content, archive));
    if (content.size > 2 && memcmp(content.data, "PK", 2) == 0)
        return RUN(WHEELFIT_INVALID, folder, "unzip", "-q", archive);
    return RUN(WHEELFIT_INVALID, folder, "tar", "--no-same-owner", "--no-same-permissions", "-xf",
               archive);
}

int wf_source_unpack(wf_scope *s, const char **project, const wf_source *source, const char *folder)
{
    if (!wf_remove(folder))
        return wf_fail_errno(s, "cannot clear %s", folder);
    WF_TRY(wf_folder_make(s, folder));
    *project = *source->subdirectory ? wf_path_join(s, folder, source->subdirectory) : folder;
    WF_TRY(wf_about(s, "cannot unpack the source",
                    source->kind == WF_SDIST ? extract(s, folder, source->path)
                    : source->kind == WF_GIT ? copy_tree(s, folder, source->path)
                                             : copy_in_context(s, project, folder, source->path)));
    wf_strings names = wf_folder_list(s, folder);
    if (source->kind == WF_SDIST && names.count == 1)
        *project = wf_path_join(s, folder, names.items[0]);
    if (!is_project(s, *project))
        return wf_fail(s, source->kind == WF_SDIST ? WHEELFIT_INVALID : WHEELFIT_USAGE,
                       "the source has neither pyproject.toml nor setup.py");
    return WHEELFIT_OK;
}
