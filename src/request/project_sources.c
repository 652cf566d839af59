/*
 * Following [tool.uv.sources] through a request's projects and the projects that those depend on.
 * It comes before any listing, so that no index hears of a name that a project places elsewhere.
 */
#include "artifact/source.h"
#include "base/path.h"
#include "net/git.h"
#include "net/url.h"
#include "pep/metadata.h"
#include "pep/pin.h"
#include "request/draft.h"
#include "request/inputs.h"
#include "request/location.h"

/* A folder of a repository's checkout is that repository, at the same commit. */
static const char *url_for(wf_scope *s, const wf_location *location, const wf_source *within)
{
    const char *path = wf_url_local_path(s, location->url);
    if (!within || within->kind != WF_GIT || !path)
        return location->url;
    if (!wf_equal(path, within->path) && !wf_path_is_inside(path, within->path))
        return location->url;
    const char *inner = wf_equal(path, within->path) ? "" : wf_path_relative(s, path, within->path);
    return wf_git_location_text(s, &(wf_git_location){within->url, within->commit, inner});
}

static int add_location(wf_scope *s, wf_draft *draft, const wf_location *location,
                        const wf_source *within)
{
    const char *url = url_for(s, location, within);
    const wf_requirement *known = wf_requirements_find(&draft->request->locations, location->name);
    if (known && !wf_equal(known->url, url))
        return wf_fail(s, WHEELFIT_USAGE, "%s is to come from both %s and %s", location->name,
                       known->url, url);
    WF_PUSH(s, &draft->request->locations, (wf_requirement){location->name, .url = url});
    if (location->is_editable && wf_starts_with(url, "file:"))
        WF_PUSH(s, &draft->request->editable_urls, url);
    return WHEELFIT_OK;
}

int wf_follow_project(wf_scope *s, wf_draft *draft, const wf_project_use *use,
                      const wf_source *within)
{
    wf_job *job = draft->job;
    wf_project_sources sources = {0};
    if (use->folder)
        WF_TRY(wf_ask_project_sources(s, &sources, &job->pip, use));
    WF_EACH (pin, sources.pins) {
        WF_KEEP_IF(old, job->pip.sources.pins, !wf_equal(old->package, pin->package));
        WF_PUSH(s, &job->pip.sources.pins, wf_catalog_pin(s, job->catalog, *pin));
    }
    WF_EACH (location, sources.locations)
        WF_TRY(add_location(s, draft, location, within));
    if (draft->request->no_deps)
        return WHEELFIT_OK;

    wf_requirements next = use->requirements;
    WF_EACH (location, sources.locations)
        if (use->is_dynamic)
            WF_PUSH(s, &next, (wf_requirement){.name = location->name});
    WF_EACH (each, next) {
        const wf_requirement *located =
            wf_requirements_find(&draft->request->locations, each->name);
        const char *url = located ? located->url : each->url;
        wf_candidate *file;
        /* The step that needs the file will say what is wrong with it. */
        if (url && wf_adopt_location(s, &file, job, url, each->name) == WHEELFIT_OK)
            WF_TRY(wf_follow_source(s, draft, file, &each->extras));
    }
    return WHEELFIT_OK;
}

int wf_follow_source(wf_scope *s, wf_draft *draft, const wf_candidate *file,
                     const wf_strings *extras)
{
    const char *key =
        wf_format(s, "%s %s [%s]", file->url, file->subdirectory ? file->subdirectory : "",
                  wf_join(s, extras, ","));
    bool is_tree =
        file->is_folder || (wf_starts_with(file->url, "git+") && !draft->request->only_lists);
    wf_unpacked_source *unpacked;
    if (!is_tree || draft->request->no_deps || wf_strings_have(&draft->followed, key))
        return WHEELFIT_OK;
    WF_PUSH(s, &draft->followed, key);
    if (wf_unpack_source(&unpacked, draft->job, file) != WHEELFIT_OK)
        return wf_check_cancel(s);

    const wf_project *project = &unpacked->project;
    const wf_source *source = &unpacked->source;
    wf_strings offered = wf_metadata_all(s, project->metadata, "Provides-Extra");
    wf_project_use use = {.has_dependencies = true,
                          .is_dynamic = !project->metadata,
                          .is_extension = project->is_extension};
    wf_strings_extend(s, &use.extras, extras->items);
    /* uv reads [tool.uv.sources] only beside a [project] table. */
    if (wf_json_get(project->pyproject, "project"))
        use.folder = wf_path_absolute(s, wf_path_join(s, source->path, source->subdirectory));
    /* uv believes the [project] table, whatever the build says later. */
    if (use.folder && project->metadata && draft->job->pip.is_uv)
        WF_PUSH(s, &draft->job->policy.stated,
                (wf_stated_metadata){project->name, NULL,
                                     wf_metadata_unpinned(s, NULL, project->metadata,
                                                          &draft->request->ignored_pins)});
    WF_TRY(wf_project_use_expand(s, &use, project->name, project->metadata,
                                 &draft->job->host.python.markers));
    WF_KEEP_IF(extra, use.extras, use.is_dynamic || wf_strings_have(&offered, *extra));
    return wf_follow_project(s, draft, &use, source);
}
