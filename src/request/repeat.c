/* From what an installed package records of itself, to a request for it again. */
#include "artifact/gate.h"
#include "base/file.h"
#include "base/hash.h"
#include "builder/build.h"
#include "builder/reads.h"
#include "job/dependencies.h"
#include "net/git.h"
#include "net/url.h"
#include "request/draft.h"
#include "request/location.h"
#include "wheel/cache.h"

/* Adds the ways to install the package again to the error that has been set. */
static int advise_install(wf_scope *s, const wf_dist *dist)
{
    wf_add_hint(s, "run `wheelfit install` on its %s",
                WF_ON_WINDOWS ? "wheel's path or URL" : "source folder or its repository's URL");
    return wf_hint(s, WHEELFIT_MISFIT,
                   "if the project of that name on your indexes is the same: wheelfit install "
                   "--reinstall %s",
                   dist->name);
}

static int refuse_egg(wf_scope *s, const wf_dist *dist)
{
    wf_set_error(s, "was installed as an egg, which does not record its source");
    /* `setup.py develop` leaves the .egg-info in the project, or in its src folder. */
    wf_strings folders = WF_STRINGS(s, dist->site, wf_path_parent(s, dist->site));
    WF_EACH (folder, folders)
        if (wf_is_file(wf_path_join(s, *folder, "setup.py")))
            return wf_hint(s, WHEELFIT_MISFIT, "install it from its source: %s install -e %s",
                           WF_ON_WINDOWS ? "pip" : "wheelfit", wf_shell_quote(s, *folder));
    return advise_install(s, dist);
}

static const char *archive_hash(wf_scope *s, const cJSON *direct)
{
    const cJSON *archive = wf_json_get(direct, "archive_info");
    const char *hex = wf_json_text(wf_json_get(archive, "hashes"), "sha256");
    if (!hex)
        hex = wf_after(wf_json_text(archive, "hash"), "sha256=");
    return wf_sha256_parse(s, hex);
}

/* Turns a direct_url.json (PEP 610) into a location that `wheelfit install` takes. */
static int location_of(wf_scope *s, const char **location, const wf_dist *dist, const cJSON *direct)
{
    const cJSON *vcs = wf_json_get(direct, "vcs_info");
    const char *url = wf_json_text(direct, "url"), *commit = wf_json_text(vcs, "commit_id"),
               *inner = wf_json_text(direct, "subdirectory");
    if (!url || (vcs && (!commit || !wf_equal(wf_json_text(vcs, "vcs"), "git")))) {
        wf_set_error(s, "its direct_url.json names no folder, archive or git commit");
        return advise_install(s, dist);
    }
    if (vcs)
        *location = wf_git_location_text(s, &(wf_git_location){url, commit, inner ? inner : ""});
    else if (inner)
        *location = wf_format(s, "%s#subdirectory=%s", url, wf_url_encode(s, inner, "/"));
    else
        *location = url;
    return WHEELFIT_OK;
}

/* The wheel that the user named, if that can still be had and still fits. No index need list it. */
static const wf_candidate *named_wheel(wf_scope *s, wf_job *job, const wf_dist *dist,
                                       const wf_origin *origin)
{
    wf_candidate *file = wf_catalog_adopt(s, job->catalog, origin->url);
    wf_criteria criteria = wf_job_criteria(s, job, dist->name);
    wf_wheel wheel;
    wf_inspection inspection;
    if (!file || file->is_conda || !wf_equal(file->file.name, dist->name))
        return NULL;
    file->sha256 = origin->sha256;
    if (wf_fetch_wheel(s, &wheel, job->net, &job->store, file) != WHEELFIT_OK ||
        wf_gate_candidate(s, &inspection, &job->environment, &criteria, file, &wheel) !=
            WHEELFIT_OK)
        return NULL;
    return wf_fits(&inspection.verdict) ? file : NULL;
}

static int adopt_source(wf_scope *s, wf_root *root, wf_draft *draft, const wf_dist *dist,
                        const cJSON *direct)
{
    const char *location = NULL, *path;
    wf_candidate *file;
    WF_TRY(location_of(s, &location, dist, direct));
    path = wf_url_local_path(s, wf_json_text(direct, "url"));
    if (path && !wf_exists(path)) {
        wf_set_error(s, "was installed from %s, which is gone", path);
        return advise_install(s, dist);
    }
    WF_TRY(wf_adopt_location(s, &file, draft->job, location, dist->name));
    file->sha256 = archive_hash(s, direct);
    root->file = file;
    root->requirement.url = location;
    WF_TRY(wf_follow_source(s, draft, file, &root->requirement.extras));
    return wf_look_into(s, draft->job, draft->request, file, true,
                        wf_json_flag(wf_json_get(direct, "dir_info"), "editable"));
}

static int restore_source(wf_scope *s, wf_root *root, wf_origin *origin, wf_draft *draft,
                          const wf_dist *dist, const wf_findings *problems)
{
    const char *text = wf_dist_info(s, dist, "direct_url.json");
    const cJSON *direct = wf_json_peek_text(s, text);
    const char *url = wf_json_text(direct, "url"), *filename = url ? wf_url_filename(s, url) : "";
    if (!text)
        return WHEELFIT_OK;
    if (!wf_ends_with(filename, ".whl") && !wf_ends_with(filename, ".conda"))
        return adopt_source(s, root, draft, dist, direct);
    origin->url = url;
    origin->sha256 = origin->sha256 ? origin->sha256 : archive_hash(s, direct);
    if (WF_ALL(problem, *problems,
               problem->code == WF_CODE_DAMAGED || problem->code == WF_CODE_OVERWRITTEN))
        root->file = named_wheel(s, draft->job, dist, origin);
    return WHEELFIT_OK;
}

/* A compiler's own flags stay, since a new torch may need one that the old did not. */
static void clear_new_variables(wf_scope *s, wf_repeat *repeat, const wf_strings *withheld,
                                const cJSON *build)
{
    const wf_reads *reads = wf_reads_read(s, wf_json_get(build, "reads"));
    wf_strings implied = wf_implied_variables(s),
               recorded = WF_TEXTS(s, each, repeat->variables, wf_copy_until(s, *each, "="));
    if (!reads)
        return;
    WF_EACH (variable, wf_reads_variables(s, reads, &(wf_build_context){0})) {
        const char *name = wf_copy_until(s, *variable, "=");
        if (!wf_strings_match(&implied, name) && !wf_strings_have(&recorded, name) &&
            !wf_strings_have(withheld, name) && !wf_names_secret(s, name))
            WF_PUSH(s, &repeat->variables, name);
    }
}

/* Where a build looked for things says nothing of what it was to make. */
static bool is_place(const char *variable)
{
    return wf_matches_any(variable, (const char *[]){"*PATH", "*_HOME", "*_ROOT", "*_DIR", NULL});
}

/* A secret was never written down, so it must be set again. */
static int restore_variables(wf_scope *s, wf_repeat *repeat, const wf_dist *dist,
                             const cJSON *build)
{
    wf_strings withheld = {0};
    WF_TRY(wf_json_read_texts(s, &repeat->variables, build, "variables"));
    WF_TRY(wf_json_read_texts(s, &withheld, build, "withheld_variables"));
    repeat->must_compile |=
        WF_ANY(each, repeat->variables, !is_place(wf_copy_until(s, *each, "="))) ||
        WF_ANY(name, withheld, !is_place(*name) && !wf_names_secret(s, *name));
    clear_new_variables(s, repeat, &withheld, build);
    WF_EACH (name, withheld) {
        if (getenv(*name))
            continue;
        /* A login gives a build access, and a build that needs it will fail without it. */
        if (wf_names_secret(s, *name)) {
            wf_warn(s, "%s was built with %s set, which is a secret and is not set now", dist->name,
                    *name);
            continue;
        }
        wf_set_error(s, "was built with a value of %s that may be a secret, and was not recorded",
                     *name);
        return wf_hint(s, WHEELFIT_MISFIT, "set %s again, or set it to nothing", *name);
    }
    return WHEELFIT_OK;
}

/* A build for several GPUs keeps them all, unless this command names others or sees another. */
static void restore_gpus(wf_scope *s, wf_repeat *repeat, const wf_job *job,
                         const wf_build_record *record)
{
    wf_targets built = {0}, own = wf_host_targets(s, &job->host);
    wf_gpus_parse(s, &built, wf_join(s, &record->gpus, ","));
    wf_strings names = wf_targets_names(s, &built);
    if (job->options.gpu || job->options.host ||
        !WF_ALL(gpu, own, wf_strings_have(&names, gpu->name)))
        return;
    WF_EACH (target, built)
        WF_PUSH(s, &repeat->gpus, (wf_gpu){.target = *target});
}

static int restore_build(wf_scope *s, wf_root *root, wf_repeat *repeat, wf_job *job,
                         const wf_dist *dist, const cJSON *receipt)
{
    const cJSON *build = wf_json_get(receipt, "build");
    const wf_listing_address *recipe = wf_listing_address_read(s, wf_json_get(build, "recipe"));
    wf_strings withheld = {0};
    wf_build_record record;
    /* A damaged build record is no error here, since it is only a reason to replace the package. */
    wf_build_record_parse(s, &record, wf_dist_info(s, dist, WF_BUILD_RECORD));
    repeat->was_built = wf_json_flag(receipt, "built");
    root->variant = job->options.variant ? NULL : wf_json_text(receipt, "variant");
    /* A record without "build" has the variant only here. */
    if (!build && !job->options.variant && !root->variant)
        root->variant = record.variant;
    if (!root->without.count && !job->options.keep.count && !job->model)
        root->without = record.without;
    if (record.gpus.count && repeat->was_built)
        restore_gpus(s, repeat, job, &record);
    WF_TRY(wf_json_read_texts(s, &root->settings, build, "settings"));
    WF_TRY(wf_json_read_texts(s, &repeat->tools, build, "tools"));
    WF_TRY(wf_json_read_texts(s, &repeat->ignored_pins, build, "ignored_pins"));
    WF_TRY(wf_json_read_texts(s, &withheld, build, "withheld_settings"));
    if (withheld.count) {
        wf_set_error(s, "was built with a setting, %s, that may be a secret and was not recorded",
                     withheld.items[0]);
        return wf_hint(s, WHEELFIT_MISFIT, "install it again: wheelfit install %s -C %s=VALUE",
                       wf_shell_quote(s, root->file ? root->file->url : dist->name),
                       withheld.items[0]);
    }
    repeat->must_compile = wf_json_flag(build, "always") || root->settings.count;
    if (recipe && wf_catalog_restore_recipe(s, job->catalog, dist->name, recipe) != WHEELFIT_OK) {
        wf_set_message(s, "the recipe that it was built by cannot be read: %s",
                       wf_error_message(s));
        return wf_hint(s, WHEELFIT_MISFIT, "name an index that has its recipe with --index");
    }
    return restore_variables(s, repeat, dist, build);
}

/*
 * A named source has one version, and a requirement that it broke before must not stop its repair.
 */
static void add_dependents(wf_scope *s, wf_repeat *repeat, const wf_job *job, const wf_root *root)
{
    WF_EACH (edge, wf_graph_of(s, &job->environment, &job->policy, &job->environment.dists).edges)
        if (wf_equal(edge->requirement.name, root->requirement.name) &&
            wf_is_bounded(&edge->requirement) && (edge->is_met || !root->file))
            WF_PUSH(s, &repeat->required_by,
                    (wf_installed_requirement){edge->from->name, edge->requirement});
}

static int request_again(wf_scope *s, wf_draft *draft, const wf_dist *dist,
                         const wf_findings *problems, bool is_dependency)
{
    wf_job *job = draft->job;
    const cJSON *receipt = wf_dist_receipt(s, dist), *source = wf_json_get(receipt, "source");
    const char *wheel = wf_sha256_parse(s, wf_json_text(receipt, "sha256"));
    wf_repeat *repeat = WF_NEW(s, wf_repeat);
    wf_root root = {.requirement.name = dist->name,
                    .without = job->options.without,
                    .is_dependency = is_dependency,
                    .repeat = repeat};
    if (wf_dist_is_egg(dist))
        return refuse_egg(s, dist);
    /* Through a hard link the damage is the cache's too, and its stamps may not show it. */
    if (wheel && wf_findings_have(problems, WF_CODE_DAMAGED))
        wf_distrust_wheel(s, &job->store, wheel);
    repeat->origin = (wf_origin){dist->version, wf_json_text(source, "url"),
                                 wf_sha256_parse(s, wf_json_text(source, "sha256")),
                                 wf_listing_address_read(s, wf_json_get(source, "listed_at"))};
    WF_TRY(restore_source(s, &root, &repeat->origin, draft, dist, problems));
    WF_TRY(restore_build(s, &root, repeat, job, dist, receipt));
    add_dependents(s, repeat, job, &root);
    WF_PUSH(s, &draft->request->roots, root);
    return WHEELFIT_OK;
}

int wf_request_again(wf_scope *s, wf_draft *draft, const wf_dist *dist, const wf_findings *problems,
                     bool is_dependency)
{
    int status = wf_about(s, dist->name, request_again(s, draft, dist, problems, is_dependency));
    if (status == WHEELFIT_MISFIT)
        wf_set_problem(s, wf_code_name(WF_CODE_NO_SOURCE));
    return wf_concerning(s, dist->name, status);
}
