#include "request/location.h"

#include "artifact/source.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/path.h"
#include "net/git.h"
#include "net/url.h"
#include "pep/metadata.h"

static const char *with_parent(wf_scope *s, const char *parent, const char *name)
{
    const char *longer = wf_format(s, "%s-%s", wf_path_name(parent), name);
    bool is_of_torch = wf_starts_with(wf_lower(s, longer), "nvidia");
    return wf_name_normalize(
        s, wf_name_is_valid(longer) && !is_of_torch ? longer : wf_format(s, "project-%s", name));
}

/* A checkout's folder is often named otherwise than its package. */
static const char *name_of_folder(wf_scope *s, const wf_job *job, const char *folder)
{
    WF_EACH (known, *wf_catalog_names(job->catalog)) {
        const char *module = wf_replace(s, *known, "-", "_");
        if (wf_is_file(wf_format(s, "%s/%s/__init__.py", folder, module)))
            return *known;
    }
    const char *name = wf_path_name(folder);
    wf_strings parts = wf_torch_parts(s, &job->environment);
    /* Many a library keeps its bindings in a folder named torch. */
    if (wf_strings_match(&parts, wf_name_normalize(s, name)) && !wf_seems_to_be(s, folder, name))
        return with_parent(s, wf_path_parent(s, folder), name);
    return name;
}

/* Returns the name in a URL's "#egg=name[extra]", or NULL. */
static const char *egg_name(wf_scope *s, const char *url)
{
    const char *egg = wf_url_fragment_value(s, url, "egg");
    return egg ? wf_copy_until(s, egg, "[") : NULL;
}

/* A subdirectory is another project than the one at the top, whose recipe would mislead it. */
static const char *name_of_repository(wf_scope *s, const wf_catalog *catalog, const char *url)
{
    const char *egg = egg_name(s, url);
    if (egg)
        return egg;
    wf_git_location location = wf_git_location_parse(s, url);
    wf_strings path = wf_split(s, location.url, "/"),
               inner = wf_split(s, location.subdirectory, "/.");
    const char *name = path.count ? wf_copy_until(s, path.items[path.count - 1], ".") : "";
    if (inner.count)
        return wf_format(s, "%s-%s", name, wf_join(s, &inner, "-"));
    WF_EACH (known, *wf_catalog_names(catalog)) {
        const wf_recipe *recipe = wf_catalog_recipe(catalog, *known);
        if (recipe && wf_equal(wf_lower(s, name), recipe->repository))
            return *known;
    }
    return name;
}

/* A forge names an archive after its tag, in a path such as TEAM/NAME/archive/v1.0.zip. */
static const char *name_of_archive(wf_scope *s, const char *url)
{
    const char *egg = egg_name(s, url), *end = strstr(url, "/-/archive/");
    if (egg)
        return egg;
    if (!end)
        end = strstr(url, "/archive/");
    if (end)
        return wf_path_name(wf_copy_bytes(s, url, (size_t)(end - url)));
    return wf_copy_until(s, wf_url_filename(s, url), ".");
}

/* The user of an ssh address is no secret, and git needs it. A password there is of no use. */
static const char *adopt_repository(wf_scope *s, wf_net *net, const char *url)
{
    const char *login, *bare = wf_url_strip_credentials(s, &login, url);
    if (wf_starts_with(url, "git+http"))
        return wf_format(s, "git+%s", wf_net_adopt(net, url + strlen("git+")));
    return login ? wf_url_with_credentials(s, bare, wf_copy_until(s, login, ":")) : url;
}

/* A source whose own name need not be that of its package. `name` may be NULL. */
static wf_candidate *adopt_source(wf_scope *s, const wf_job *job, const char *url, const char *name)
{
    wf_source_kind kind = wf_source_kind_of(s, url);
    const char *folder = kind == WF_FOLDER ? wf_url_local_path(s, url) : NULL;
    wf_candidate *file = WF_NEW(s, wf_candidate);
    if (kind == WF_GIT) {
        name = name ? name : name_of_repository(s, job->catalog, url);
        file->filename = file->url = adopt_repository(s, job->net, url);
    } else if (folder) {
        name = name ? name : name_of_folder(s, job, folder);
        file->url = url;
        file->filename = folder;
    } else {
        name = name ? name : name_of_archive(s, url);
        file->url = wf_net_adopt(job->net, wf_copy_until(s, url, "#"));
        file->filename = wf_url_filename(s, url);
    }
    file->is_folder = folder;
    file->is_commit = kind == WF_GIT && wf_git_is_commit(wf_git_location_parse(s, url).revision);
    file->file.name = wf_name_is_valid(name) ? wf_name_normalize(s, name) : "project";
    return file;
}

bool wf_is_archive_name(wf_scope *s, const char *name)
{
    wf_strings archives = wf_split(s, "*.zip *.tgz *.tar *.tar.*", " ");
    return wf_strings_match(&archives, name);
}

static int add_hashes(wf_scope *s, wf_candidate *file, const char *url)
{
    WF_EACH (field, wf_url_fragment(s, url))
        if (wf_digest_is_algorithm(field->key))
            WF_TRY(wf_candidate_add_hash(s, file, field->key, field->value));
    return WHEELFIT_OK;
}

/* A wheel, an sdist or a conda package; NULL if `filename` is not named as one is. */
static wf_candidate *adopt_file(wf_scope *s, const wf_job *job, const char *url,
                                const char *filename)
{
    url = wf_copy_until(s, url, "#");
    if (wf_equal(filename, wf_url_filename(s, url)))
        return wf_catalog_adopt(s, job->catalog, url);
    const char *path = wf_copy_until(s, url, "?");
    wf_candidate *file = wf_catalog_adopt(s, job->catalog, wf_format(s, "%s/%s", path, filename));
    if (file)
        file->url = wf_net_adopt(job->net, url);
    return file;
}

/* "#filename=NAME" names a file whose URL does not end in its name, as a lock may have. */
int wf_adopt_location(wf_scope *s, wf_candidate **file, const wf_job *job, const char *location,
                      const char *name)
{
    const char *url = wf_url_from_location(s, location), *path = wf_url_local_path(s, url);
    if (path && !wf_exists(path))
        return wf_fail(s, WHEELFIT_USAGE, "there is no file or folder %s", path);
    wf_source_kind kind = wf_source_kind_of(s, url);
    const char *filename = wf_url_fragment_value(s, url, "filename");
    if (!filename)
        filename = wf_url_filename(s, url);
    *file = kind == WF_SDIST ? adopt_file(s, job, url, filename) : NULL;
    if (kind != WF_SDIST ||
        (wf_is_archive_name(s, filename) && (!*file || strstr(url, "/archive/"))))
        *file = adopt_source(s, job, url, name);
    if (!*file)
        return wf_fail(s, WHEELFIT_USAGE, "`%s` is not the file name of a wheel or an sdist",
                       filename);
    if (name && !wf_equal(name, (*file)->file.name))
        return wf_fail(s, WHEELFIT_USAGE, "%s is not a file of %s", (*file)->filename, name);
    if (kind != WF_GIT && !(*file)->file.is_wheel)
        (*file)->subdirectory = wf_url_fragment_value(s, url, "subdirectory");
    return kind == WF_SDIST ? wf_about(s, filename, add_hashes(s, *file, url)) : WHEELFIT_OK;
}

static int follow_revision(wf_scope *s, const char *folder, const char *project,
                           const wf_candidate *file, const wf_source *source, const wf_job *job)
{
    bool has_moved;
    if (!wf_exists(wf_path_join(s, folder, ".git"))) {
        wf_set_error(s, "it is in the way of the checkout, and is not a git repository");
        return wf_hint(s, WHEELFIT_USAGE, "move it away");
    }
    WF_TRY(wf_git_move_work_tree(s, &has_moved, folder,
                                 &(wf_git_remote){job->net, source->url, true},
                                 wf_git_location_parse(s, file->url).revision, source->commit));
    /*
     * An editable is built again when these change, and a revision may differ in its version alone.
     */
    if (has_moved) {
        wf_store_touch(wf_path_join(s, project, "pyproject.toml"));
        wf_store_touch(wf_path_join(s, project, "setup.py"));
    }
    return WHEELFIT_OK;
}

/* As pip does, it keeps an editable repository's checkout in the environment. */
static int check_out(wf_scope *s, wf_candidate *file, wf_unpacked_source *unpacked,
                     const wf_job *job)
{
    const char *folder = wf_format(s, "%s/src/%s", job->host.python.prefix, file->file.name),
               *project;
    if (!wf_exists(folder))
        WF_TRY(wf_source_unpack(s, &project, &unpacked->source, folder));
    project = wf_path_absolute(s, wf_path_join(s, folder, unpacked->source.subdirectory));
    WF_TRY(wf_about(s, folder, follow_revision(s, folder, project, file, &unpacked->source, job)));
    unpacked->source = (wf_source){WF_FOLDER, project, .subdirectory = ""};
    *file = (wf_candidate){wf_url_from_location(s, project), project, file->file, .is_folder = true,
                           .is_plain = file->is_plain};
    return WHEELFIT_OK;
}

/* Two folders named "ops" may hold different packages, which only their builds will say. */
static void tell_apart(wf_scope *s, wf_candidate *file, const wf_source *source,
                       const wf_roots *roots)
{
    const char *folder = wf_path_absolute(s, wf_path_join(s, source->path, source->subdirectory));
    while (WF_ANY(root, *roots,
                  root->file && wf_equal(root->requirement.name, file->file.name) &&
                      (!wf_equal(root->file->url, file->url) ||
                       !wf_equal(root->file->subdirectory, file->subdirectory)))) {
        folder = wf_path_parent(s, folder);
        file->file.name = with_parent(s, folder, file->file.name);
    }
}

int wf_look_into(wf_scope *s, const wf_job *job, const wf_plan_request *request, wf_candidate *file,
                 bool is_named, bool is_editable)
{
    wf_unpacked_source *unpacked;
    is_editable &= !wf_names_cover(&job->policy.not_editable, file->file.name);
    if (is_editable && !file->is_folder && !wf_starts_with(file->url, "git+"))
        return wf_fail(s, WHEELFIT_USAGE,
                       "%s cannot be editable: only a folder or a repository can", file->filename);
    if (file->file.is_wheel || !wf_may_open(request, file))
        return WHEELFIT_OK;
    /* A source that cannot be read is reported later, by the step that needs it. */
    if (wf_unpack_source(&unpacked, job, file) != WHEELFIT_OK)
        return wf_check_cancel(s);
    const wf_project *project = &unpacked->project;
    if (project->name && !is_named && !file->file.version)
        file->file.name = project->name;
    else if (!is_named && !file->file.version)
        tell_apart(s, file, &unpacked->source, &request->roots);
    file->is_plain = !project->is_extension && !wf_catalog_recipe(job->catalog, file->file.name);
    if (is_editable && !file->is_folder && wf_downloads(request))
        WF_TRY(check_out(s, file, unpacked, job));
    if (is_editable && file->is_folder)
        file->editable = unpacked->source.path;
    return WHEELFIT_OK;
}
