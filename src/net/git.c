#include "net/git.h"

#include <inttypes.h>

#include "base/file.h"
#include "base/process.h"
#include "net/url.h"

/* The "@" before the revision, in a URL with no fragment; or NULL. */
static char *revision_mark(const char *url)
{
    const char *authority = wf_after(url, "://");
    const char *path = authority ? strchr(authority, '/') : NULL;
    return path ? strrchr(path, '@') : NULL;
}

wf_git_location wf_git_location_parse(wf_scope *s, const char *text)
{
    wf_skip(&text, "git+");
    const char *subdirectory = wf_url_fragment_value(s, text, "subdirectory");
    char *url = wf_copy_until(s, text, "#"), *at = revision_mark(url);
    if (at)
        *at = '\0';
    return (wf_git_location){url, at ? wf_url_decode(s, at + 1) : "HEAD",
                             wf_either(subdirectory, "")};
}

bool wf_git_names_revision(wf_scope *s, const char *text)
{
    return revision_mark(wf_copy_until(s, text, "#"));
}

const char *wf_git_location_text(wf_scope *s, const wf_git_location *location)
{
    return wf_format(s, "git+%s@%s%s%s", location->url, wf_url_encode(s, location->revision, "/+"),
                     *location->subdirectory ? "#subdirectory=" : "",
                     wf_url_encode(s, location->subdirectory, "/+"));
}

bool wf_git_is_commit(const char *revision)
{
    return strlen(revision) == 40 && wf_made_of(revision, WF_DIGITS "abcdef");
}

/* Sets git's configuration as -c would, but through variables, which `ps` does not show. */
static void configure(wf_scope *s, wf_strings *settings, const char *section, const char *url,
                      const char *setting)
{
    const char *text = wf_format(s, "%s.%s.%s", section, wf_replace(s, url, "=", "%3D"), setting);
    WF_PUSHF(s, settings, "'%s'", wf_replace(s, text, "'", "'\\''"));
}

/* By a helper that reads variables, since git hands a URL to its own children as an argument. */
static void add_login(wf_scope *s, wf_strings *settings, wf_strings *environment, const char *url,
                      const char *login)
{
    const char *user = wf_url_decode(s, wf_copy_until(s, login, ":")),
               *password = wf_after(login, ":");
    const char *variable = wf_format(s, "_WHEELFIT_LOGIN_%zu", environment->count);
    WF_PUSHF(s, environment, "%s=username=%s\npassword=%s", variable, user,
             password ? wf_url_decode(s, password) : "");
    /* The user's helpers may know a missing password, and must not store a given one. */
    configure(s, settings, "credential", url,
              password ? "helper=" : wf_format(s, "username=%s", user));
    configure(
        s, settings, "credential", url,
        wf_format(s, "helper=!f() { [ $1 != get ] || printf '%%s\\n' \"$%s\"; }; f", variable));
}

/* Git applies mirrors and logins, so they reach submodules and no checkout holds a password. */
static void add_places(wf_scope *s, wf_strings *environment, const wf_git_remote *remote)
{
    wf_strings prefixes = WF_STRINGS(s, wf_url_origin(s, remote->url));
    wf_strings settings = WF_STRINGS(s, wf_getenv("GIT_CONFIG_PARAMETERS"));
    WF_EACH (mirror, wf_net_settings_of(remote->net)->mirrors)
        wf_strings_add_once(s, &prefixes, wf_copy_until(s, *mirror, "="));
    /* The last login that matches wins. */
    WF_PUSH(s, &prefixes, remote->url);
    WF_EACH (prefix, prefixes) {
        const char *login = NULL, *place = wf_net_reveal(s, remote->net, *prefix);
        if (wf_starts_with(place, "http"))
            place = wf_url_strip_credentials(s, &login, place);
        if (!wf_equal(place, *prefix))
            configure(s, &settings, "url", place, wf_format(s, "insteadOf=%s", *prefix));
        if (login)
            add_login(s, &settings, environment, place, login);
    }
    if (settings.count)
        WF_PUSHF(s, environment, "GIT_CONFIG_PARAMETERS=%s", wf_join(s, &settings, " "));
}

static wf_command command_for(wf_scope *s, const wf_git_remote *remote, const char *folder,
                              const char *const *arguments)
{
    wf_strings argv = WF_STRINGS(s, "git", "-c", "credential.interactive=false");
    if (wf_net_settings_of(remote->net)->offline)
        WF_ADD(s, &argv, "-c", "protocol.allow=never");
    /* A repository on this machine has its submodules here too. */
    if (wf_net_local_path(s, remote->net, remote->url))
        WF_ADD(s, &argv, "-c", "protocol.file.allow=always");
    wf_strings_extend(s, &argv, arguments);

    /* In a session of its own, ssh has no terminal to ask on. */
    wf_command command = {
        .argv = argv.items, .folder = folder, .output = WF_OUTPUT_SEPARATE, .new_session = true};
    WF_ADD(s, &command.environment, "LC_ALL=C", "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE",
           "GIT_TERMINAL_PROMPT=0", "GIT_HTTP_LOW_SPEED_LIMIT=1",
           wf_format(s, "GIT_HTTP_LOW_SPEED_TIME=%" PRIu64, wf_net_patience(remote->net)));
    add_places(s, &command.environment, remote);
    if (!remote->is_users)
        WF_ADD(s, &command.environment, "GIT_ASKPASS=", "SSH_ASKPASS_REQUIRE=never");
    return command;
}

/* Warnings and the server's remarks may come before the cause. */
static const char *cause_in(wf_scope *s, const char *errors)
{
    if (strstr(errors, "terminal prompts disabled"))
        return "it asks for a password, so it is private or does not exist";
    WF_EACH (line, wf_split(s, errors, "\r\n"))
        if (!WF_MATCHES(wf_lower(s, *line), "remote:*", "hint:*", "warning:*")) {
            if (!wf_skip(line, "fatal: "))
                wf_skip(line, "error: ");
            return *line;
        }
    return "git failed";
}

/* What git printed. */
typedef struct {
    const char *output, *errors;
} git_reply;

static int run(wf_scope *s, git_reply *reply, int failure, const wf_command *command)
{
    wf_process *git;
    WF_TRY(wf_process_run(s, &git, command));
    const char *errors = wf_buffer_text(&git->errors);
    if (reply)
        *reply = (git_reply){wf_trim(s, wf_buffer_text(&git->output)), errors};
    if (git->timed_out)
        return wf_fail(s, failure, "it did not answer within %.0f s", command->timeout);
    if (git->status == 0)
        return WHEELFIT_OK;
    return wf_fail(s, strstr(errors, "No space left") ? WHEELFIT_RESOURCES : failure, "%s",
                   cause_in(s, errors));
}

/* Lists the remote's references, as lines of a hash, a tab and a name. */
static int list_references(wf_scope *s, wf_strings *lines, const wf_git_remote *remote,
                           const char *const *arguments)
{
    git_reply listing;
    WF_TRY(wf_net_locate(s, &(const char *){NULL}, remote->net, remote->url));
    wf_command command = command_for(s, remote, "/", arguments);
    command.timeout = (double)wf_net_patience(remote->net);
    WF_TRY(run(s, &listing, WHEELFIT_NETWORK, &command));
    *lines = wf_split(s, listing.output, "\n");
    return WHEELFIT_OK;
}

int wf_git_resolve(wf_scope *s, const char **commit, const wf_git_remote *remote,
                   const char *revision)
{
    /* These are in git's own order. An annotated tag's commit is listed under its name with ^{}. */
    const char *marked = wf_format(s, "refs/tags/%s^{}", revision);
    const char *names[] = {revision, marked, wf_format(s, "refs/tags/%s", revision),
                           wf_format(s, "refs/heads/%s", revision)};
    wf_strings lines;
    WF_TRY(
        list_references(s, &lines, remote,
                        (const char *[]){"ls-remote", "--", remote->url, revision, marked, NULL}));
    *commit = revision;
    for (size_t i = WF_COUNT(names); i-- > 0;)
        WF_EACH (line, lines)
            if (wf_equal(wf_after(*line, "\t"), names[i]))
                *commit = wf_copy_until(s, *line, "\t");
    return WHEELFIT_OK;
}

int wf_git_list_tags(wf_scope *s, wf_git_tags *tags, const wf_git_remote *remote)
{
    wf_strings lines;
    *tags = (wf_git_tags){0};
    WF_TRY(list_references(s, &lines, remote,
                           (const char *[]){"ls-remote", "--tags", "--", remote->url, NULL}));
    WF_EACH (line, lines) {
        const char *name = wf_after(*line, "\trefs/tags/"), *hash = wf_copy_until(s, *line, "\t");
        if (!name || !wf_git_is_commit(hash))
            continue;
        /* An annotated tag is listed twice: as itself, then as the commit that it marks. */
        wf_git_tag tag = {wf_copy_until(s, name, "^"), hash};
        if (tags->count && wf_equal(tags->items[tags->count - 1].name, tag.name))
            tags->count--;
        WF_PUSH(s, tags, tag);
    }
    return WHEELFIT_OK;
}

static int run_in(wf_scope *s, git_reply *reply, int failure, const wf_git_remote *remote,
                  const char *folder, const char *const *arguments)
{
    wf_command command = command_for(s, remote, folder, arguments);
    return run(s, reply, failure, &command);
}

#define GIT(reply, failure, ...)                                                                   \
    run_in(s, reply, failure, remote, folder, (const char *[]){__VA_ARGS__, NULL})

/* This does what --unshallow does, but that flag refuses a history that is whole already. */
#define WHOLE_DEPTH "--depth=2147483647"

/*
 * With the tags and the history, from which builds take their version, but not the old files. Not
 * every server gives out one commit, or part of a history; none knows an abbreviated commit.
 */
static int fetch(wf_scope *s, const char **revision, const char *folder,
                 const wf_git_remote *remote)
{
    /* The filter comes second: with a server of plain files, which has no depth, it would hang. */
    if (GIT(NULL, WHEELFIT_NETWORK, "fetch", "-q", "--depth=1", "origin", "--", *revision) ==
        WHEELFIT_OK)
        WF_TRY(GIT(NULL, WHEELFIT_NETWORK, "fetch", "-q", "--tags", WHOLE_DEPTH,
                   "--filter=blob:none", "origin", "--", *revision));
    else if (GIT(NULL, WHEELFIT_NETWORK, "fetch", "-q", "--tags", "origin", "--", *revision) !=
             WHEELFIT_OK)
        return GIT(NULL, WHEELFIT_NETWORK, "fetch", "-q", "--tags", "origin");
    *revision = "FETCH_HEAD";
    return WHEELFIT_OK;
}

static int update_submodules(wf_scope *s, const char *folder, const wf_git_remote *remote)
{
    git_reply shallow = {0};
    int status = GIT(&shallow, WHEELFIT_NETWORK, "submodule", "-q", "update", "--init",
                     "--recursive", "--depth=1");
    if (status == WHEELFIT_OK || wf_after(shallow.errors, "unable to access"))
        return status;
    /* A shallow copy that lacks the wanted commit would stay shallow. */
    GIT(NULL, WHEELFIT_FAILED, "submodule", "-q", "deinit", "--all", "--force");
    wf_remove(wf_path_join(s, folder, ".git/modules"));
    return GIT(NULL, WHEELFIT_NETWORK, "submodule", "-q", "update", "--init", "--recursive");
}

int wf_git_check_out(wf_scope *s, const char **commit, const char *folder,
                     const wf_git_remote *remote, const char *revision)
{
    const char *fetched = revision;
    git_reply found;
    WF_TRY(GIT(NULL, WHEELFIT_FAILED, "init", "-q"));
    WF_TRY(GIT(NULL, WHEELFIT_FAILED, "remote", "add", "--", "origin", remote->url));
    WF_TRY(fetch(s, &fetched, folder, remote));
    if (GIT(&found, WHEELFIT_USAGE, "rev-parse", "-q", "--verify",
            wf_format(s, "%s^{commit}", fetched)) != WHEELFIT_OK ||
        (wf_git_is_commit(revision) && !wf_equal(found.output, revision))) {
        WF_TRY(wf_check_cancel(s));
        return wf_fail(s, WHEELFIT_USAGE, "it has no revision %s", revision);
    }
    *commit = found.output;
    WF_TRY(GIT(NULL, WHEELFIT_USAGE, "checkout", "-q", "--detach", *commit, "--"));
    return wf_about(s, "a submodule", update_submodules(s, folder, remote));
}

/* Where a work tree was last put, to tell the user's commits from those of a rewritten branch. */
#define PLACED "refs/wheelfit/placed"

static bool is_at(wf_scope *s, const char *folder, const wf_git_remote *remote, const char *name,
                  const char *commit)
{
    git_reply found;
    return GIT(&found, WHEELFIT_FAILED, "rev-parse", "-q", "--verify", name) == WHEELFIT_OK &&
           wf_equal(found.output, commit);
}

/* `work` is NULL if there is none. Untracked files do not count, since git keeps those. */
static int find_own_work(wf_scope *s, const char **work, const char *folder,
                         const wf_git_remote *remote)
{
    git_reply changes, commits;
    WF_TRY(GIT(&changes, WHEELFIT_FAILED, "status", "--porcelain", "--untracked-files=no"));
    WF_TRY(GIT(&commits, WHEELFIT_FAILED, "rev-list", "-1", "--ignore-missing", "HEAD", "--not",
               "--remotes", "--tags", PLACED, "FETCH_HEAD", "--"));
    *work = NULL;
    if (*changes.output)
        *work = "uncommitted changes";
    else if (*commits.output)
        *work = "commits that have not been pushed";
    return WHEELFIT_OK;
}

/* Fetches from the URL, since the user may have pointed "origin" elsewhere. */
static int fetch_commit(wf_scope *s, const char *folder, const wf_git_remote *remote,
                        const char *revision, const char *commit)
{
    if (GIT(NULL, WHEELFIT_NETWORK, "fetch", "-q", "--tags", "--force", "--", remote->url,
            revision) == WHEELFIT_OK ||
        is_at(s, folder, remote, wf_format(s, "%s^{commit}", commit), commit))
        return WHEELFIT_OK;
    return GIT(NULL, WHEELFIT_NETWORK, "fetch", "-q", "--tags", "--force", "--", remote->url,
               "refs/heads/*:refs/remotes/wheelfit/*");
}

int wf_git_move_work_tree(wf_scope *s, bool *has_moved, const char *folder,
                          const wf_git_remote *remote, const char *revision, const char *commit)
{
    const char *work;
    *has_moved = false;
    if (is_at(s, folder, remote, "HEAD", commit))
        return GIT(NULL, WHEELFIT_FAILED, "update-ref", PLACED, commit);
    WF_TRY(find_own_work(s, &work, folder, remote));
    /* The same request as last time asks for no change. */
    if (work && is_at(s, folder, remote, PLACED, commit))
        return WHEELFIT_OK;
    if (work) {
        wf_set_error(s, "it has %s, so it is not moved to %s", work, revision);
        return wf_hint(s, WHEELFIT_USAGE,
                       "push or stash your work, or install it as it is with `-e %s`",
                       wf_shell_quote(s, folder));
    }
    WF_TRY(fetch_commit(s, folder, remote, revision, commit));
    WF_TRY(GIT(NULL, WHEELFIT_USAGE, "checkout", "-q", "--no-overwrite-ignore", "--detach", commit,
               "--"));
    *has_moved = true;
    WF_TRY(GIT(NULL, WHEELFIT_FAILED, "update-ref", PLACED, commit));
    WF_TRY(GIT(NULL, WHEELFIT_FAILED, "submodule", "-q", "sync", "--recursive"));
    return wf_about(
        s, "a submodule",
        GIT(NULL, WHEELFIT_NETWORK, "submodule", "-q", "update", "--init", "--recursive"));
}

const char *wf_git_describe(wf_scope *s, const char *folder)
{
    git_reply reply;
    /* Left to itself, git lengthens the hash as the repository grows. */
    wf_command command = {(const char *[]){"git", "describe", "--tags", "--abbrev=40", NULL},
                          WF_STRINGS(s, "GIT_DIR", "GIT_WORK_TREE"), folder,
                          .output = WF_OUTPUT_SEPARATE};
    return run(s, &reply, WHEELFIT_FAILED, &command) == WHEELFIT_OK ? reply.output : NULL;
}
