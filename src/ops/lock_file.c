#include "ops/lock_file.h"

#include "base/hash.h"
#include "base/path.h"
#include "fit/fields.h"
#include "host/profile.h"
#include "net/url.h"
#include "ops/request.h"

/* So that a folder with a lock and its wheels can be moved. */
static const char *url_from(wf_scope *s, const char *lock, const char *url)
{
    wf_skip(&url, wf_format(s, "%s/", wf_url_from_location(s, wf_path_parent(s, lock))));
    return url;
}

static void write_package(wf_json object, const wf_choice *choice, const char *path)
{
    wf_json_add_text(object, "name", choice->requirement.name);
    wf_json_add_known(object, "version", wf_version_text(choice->version));
    wf_json_add_text(object, "url", url_from(object.scope, path, choice->file->url));
    wf_json_add_known(object, "sha256", choice->file->sha256);
    wf_json_add_bool(object, "requested", choice->is_requested);
    wf_json_add_texts(object, "extras", &choice->requirement.extras);
    if (choice->action == WF_WHEEL) {
        wf_needs_write(wf_json_add_object(object, "needs"), &choice->reading.needs);
        return;
    }
    wf_json_add_texts(object, "without", &choice->without);
    wf_json_add_known(object, "variant",
                      choice->reading.variant ? choice->reading.variant->name : NULL);
}

const char *wf_lock_text(wf_scope *s, const wf_choices *choices, const wf_host *host,
                         const char *path)
{
    wf_json lock = wf_json_new_document(s);
    wf_profile_write_portable(wf_json_add_object(lock, "host"), host);
    wf_json packages = wf_json_add_array(lock, "locked");
    WF_EACH (choice, *choices)
        write_package(wf_json_add_object(packages, NULL), *choice, path);
    return wf_format(s, "%s\n", wf_trim(s, wf_json_print(lock)));
}

static int read_package(wf_scope *s, wf_choices *choices, const wf_job *job, const char *base,
                        const cJSON *object)
{
    wf_requirement requirement = {0};
    const char *link, *sha256 = NULL, *variant = NULL;
    const cJSON *stated;
    wf_choice *choice;
    wf_needs needs;
    WF_TRY(wf_json_need_text(s, &requirement.name, object, "name"));
    WF_TRY(wf_json_need_text(s, &link, object, "url"));
    WF_TRY(wf_json_read_text(s, &sha256, object, "sha256"));
    WF_TRY(wf_json_read_texts(s, &requirement.extras, object, "extras"));
    WF_TRY(wf_json_read_object(s, &stated, object, "needs"));
    WF_TRY(wf_needs_read(s, &needs, stated));
    bool is_repository = wf_starts_with(link, "git+");
    requirement.url = is_repository ? link : wf_url_resolve(s, base, link);
    if (!requirement.url || (!is_repository && !wf_sha256_parse(s, sha256)))
        return wf_fail(s, WHEELFIT_USAGE,
                       "%s needs a \"url\" and a \"sha256\" of 64 hexadecimal digits",
                       requirement.name);

    WF_TRY(wf_requests_add(s, &choice, choices, job, &requirement, NULL));
    choice->direct->sha256 = wf_sha256_parse(s, sha256);
    wf_needs_overlay(&choice->direct->needs, &needs);
    WF_TRY(wf_read_version(s, &choice->direct->file.version, object, "version"));
    /* Nothing was built to make the lock, so such a repository's name may have been a guess. */
    if (is_repository && !choice->direct->file.version)
        choice->requirement.url = choice->demands.items[0].requirement.url = NULL;
    WF_TRY(wf_json_read_text(s, &variant, object, "variant"));
    wf_role_keep_variant(s, &choice->role, variant);
    choice->unwanted = (wf_strings){0};
    WF_TRY(wf_json_read_texts(s, &choice->unwanted, object, "without"));
    choice->is_requested = true;
    return wf_json_read_bool(s, &choice->is_requested, object, "requested");
}

typedef struct {
    const char *subject, *value;
    wf_code code;
    bool is_decisive; /* the others matter only if a file then does not fit */
} trait;

enum { TRAITS = 8 };

static void list_traits(wf_scope *s, trait traits[TRAITS], const wf_host *host)
{
    static const char *const abis[] = {[WF_NO] = "the old", [WF_YES] = "the C++11"};
    const wf_torch *torch = &host->torch;
    wf_targets gpus = wf_host_targets(s, host);
    const char *series = !torch->version ? NULL
                         : wf_version_is_prerelease(torch->version)
                             ? torch->version->text
                             : wf_version_minor_text(s, torch->version);
    const trait all[TRAITS] = {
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
    memcpy(traits, all, sizeof all);
}

static int compare_hosts(wf_scope *s, const wf_host *locked, const wf_job *job)
{
    trait theirs[TRAITS], ours[TRAITS];
    wf_strings differences = {0};
    bool is_refused = false;
    list_traits(s, theirs, locked);
    list_traits(s, ours, &job->host);
    for (size_t i = 0; i < TRAITS; i++) {
        if (!theirs[i].value || !ours[i].value || wf_equal(theirs[i].value, ours[i].value))
            continue;
        WF_PUSH(s, &differences,
                wf_format(s, "it is for %s%s, this host has %s", theirs[i].subject, theirs[i].value,
                          ours[i].value));
        is_refused |= theirs[i].is_decisive && !(job->allowed & 1u << theirs[i].code);
    }
    if (is_refused)
        return wf_fail(s, WHEELFIT_MISFIT,
                       "the lock is for another host:\n  %s\nhint: make one for this host with "
                       "`wheelfit lock`",
                       wf_join(s, &differences, "\n  "));
    if (differences.count)
        wf_warn(s, "the lock's host differs: %s", wf_join(s, &differences, "; "));
    return WHEELFIT_OK;
}

static int read_lock(wf_scope *s, wf_host *host, wf_choices *choices, const wf_job *job,
                     const cJSON *lock, const char *path)
{
    const cJSON *profile, *packages;
    WF_TRY(wf_json_read_object(s, &profile, lock, "host"));
    WF_TRY(wf_json_read_objects(s, &packages, lock, "locked"));
    if (!profile || !packages)
        return wf_fail(s, WHEELFIT_USAGE, "it is not a lock; `wheelfit lock` makes one");
    WF_TRY(wf_about(s, "host", wf_profile_read(s, host, profile)));
    WF_JSON_EACH (package, packages)
        WF_TRY(read_package(s, choices, job, wf_url_from_location(s, path), package));
    return WHEELFIT_OK;
}

int wf_lock_read(wf_scope *s, wf_choices *choices, wf_job *job, const char *path)
{
    const cJSON *lock;
    wf_host host = {0};
    if (wf_json_load(s, &lock, path) != WHEELFIT_OK)
        return wf_fail(
            s, WHEELFIT_USAGE, "%s%s", wf_error_message(s),
            wf_ends_with(path, ".toml") || wf_ends_with(path, ".txt")
                ? "\nhint: --locked reads `--format wheelfit`; the other formats are for pip and uv"
                : "");
    WF_TRY(wf_about(s, path, read_lock(s, &host, choices, job, lock, path)));
    /* An image is built with no GPU, for the ones that the lock names. */
    if (!job->host.gpus.count && host.gpus.count) {
        job->host.gpus = host.gpus;
        job->host.gpu_source = "the lock";
    }
    return compare_hosts(s, &host, job);
}
