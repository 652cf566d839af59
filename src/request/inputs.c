#include "request/inputs.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/path.h"
#include "base/text.h"
#include "base/units.h"
#include "host/toml.h"
#include "installer/installer.h"
#include "installer/uv_indexes.h"
#include "job/job.h"
#include "net/url.h"
#include "pep/metadata.h"

enum { DEEPEST = 16 };
#define FILE_LIMIT (16 * WF_MIB)

typedef struct {
    wf_inputs *inputs;
    wf_job *job;
    wf_net *net;           /* that of the file which named it, with any password; or NULL */
    const char *path;      /* or URL */
    wf_input_list *limits; /* where its lines go if they are no requirements; else NULL */
    unsigned depth;
} source;

static int read_file(wf_scope *s, source file);

/* As in pip, these go by the file's folder, and a requirement's path by the working one. */
static const char *beside(wf_scope *s, const source *file, const char *location)
{
    if (!wf_is_url(location) && wf_is_url(file->path) && wf_url_resolve(s, file->path, location))
        return wf_url_resolve(s, file->path, location);
    return wf_is_url(location) ? location
                               : wf_path_join(s, wf_path_parent(s, file->path), location);
}

static int add_hash(wf_scope *s, wf_input *input, const char *value)
{
    const char *algorithm = wf_copy_until(s, value, ":"), *hex = wf_after(value, ":"), *digest;
    if (!hex || !WF_IS_AMONG(algorithm, "sha256", "sha384", "sha512") ||
        wf_digest_parse(s, &digest, algorithm, hex) != WHEELFIT_OK)
        return wf_fail(
            s, WHEELFIT_USAGE,
            "--hash takes sha256:, sha384: or sha512:, and then the hash in hexadecimal");
    /* PowerShell prints them in upper case, which pip takes for another hash. */
    input->line = wf_replace(s, input->line, value, digest);
    wf_skip(&digest, "sha256:");
    WF_PUSH(s, &input->hashes, digest);
    return WHEELFIT_OK;
}

/* A line's option is a flag of the installer's too, and the last of them. */
static void add_setting(wf_scope *s, wf_job *job, const wf_line_option *option)
{
    const char *flag =
        option->value ? wf_format(s, "%s=%s", option->name, option->value) : option->name;
    wf_settings more = wf_settings_of_flags(s, job->settings.is_uv, WF_ONLY(wf_strings, flag));
    WF_PUSH(s, &job->settings.all, more.all.items[0]);
}

/* In pip this line replaces every index so far. In uv it counts only if there is no main one. */
static void set_index(wf_scope *s, wf_job *job, const char *url)
{
    wf_options *options = &job->options;
    wf_settings *settings = &job->settings;
    if (!settings->is_uv) {
        WF_KEEP_IF(setting, settings->all, !wf_equal(setting->name, "extra-index-url"));
        options->extra_index_url = (wf_strings){0};
        job->flagged_indexes = 0;
    } else if (options->index_url ||
               (!options->no_default_index && wf_uv_has_main_index(s, settings))) {
        return;
    }
    options->index_url = url;
}

static int apply_option(wf_scope *s, wf_input *input, bool *is_for_pip, const source *file,
                        const wf_line_option *option)
{
    wf_options *options = &file->job->options;
    const char *name = option->name, *value = option->value;
    file->inputs->has_hashes |= wf_equal(name, "hash");
    file->inputs->requires_hashes |= wf_equal(name, "require-hashes");
    wf_input_list *limits = file->limits;
    if (wf_equal(name, "constraint"))
        limits = &file->inputs->constraints;
    if (wf_equal(name, "requirement") || wf_equal(name, "constraint"))
        return read_file(s, (source){file->inputs, file->job, file->net, beside(s, file, value),
                                     limits, file->depth + 1});
    if (wf_equal(name, "hash"))
        return add_hash(s, input, value);
    if (wf_equal(name, "index-url"))
        set_index(s, file->job, value);
    else if (wf_equal(name, "extra-index-url"))
        WF_PUSH(s, &options->extra_index_url, value);
    else if (wf_equal(name, "find-links"))
        WF_PUSH(s, &options->find_links,
                wf_is_url(file->path) || wf_exists(beside(s, file, value)) ? beside(s, file, value)
                                                                           : value);
    else if (wf_equal(name, "no-index"))
        options->no_index = true;
    else if (wf_equal(name, "config-settings"))
        WF_PUSH(s, &input->settings, value);
    else if (wf_equal(name, "editable"))
        *input = (wf_input){value, input->hashes, input->settings,
                            true,  input->line,   .place = input->place};
    else if (wf_equal(name, "pre") || wf_equal(name, "trusted-host"))
        return wf_options_set(s, options, name, value ? value : "1");
    else if (!*input->subject && !wf_equal(name, "require-hashes") &&
             (value || !file->job->settings.is_uv))
        add_setting(s, file->job, option);
    else
        *is_for_pip = true;
    return WHEELFIT_OK;
}

static int read_line(wf_scope *s, const source *file, const wf_requirement_line *line,
                     const char *place)
{
    wf_input input = {.subject = line->subject, .line = line->text, .place = place};
    bool is_for_pip = false;
    WF_EACH (option, line->options)
        WF_TRY(apply_option(s, &input, &is_for_pip, file, option));
    if (file->limits && *input.subject) {
        WF_PUSH(s, file->limits, input);
        return wf_requirement_parse(s, &(wf_requirement){0}, input.subject);
    }
    if (*input.subject || is_for_pip)
        WF_PUSH(s, &file->inputs->all, input);
    return WHEELFIT_OK;
}

static int fetch(wf_scope *s, wf_bytes *content, source *file)
{
    wf_response response;
    if (wf_url_local_path(s, file->path))
        file->path = wf_url_local_path(s, file->path);
    if (!wf_is_url(file->path))
        return wf_file_read(s, content, file->path, FILE_LIMIT) ? WHEELFIT_USAGE : WHEELFIT_OK;
    if (!file->net)
        WF_TRY(wf_job_open_net(s, &file->net, file->job));
    file->path = wf_net_adopt(file->net, file->path);
    WF_TRY(
        wf_net_get(s, &response, file->net, &(wf_request){.url = file->path, .limit = FILE_LIMIT}));
    *content = response.body;
    if (!response.type || !strstr(response.type, "html"))
        return WHEELFIT_OK;
    wf_set_error(s, "%s is a web page, not a requirements file", file->path);
    return wf_hint(s, WHEELFIT_USAGE,
                   "on GitHub or a similar site, use the address of the raw file");
}

static int refuse_conda(wf_scope *s, const char *path)
{
    wf_set_error(s, "%s is a conda environment, which only conda can make", path);
    return wf_hint(s, WHEELFIT_USAGE,
                   "move the lines under its `pip:` to requirements.txt, run `conda env create -f "
                   "%s`, and in that environment `wheelfit install -r requirements.txt`",
                   wf_shell_quote(s, path));
}

static int read_toml(wf_scope *s, const source *file, const char *text)
{
    const wf_uv_file *known = WF_FIRST(each, file->job->settings.project,
                                       wf_equal(each->path, wf_path_absolute(s, file->path)));
    const cJSON *document = known ? known->pyproject : NULL;
    if (!document)
        WF_TRY(wf_toml_parse(s, &document, text, file->job->host.python.executable));
    if (file->limits)
        return wf_fail(s, WHEELFIT_USAGE, "constraints must be in the form of a requirements file");
    return wf_json_get(document, "lock-version")
               ? wf_inputs_add_pylock(s, file->inputs, file->job, document, file->path)
               : wf_inputs_add_pyproject(s, file->inputs, file->job, document, file->path);
}

static int read_file(wf_scope *s, source file)
{
    wf_bytes content;
    wf_requirement_lines lines;
    if ((file.inputs->are_too_deep = file.depth > DEEPEST))
        return wf_fail(s, WHEELFIT_USAGE,
                       "the files include each other in a circle, or more than %d deep", DEEPEST);
    WF_TRY(fetch(s, &content, &file));
    const char *name = wf_copy_until(s, file.path, wf_is_url(file.path) ? "?#" : "");
    bool is_toml = wf_ends_with(wf_lower(s, name), ".toml");
    const char *text = is_toml ? wf_toml_decode(s, content) : wf_decode_text(s, content);
    if (!text)
        return wf_fail(s, WHEELFIT_USAGE, "%s is not UTF-8 text, or in the encoding that it names",
                       file.path);
    if (is_toml)
        return wf_about(s, file.path, read_toml(s, &file, text));
    if (wf_starts_with(text, "dependencies:") || strstr(text, "\ndependencies:"))
        return refuse_conda(s, file.path);
    if (*text == '{') {
        wf_set_error(s, "%s is JSON, and not a requirements file", file.path);
        return wf_hint(s, WHEELFIT_USAGE, "if `wheelfit lock` wrote it, write: --locked %s",
                       wf_shell_quote(s, file.path));
    }
    WF_TRY(wf_about(s, file.path, wf_requirement_lines_parse(s, &lines, text)));
    WF_EACH (line, lines) {
        const char *place = wf_format(s, "%s, line %zu", file.path, line->number);
        int status = read_line(s, &file, line, place);
        /* In a circle, the place would be named at every turn. */
        WF_TRY(file.inputs->are_too_deep && file.depth ? status : wf_about(s, place, status));
    }
    return WHEELFIT_OK;
}

static int read_limits(wf_scope *s, wf_input_list *limits, wf_inputs *inputs, wf_job *job,
                       const wf_requirement_sources *sources)
{
    WF_EACH (text, sources->texts)
        WF_PUSH(s, limits, (wf_input){.subject = *text, .line = *text});
    WF_EACH (path, sources->files)
        WF_TRY(read_file(s, (source){inputs, job, .path = *path, .limits = limits}));
    return WHEELFIT_OK;
}

/* A name whose overrides all have a marker that fails is not installed at all. */
static int add_overrides(wf_scope *s, wf_policy *policy, const wf_input_list *overrides,
                         const wf_marker_environment *markers)
{
    wf_strings texts = WF_TEXTS(s, input, *overrides, input->subject);
    wf_requirements applying = {0};
    WF_TRY(wf_requirements_select(s, &applying, &texts, markers, NULL));
    WF_EACH (each, applying) {
        wf_requirement *same = WF_FIRST(old, policy->overrides, wf_equal(old->name, each->name));
        if (same)
            same->specifier = wf_specifier_both(s, same->specifier, each->specifier);
        else
            WF_PUSH(s, &policy->overrides, *each);
    }
    WF_EACH (text, texts) {
        const char *name = wf_leading_name(s, *text);
        if (!wf_requirements_find(&applying, name))
            WF_PUSH(s, &policy->exclusions, name);
    }
    return WHEELFIT_OK;
}

static int read_policy(wf_scope *s, wf_inputs *inputs, wf_job *job)
{
    const wf_options *options = &job->options;
    wf_policy *policy = &job->policy;
    wf_policy_lists lists;
    wf_input_list overrides = {0}, exclusions = {0}, for_builds = {0};
    bool installs = !options->resolved && wf_option_applies("user", job->command);
    WF_TRY(wf_installer_check(s, &job->settings, &job->host.python, &job->store, installs));
    WF_TRY(wf_policy_read(s, policy, &lists, &job->settings, options->resolved));
    WF_TRY(read_limits(s, &inputs->constraints, inputs, job, &lists.constraints));
    WF_TRY(read_limits(s, &overrides, inputs, job, &lists.overrides));
    WF_TRY(read_limits(s, &exclusions, inputs, job, &lists.exclusions));
    /* A hash for a build tool is no reason to want one for everything. */
    WF_TRY(read_limits(s, &for_builds, &(wf_inputs){0}, job, &lists.build_constraints));
    WF_EACH (override, overrides)
        if (override->hashes.count)
            WF_PUSH(s, &inputs->constraints, *override);
    policy->build_constraints = WF_TEXTS(s, input, for_builds, input->line);
    policy->exclusions = WF_TEXTS(s, input, exclusions, wf_leading_name(s, input->subject));
    WF_EACH (format, wf_options_formats(s, options))
        wf_policy_add_format(s, policy, format->names, format->is_binary);

    /* The flag alone leaves arguments to their published ones. */
    policy->requires_hashes |= inputs->requires_hashes ||
                               (inputs->has_hashes && policy->hashes_spread) ||
                               (options->require_hashes && options->requirement.count);
    /* The installer has checked its own list, and what is left is a build that stands in. */
    if (options->resolved && policy->requires_hashes) {
        job->options.require_hashes = true;
        policy->requires_hashes = false;
    }
    return add_overrides(s, policy, &overrides, &job->host.python.markers);
}

/* A name such as requirements.txt is also a valid name of a package, which an index might have. */
static int check_argument(wf_scope *s, const char *argument)
{
    const char *name = wf_path_name(argument);
    bool is_list =
        wf_ends_with(name, ".txt") || wf_ends_with(name, ".in") || wf_ends_with(name, ".toml");
    if (!wf_is_file(argument) || !(is_list || wf_equal(name, "setup.py")))
        return WHEELFIT_OK;
    wf_set_error(s, "%s is a file, and not a package", argument);
    if (is_list)
        return wf_hint(s, WHEELFIT_USAGE, "for the packages that it lists, write: -r %s",
                       wf_shell_quote(s, argument));
    return wf_hint(s, WHEELFIT_USAGE, "name its folder instead: %s",
                   wf_shell_quote(s, wf_path_parent(s, wf_path_absolute(s, argument))));
}

static int read_request(wf_scope *s, wf_inputs *inputs, wf_job *job, const wf_options *given)
{
    bool names_any = job->arguments.count || given->requirement.count || given->editable.count ||
                     given->group.count;
    if (given->locked && names_any)
        return wf_fail(s, WHEELFIT_USAGE,
                       "--locked installs what the lock has, so it takes no other requirement");
    if (!given->locked && !names_any)
        return wf_fail(s, WHEELFIT_USAGE, "name at least one package, such as flash-attn");
    if ((given->extra.count || given->all_extras) &&
        !WF_ANY(path, given->requirement, strstr(wf_lower(s, *path), ".toml")))
        return wf_fail(s, WHEELFIT_USAGE,
                       "--extra is for -r pyproject.toml; for a folder, write '.[NAME]'");

    WF_EACH (path, given->requirement)
        WF_TRY(read_file(s, (source){inputs, job, .path = *path}));
    if (given->requirement.count && !inputs->all.count)
        wf_warn(s, "there are no requirements in %s", wf_join(s, &given->requirement, " or "));
    WF_EACH (group, given->group)
        if (!inputs->has_lock || strchr(*group, ':'))
            WF_TRY(wf_inputs_add_group(s, inputs, job, *group));
    WF_EACH (argument, job->arguments) {
        WF_TRY(check_argument(s, *argument));
        WF_PUSH(s, &inputs->all, (wf_input){.subject = *argument});
    }
    WF_EACH (folder, given->editable)
        WF_PUSH(s, &inputs->all, (wf_input){.subject = *folder, .is_editable = true});
    return WHEELFIT_OK;
}

int wf_inputs_read(wf_scope *s, wf_inputs *inputs, wf_job *job, bool has_request)
{
    const wf_options given = job->options;
    *inputs = (wf_inputs){0};
    if (has_request)
        WF_TRY(read_request(s, inputs, job, &given));
    WF_TRY(read_limits(s, &inputs->constraints, inputs, job,
                       &(wf_requirement_sources){.files = given.constraint}));
    WF_TRY(read_policy(s, inputs, job));
    WF_EACH (input, inputs->all)
        if (input->locked)
            WF_TRY(wf_about(s, input->place, wf_input_choose_file(s, input, job)));
    return WHEELFIT_OK;
}
