#include "builder/tools.h"

#include "base/file.h"
#include "base/hash.h"
#include "pep/metadata.h"
#include "pep/pin.h"
#include "store/store.h"

static bool is_present(wf_scope *s, const wf_build_tools *tools, const wf_requirement *requirement)
{
    const wf_environment *environment = tools->pip->environment;
    const wf_dist *supplied = wf_dists_find(&tools->dists, requirement->name);
    if (supplied)
        return wf_specifier_allows(requirement->specifier, supplied->version);
    /* Only ninja's program matters, and a package that is seen through a .pth file may lack it. */
    const char *own_ninja = wf_path_join(s, environment->host->python.scheme.scripts, "ninja");
    if (wf_equal(requirement->name, "ninja"))
        return wf_path_find_program(s, "ninja") || wf_path_find_program(s, own_ninja);
    wf_requirement copy = *requirement;
    return wf_environment_holds(environment, requirement->name) ||
           wf_requirements_met(s, environment, WF_ONLY(wf_requirements, copy));
}

static int fetch(wf_scope *s, wf_build_tools *tools, const wf_requirements *missing)
{
    if (!missing->count)
        return WHEELFIT_OK;
    const wf_python *python = &tools->pip->environment->host->python;
    wf_strings names = WF_TEXTS(s, requirement, *missing, wf_requirement_text(s, requirement));
    const char *list = wf_join(s, &names, ", ");
    WF_ADD(s, &names, python->executable, python->abi);
    wf_store plain = wf_store_by_plain_path(s, tools->store);
    const char *folder = wf_store_path(s, &plain, "tools", wf_key(s, &names));
    if (!wf_store_has_tree(s, tools->store, folder)) {
        WF_SCOPE(scratch, s);
        const char *workspace;
        wf_note(s, "Fetching build tools, outside the environment: %s", list);
        WF_TRY(wf_store_workspace(scratch, &workspace, tools->store));
        WF_TRY(wf_about(s, wf_format(s, "cannot supply the build tools %s", list),
                        wf_pip_install_apart(s, tools->pip, missing, workspace)));
        WF_TRY(wf_store_publish_tree(s, tools->store, folder, workspace));
    }
    /* A later requirement may ask for more than an earlier folder has. */
    wf_strings folders = {0};
    WF_PUSH(s, &folders, folder);
    wf_strings_extend(s, &folders, tools->folders.items);
    tools->folders = folders;
    tools->dists = wf_dists_list(s, &(wf_python){.path = folders});
    return WHEELFIT_OK;
}

/* A source's pin is often just the version that its author had, but the user's is binding. */
static bool use_installed_version(wf_scope *s, wf_build_tools *tools,
                                  const wf_requirement *requirement)
{
    const wf_dist *dist = wf_dists_find(&tools->dists, requirement->name);
    dist = dist ? dist : wf_dists_find(&tools->pip->environment->dists, requirement->name);
    const char *text = wf_requirement_text(s, requirement);
    if (WF_ANY(line, tools->pip->policy->build_constraints,
               wf_equal(wf_leading_name(s, *line), requirement->name)))
        return false;
    if (dist) {
        wf_warn(s, "%s could not be fetched, so the build tries the installed %s", text,
                dist->version->text);
        WF_PUSH(s, &tools->waived, text);
    }
    return dist;
}

static void lift_pins(wf_scope *s, wf_requirements *requirements, wf_tool_pins *pins)
{
    WF_EACH (requirement, *requirements)
        if (pins && wf_is_pin_among(s, requirement, &pins->ignored)) {
            wf_strings_add_once(pins->scope, &pins->lifted,
                                wf_copy(pins->scope, wf_requirement_text(s, requirement)));
            *requirement = wf_unpinned(s, requirement);
        }
}

static void note_pins(wf_scope *s, wf_tool_pins *pins, const wf_requirements *own,
                      const wf_requirements *missing)
{
    WF_EACH (requirement, *own) {
        wf_requirement copy;
        if (pins && wf_is_pin(requirement) && wf_requirements_find(missing, requirement->name) &&
            wf_requirement_parse(pins->scope, &copy,
                                 wf_copy(pins->scope, wf_requirement_text(s, requirement))) ==
                WHEELFIT_OK)
            WF_PUSH(pins->scope, &pins->wanted, copy);
    }
}

int wf_build_tools_supply(wf_scope *s, wf_build_tools *tools, const wf_strings *requirements)
{
    const wf_python *python = &tools->pip->environment->host->python;
    wf_requirements own = {0}, missing = {0}, bounds = {0};
    wf_strings constraints =
        WF_TEXTS(s, line, tools->pip->policy->build_constraints, wf_line_subject(s, *line));
    WF_TRY(wf_requirements_select(s, &own, requirements, &python->markers, &(wf_strings){0}));
    lift_pins(s, &own, tools->pins);
    WF_EXTEND(s, &missing, own);
    /* An installed tool outside the user's build constraints does not count. */
    if (own.count)
        WF_TRY(wf_requirements_select(s, &bounds, &constraints, &python->markers, NULL));
    WF_EACH (requirement, missing)
        requirement->specifier = wf_specifier_within(s, requirement, &bounds);
    WF_KEEP_IF(requirement, missing,
               !is_present(s, tools, requirement) &&
                   !wf_strings_have(&tools->waived, wf_requirement_text(s, requirement)));
    size_t count = missing.count;
    int status = fetch(s, tools, &missing);
    if (status == WHEELFIT_NETWORK || status == WHEELFIT_MISFIT) {
        wf_detail(s, "%s", wf_error_message(s));
        WF_KEEP_IF(requirement, missing, !use_installed_version(s, tools, requirement));
        status = missing.count < count ? fetch(s, tools, &missing) : status;
    }
    if (status != WHEELFIT_OK)
        note_pins(s, tools->pins, &own, &missing);
    return status;
}

wf_strings wf_build_tools_path(wf_scope *s, const wf_build_tools *tools)
{
    wf_strings path = WF_TEXTS(s, folder, tools->folders, wf_path_join(s, *folder, "bin"));
    WF_PUSH(s, &path, tools->pip->environment->host->python.scheme.scripts);
    return path;
}
