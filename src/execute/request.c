/* From what the user typed, or a lock holds, to a request. */
#include "base/file.h"
#include "base/path.h"
#include "execute/inputs.h"
#include "execute/learn.h"
#include "lock/lock.h"
#include "net/git.h"
#include "net/url.h"
#include "pep/metadata.h"

/* A checkout's folder is often named otherwise than its package. */
static const char *name_of_folder(wf_scope *s, const wf_job *job, const char *folder)
{
    const char *name =
        wf_metadata_get(s, wf_file_peek(s, wf_path_join(s, folder, "PKG-INFO")), "Name");
    if (name)
        return name;
    WF_EACH (known, *wf_catalog_names(job->catalog)) {
        const char *module = wf_replace(s, *known, "-", "_");
        if (wf_is_file(wf_format(s, "%s/%s/__init__.py", folder, module)))
            return *known;
    }
    return wf_path_name(folder);
}

/* A subdirectory is another project than the one at the top, whose recipe would mislead it. */
static const char *name_of_repository(wf_scope *s, const wf_job *job, const char *url)
{
    const char *egg = wf_after(wf_after(url, "#"), "egg=");
    if (egg)
        return wf_copy_until(s, egg, "&[");
    wf_git_location location = wf_git_location_parse(s, url);
    wf_strings path = wf_split(s, location.url, "/"),
               inner = wf_split(s, location.subdirectory, "/.");
    const char *name = path.count ? wf_copy_until(s, path.items[path.count - 1], ".") : "";
    if (inner.count)
        return wf_format(s, "%s-%s", name, wf_join(s, &inner, "-"));
    WF_EACH (known, *wf_catalog_names(job->catalog)) {
        const wf_recipe *recipe = wf_catalog_recipe(job->catalog, *known);
        if (recipe && wf_equal(wf_lower(s, name), recipe->repository))
            return *known;
    }
    return name;
}

static wf_candidate *adopt_tree(wf_scope *s, const wf_job *job, const char *url, const char *name)
{
    const char *folder = wf_url_local_path(s, url);
    if (!name)
        name = folder ? name_of_folder(s, job, folder) : name_of_repository(s, job, url);
    wf_candidate *file = WF_NEW(s, wf_candidate);
    /* The user of an ssh address is no secret, and git needs it. */
    file->url = wf_starts_with(url, "git+http")
                    ? wf_format(s, "git+%s", wf_net_adopt(job->net, url + strlen("git+")))
                    : url;
    file->filename = folder ? folder : file->url;
    file->is_folder = folder;
    file->is_commit = !folder && wf_git_is_commit(wf_git_location_parse(s, url).revision);
    file->file.name = wf_name_is_valid(name) ? wf_name_normalize(s, name) : "project";
    return file;
}

/* `name` may be NULL. */
static int adopt(wf_scope *s, wf_candidate **file, const wf_job *job, const char *location,
                 const char *name)
{
    const char *url = wf_url_from_location(s, location), *path = wf_url_local_path(s, url);
    if (path && !wf_exists(path))
        return wf_fail(s, WHEELFIT_USAGE, "there is no file or folder %s", path);
    *file = wf_source_kind_of(s, url) == WF_SDIST ? wf_catalog_adopt(s, job->catalog, url)
                                                  : adopt_tree(s, job, url, name);
    if (!*file)
        return wf_fail(s, WHEELFIT_USAGE, "`%s` is not named as a wheel or an sdist is",
                       wf_url_filename(s, url));
    if (name && !wf_equal(name, (*file)->file.name))
        return wf_fail(s, WHEELFIT_USAGE, "%s is not a file of %s", (*file)->filename, name);
    return WHEELFIT_OK;
}

int wf_learn_location(wf_scope *s, const void **answer, wf_planner *planner,
                      const wf_question *question)
{
    wf_candidate *file;
    WF_TRY(adopt(s, &file, planner->job, wf_copy(s, question->requirements.items->url),
                 question->name));
    *answer = file;
    return WHEELFIT_OK;
}

static int add_root(wf_scope *s, wf_planner *planner, wf_root root)
{
    if (!wf_environment_holds(&planner->job->environment, root.requirement.name)) {
        WF_PUSH(s, &planner->request.roots, root);
        return WHEELFIT_OK;
    }
    wf_set_error(s, "wheelfit never installs or changes %s", root.requirement.name);
    return wf_hint(s, WHEELFIT_USAGE, "install it with pip or uv first");
}

/* As in pip, a bare word is a name even if a folder has it too. */
static bool is_location(wf_scope *s, const char *text)
{
    const char *start = wf_copy_until(s, text, "@;<>=");
    return wf_is_url(text) || *text == '.' || strchr(start, '/') || wf_ends_with(start, ".whl") ||
           wf_ends_with(start, ".tar.gz") || wf_ends_with(start, ".zip");
}

/* "./folder[extra]" and "file.whl[extra]" too. */
static int parse_location(wf_scope *s, wf_root *root, const wf_job *job, const char *text)
{
    wf_candidate *file;
    const char *bracket = wf_ends_with(text, "]") && !wf_exists(text) ? strrchr(text, '[') : NULL;
    if (bracket) {
        WF_TRY(wf_requirement_parse(s, &root->requirement, wf_format(s, "project%s", bracket)));
        text = wf_copy_bytes(s, text, (size_t)(bracket - text));
    }
    WF_TRY(adopt(s, &file, job, text, NULL));
    root->requirement.name = file->file.name;
    root->file = file;
    return WHEELFIT_OK;
}

static int take(wf_scope *s, wf_planner *planner, wf_root root, const wf_input *input)
{
    const wf_job *job = planner->job;
    const wf_requirement *requirement = &root.requirement;
    bool applies = true;
    wf_candidate *file;
    if (planner->request.is_hashed && !input->hashes.count)
        return wf_fail(s, WHEELFIT_USAGE,
                       "%s needs a --hash=sha256:..., since other lines have one",
                       requirement->name);
    if (requirement->marker)
        WF_TRY(wf_marker_evaluate(s, &applies, requirement->marker, &job->host.python.markers));
    if (!applies) {
        wf_note(s, "Ignoring %s: its marker does not match this environment", input->subject);
        return WHEELFIT_OK;
    }
    if (requirement->url) {
        WF_TRY(adopt(s, &file, job, requirement->url, requirement->name));
        root.file = file;
    }
    return add_root(s, planner, root);
}

/* A file's lines are ours only if they name a package that pip cannot be left to find. */
static int assign(wf_scope *s, wf_planner *planner, const wf_input *input)
{
    const wf_job *job = planner->job;
    wf_plan_request *request = &planner->request;
    wf_root root = {.hashes = input->hashes, .without = request->without};
    if (is_location(s, input->subject)) {
        int status = parse_location(s, &root, job, input->subject);
        /* pip may know what to make of it. */
        WF_TRY(input->line ? WHEELFIT_OK : status);
    } else if (*input->subject || !input->line) {
        WF_TRY(wf_requirement_parse(s, &root.requirement, input->subject));
    }
    if (!input->line)
        return take(s, planner, root, input);

    const char *name = root.requirement.name;
    const wf_recipe *recipe = name ? wf_catalog_recipe(job->catalog, name) : NULL;
    /* Dependencies must not undo what the file's own lines say. */
    if (name && !root.file)
        WF_TRY(wf_requirements_select(
            s, &request->constraints,
            &(wf_strings){.items = (const char **)&input->subject, .count = 1},
            &job->host.python.markers, NULL));
    if (job->host.torch.installed == WF_NO &&
        (wf_equal(name, "torch") || (recipe && recipe->pins_torch)))
        WF_PUSH(s, &request->torch_lines, input->line);
    if (name && wf_strings_have(wf_catalog_names(job->catalog), name) &&
        !wf_environment_holds(&job->environment, name))
        return take(s, planner, root, input);
    WF_PUSH(s, &request->lines, input->line);
    return WHEELFIT_OK;
}

static int add_locked(wf_scope *s, wf_planner *planner, const wf_locked *package)
{
    wf_root root = {package->requirement, .variant = package->variant, .without = package->without,
                    .is_dependency = !package->is_requested};
    wf_candidate *file;
    WF_TRY(adopt(s, &file, planner->job, root.requirement.url, root.requirement.name));
    root.file = file;
    file->sha256 = package->sha256;
    wf_needs_overlay(&file->needs, &package->needs);
    if (package->version)
        file->file.version = package->version;
    /* Nothing was built to make the lock, so such a repository's name may have been a guess. */
    if (!file->file.version)
        root.requirement.url = NULL;
    return add_root(s, planner, root);
}

static int read_lock(wf_scope *s, wf_planner *planner, const char *path)
{
    wf_host *host = &planner->job->host;
    wf_lock lock;
    WF_TRY(wf_lock_read(s, &lock, path));
    WF_EACH (package, lock.packages)
        WF_TRY(wf_about(s, path, add_locked(s, planner, package)));
    /* An image is built with no GPU, for the ones that the lock names. */
    if (!host->gpus.count && lock.host.gpus.count) {
        host->gpus = lock.host.gpus;
        host->gpu_source = "the lock";
    }
    return wf_lock_check_host(s, &lock, host, planner->request.allowed);
}

/* A slip in --without or --variant must not pass for something that was granted. */
static int check_offered(wf_scope *s, const wf_plan_request *request, const wf_catalog *catalog)
{
    wf_strings features = {0}, variants = {0};
    WF_EACH (root, request->roots) {
        const wf_recipe *recipe = wf_catalog_recipe(catalog, root->requirement.name);
        if (recipe)
            wf_recipe_list_offers(s, &variants, &features, recipe);
    }
    WF_EACH (name, request->without)
        if (!wf_strings_have(&features, *name))
            return wf_fail(s, WHEELFIT_USAGE,
                           "--without: `%s` is not a feature; the recipe offers %s", *name,
                           features.count ? wf_join(s, &features, ", ") : "none");
    if (request->variant && !wf_strings_have(&variants, request->variant))
        return wf_fail(s, WHEELFIT_USAGE, "--variant: there is no `%s`; the recipe offers %s",
                       request->variant, variants.count ? wf_join(s, &variants, ", ") : "none");
    return WHEELFIT_OK;
}

wf_planner wf_planner_new(wf_job *job)
{
    const wf_options *options = &job->options;
    return (wf_planner){job, .request = {
                                 .host = &job->host,
                                 .build = options->build,
                                 .allowed = job->allowed,
                                 .variant = options->variant,
                                 .without = options->without,
                                 .upgrade = options->upgrade,
                                 .reinstall = options->reinstall,
                                 .no_deps = options->no_deps,
                                 .require_hashes = options->require_hashes,
                                 .no_default_index = options->no_default_index,
                                 .is_locked = options->locked,
                             }};
}

int wf_planner_open(wf_scope *s, wf_planner *planner, const wf_call *call, wf_probe_settings how)
{
    wf_inputs inputs;
    wf_job *job;
    WF_TRY(wf_inputs_read(s, &inputs, call));
    wf_call with_files = *call;
    with_files.options = &inputs.options;
    WF_TRY(wf_job_open(s, &job, &with_files, how));
    *planner = wf_planner_new(job);
    wf_plan_request *request = &planner->request;
    request->is_hashed = job->pip.adds_nothing = inputs.are_hashed;
    WF_TRY(wf_requirements_select(s, &request->constraints, &inputs.constraints,
                                  &job->host.python.markers, NULL));
    if (request->is_locked)
        WF_TRY(read_lock(s, planner, job->options.locked));
    WF_EACH (input, inputs.all) {
        int status = assign(s, planner, input);
        WF_TRY(input->place ? wf_about(s, input->place, status) : status);
    }
    job->pip.constraints = request->constraints;
    if (!request->roots.count && request->lines.count)
        wf_note(s, "None of the requirements is a torch extension that wheelfit knows");
    return check_offered(s, request, job->catalog);
}
