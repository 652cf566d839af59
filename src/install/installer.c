#include "install/installer.h"

#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "base/process.h"
#include "pep/name.h"

static bool is_met(wf_scope *s, const wf_environment *environment,
                   const wf_requirement *requirement, wf_strings *seen)
{
    const char *text = wf_requirement_text(s, requirement);
    if (wf_strings_have(seen, text))
        return true;
    WF_PUSH(s, seen, text);

    /* What torch itself lacks is not ours to mend. */
    const wf_version *torch = environment->host->torch.version;
    if (wf_equal(requirement->name, "torch"))
        return !torch || wf_specifier_allows(requirement->specifier, torch);
    const wf_dist *dist = wf_dists_find(&environment->dists, requirement->name);
    wf_requirements next = {0};
    if (!dist || requirement->url || !wf_specifier_allows(requirement->specifier, dist->version) ||
        wf_metadata_requirements(s, &next, wf_dist_info(s, dist, "METADATA"),
                                 &environment->host->python, &requirement->extras) != WHEELFIT_OK)
        return false;
    WF_EACH (item, next)
        if (!is_met(s, environment, item, seen))
            return false;
    return true;
}

bool wf_requirements_met(wf_scope *s, const wf_environment *environment,
                         const wf_requirements *requirements)
{
    WF_SCOPE(scratch, s);
    wf_strings seen = {0};
    WF_EACH (requirement, *requirements)
        if (!is_met(scratch, environment, requirement, &seen))
            return false;
    return true;
}

/* Sources go by variable, where `ps` cannot show their passwords. */
static void give_sources(wf_scope *s, wf_strings *variables, const wf_installer *installer,
                         bool is_uv)
{
    const wf_pip_sources *sources = &installer->sources;
    const char *tool = is_uv ? "UV" : "PIP";
    if (sources->index_url)
        WF_PUSH(s, variables, wf_format(s, "%s_INDEX_URL=%s", tool, sources->index_url));
    /* To pip a space is an empty list, where an empty value would let its own settings through. */
    if (sources->extra_index_urls.count || !is_uv)
        WF_PUSH(s, variables,
                wf_format(s, "%s_EXTRA_INDEX_URL=%s%s", tool,
                          wf_join(s, &sources->extra_index_urls, " "), is_uv ? "" : " "));
    if (sources->find_links.count || !is_uv)
        WF_PUSH(s, variables,
                wf_format(s, "%s_FIND_LINKS=%s%s", tool,
                          wf_join(s, &sources->find_links, is_uv ? "," : " "), is_uv ? "" : " "));
    if (is_uv && installer->cert)
        WF_PUSH(s, variables, wf_format(s, "SSL_CERT_FILE=%s", installer->cert));
    if (installer->break_system_packages)
        WF_PUSH(s, variables, wf_format(s, "%s_BREAK_SYSTEM_PACKAGES=1", tool));
    if (!is_uv)
        WF_ADD(s, variables, sources->no_index ? "PIP_NO_INDEX=1" : "PIP_NO_INDEX=0");
}

/* pip comes first: uv does not see a torch that a .pth file or the base installation supplies. */
static int choose_tool(wf_scope *s, wf_strings *argv, bool *is_uv, const wf_python *python)
{
    const char *uv = wf_path_find_program(s, "uv"), *pip = wf_path_find_program(s, "pip3");
    *is_uv = !python->has_pip && uv;
    if (python->has_pip)
        WF_ADD(s, argv, python->executable, "-m", "pip", "install");
    else if (uv)
        WF_ADD(s, argv, uv, "pip", "install", "--python", python->executable);
    else if (pip)
        WF_ADD(s, argv, pip, "--python", python->executable, "install");
    else
        return wf_fail(s, WHEELFIT_FAILED,
                       "dependencies need pip or uv, and %s has neither\n"
                       "hint: install one of them, or pass --no-deps",
                       python->executable);
    if (*is_uv)
        WF_ADD(s, argv, "--index-strategy", "unsafe-best-match", "--color", "never");
    else
        WF_ADD(s, argv, "--disable-pip-version-check", "--no-input", "--no-color");
    return WHEELFIT_OK;
}

/* Held packages stay as they are, and torch's other requirements stay met. */
static int write_constraints(wf_scope *s, const char **path, const wf_environment *environment)
{
    wf_buffer text = {0};
    WF_EACH (dist, environment->held)
        wf_append(s, &text, wf_format(s, "%s==%s\n", dist->name, dist->version->text));
    WF_EACH (requirement, environment->torch_requires)
        if (requirement->specifier && !wf_environment_holds(environment, requirement->name))
            wf_append(s, &text,
                      wf_format(s, "%s%s\n", requirement->name, requirement->specifier->text));
    WF_TRY(wf_folder_temporary(s, path, NULL));
    *path = wf_path_join(s, *path, "constraints.txt");
    return wf_file_write_text(s, *path, wf_buffer_text(&text));
}

static int run(wf_scope *s, wf_process **process, const wf_installer *installer,
               const wf_requirements *requirements, const char *const *options)
{
    wf_strings argv = {0};
    wf_command command = {0};
    const char *constraints;
    bool is_uv;
    WF_TRY(choose_tool(s, &argv, &is_uv, &installer->environment->host->python));
    WF_TRY(write_constraints(s, &constraints, installer->environment));
    WF_ADD(s, &argv, "--constraint", constraints);
    wf_strings_extend(s, &argv, options);
    if (installer->sources.no_index)
        WF_ADD(s, &argv, "--no-index");
    WF_EACH (requirement, *requirements)
        WF_PUSH(s, &argv, wf_requirement_text(s, requirement));
    give_sources(s, &command.environment, installer, is_uv);
    WF_ADD(s, &command.environment, "PYTHONDONTWRITEBYTECODE=1", "PYTHONSAFEPATH=1", "PIP_TARGET",
           "PIP_PREFIX", "PIP_USER=0", "PIP_QUIET=0", "PIP_UPGRADE=0", "PIP_FORCE_REINSTALL=0",
           "PIP_IGNORE_INSTALLED=0");
    command.argv = argv.items;
    wf_detail(s, "Running %s", wf_join(s, &argv, " "));
    return wf_process_run(s, process, &command);
}

static bool mentions(const char *output, const char *const *phrases)
{
    for (; *phrases; phrases++)
        if (strstr(output, *phrases))
            return true;
    return false;
}

/* The lines that say why, without the download chatter before them and the advice after. */
static const char *reason_in(wf_scope *s, const char *output)
{
    static const char *const starts[] = {"The conflict is caused by:", "ERROR: ", "error: ", "× "};
    for (size_t i = 0; i < WF_COUNT(starts); i++) {
        const char *start = wf_after(output, starts[i]), *end;
        if (!start)
            continue;
        if ((end = strstr(start, "\n\n")))
            start = wf_copy_bytes(s, start, (size_t)(end - start));
        wf_strings words =
            wf_split(s, wf_replace(s, start, "\n    The user", "; the user"), WF_SPACES);
        return wf_format(s, "%.600s", wf_join(s, &words, " "));
    }
    return wf_last_lines(s, output, 3);
}

static int explain(wf_scope *s, const wf_process *process)
{
    static const char *const network[] = {"Retrying (Retry(",   "Failed to fetch",
                                          "Failed to download", "Could not fetch URL",
                                          "HTTP error",         NULL};
    static const char *const conflict[] = {"ResolutionImpossible", "No matching distribution",
                                           "No solution found", NULL};
    const char *output = wf_buffer_text(&process->output), *reason = reason_in(s, output);
    wf_detail(s, "%.4000s", output);
    if (mentions(output, network))
        return wf_fail(s, WHEELFIT_NETWORK, "cannot reach the index for dependencies: %s", reason);
    if (mentions(output, conflict))
        return wf_fail(s, WHEELFIT_MISFIT,
                       "its dependencies cannot be met with torch held fixed: %s", reason);
    return wf_fail(s, strstr(output, "No space left") ? WHEELFIT_RESOURCES : WHEELFIT_FAILED,
                   "installing dependencies failed: %s", reason);
}

/* From pip's "Would install a-1 b-2" and uv's " + a==1". */
static wf_strings planned_names(wf_scope *s, const char *output)
{
    wf_strings names = {0}, lines = wf_split(s, output, "\r\n");
    WF_EACH (line, lines) {
        if (wf_skip(line, " + "))
            WF_PUSH(s, &names, wf_name_normalize(s, wf_copy_while(s, *line, WF_NAME_CHARACTERS)));
        wf_strings words = wf_split(s, wf_after(*line, "Would install "), " ");
        WF_EACH (word, words) {
            const char *dash = strrchr(*word, '-');
            if (dash)
                WF_PUSH(s, &names,
                        wf_name_normalize(s, wf_copy_bytes(s, *word, (size_t)(dash - *word))));
        }
    }
    return names;
}

static int dry_run(wf_scope *s, const wf_installer *installer, const wf_requirements *requirements,
                   const char *folder)
{
    WF_SCOPE(scratch, s);
    wf_process *process;
    WF_TRY(run(scratch, &process, installer, requirements,
               (const char *[]){"--dry-run", folder ? "--target" : NULL, folder, NULL}));
    const char *output = wf_buffer_text(&process->output);
    /* pip before 22.2 has no dry run; it still resolves under the constraints before it writes. */
    if (process->status != 0)
        return strstr(output, "no such option: --dry-run") ? WHEELFIT_OK
                                                           : explain(scratch, process);
    wf_strings names = planned_names(scratch, output);
    WF_EACH (name, names)
        if (wf_environment_holds(installer->environment, *name))
            return wf_fail(s, WHEELFIT_MISFIT, "its dependencies would install another %s", *name);
    return WHEELFIT_OK;
}

int wf_installer_check(wf_scope *s, const wf_installer *installer,
                       const wf_requirements *requirements)
{
    return dry_run(s, installer, requirements, NULL);
}

int wf_installer_install(wf_scope *s, wf_strings *added, const wf_installer *installer,
                         const wf_requirements *requirements)
{
    wf_process *process;
    WF_TRY(run(s, &process, installer, requirements, NULL));
    const wf_environment *before = installer->environment;
    wf_dists after = wf_dists_list(s, &before->host->python);
    WF_EACH (dist, after) {
        bool is_new = true;
        WF_EACH (old, before->dists)
            is_new = is_new && !wf_equal(old->info, dist->info);
        if (is_new)
            WF_PUSH(s, added, wf_format(s, "%s %s", dist->name, dist->version->text));
    }
    return process->status == 0 ? WHEELFIT_OK : explain(s, process);
}

int wf_installer_install_apart(wf_scope *s, const wf_installer *installer,
                               const wf_requirements *requirements, const char *folder)
{
    WF_SCOPE(scratch, s);
    wf_process *process;
    /* Torch's own bounds on setuptools and the like need not hold outside the environment. */
    wf_environment apart = *installer->environment;
    apart.torch_requires.count = 0;
    wf_installer outside = *installer;
    outside.environment = &apart;
    WF_TRY(dry_run(scratch, &outside, requirements, folder));
    WF_TRY(
        run(scratch, &process, &outside, requirements, (const char *[]){"--target", folder, NULL}));
    return process->status == 0 ? WHEELFIT_OK : explain(scratch, process);
}
