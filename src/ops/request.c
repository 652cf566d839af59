#include "ops/request.h"

#include "base/file.h"
#include "base/path.h"
#include "build/source.h"
#include "net/git.h"
#include "net/url.h"
#include "ops/demands.h"
#include "pep/metadata.h"
#include "pep/name.h"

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

static int add(wf_scope *s, wf_choice **choice, wf_choices *choices, const wf_job *job,
               wf_demand demand)
{
    const char *name = demand.requirement.name;
    if (wf_environment_holds(&job->environment, name))
        return wf_fail(
            s, WHEELFIT_USAGE,
            "wheelfit never installs or changes %s\nhint: install it with pip or uv first", name);
    if (!(*choice = wf_choices_find(choices, name))) {
        *choice = WF_NEW(s, wf_choice);
        **choice = (wf_choice){.requirement.name = name,
                               .unwanted = job->options.without,
                               .role.recipe = wf_catalog_recipe(job->catalog, name)};
        WF_PUSH(s, choices, *choice);
    }
    WF_PUSH(s, &(*choice)->demands, demand);
    return demand.by ? WHEELFIT_OK : wf_demands_meet(s, *choice, job);
}

int wf_requests_add(wf_scope *s, wf_choice **choice, wf_choices *choices, const wf_job *job,
                    const wf_requirement *requirement, const wf_choice *by)
{
    wf_demand demand = {by, *requirement, NULL};
    if (requirement->url)
        WF_TRY(adopt(s, &demand.direct, job, requirement->url, requirement->name));
    return add(s, choice, choices, job, demand);
}

/* As in pip, a bare word is a name even if a folder has it too. */
static bool is_location(wf_scope *s, const char *text)
{
    const char *start = wf_copy_until(s, text, "@;<>=");
    return wf_is_url(text) || *text == '.' || strchr(start, '/') || wf_ends_with(start, ".whl") ||
           wf_ends_with(start, ".tar.gz") || wf_ends_with(start, ".zip");
}

/* "./folder[extra]" and "file.whl[extra]" too. */
static int parse_location(wf_scope *s, wf_choice **choice, wf_choices *choices, const wf_job *job,
                          const char *text)
{
    wf_requirement requirement = {0};
    wf_candidate *file;
    const char *bracket = wf_ends_with(text, "]") && !wf_exists(text) ? strrchr(text, '[') : NULL;
    if (bracket) {
        WF_TRY(wf_requirement_parse(s, &requirement, wf_format(s, "project%s", bracket)));
        text = wf_copy_bytes(s, text, (size_t)(bracket - text));
    }
    WF_TRY(adopt(s, &file, job, text, NULL));
    requirement.name = file->file.name;
    return add(s, choice, choices, job, (wf_demand){NULL, requirement, file});
}

int wf_requests_parse(wf_scope *s, wf_choice **choice, wf_choices *choices, const wf_job *job,
                      const char *text)
{
    *choice = NULL;
    wf_requirements applying = {0};
    if (is_location(s, text))
        WF_TRY(parse_location(s, choice, choices, job, text));
    else
        WF_TRY(wf_requirements_select(s, &applying, &(wf_strings){.items = &text, .count = 1},
                                      &job->host.python.markers, NULL));
    if (applying.count)
        WF_TRY(wf_requests_add(s, choice, choices, job, applying.items, NULL));
    if (*choice)
        (*choice)->is_requested = true;
    else
        wf_note(s, "Ignoring %s: its marker does not match this environment", text);
    return WHEELFIT_OK;
}

int wf_request_name(wf_scope *s, const char **name, const wf_job *job, const char *text)
{
    wf_requirement requirement = {0};
    wf_candidate *file;
    if (!is_location(s, text))
        WF_TRY(wf_requirement_parse(s, &requirement, text));
    else if (adopt(s, &file, job, wf_ends_with(text, "]") ? wf_copy_until(s, text, "[") : text,
                   NULL) == WHEELFIT_OK)
        requirement.name = file->file.name;
    *name = requirement.name;
    return WHEELFIT_OK;
}
