#include "install/installer.h"

#include "base/folder.h"
#include "base/path.h"
#include "install/pip.h"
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

static wf_pip_order order_for(wf_scope *s, const wf_requirements *requirements)
{
    wf_pip_order order = {0};
    WF_EACH (requirement, *requirements)
        WF_PUSH(s, &order.lines, wf_requirement_text(s, requirement));
    return order;
}

/* The project that a line is about; NULL for a path, a URL or an option. */
static const char *project_of(wf_scope *s, const char *line)
{
    const char *name = wf_copy_while(s, line, WF_NAME_CHARACTERS);
    bool is_project = wf_name_is_valid(name) && !wf_is_one_of(line[strlen(name)], "/:+") &&
                      !wf_ends_with(name, ".whl") && !wf_ends_with(name, ".tar.gz");
    return is_project ? wf_name_normalize(s, name) : NULL;
}

static bool is_held(const wf_installer *installer, const char *name)
{
    return name && installer->environment->host->torch.installed == WF_YES &&
           wf_environment_holds(installer->environment, name);
}

/* pip before 22.2 has no dry run. It keeps to the constraints, but those cannot stop a URL. */
static int do_without_dry_run(wf_scope *s, const wf_installer *installer, const wf_strings *lines)
{
    bool is_safe = installer->environment->host->python.destination == WF_OWN_SITE;
    WF_EACH (line, *lines) {
        const char *name = project_of(s, *line), *file = wf_path_name(wf_copy_until(s, *line, " "));
        if (!name || strchr(*line, '@'))
            is_safe &=
                !is_held(installer, name ? name : project_of(s, wf_copy_until(s, file, "-")));
    }
    if (is_safe)
        return WHEELFIT_OK;
    wf_set_error(s, "this needs a dry run to keep torch safe, and pip has none before 22.2");
    return wf_hint(s, WHEELFIT_FAILED, "run %s -m pip install --upgrade pip",
                   installer->environment->host->python.executable);
}

static int dry_run(wf_scope *s, wf_strings *pins, const wf_installer *installer, wf_pip_order order)
{
    wf_process *process;
    const char *folder;
    WF_TRY(wf_folder_temporary(s, &folder, NULL));
    order.report = wf_path_join(s, folder, "report.json");
    WF_TRY(wf_pip_run(s, &process, installer, &order));
    if (strstr(wf_buffer_text(&process->output), "no such option: --dry-run"))
        return do_without_dry_run(s, installer, &order.lines);
    if (process->status != 0)
        return wf_pip_explain(s, process);
    WF_TRY(wf_pip_planned(s, pins, process, &order));
    WF_EACH (pin, *pins) {
        const char *name = project_of(s, *pin);
        if (is_held(installer, name))
            return wf_fail(s, WHEELFIT_MISFIT, "its dependencies would install another %s", name);
    }
    return WHEELFIT_OK;
}

/* A dry run prints a URL without its password, so the line that gave it must stand. */
static bool gives_url_of(wf_scope *s, const wf_strings *lines, const char *pin)
{
    const char *place = wf_after(wf_drop_passwords(wf_copy(s, pin)), "://");
    WF_EACH (line, *lines) {
        const char *given = wf_after(wf_drop_passwords(wf_copy(s, *line)), "://");
        if (given && place && **line != '-' &&
            wf_starts_with(place, wf_copy_until(s, given, "@#" WF_SPACES)))
            return true;
    }
    return false;
}

/* A folder of its own makes pip and uv forget what is installed, torch too. So they get a list. */
static int redirect(wf_scope *s, wf_pip_order *order, const wf_installer *installer)
{
    wf_strings pins = {0}, planned = {0}, listed = {0}, lines = {0};
    WF_TRY(dry_run(s, &pins, installer, *order));
    WF_EACH (pin, pins)
        WF_PUSH(s, &planned, project_of(s, *pin));
    WF_EACH (line, order->lines) {
        const char *name = project_of(s, *line);
        if (!name || wf_strings_have(&planned, name))
            WF_PUSH(s, &lines, *line);
        WF_PUSH(s, &listed, name);
    }
    WF_EACH (pin, pins) {
        bool has_url = strchr(*pin, '@'), has_version = !has_url && strchr(*pin, '=');
        /* Without its dependencies, a line alone might get another version than the dry run's. */
        if (has_version)
            WF_PUSH(s, &order->pins, *pin);
        if (has_url ? !gives_url_of(s, &order->lines, *pin)
                    : has_version && !wf_strings_have(&listed, project_of(s, *pin)))
            WF_PUSH(s, &lines, *pin);
    }
    order->lines = pins.count ? lines : pins;
    order->is_redirected = true;
    WF_ADD(s, &order->options, "--no-deps");
    return WHEELFIT_OK;
}

static int install(wf_scope *s, wf_strings *added, const wf_installer *installer,
                   wf_pip_order order)
{
    const wf_python *python = &installer->environment->host->python;
    wf_dists before = wf_dists_list(s, python);
    wf_process *process;
    if (python->destination != WF_OWN_SITE)
        WF_TRY(redirect(s, &order, installer));
    if (!order.lines.count)
        return WHEELFIT_OK;
    order.changes_environment = true;
    WF_TRY(wf_pip_run(s, &process, installer, &order));
    wf_dists after = wf_dists_list(s, python);
    WF_EACH (dist, after) {
        bool is_new = true;
        WF_EACH (old, before)
            is_new = is_new && !wf_equal(old->info, dist->info);
        if (is_new)
            WF_PUSH(s, added, wf_format(s, "%s %s", dist->name, dist->version->text));
    }
    return process->status == 0 ? WHEELFIT_OK : wf_pip_explain(s, process);
}

int wf_installer_check(wf_scope *s, const wf_installer *installer,
                       const wf_requirements *requirements)
{
    WF_SCOPE(scratch, s);
    WF_EACH (requirement, *requirements)
        if (installer->adds_nothing &&
            !wf_requirements_met(s, installer->environment,
                                 &(wf_requirements){.items = requirement, .count = 1}))
            return wf_fail(s, WHEELFIT_MISFIT,
                           "it requires %s, which the file does not list with a hash",
                           wf_requirement_text(s, requirement));
    return dry_run(scratch, &(wf_strings){0}, installer, order_for(scratch, requirements));
}

int wf_installer_install(wf_scope *s, wf_strings *added, const wf_installer *installer,
                         const wf_requirements *requirements)
{
    return install(s, added, installer, order_for(s, requirements));
}

static wf_pip_order order_of_lines(wf_scope *s, const wf_strings *lines, const wf_strings *unbuilt)
{
    wf_pip_order order = {.lines = *lines};
    WF_EACH (name, *unbuilt)
        WF_ADD(s, &order.options, "--only-binary", *name);
    return order;
}

int wf_installer_install_lines(wf_scope *s, wf_strings *added, const wf_installer *installer,
                               const wf_strings *lines, const wf_strings *unbuilt)
{
    wf_pip_order order = order_of_lines(s, lines, unbuilt);
    /* The constraints do not stop a line that names another torch by its URL. */
    if (installer->environment->held.count &&
        installer->environment->host->python.destination == WF_OWN_SITE)
        WF_TRY(dry_run(s, &(wf_strings){0}, installer, order));
    return install(s, added, installer, order);
}

static bool is_option(const char *line)
{
    return *line == '-' && !wf_starts_with(line, "-e") && !wf_starts_with(line, "--editable");
}

/* With hashes, pip installs no dependency that lacks a line. */
static int add_dependency_lines(wf_scope *s, wf_pip_order *order, const wf_installer *installer,
                                const wf_strings *lines)
{
    wf_strings pins = {0}, needed = {0};
    wf_pip_order unhashed = {0};
    WF_EACH (line, order->lines) {
        const char *hashes = strstr(*line, "--hash");
        const char *rest = hashes ? wf_copy_bytes(s, *line, (size_t)(hashes - *line)) : *line;
        WF_PUSH(s, &unhashed.lines, wf_replace(s, rest, "--require-hashes", ""));
    }
    WF_TRY(dry_run(s, &pins, installer, unhashed));
    WF_EACH (pin, pins)
        WF_ADD(s, &needed, project_of(s, *pin));
    WF_EACH (line, *lines)
        if (wf_strings_have(&needed, project_of(s, *line)))
            wf_strings_add_once(s, &order->lines, *line);
    return WHEELFIT_OK;
}

int wf_installer_install_ahead(wf_scope *s, wf_strings *added, const wf_installer *installer,
                               const wf_strings *first, const wf_strings *lines,
                               const wf_strings *unbuilt)
{
    wf_strings ahead = {0}, pins = {0};
    WF_EACH (line, *lines)
        if (is_option(*line) || wf_strings_have(first, *line))
            WF_PUSH(s, &ahead, *line);
    wf_pip_order order = order_of_lines(s, &ahead, unbuilt);
    if (installer->adds_nothing)
        WF_TRY(add_dependency_lines(s, &order, installer, lines));
    /* This fails where a line needs one of the unbuilt. Then `first` alone must decide. */
    else if (dry_run(s, &pins, installer, order_of_lines(s, lines, unbuilt)) == WHEELFIT_OK)
        WF_EACH (pin, pins)
            if (strstr(*pin, "==") && !strchr(*pin, '@'))
                WF_PUSH(s, &order.pins, *pin);
    return install(s, added, installer, order);
}

bool wf_installer_blames_backend(wf_scope *s)
{
    return wf_starts_with(wf_error_message(s), WF_BACKEND_FAILED);
}

int wf_installer_install_apart(wf_scope *s, const wf_installer *installer,
                               const wf_requirements *requirements, const char *folder)
{
    WF_SCOPE(scratch, s);
    wf_process *process;
    /* Bounds on setuptools and the like, torch's or the user's, need not hold out there. */
    wf_environment apart = *installer->environment;
    apart.torch_requires.count = 0;
    wf_installer outside = *installer;
    outside.environment = &apart;
    outside.constraints.count = 0;
    wf_pip_order order = order_for(scratch, requirements);
    WF_ADD(scratch, &order.options, "--target", folder);
    WF_TRY(dry_run(scratch, &(wf_strings){0}, &outside, order));
    WF_TRY(wf_pip_run(scratch, &process, &outside, &order));
    return process->status == 0 ? WHEELFIT_OK : wf_pip_explain(scratch, process);
}
