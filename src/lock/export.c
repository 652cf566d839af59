/* A lock in the forms that other tools read. */
#include "base/unicode.h"
#include "lock/lock.h"
#include "net/url.h"

static const char *heading(wf_scope *s, const wf_host *host)
{
    wf_targets gpus = wf_host_targets(s, host);
    const char *torch = wf_version_text(host->torch.version);
    return wf_format(s, "# Made by `wheelfit lock` for torch %s with %s%s%s.\n",
                     torch ? torch : "of any version", wf_stack_text(s, &host->torch.stack),
                     gpus.count ? ", on " : "", wf_targets_text(s, &gpus));
}

/* A listing chose the URL, so nothing in it may end a string or start an option. */
static const char *url_of(wf_scope *s, const wf_locked *package)
{
    wf_buffer url = {0};
    for (const char *c = package->requirement.url; *c; c++)
        wf_appendf(s, &url,
                   *c <= ' ' || *c > '~' || wf_is_one_of(*c, "\"'\\;${}#") ? "%%%02X" : "%c",
                   (unsigned char)*c);
    return wf_buffer_text(&url);
}

/* The hash goes in the URL. With --hash, pip would want one for torch and all else too. */
const char *wf_lock_requirements_text(wf_scope *s, const wf_lock *lock, const char *path)
{
    (void)path;
    wf_buffer text = {0};
    wf_append(s, &text, heading(s, &lock->host));
    WF_EACH (package, lock->packages) {
        wf_requirement pinned = package->requirement;
        pinned.specifier = NULL;
        pinned.url = wf_format(s, "%s#sha256=%s", url_of(s, package), package->sha256);
        wf_appendf(s, &text, "%s\n", wf_requirement_text(s, &pinned));
    }
    return wf_buffer_text(&text);
}

/* PEP 751. As archives, not wheels: then a file's name need not agree with its metadata. */
const char *wf_lock_pylock_text(wf_scope *s, const wf_lock *lock, const char *path)
{
    (void)path;
    wf_buffer text = {0};
    wf_append(s, &text, heading(s, &lock->host));
    wf_append(s, &text, "lock-version = \"1.0\"\ncreated-by = \"wheelfit\"\n");
    if (!lock->packages.count)
        wf_append(s, &text, "packages = []\n");
    WF_EACH (package, lock->packages)
        wf_appendf(s, &text,
                   "\n[[packages]]\nname = \"%s\"\narchive = { url = \"%s\", hashes = { "
                   "sha256 = \"%s\" } }\n",
                   package->requirement.name, url_of(s, package), package->sha256);
    return wf_buffer_text(&text);
}

const char *wf_lock_uv_text(wf_scope *s, const wf_lock *lock, const char *path)
{
    (void)path;
    wf_buffer text = {0};
    wf_append(s, &text, heading(s, &lock->host));
    wf_append(s, &text,
              "# uv uses a source only for a package that the project's dependencies "
              "name.\n[tool.uv.sources]\n");
    WF_EACH (package, lock->packages) {
        const char *local = wf_url_local_path(s, package->requirement.url);
        bool is_plain = local && !strchr(local, '\'') && !wf_has_control_character(local);
        const char *source = is_plain ? wf_format(s, "path = '%s'", local)
                                      : wf_format(s, "url = \"%s\"", url_of(s, package));
        wf_appendf(s, &text, "# uv.lock should give this file the SHA-256 %s.\n%s = { %s }\n",
                   package->sha256, package->requirement.name, source);
    }
    return wf_buffer_text(&text);
}
