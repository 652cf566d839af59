/* Deciding of each input whether it is a package for wheelfit to plan, or a line for pip or uv. */
#include "artifact/artifact.h"
#include "artifact/source.h"
#include "base/file.h"
#include "job/job.h"
#include "net/url.h"
#include "request/draft.h"
#include "request/inputs.h"
#include "request/location.h"

/* As in pip, a bare word is a name even if a folder has it too. */
static bool is_location(wf_scope *s, const wf_input *input)
{
    const char *text = input->subject, *start = wf_copy_until(s, text, "@;<>=");
    return wf_is_url(text) || *text == '.' || wf_path_has_folder(start) ||
           wf_ends_with(start, ".whl") || wf_is_archive_name(s, start) ||
           (input->is_editable && !strchr(text, '@'));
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
static int locate(wf_scope *s, wf_candidate **file, wf_root *root, const wf_draft *draft)
{
    wf_requirement *requirement = &root->requirement;
    const wf_requirement *located =
        requirement->url ? NULL
                         : wf_requirements_find(&draft->request->locations, requirement->name);
    *file = NULL;
    requirement->url = located ? located->url : requirement->url;
    if (!requirement->url)
        return WHEELFIT_OK;
    WF_TRY(wf_adopt_location(s, file, draft->job, requirement->url, requirement->name));
    root->file = *file;
    if (!requirement->name)
        *requirement = (wf_requirement){(*file)->file.name, .extras = requirement->extras};
    return WHEELFIT_OK;
}

/* Of the lines, ours are the sources, and the packages that are known or seen to be extensions. */
static int is_ours(wf_scope *s, bool *result, wf_draft *draft, const wf_root *root)
{
    const wf_job *job = draft->job;
    const char *name = root->requirement.name;
    const wf_dist *dist = wf_dists_find(&job->environment.dists, name);
    bool installs = draft->request->others == WF_OTHERS_TO_PIP;
    *result = wf_catalog_knows(job->catalog, name) ||
              (installs && root->file && !root->file->file.is_wheel) ||
              (installs && dist && wf_exists(wf_path_join(s, dist->info, WF_RECEIPT)));
    if (*result || !root->file || (draft->request->only_lists && !root->file->needs.torch))
        return WHEELFIT_OK;
    int status = wf_file_is_extension(s, result, job, draft->request, root->file);
    /* In an install, pip or uv will meet the same fault and say what it is. */
    return installs ? wf_check_cancel(s) : status;
}

static bool is_pinned(const wf_requirement *requirement)
{
    const wf_clause *pin = requirement->specifier ? wf_specifier_pin(requirement->specifier) : NULL;
    return pin && !pin->wildcard;
}

/* pip and uv both want a hash and an exact version of everything, once they want any. */
static int check_hashed(wf_scope *s, const wf_root *root, const wf_plan_request *request)
{
    const char *name = root->requirement.name;
    if (!request->is_hashed || (root->file && wf_candidate_has_strong_hash(root->file)))
        return WHEELFIT_OK;
    if (!root->hashes.count &&
        !WF_ANY(each, request->hashed_constraints, wf_equal(each->requirement.name, name)))
        return wf_fail(
            s, WHEELFIT_USAGE,
            "%s needs a --hash=sha256:... in a requirements file, since hashes are required", name);
    if (root->file || is_pinned(&root->requirement) ||
        WF_ANY(bound, request->constraints, wf_equal(bound->name, name) && is_pinned(bound)))
        return WHEELFIT_OK;
    return wf_fail(s, WHEELFIT_USAGE,
                   "%s needs an exact version with ==, since hashes are required", name);
}

/* Takes a lock's entry. Its wheels are tried as an index's would be, and then its sdist. */
static int take_locked(wf_scope *s, wf_draft *draft, wf_root root, const wf_pylock_package *package)
{
    wf_strings urls = WF_TEXTS(s, wheel, package->wheels, wheel->url);
    const wf_version *version =
        root.file->file.version ? root.file->file.version : package->version;
    wf_candidates files = {0};
    if (!version)
        return wf_fail(s, WHEELFIT_USAGE, "%s has no version", package->name);
    WF_ADD(s, &urls, package->sdist.url);
    WF_EACH (url, urls) {
        wf_candidate *file;
        WF_TRY(wf_adopt_location(s, &file, draft->job, *url, package->name));
        if (!file->file.version)
            file->file.version = version;
        WF_PUSH(s, &files, file);
    }
    wf_catalog_lock(s, draft->job->catalog, &files);
    root.file = NULL;
    root.requirement = (wf_requirement){
        package->name, .specifier = wf_specifier_parse(s, wf_format(s, "==%s", version->text))};
    return wf_add_root(s, draft, root);
}

static int take(wf_scope *s, wf_draft *draft, wf_root root, wf_candidate *file,
                const wf_input *input)
{
    bool is_listed = file && file->is_locked;
    WF_TRY(check_hashed(s, &root, draft->request));
    /*
     * A known extension's sdist is not fetched to see that it is one, since a wheel may stand in.
     */
    if (file && !(is_listed && wf_catalog_knows(draft->job->catalog, file->file.name))) {
        bool is_editable = input->is_editable ||
                           wf_strings_have(&draft->request->editable_urls, root.requirement.url);
        WF_TRY(wf_look_into(s, draft->job, draft->request, file, root.requirement.url,
                            is_editable && draft->request->others == WF_OTHERS_TO_PIP));
        root.requirement.name = file->file.name;
    }
    return is_listed && !file->is_plain ? take_locked(s, draft, root, input->locked)
                                        : wf_add_root(s, draft, root);
}

static bool is_part_of_torch(wf_scope *s, const wf_job *job, const char *name)
{
    wf_strings parts = wf_torch_parts(s, &job->environment);
    return wf_strings_match(&parts, name);
}

/* Whether the name stands for an sdist of plain Python, which needs no GPU or toolkit. */
static bool is_plain_sdist(wf_scope *s, const wf_draft *draft, const wf_root *root)
{
    const wf_job *job = draft->job;
    const wf_plan_request *request = draft->request;
    const char *name = root->requirement.name;
    const wf_candidate *file;
    wf_lookup lookup = {0};
    wf_unpacked_source *unpacked;
    if (root->file || wf_catalog_knows(job->catalog, name) ||
        wf_dists_find(&job->environment.dists, name) || request->build > WF_BUILD_AUTO)
        return false;
    /* The solver will meet any failure again, and report it. */
    if (wf_find_likeliest(s, &file, &lookup, job, request, &root->requirement) != WHEELFIT_OK)
        return false;
    if (!file || file->file.is_wheel || !wf_may_open(request, file) ||
        WF_ANY(each, lookup.files, (*each)->needs.torch))
        return false;
    return wf_unpack_source(&unpacked, job, file) == WHEELFIT_OK &&
           !unpacked->project.is_extension && !unpacked->project.compiles;
}

/* An argument is ours whatever it is, unless only pip could install it or the user says so. */
static const char *line_for(wf_scope *s, const wf_draft *draft, const wf_input *input,
                            const wf_root *root)
{
    const wf_job *job = draft->job;
    if (input->line || draft->request->others != WF_OTHERS_TO_PIP || draft->request->only_lists ||
        !(is_part_of_torch(s, job, root->requirement.name) || job->options.extensions_only ||
          (job->host.torch.installed == WF_NO && !root->file) || is_plain_sdist(s, draft, root)))
        return input->line;
    return root->file && !root->requirement.url ? wf_url_from_location(s, input->subject)
                                                : input->subject;
}

/* What `pip freeze` prints for a package that conda, or a build on another machine, installed. */
static bool is_lost_file(wf_scope *s, const wf_requirement *requirement)
{
    const char *path =
        requirement->name && requirement->url ? wf_url_local_path(s, requirement->url) : NULL;
    return path && wf_path_is_absolute(path) && !strchr(path, '$') && !wf_exists(path);
}

/* No installer may change a part of torch, so a line that wants another need not wait for one. */
static int check_held(wf_scope *s, const wf_job *job, const wf_requirement *requirement)
{
    const char *name = requirement->name;
    const wf_dist *dist = wf_dists_find(&job->environment.held, name);
    if (!dist || wf_specifier_allows(requirement->specifier, dist->version))
        return WHEELFIT_OK;
    const wf_version *own = wf_equal(name, "torch") ? job->host.torch.version : NULL;
    wf_set_error(s, "%s cannot be met with torch held fixed: %s %s is installed",
                 wf_requirement_text(s, requirement), name, (own ? own : dist->version)->text);
    wf_set_subject(s, name);
    wf_set_problem(s, wf_code_name(WF_CODE_DEPENDENCY));
    wf_add_hint(s,
                "write `%s` with no version to keep that one, or install into an environment "
                "that has no torch",
                name);
    const char *command = wf_switch_command(s, job);
    if (own && command)
        wf_add_hint(s, "change torch and all its extensions first: %s %s", command,
                    wf_shell_quote(s, wf_format(s, "torch%s", requirement->specifier->text)));
    return WHEELFIT_MISFIT;
}

/* pip would replace it, so whoever has asked for that must hear that it stays. */
static void warn_if_torch_stays(wf_scope *s, const wf_job *job, const wf_requirement *requirement)
{
    const wf_version *version = job->host.torch.version;
    if (!wf_equal(requirement->name, "torch") || !version)
        return;
    const char *command = wf_switch_command(s, job);
    if (!command)
        return;
    if (job->options.reinstall)
        wf_warn(s,
                "torch %s is not reinstalled, since an install never changes torch; if it is "
                "damaged, reinstall it with pip or uv",
                version->text);
    else if (job->options.upgrade)
        wf_warn(s,
                "torch %s is not upgraded, since an install never changes torch; to upgrade it "
                "with its extensions: %s %s",
                version->text, command, wf_shell_quote(s, wf_requirement_text(s, requirement)));
}

static int assign_line(wf_scope *s, wf_draft *draft, wf_root root, wf_candidate *file,
                       const wf_input *input, const char *line)
{
    wf_job *job = draft->job;
    wf_plan_request *request = draft->request;
    const char *name = root.requirement.name;
    const wf_recipe *recipe = wf_catalog_recipe(job->catalog, name);
    if (wf_is_met_by_torchs_label(&job->environment, &root.requirement))
        return WHEELFIT_OK;
    if (request->others == WF_OTHERS_TO_PIP && !draft->request->only_lists)
        WF_TRY(check_held(s, job, &root.requirement));
    warn_if_torch_stays(s, job, &root.requirement);
    /* Dependencies must not undo what the lines say. */
    if (!file)
        WF_PUSH(s, &request->constraints, root.requirement);
    if (job->host.torch.installed == WF_NO &&
        (wf_equal(name, "torch") || (recipe && recipe->pins_torch)))
        WF_PUSH(s, &request->torch_lines, line);

    bool is_taken = input->is_for_us, is_torchs = is_part_of_torch(s, job, name);
    if (is_torchs && is_taken)
        return wf_fail(s, WHEELFIT_USAGE,
                       "pip or uv must install %s, and needs a sha256, sha384 or sha512 of it and "
                       "a URL that ends in its name",
                       name);
    if (!is_torchs && !is_taken)
        WF_TRY(is_ours(s, &is_taken, draft, &root));
    if (is_taken)
        return take(s, draft, root, file, input);
    /* It may yet prove to be an extension, and then the installer would not see its line. */
    if (!file && !wf_dists_find(&job->environment.dists, name))
        WF_TRY(check_hashed(s, &root, request));
    if (file && file->is_locked)
        WF_PUSH(s, &job->pip.locked, name);
    WF_PUSH(s, &request->lines, (wf_line){line, .root = root});
    return WHEELFIT_OK;
}

/* `applies` unless its marker or the installer's settings leave it out. */
static int parse_input(wf_scope *s, wf_root *root, bool *applies, const wf_draft *draft,
                       const wf_input *input)
{
    const wf_job *job = draft->job;
    wf_requirement *requirement = &root->requirement;
    *root = (wf_root){.hashes = input->hashes,
                      .place = input->place,
                      .without = draft->request->without,
                      .settings = job->options.config_settings};
    *applies = true;
    wf_strings_extend(s, &root->settings, input->settings.items);
    WF_EACH (setting, root->settings)
        if (!strchr(*setting, '='))
            return wf_fail(s, WHEELFIT_USAGE, "--config-settings: expected KEY=VALUE, not `%s`",
                           *setting);
    WF_TRY(is_location(s, input) ? parse_location(s, requirement, input->subject)
                                 : wf_requirement_parse(s, requirement, input->subject));
    if (requirement->marker)
        WF_TRY(wf_marker_evaluate(s, applies, requirement->marker, &job->host.python.markers));
    if (!*applies)
        wf_emit(s, input->line ? WHEELFIT_EVENT_DETAIL : WHEELFIT_EVENT_NOTE,
                "Ignoring %s: its marker does not match this environment", input->subject);
    if (!*applies || !requirement->name || input->locked)
        return WHEELFIT_OK;
    if (wf_requirements_find(&job->policy.overrides, requirement->name))
        root->hashes = (wf_strings){0};
    if (!(*applies = wf_policy_amend(&job->policy, requirement)))
        wf_note(s, "Ignoring %s: uv's settings exclude it", input->subject);
    return WHEELFIT_OK;
}

/* Each is a root of its own, as if the user had named it. */
static int take_inner(wf_scope *s, wf_draft *draft, wf_root root, const wf_strings *locations,
                      const wf_input *input)
{
    WF_EACH (location, *locations) {
        wf_candidate *file;
        WF_TRY(wf_adopt_location(s, &file, draft->job, *location, NULL));
        root.file = file;
        root.requirement = (wf_requirement){file->file.name, .extras = root.requirement.extras};
        WF_TRY(wf_follow_source(s, draft, file, &root.requirement.extras));
        WF_TRY(take(s, draft, root, file, input));
    }
    return WHEELFIT_OK;
}

static void warn_of_namesake(wf_scope *s, wf_draft *draft, const wf_input *input, const char *name)
{
    const char *hint =
        input->locked || WF_ANY(each, draft->request->namesakes, wf_equal(each->name, name))
            ? NULL
            : wf_folder_hint(s, draft->job, wf_copy_until(s, input->subject, "["));
    if (!hint)
        return;
    wf_warn(s, "%s", hint);
    WF_PUSH(s, &draft->request->namesakes, (wf_namesake){name, hint});
}

static int assign(wf_scope *s, wf_draft *draft, const wf_input *input)
{
    wf_root root;
    wf_candidate *file;
    bool applies;
    if (input->line && !*input->subject) {
        WF_PUSH(s, &draft->request->lines, (wf_line){input->line, .is_option = true});
        return WHEELFIT_OK;
    }
    WF_TRY(parse_input(s, &root, &applies, draft, input));
    if (!applies)
        return WHEELFIT_OK;
    bool is_located = !root.requirement.url &&
                      wf_requirements_find(&draft->request->locations, root.requirement.name);
    const char *stated_name = root.requirement.name;
    int status = locate(s, &file, &root, draft);
    if (status != WHEELFIT_OK && is_lost_file(s, &root.requirement))
        return wf_hint(s, status, "if it was frozen on another machine, write `%s` with no path",
                       root.requirement.name);
    if (status != WHEELFIT_OK && input->line && !is_located && !input->locked) {
        /* pip may know what to make of it. */
        WF_PUSH(s, &draft->request->lines, (wf_line){.text = input->line});
        return WHEELFIT_OK;
    }
    WF_TRY(status);
    wf_strings inner = {0};
    if (!file)
        warn_of_namesake(s, draft, input, stated_name);
    else if (!input->locked && !is_part_of_torch(s, draft->job, root.requirement.name))
        WF_TRY(wf_find_inner_extensions(s, &inner, draft, file, stated_name, input->is_editable));
    if (inner.count)
        return take_inner(s, draft, root, &inner, input);
    if (file) {
        file->is_locked = input->locked && !input->locked->url;
        WF_TRY(wf_follow_source(s, draft, file, &root.requirement.extras));
    }

    const char *line = line_for(s, draft, input, &root);
    if (!line)
        return take(s, draft, root, file, input);
    /* The installer must hear where a project has placed it. */
    if (is_located)
        line = wf_format(s, "%s%s", wf_requirement_text(s, &root.requirement),
                         line + strlen(wf_line_subject(s, line)));
    return assign_line(s, draft, root, file, input, line);
}

/* Whether a name has been assigned to an index, and a later project has placed it elsewhere. */
static bool has_misplaced(const wf_draft *draft)
{
    const wf_requirements *locations = &draft->request->locations;
    return WF_ANY(root, draft->request->roots,
                  !root->file && wf_requirements_find(locations, root->requirement.name)) ||
           WF_ANY(line, draft->request->lines,
                  !line->root.file && wf_requirements_find(locations, line->root.requirement.name));
}

int wf_assign_inputs(wf_scope *s, wf_draft *draft, const wf_input_list *inputs)
{
    wf_plan_request *request = draft->request, bare = *request;
    for (int round = 0; round == 0 || (round == 1 && has_misplaced(draft)); round++) {
        bare.locations = request->locations;
        bare.editable_urls = request->editable_urls;
        bare.namesakes = request->namesakes;
        *request = bare;
        WF_EACH (input, *inputs) {
            int status = assign(s, draft, input);
            WF_TRY(input->place ? wf_about(s, input->place, status) : status);
        }
    }
    const wf_job *job = draft->job;
    /* An extension needs torch, and the installer would change one that a constraint rules out. */
    WF_EACH (constraint, job->constraints)
        if (request->others == WF_OTHERS_TO_PIP && request->roots.count &&
            wf_equal(constraint->name, "torch") &&
            !wf_is_met_by_torchs_label(&job->environment, constraint))
            WF_TRY(wf_about(s, "a constraint", check_held(s, job, constraint)));
    return WHEELFIT_OK;
}
