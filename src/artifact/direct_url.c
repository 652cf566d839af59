/* direct_url.json: where a package that was named by a path or a URL came from (PEP 610). */
#include "artifact/artifact.h"
#include "artifact/receipt.h"
#include "net/git.h"
#include "net/url.h"

/* A login is left out of the URL, except for ssh's "git", which is known to be no secret. */
static void add_url(wf_scope *s, wf_json origin, const char *url)
{
    const char *login;
    url = wf_url_without_tokens(s, wf_copy_until(s, url, "#"));
    const char *bare = wf_url_strip_credentials(s, &login, url);
    wf_json_add_text(origin, "url", wf_equal(login, "git") ? url : bare);
}

static void add_repository(wf_scope *s, wf_json origin, const wf_candidate *file,
                           const wf_source *source)
{
    add_url(s, origin, source->url);
    wf_json info = wf_json_add_object(origin, "vcs_info");
    wf_json_add_text(info, "vcs", "git");
    wf_json_add_text(info, "commit_id", source->commit);
    if (wf_git_names_revision(s, file->url))
        wf_json_add_text(info, "requested_revision", wf_git_location_parse(s, file->url).revision);
}

static void add_archive(wf_scope *s, wf_json origin, const wf_candidate *file, const char *sha256)
{
    add_url(s, origin, file->url);
    wf_json info = wf_json_add_object(origin, "archive_info");
    if (!sha256)
        return;
    /* Older readers know only this key. */
    wf_json_add_text(info, "hash", wf_format(s, "sha256=%s", sha256));
    wf_json hashes = wf_json_add_object(info, "hashes");
    wf_json_add_text(hashes, "sha256", sha256);
    WF_EACH (digest, file->digests)
        if (!wf_json_get(hashes.node, wf_copy_until(s, *digest, ":")))
            wf_json_add_text(hashes, wf_copy_until(s, *digest, ":"), wf_after(*digest, ":"));
}

const char *wf_direct_url_text(wf_scope *s, const wf_choice *choice)
{
    const wf_candidate *file = choice->file;
    const wf_compilation *build = wf_artifact_of(choice)->build;
    const wf_source *source = build ? &build->source : NULL;
    const char *subdirectory = file->subdirectory;
    wf_json origin = wf_json_new(s);
    if (file->editable) {
        /* Tools look for the project at an editable's URL itself. */
        add_url(s, origin, wf_url_from_location(s, file->editable));
        wf_json_add_bool(wf_json_add_object(origin, "dir_info"), "editable", true);
        subdirectory = NULL;
    } else if (!source) {
        add_archive(s, origin, file, choice->evidence->sha256);
    } else if (source->kind == WF_GIT) {
        add_repository(s, origin, file, source);
        subdirectory = source->subdirectory;
    } else if (source->kind == WF_FOLDER) {
        add_url(s, origin, file->url);
        wf_json_add_object(origin, "dir_info");
    } else {
        add_archive(s, origin, file, file->sha256 ? file->sha256 : source->identity);
    }
    if (subdirectory && *subdirectory)
        wf_json_add_text(origin, "subdirectory", subdirectory);
    return wf_json_print(origin);
}
