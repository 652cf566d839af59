#include "lock/lock.h"

#include "base/hash.h"
#include "base/path.h"
#include "host/profile.h"
#include "net/url.h"

/* A URL below the lock's folder becomes relative, so that the two can be moved together. */
static const char *url_from(wf_scope *s, const char *lock, const char *url)
{
    wf_skip(&url, wf_format(s, "%s/", wf_url_from_location(s, wf_path_parent(s, lock))));
    return url;
}

static bool is_named_apart(wf_scope *s, const wf_locked *package)
{
    const char *url = package->requirement.url;
    return package->filename && !wf_starts_with(url, "git+") &&
           !wf_equal(package->filename, wf_url_filename(s, url));
}

static void write_package(wf_json object, const wf_locked *package, const char *path)
{
    wf_json_add_text(object, "name", package->requirement.name);
    wf_json_add_known(object, "version", wf_version_text(package->version));
    wf_json_add_text(object, "url", url_from(object.scope, path, package->requirement.url));
    wf_json_add_known(object, "sha256", package->sha256);
    if (is_named_apart(object.scope, package))
        wf_json_add_text(object, "filename", package->filename);
    wf_json_add_known(object, "subdirectory", package->subdirectory);
    wf_json_add_bool(object, "requested", package->is_requested);
    wf_json_add_texts(object, "extras", &package->requirement.extras);
    if (!package->is_source) {
        wf_needs_write(wf_json_add_object(object, "needs"), &package->needs);
        return;
    }
    wf_json_add_texts(object, "without", &package->without);
    wf_json_add_known(object, "variant", package->variant);
}

const char *wf_lock_text(wf_scope *s, const wf_lock *lock, const char *path)
{
    wf_json document = wf_json_new_document(s);
    wf_profile_write_portable(wf_json_add_object(document, "host"), &lock->host);
    wf_json packages = wf_json_add_array(document, "locked");
    WF_EACH (package, lock->packages)
        write_package(wf_json_add_object(packages, NULL), package, path);
    return wf_format(s, "%s\n", wf_trim(s, wf_json_print(document)));
}

/* Adds that member, if there is one, to the URL's fragment. */
static int read_into_fragment(wf_scope *s, const char **url, const cJSON *object, const char *key)
{
    const char *value = NULL;
    WF_TRY(wf_json_read_text(s, &value, object, key));
    if (value)
        *url = wf_url_with_field(s, *url, key, wf_url_encode(s, value, "/+"));
    return WHEELFIT_OK;
}

static int read_package(wf_scope *s, wf_locked *package, const char *base, const cJSON *object)
{
    wf_requirement *requirement = &package->requirement;
    const char *link, *sha256 = NULL;
    const cJSON *needs;
    *package = (wf_locked){.is_requested = true};
    WF_TRY(wf_json_need_text(s, &requirement->name, object, "name"));
    WF_TRY(wf_json_need_text(s, &link, object, "url"));
    WF_TRY(wf_json_read_text(s, &sha256, object, "sha256"));
    WF_TRY(wf_json_read_texts(s, &requirement->extras, object, "extras"));
    WF_TRY(wf_json_read_object(s, &needs, object, "needs"));
    WF_TRY(wf_needs_read(s, &package->needs, needs));
    bool is_repository = wf_starts_with(link, "git+");
    requirement->url = is_repository ? link : wf_url_resolve(s, base, link);
    package->sha256 = wf_sha256_parse(s, sha256);
    if (!requirement->url || (!is_repository && !package->sha256))
        return wf_fail(s, WHEELFIT_USAGE,
                       "%s needs a \"url\" and a \"sha256\" of 64 hexadecimal digits",
                       requirement->name);
    WF_TRY(read_into_fragment(s, &requirement->url, object, "filename"));
    WF_TRY(read_into_fragment(s, &requirement->url, object, "subdirectory"));
    WF_TRY(wf_read_version(s, &package->version, object, "version"));
    WF_TRY(wf_json_read_text(s, &package->variant, object, "variant"));
    WF_TRY(wf_json_read_texts(s, &package->without, object, "without"));
    return wf_json_read_bool(s, &package->is_requested, object, "requested");
}

typedef struct {
    const char *subject, *value;
    wf_code code;
    bool is_decisive; /* the others matter only if a file then does not fit */
} host_property;

enum { PROPERTIES = 8 };

static void list_properties(wf_scope *s, host_property properties[PROPERTIES], const wf_host *host)
{
    static const char *const abis[] = {[WF_NO] = "the old", [WF_YES] = "the C++11"};
    const wf_torch *torch = &host->torch;
    wf_targets gpus = wf_host_targets(s, host);
    const char *series = wf_version_text(torch->version);
    if (series && !wf_version_is_prerelease(torch->version))
        series = wf_version_minor_text(s, torch->version);
    const host_property all[PROPERTIES] = {
        {"", host->os && host->arch ? wf_format(s, "%s on %s", host->os, host->arch) : NULL,
         WF_CODE_PLATFORM, true},
        {"Python ", host->python.abi, WF_CODE_PYTHON, true},
        {"torch ", series, WF_CODE_TORCH, true},
        {"", torch->cxx11_abi ? wf_format(s, "%s ABI", abis[torch->cxx11_abi]) : NULL,
         WF_CODE_TORCH_ABI, true},
        {"a torch for ", torch->stack.kind ? wf_stack_text(s, &torch->stack) : NULL, WF_CODE_CUDA,
         false},
        {"glibc ", wf_version_text(host->libc_version), WF_CODE_GLIBC, false},
        {"a driver for CUDA ", wf_version_text(host->driver.cuda), WF_CODE_DRIVER, false},
        {"", gpus.count ? wf_targets_text(s, &gpus) : NULL, WF_CODE_GPU, false},
    };
    memcpy(properties, all, sizeof all);
}

int wf_lock_check_host(wf_scope *s, const wf_lock *lock, const wf_host *host, wf_code_set allowed)
{
    host_property theirs[PROPERTIES], ours[PROPERTIES];
    wf_strings differences = {0};
    bool is_refused = false;
    list_properties(s, theirs, &lock->host);
    list_properties(s, ours, host);
    for (size_t i = 0; i < PROPERTIES; i++) {
        if (!theirs[i].value || !ours[i].value || wf_equal(theirs[i].value, ours[i].value))
            continue;
        WF_PUSHF(s, &differences, "it is for %s%s, this host has %s", theirs[i].subject,
                 theirs[i].value, ours[i].value);
        is_refused |= theirs[i].is_decisive && !(allowed & 1u << theirs[i].code);
    }
    if (is_refused) {
        wf_set_error(s, "the lock is for another host:\n  %s", wf_join(s, &differences, "\n  "));
        return wf_hint(s, WHEELFIT_MISFIT, "make one for this host with `wheelfit lock`");
    }
    if (differences.count)
        wf_warn(s, "the lock's host differs: %s", wf_join(s, &differences, "; "));
    return WHEELFIT_OK;
}

static int read_lock(wf_scope *s, wf_lock *lock, const cJSON *document, const char *path)
{
    const cJSON *profile, *packages;
    WF_TRY(wf_json_read_object(s, &profile, document, "host"));
    WF_TRY(wf_json_read_objects(s, &packages, document, "locked"));
    if (!profile || !packages)
        return wf_fail(s, WHEELFIT_USAGE, "it is not a lock; `wheelfit lock` makes one");
    WF_TRY(wf_about(s, "host", wf_profile_read(s, &lock->host, profile)));
    WF_JSON_EACH (object, packages) {
        wf_locked package;
        WF_TRY(read_package(s, &package, wf_url_from_location(s, path), object));
        WF_PUSH(s, &lock->packages, package);
    }
    return WHEELFIT_OK;
}

int wf_lock_read(wf_scope *s, wf_lock *lock, const char *path)
{
    const cJSON *document;
    *lock = (wf_lock){0};
    if (wf_json_load(s, &document, path) == WHEELFIT_OK)
        return wf_about(s, path, read_lock(s, lock, document, path));
    if (wf_ends_with(path, ".toml") || wf_ends_with(path, ".txt"))
        wf_add_hint(s, "--locked reads `--format wheelfit`; the other formats are for pip and uv");
    return WHEELFIT_USAGE;
}

/* The rest of this file writes a lock in the forms that other tools read. */

static wf_buffer heading(wf_scope *s, const wf_host *host)
{
    wf_targets gpus = wf_host_targets(s, host);
    wf_buffer text = {0};
    wf_appendf(s, &text, "# Made by `wheelfit lock` for torch %s with %s%s%s.\n",
               wf_either(wf_version_text(host->torch.version), "of any version"),
               wf_stack_text(s, &host->torch.stack), gpus.count ? ", on " : "",
               wf_targets_text(s, &gpus));
    return text;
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
    wf_buffer text = heading(s, &lock->host);
    WF_EACH (package, lock->packages) {
        wf_requirement pinned = package->requirement;
        pinned.specifier = NULL;
        pinned.url = wf_format(s, "%s#sha256=%s", url_of(s, package), package->sha256);
        wf_appendf(s, &text, "%s\n", wf_requirement_text(s, &pinned));
    }
    return wf_buffer_text(&text);
}

/* Files are written as PEP 751's archives, whose names need not agree with their metadata. */
const char *wf_lock_pylock_text(wf_scope *s, const wf_lock *lock, const char *path)
{
    (void)path;
    wf_buffer text = heading(s, &lock->host);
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
    wf_buffer text = heading(s, &lock->host);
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
