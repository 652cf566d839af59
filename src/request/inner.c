/* The extensions that lie inside a folder, a repository or an archive that the user names. */
#include "artifact/source.h"
#include "base/file.h"
#include "builder/project.h"
#include "net/url.h"
#include "request/location.h"

/* A look that only leads to a hint must cost next to nothing. */
enum { MOST_FOLDERS = 20000, MOST_FOLDERS_FOR_HINT = 2000, MOST_SHOWN = 8 };

/* A source that has been opened. */
typedef struct {
    const wf_job *job;
    const wf_candidate *file;
    const wf_source *source;
    const char *folder;
    bool is_editable;
} tree;

/* As short as the user could type it. */
static const char *typed_path(wf_scope *s, const char *path)
{
    const char *here = wf_path_absolute(s, ".");
    if (wf_equal(path, here))
        return ".";
    return wf_path_is_inside(path, here) ? wf_format(s, "./%s", wf_path_relative(s, path, here))
                                         : path;
}

static const char *title_of(wf_scope *s, const tree *self)
{
    return self->source->kind == WF_FOLDER ? typed_path(s, self->folder) : self->file->filename;
}

static const char *location_of(wf_scope *s, const tree *self, const char *path)
{
    const wf_candidate *file = self->file;
    if (self->source->kind == WF_FOLDER)
        return typed_path(s, wf_path_join(s, self->folder, path));
    const char *outer = self->source->subdirectory;
    return wf_format(s, "%s#subdirectory=%s%s%s", wf_copy_until(s, file->url, "#"),
                     wf_url_encode(s, *outer ? wf_path_join(s, outer, path) : path, "/"),
                     file->sha256 ? "&sha256=" : "", file->sha256 ? file->sha256 : "");
}

static const char *list_text(wf_scope *s, wf_strings paths)
{
    size_t count = paths.count;
    paths.count = WF_MIN(count, MOST_SHOWN);
    return wf_format(s, "%s%s", wf_join(s, &paths, ", "),
                     count > paths.count ? wf_format(s, " and %zu more", count - paths.count) : "");
}

/* The user's command, for these of its folders and nothing else. */
static const char *command_for(wf_scope *s, const tree *self, const wf_strings *paths)
{
    wf_options options = *self->job->given;
    wf_strings locations = WF_TEXTS(s, path, *paths, location_of(s, self, *path)), none = {0};
    options.requirement = options.extra = options.group = options.config_settings = none;
    options.without = options.keep = options.for_model = none;
    options.variant = options.locked = NULL;
    options.all_extras = options.resolved = options.extensions_only = false;
    options.editable = self->is_editable ? locations : none;
    return wf_command_with(s, self->job->command, &options, self->is_editable ? &none : &locations);
}

static const char *submodule_hint(wf_scope *s, const tree *self)
{
    if (self->source->kind != WF_FOLDER || !wf_exists(wf_path_join(s, self->folder, ".git")))
        return "an archive lacks them, so take the repository with `git clone --recursive`";
    return wf_format(s, "fetch them: git -C %s submodule update --init --recursive",
                     wf_shell_quote(s, typed_path(s, self->folder)));
}

static const char *empty_submodules_text(wf_scope *s, const tree *self, const wf_strings *empty)
{
    return wf_format(s, "%s has empty submodules, which may hold extensions (%s); %s",
                     title_of(s, self), list_text(s, *empty), submodule_hint(s, self));
}

/* The folder may itself be a submodule that was never checked out. */
static void hint_at_superproject(wf_scope *s, const tree *self)
{
    tree outer = *self;
    while (self->source->kind == WF_FOLDER && !wf_path_is_root(outer.folder)) {
        outer.folder = wf_path_parent(s, outer.folder);
        wf_strings empty = wf_empty_submodules(s, outer.folder);
        if (wf_strings_have(&empty, wf_path_relative(s, self->folder, outer.folder))) {
            wf_add_hint(s, "it is one of the empty submodules of %s; %s", title_of(s, &outer),
                        submodule_hint(s, &outer));
            return;
        }
    }
}

static int refuse_barren(wf_scope *s, const tree *self, const wf_survey *survey,
                         const wf_strings *empty)
{
    wf_set_error(s, "%s has neither pyproject.toml nor setup.py, and no torch extension below it",
                 title_of(s, self));
    if (empty->count)
        wf_add_hint(s, "its submodules are empty (%s); %s", list_text(s, *empty),
                    submodule_hint(s, self));
    if (survey->examples.count)
        wf_add_hint(s, "tests and examples do not count, but can be named: %s",
                    command_for(s, self, &survey->examples));
    if (survey->others.count)
        wf_add_hint(s, "these compile without torch, and can be named: %s",
                    command_for(s, self, &survey->others));
    hint_at_superproject(s, self);
    if (!empty->count && !survey->examples.count && wf_find_gpu_sources(s, self->folder).count)
        wf_add_hint(s, "it has GPU sources, so it may compile them at first use: run its script "
                       "under `wheelfit run --`");
    const char *requirements = wf_path_join(s, self->folder, "requirements.txt");
    if (self->source->kind == WF_FOLDER && wf_is_file(requirements))
        wf_add_hint(s, "for what it requires, pass -r %s",
                    wf_shell_quote(s, typed_path(s, requirements)));
    return WHEELFIT_USAGE;
}

static wf_strings paths_of(wf_scope *s, const wf_inner_projects *projects)
{
    return WF_TEXTS(s, project, *projects, project->path);
}

/* Papers often carry one extension twice. Copies that differ are for the user to choose between. */
static int drop_copies(wf_scope *s, wf_inner_projects *projects, const tree *self)
{
    wf_inner_projects kept = {0};
    wf_strings clashes = {0};
    WF_EACH (project, *projects) {
        const wf_inner_project *first =
            WF_FIRST(each, kept, project->name && wf_equal(each->name, project->name));
        const wf_inner_project *twin =
            WF_FIRST(each, kept,
                     wf_equal(each->name, project->name) &&
                         wf_projects_are_alike(s, wf_path_join(s, self->folder, each->path),
                                               wf_path_join(s, self->folder, project->path)));
        if (twin)
            wf_note(s, "Leaving out %s, which is a copy of %s", project->path, twin->path);
        else if (first)
            WF_PUSHF(s, &clashes, "%s and %s differ, and both build %s", first->path, project->path,
                     project->name);
        else
            WF_PUSH(s, &kept, *project);
    }
    *projects = kept;
    if (!clashes.count)
        return WHEELFIT_OK;
    wf_strings paths = paths_of(s, &kept);
    wf_set_error(s, "in %s, %s", title_of(s, self), wf_join(s, &clashes, "; "));
    return wf_hint(s, WHEELFIT_USAGE, "name the ones that you want, as in: %s",
                   command_for(s, self, &paths));
}

static void announce(wf_scope *s, const tree *self, const wf_survey *survey)
{
    wf_strings lines =
        WF_TEXTS(s, each, survey->extensions,
                 each->name ? wf_format(s, "%s (%s)", each->path, each->name) : each->path);
    wf_note(s, "%s is not a package itself, and contains %s:\n  %s", title_of(s, self),
            wf_counted(s, lines.count, "extension", "extensions"), wf_join(s, &lines, "\n  "));
    if (survey->examples.count)
        wf_note(s, "Leaving out its tests and examples: %s", list_text(s, survey->examples));
    if (survey->others.count)
        wf_note(s, "Leaving out what compiles without torch: %s", list_text(s, survey->others));
}

/* A repository may carry torch's own source, or triton's, which wheelfit never builds. */
static void drop_parts_of_torch(wf_scope *s, wf_survey *survey, const tree *self)
{
    wf_strings parts = wf_torch_parts(s, &self->job->environment);
    WF_KEEP_IF(each, survey->extensions,
               !(each->name && wf_strings_match(&parts, each->name)) &&
                   !wf_seems_to_be(s, wf_path_join(s, self->folder, each->path), "torch") &&
                   !wf_seems_to_be(s, wf_path_join(s, self->folder, each->path), "triton"));
}

static int choose(wf_scope *s, wf_survey *survey, const tree *self, const wf_strings *empty,
                  const char *name)
{
    wf_strings all = paths_of(s, &survey->extensions);
    if (survey->is_partial) {
        wf_set_error(s,
                     "%s is not a package, and has more than %d folders to look for extensions in",
                     title_of(s, self), MOST_FOLDERS);
        return wf_hint(s, WHEELFIT_USAGE, "name the extensions' own folders%s%s",
                       all.count ? ", such as: " : "", all.count ? command_for(s, self, &all) : "");
    }
    if (!all.count)
        return refuse_barren(s, self, survey, empty);
    WF_KEEP_IF(each, survey->extensions, !name || wf_equal(each->name, name));
    if (!survey->extensions.count) {
        wf_set_error(s, "%s is not a package, and no extension below it says that it is %s",
                     title_of(s, self), name);
        return wf_hint(s, WHEELFIT_USAGE, "name the ones that you want, as in: %s",
                       command_for(s, self, &all));
    }
    return drop_copies(s, &survey->extensions, self);
}

int wf_find_inner_extensions(wf_scope *s, wf_strings *urls, wf_draft *draft,
                             const wf_candidate *file, const char *name, bool is_editable)
{
    WF_SCOPE(opened, s);
    wf_unpacked_source *unpacked;
    wf_survey survey;
    *urls = (wf_strings){0};
    /* A file that is named as a release is one, and need not be fetched to see that. */
    if (file->file.version || !wf_may_open(draft->request, file))
        return WHEELFIT_OK;
    int status = wf_unpack_source(&unpacked, draft->job, file);
    /* Of any other failure, the step that needs the source will say what is wrong. */
    if (status == WHEELFIT_OK ? !unpacked->project.is_only_settings : !unpacked->lacks_build_file)
        return wf_check_cancel(s);
    tree self = {draft->job, file, &unpacked->source, .is_editable = is_editable};
    WF_TRY(wf_source_open(opened, &self.folder, self.source, &draft->job->store));
    wf_strings empty = wf_empty_submodules(s, self.folder);
    WF_TRY(wf_survey_folder(s, &survey, self.folder, MOST_FOLDERS,
                            draft->job->host.python.executable));
    drop_parts_of_torch(s, &survey, &self);
    /* With such a pyproject.toml, setuptools may still find a package by itself. */
    if (!unpacked->lacks_build_file && !survey.extensions.count && !empty.count)
        return WHEELFIT_OK;
    WF_TRY(choose(s, &survey, &self, &empty, name));
    /* The inputs may be gone through twice. */
    if (!wf_strings_have(&draft->surveyed, file->url)) {
        WF_PUSH(s, &draft->surveyed, file->url);
        announce(s, &self, &survey);
        if (empty.count)
            wf_warn(s, "%s", empty_submodules_text(s, &self, &empty));
    }
    *urls = WF_TEXTS(s, each, survey.extensions, location_of(s, &self, each->path));
    return WHEELFIT_OK;
}

/* Whether the package's wheel has a module that the inner setup.py names. */
static bool has_module_of(wf_scope *s, const wf_libraries *libraries, const char *script)
{
    wf_strings literals = wf_split(s, script, "'\"");
    WF_EACH (library, *libraries) {
        const char *module = wf_replace(s, wf_copy_until(s, library->name, "."), "/", ".");
        /* It may be nested in the package, but a name such as "_C" tells nothing by itself. */
        for (const char *end = module; end; end = wf_after(end, "."))
            if (wf_strings_have(&literals, end) && (end == module || *end != '_'))
                return true;
    }
    return false;
}

static bool is_covered(wf_scope *s, const tree *self, const wf_inner_project *inner,
                       const wf_choice *choice, const wf_choices *planned)
{
    const char *folder = wf_path_join(s, self->folder, inner->path);
    const wf_inspection *inspection = &choice->evidence->inspection;
    if (inner->name && (wf_choices_find(planned, inner->name) ||
                        wf_dists_find(&self->job->environment.dists, inner->name)))
        return true;
    if (WF_ANY(other, *planned, (*other)->direct && wf_equal((*other)->direct->filename, folder)))
        return true;
    if (choice->evidence->is_gated && !inspection->libraries.count)
        return false;
    const char *script = wf_file_peek_in(s, self->folder, "setup.py");
    return wf_after(script, inner->path) ||
           has_module_of(s, &inspection->libraries, wf_file_peek_in(s, folder, "setup.py"));
}

wf_strings wf_hints_at_left_out(wf_scope *s, const wf_job *job, const wf_choice *choice,
                                const wf_choices *planned)
{
    WF_SCOPE(opened, s);
    wf_unpacked_source *unpacked;
    wf_survey survey;
    wf_strings hints = {0};
    tree self = {job, choice->direct, .is_editable = choice->direct->editable};
    if (wf_unpack_source(&unpacked, job, self.file) != WHEELFIT_OK ||
        wf_source_open(opened, &self.folder, self.source = &unpacked->source, &job->store) ||
        wf_survey_folder(s, &survey, self.folder, MOST_FOLDERS_FOR_HINT,
                         job->host.python.executable) != WHEELFIT_OK)
        return hints;
    drop_parts_of_torch(s, &survey, &self);
    WF_KEEP_IF(each, survey.extensions, !is_covered(s, &self, each, choice, planned));
    wf_strings paths = paths_of(s, &survey.extensions), empty = wf_empty_submodules(s, self.folder);
    if (empty.count && choice->action != WF_KEEP)
        WF_PUSH(s, &hints, empty_submodules_text(s, &self, &empty));
    if (paths.count)
        WF_PUSHF(s, &hints, "its build leaves out the %s in %s; for %s: %s",
                 paths.count > 1 ? "extensions" : "extension", list_text(s, paths),
                 paths.count > 1 ? "those too" : "that too", command_for(s, &self, &paths));
    return hints;
}

const char *wf_folder_hint(wf_scope *s, const wf_job *job, const char *word)
{
    const char *folder = wf_path_absolute(s, word);
    wf_survey survey = {0};
    if (!wf_is_folder(folder))
        return NULL;
    /* A folder of Python modules is no project, even if there are extensions deeper in it. */
    if (!wf_has_build_file(s, folder) &&
        (wf_is_file(wf_path_join(s, folder, "__init__.py")) ||
         wf_survey_folder(s, &survey, folder, MOST_FOLDERS_FOR_HINT, job->host.python.executable) ||
         !survey.extensions.count))
        return NULL;
    return wf_format(s, "%s is taken for the name of a package; for the folder here, write ./%s",
                     word, word);
}
