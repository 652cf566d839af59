/* From what the user typed, or a lock holds, to a request. */
#include "base/file.h"
#include "base/path.h"
#include "execute/inputs.h"
#include "execute/learn.h"
#include "fit/judge.h"
#include "lock/lock.h"
#include "net/url.h"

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
static bool is_location(wf_scope *s, const wf_input *input)
{
    const char *text = input->subject, *start = wf_copy_until(s, text, "@;<>=");
    return wf_is_url(text) || *text == '.' || strchr(start, '/') || wf_ends_with(start, ".whl") ||
           wf_is_archive_name(s, start) || (input->is_editable && !strchr(text, '@'));
}

/* "./folder[extra] ; marker" too. The requirement gets no name yet. */
static int parse_location(wf_scope *s, wf_requirement *requirement, const char *text)
{
    const char *marker = wf_exists(text) ? NULL : strstr(text, "; ");
    text = marker ? wf_trim(s, wf_copy_bytes(s, text, (size_t)(marker - text))) : text;
    const char *bracket = wf_ends_with(text, "]") && !wf_exists(text) ? strrchr(text, '[') : NULL;
    WF_TRY(wf_requirement_parse(
        s, requirement, wf_format(s, "project%s%s", bracket ? bracket : "", marker ? marker : "")));
    requirement->name = NULL;
    requirement->url = bracket ? wf_copy_bytes(s, text, (size_t)(bracket - text)) : text;
    return WHEELFIT_OK;
}

/* Gives the root its file, if it or a project says where that is. */
static int locate(wf_scope *s, wf_candidate **file, wf_root *root, const wf_planner *planner)
{
    wf_requirement *requirement = &root->requirement;
    const wf_requirement *located =
        requirement->url ? NULL
                         : wf_requirements_find(&planner->request.locations, requirement->name);
    *file = NULL;
    requirement->url = located ? located->url : requirement->url;
    if (!requirement->url)
        return WHEELFIT_OK;
    WF_TRY(wf_adopt_location(s, file, planner->job, requirement->url, requirement->name));
    root->file = *file;
    if (!requirement->name)
        *requirement = (wf_requirement){(*file)->file.name, .extras = requirement->extras};
    return WHEELFIT_OK;
}

/* Of the lines, ours are the sources, and the packages that are known or seen to be extensions. */
static bool is_ours(wf_scope *s, const wf_planner *planner, const wf_root *root)
{
    const wf_job *job = planner->job;
    const char *name = root->requirement.name;
    const wf_dist *dist = wf_dists_find(&job->environment.dists, name);
    bool is_extension = false;
    if (wf_strings_have(wf_catalog_names(job->catalog), name))
        return true;
    if (planner->request.others != WF_OTHERS_TO_PIP)
        return false;
    if ((root->file && !root->file->file.is_wheel) ||
        (dist && wf_exists(wf_path_join(s, dist->info, WF_RECEIPT))))
        return true;
    return root->file && (!planner->only_lists || root->file->needs.torch) &&
           wf_wheel_is_extension(s, &is_extension, job, root->file) == WHEELFIT_OK && is_extension;
}

static int take(wf_scope *s, wf_planner *planner, wf_root root, wf_candidate *file,
                const wf_input *input)
{
    if (planner->request.is_hashed && !input->hashes.count)
        return wf_fail(s, WHEELFIT_USAGE,
                       "%s needs a --hash=sha256:..., since other lines have one",
                       root.requirement.name);
    if (file) {
        bool is_editable = input->is_editable ||
                           wf_strings_have(&planner->inputs.editable_urls, root.requirement.url);
        WF_TRY(wf_look_into(s, planner, file, root.requirement.url,
                            is_editable && planner->request.others == WF_OTHERS_TO_PIP));
        root.requirement.name = file->file.name;
    }
    return add_root(s, planner, root);
}

static void leave_to_pip(wf_scope *s, wf_planner *planner, const char *text, const wf_root *root)
{
    WF_PUSH(s, &planner->request.lines, text);
    if (root)
        WF_PUSH(s, &planner->pip_lines, (wf_pip_line){text, *root});
}

/* An argument is ours whatever it is, unless only pip could install it or the user says so. */
static const char *line_for(wf_scope *s, const wf_planner *planner, const wf_input *input,
                            const wf_root *root, bool is_torchs)
{
    const wf_job *job = planner->job;
    if (input->line || planner->request.others != WF_OTHERS_TO_PIP || planner->only_lists ||
        !(is_torchs || job->options.extensions_only ||
          (job->host.torch.installed == WF_NO && !root->file)))
        return input->line;
    return root->file && !root->requirement.url ? wf_url_from_location(s, input->subject)
                                                : input->subject;
}

static int assign(wf_scope *s, wf_planner *planner, const wf_input *input)
{
    const wf_job *job = planner->job;
    wf_plan_request *request = &planner->request;
    wf_root root = {.hashes = input->hashes,
                    .without = request->without,
                    .settings = job->options.config_settings};
    wf_candidate *file;
    bool applies = true;
    if (input->line && !*input->subject) {
        leave_to_pip(s, planner, input->line, NULL);
        return WHEELFIT_OK;
    }
    wf_strings_extend(s, &root.settings, input->settings.items);
    WF_EACH (setting, root.settings)
        if (!strchr(*setting, '='))
            return wf_fail(s, WHEELFIT_USAGE, "--config-settings: expected KEY=VALUE, not `%s`",
                           *setting);
    WF_TRY(is_location(s, input) ? parse_location(s, &root.requirement, input->subject)
                                 : wf_requirement_parse(s, &root.requirement, input->subject));
    if (root.requirement.marker)
        WF_TRY(wf_marker_evaluate(s, &applies, root.requirement.marker, &job->host.python.markers));
    if (!applies) {
        wf_emit(s, input->line ? WHEELFIT_EVENT_DETAIL : WHEELFIT_EVENT_NOTE,
                "Ignoring %s: its marker does not match this environment", input->subject);
        return WHEELFIT_OK;
    }
    int status = locate(s, &file, &root, planner);
    if (status != WHEELFIT_OK && input->line) {
        /* pip may know what to make of it. */
        leave_to_pip(s, planner, input->line, &(wf_root){0});
        return WHEELFIT_OK;
    }
    WF_TRY(status);

    const char *name = root.requirement.name;
    const wf_recipe *recipe = wf_catalog_recipe(job->catalog, name);
    wf_strings parts = wf_torch_parts(s, &job->environment);
    bool is_torchs = wf_strings_match(&parts, name);
    const char *line = line_for(s, planner, input, &root, is_torchs);
    if (!line)
        return take(s, planner, root, file, input);
    /* Dependencies must not undo what the lines say. */
    if (!file)
        WF_PUSH(s, &request->constraints, root.requirement);
    if (job->host.torch.installed == WF_NO &&
        (wf_equal(name, "torch") || (recipe && recipe->pins_torch)))
        WF_PUSH(s, &request->torch_lines, line);
    if (!is_torchs && is_ours(s, planner, &root))
        return take(s, planner, root, file, input);
    leave_to_pip(s, planner, line, &root);
    return WHEELFIT_OK;
}

static int add_locked(wf_scope *s, wf_planner *planner, const wf_locked *package)
{
    wf_root root = {package->requirement, .variant = package->variant, .without = package->without,
                    .is_dependency = !package->is_requested};
    wf_candidate *file;
    WF_TRY(wf_adopt_location(s, &file, planner->job, root.requirement.url, root.requirement.name));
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
    /* If one is to be chosen, it is the lock's. */
    if (host->torch.installed == WF_NO && lock.host.torch.version)
        WF_PUSH(
            s, &planner->request.constraints,
            (wf_requirement){"torch", .specifier = wf_torch_series(s, lock.host.torch.version)});
    return wf_lock_check_host(s, &lock, host, planner->request.allowed);
}

/* A slip in --without or --variant must not pass for something that was granted. */
static int check_offered(wf_scope *s, const wf_plan_request *request, const wf_catalog *catalog)
{
    wf_strings features = {0}, variants = {0}, parts = {0};
    WF_EACH (root, request->roots) {
        const wf_recipe *recipe = wf_catalog_recipe(catalog, root->requirement.name);
        if (recipe)
            wf_recipe_list_offers(s, &variants, &features, &parts, recipe);
    }
    /* A project may depend on any package. */
    if (WF_ANY(root, request->roots, root->file && root->file->is_plain))
        WF_EACH (name, wf_catalog_recipe_names(s, catalog))
            wf_recipe_list_offers(s, &variants, &features, &parts,
                                  wf_catalog_recipe(catalog, *name));
    WF_EACH (name, request->without)
        if (!wf_strings_have(&features, *name))
            return wf_fail(s, WHEELFIT_USAGE,
                           "--without: `%s` is not a feature; the recipe offers %s", *name,
                           features.count ? wf_join(s, &features, ", ") : "none");
    WF_EACH (name, request->keep)
        if (!wf_strings_have(&parts, *name))
            return wf_fail(s, WHEELFIT_USAGE, "--keep: there is no `%s`; the recipe offers %s",
                           *name, parts.count ? wf_join(s, &parts, ", ") : "none");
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
                                 .keep = options->keep,
                                 .no_binary = options->no_binary,
                                 .only_binary = options->only_binary,
                                 .pre = options->pre,
                                 .upgrade = options->upgrade,
                                 .reinstall = options->reinstall,
                                 .no_deps = options->no_deps,
                                 .require_hashes = options->require_hashes,
                                 .no_default_index = options->no_default_index,
                                 .is_locked = options->locked,
                             }};
}

int wf_planner_open(wf_scope *s, wf_planner *planner, const wf_call *call, wf_probe_settings how,
                    wf_goal goal)
{
    wf_others_policy others = goal.others;
    wf_inputs inputs;
    wf_job *job;
    WF_TRY(wf_job_probe(s, &job, call, how));
    WF_TRY(wf_inputs_read(s, &inputs, job));
    WF_TRY(wf_job_connect(s, job));
    *planner = wf_planner_new(job);
    planner->inputs = inputs;
    planner->left_open = goal.left_open;
    planner->only_lists = goal.left_open & WF_TOPIC(WF_ASK_DRY_RUN);
    wf_plan_request *request = &planner->request;
    request->others = others;
    request->is_hashed = job->pip.adds_nothing = inputs.are_hashed;
    WF_TRY(wf_requirements_select(s, &request->constraints, &inputs.constraints,
                                  &job->host.python.markers, NULL));
    WF_EACH (constraint, request->constraints)
        if (constraint->url)
            WF_PUSH(s, &planner->inputs.locations, *constraint);
    request->locations = planner->inputs.locations;
    if (request->is_locked)
        WF_TRY(read_lock(s, planner, job->options.locked));
    WF_EACH (input, inputs.all) {
        int status = assign(s, planner, input);
        WF_TRY(input->place ? wf_about(s, input->place, status) : status);
    }
    job->pip.constraints = request->constraints;
    if (!request->roots.count && request->lines.count && others != WF_OTHERS_TO_PIP)
        wf_note(s, "None of the requirements is a torch extension that wheelfit knows");
    return check_offered(s, request, job->catalog);
}
