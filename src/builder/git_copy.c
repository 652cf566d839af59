/* Making git answer in a copy of a folder as it does in the original, which stays untouched. */
#include "base/file.h"
#include "base/process.h"
#include "builder/source.h"

/* Returns the real path that a file such as .git or commondir names, or NULL. */
static const char *pointed_to(wf_scope *s, const char *folder, const char *name)
{
    const char *text = wf_file_peek_in(s, folder, name);
    if (!text)
        return NULL;
    wf_skip(&text, "gitdir: ");
    return wf_path_real(s, wf_path_join(s, folder, wf_trim(s, text)));
}

static const char *repository_of(wf_scope *s, const char *tree)
{
    const char *path = wf_path_join(s, tree, ".git");
    return wf_is_folder(path) ? wf_path_real(s, path) : pointed_to(s, tree, ".git");
}

/* A build that never asks git must not fail for git's sake. */
static void run_ignoring_failure(wf_scope *s, const char *folder, const char *const *argv)
{
    wf_process *process;
    wf_command command = {.argv = argv, .folder = folder};
    WF_ADD(s, &command.environment, "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE");
    if (wf_process_run(s, &process, &command) == WHEELFIT_OK && process->output.size)
        wf_detail(s, "%s: %s", *argv, wf_buffer_text(&process->output));
}

static void copy_state(wf_scope *s, const char *folder, const char *repository)
{
    static const char *const parts[] = {"HEAD", "config",      "index",    "sharedindex.*",
                                        "refs", "packed-refs", "reftable", "shallow",
                                        "info", NULL};
    wf_strings argv = WF_STRINGS(s, "cp", "-RLf", "-t", folder, "--");
    WF_EACH (name, wf_folder_list(s, repository))
        if (wf_matches_any(*name, parts))
            WF_PUSH(s, &argv, wf_path_join(s, repository, *name));
    run_ignoring_failure(s, folder, argv.items);
}

static int borrow(wf_scope *s, const char *copy, const char *repository)
{
    /* A linked work tree has its own HEAD and index, and shares the rest. */
    const char *common = pointed_to(s, repository, "commondir"),
               *own = wf_path_join(s, copy, ".git");
    const char *objects = wf_path_join(s, common ? common : repository, "objects");
    wf_remove(own);
    /* The alternates file cannot hold every path, so it names a link to the objects. */
    WF_TRY(wf_file_link(s, own, "borrowed", objects));
    WF_TRY(wf_file_write_text(s, wf_path_join(s, own, "objects/info/alternates"), "../borrowed\n"));
    if (common)
        copy_state(s, own, common);
    copy_state(s, own, repository);
    const char *config = wf_path_join(s, own, "config");
    run_ignoring_failure(
        s, "/", (const char *[]){"git", "config", "-f", config, "--unset", "core.worktree", NULL});
    run_ignoring_failure(
        s, "/", (const char *[]){"git", "config", "-f", config, "core.bare", "false", NULL});
    return WHEELFIT_OK;
}

wf_strings wf_submodule_paths(wf_scope *s, const char *tree)
{
    wf_strings paths = {0};
    WF_EACH (line, wf_split(s, wf_file_peek_in(s, tree, ".gitmodules"), "\r\n")) {
        const char *value = wf_after(*line, "=");
        const char *path = value ? wf_replace(s, wf_trim(s, value), "\"", "") : NULL;
        if (path && wf_equal(wf_trim(s, wf_copy_until(s, *line, "=")), "path") &&
            wf_path_is_confined(path))
            WF_PUSH(s, &paths, path);
    }
    return paths;
}

static int mend(wf_scope *s, const char *top, const char *copy, const char *original)
{
    const char *theirs = repository_of(s, original), *ours = repository_of(s, copy);
    if (theirs && !(ours && wf_path_is_inside(ours, top)))
        WF_TRY(borrow(s, copy, theirs));
    WF_EACH (name, wf_submodule_paths(s, original)) {
        const char *inner = wf_path_join(s, copy, *name);
        /* A submodule that is reached through a link is the user's original, and is left alone. */
        if (wf_equal(wf_path_real(s, inner), inner))
            WF_TRY(mend(s, top, inner, wf_path_join(s, original, *name)));
    }
    return WHEELFIT_OK;
}

int wf_git_copy_mend(wf_scope *s, const char *copy, const char *original)
{
    const char *top = wf_path_real(s, copy);
    return top ? mend(s, top, top, original) : wf_fail_errno(s, "cannot read %s", copy);
}

void wf_git_copy_hide_gaps(wf_scope *s, const char *copy, const char *original)
{
    static const char script[] =
        "git ls-files -z | git update-index -z --assume-unchanged --stdin\n"
        "(git -C \"$1\" ls-files -zm; git -C \"$1\" diff-index -z --cached --name-only "
        "--diff-filter=d HEAD) | git update-index -z --no-assume-unchanged --stdin";
    if (wf_is_folder(wf_path_join(s, copy, ".git")))
        run_ignoring_failure(s, copy, (const char *[]){"sh", "-c", script, "sh", original, NULL});
}
