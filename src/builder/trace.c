/* Watching what a build reads, and sorting the trace (throttle/trace.h) into what counts. */
#include "throttle/trace.h"
#include "base/file.h"
#include "base/module.h"
#include "base/units.h"
#include "builder/hooks.h"

static const char *trace_path(wf_scope *s, const wf_hooks *hooks)
{
    return wf_path_join(s, hooks->folder, "trace");
}

static const char *read_trace(wf_scope *s, const wf_hooks *hooks)
{
    wf_bytes trace = {"", 0};
    wf_file_read(s, &trace, trace_path(s, hooks), 2 * WF_GIB);
    return trace.data;
}

const char *wf_trace_python_folder(wf_scope *s, const wf_hooks *hooks)
{
    return wf_path_join(s, hooks->folder, "python");
}

int wf_trace_start(wf_scope *s, wf_strings *environment, wf_strings *python_folders,
                   const wf_hooks *hooks)
{
    const char *trace = trace_path(s, hooks), *folder = wf_trace_python_folder(s, hooks);
    const char *guard = hooks->request->guard;
    WF_PUSHF(s, environment, WF_TRACE_VARIABLE "=%s", trace);
    WF_PUSHF(s, environment, "_WHEELFIT_PROJECT=%s", hooks->project);
    WF_PUSH(s, python_folders, folder);
    /* The variable is always set, so that a nested build does not inherit an editable's guard. */
    WF_PUSHF(s, environment, "_WHEELFIT_GUARD=%s", guard ? guard : "");
    /* A second attempt adds to the first one's trace, since those reads led to it. */
    if (wf_exists(trace))
        return WHEELFIT_OK;
    WF_TRY(wf_module_write_hook(s, folder, "_wheelfit_trace", "trace_reads"));
    return wf_file_write_text(s, trace, "");
}

wf_strings wf_trace_repairs(wf_scope *s, const wf_hooks *hooks)
{
    WF_SCOPE(scratch, s);
    wf_strings names = {0};
    for (const char *at = read_trace(scratch, hooks); (at = wf_after(at, "\nrepair "));)
        wf_strings_add_once(s, &names, wf_copy_until(s, at, "\n"));
    return names;
}

typedef struct {
    const wf_hooks *hooks;
    const char *prefix;
    wf_strings sites;
    wf_strings keyed;     /* folders whose content the wheel's key stands for already */
    wf_strings toolchain; /* the same, but they may be as wide as /usr */
    uint64_t began;
    bool has_changed;
    wf_strings modules;
    wf_reads reads;
} classifier;

static void add_folder(wf_scope *s, wf_strings *folders, const char *folder)
{
    if (folder)
        WF_ADD(s, folders, wf_path_absolute(s, folder), wf_path_real(s, folder));
}

static bool is_within(const char *path, const char *folder)
{
    return wf_equal(path, folder) || wf_path_is_inside(path, folder);
}

/* Returns the path relative to the innermost of the folders that hold it, or NULL. */
static const char *relative_to_any(const char *path, const wf_strings *folders)
{
    size_t longest = 0;
    WF_EACH (folder, *folders)
        if (wf_path_is_inside(path, *folder))
            longest = WF_MAX(longest, strlen(*folder));
    return longest ? path + longest + 1 : NULL;
}

/* What these hold differs from one moment to the next. Users keep real files in /dev/shm. */
static bool is_made_by_kernel(const char *path)
{
    static const char *const folders[] = {"/proc/*", "/sys/*", "/dev/*", NULL};
    return wf_matches_any(path, folders) && !wf_path_is_inside(path, "/dev/shm");
}

/* `suffix` is "/" for a folder. */
static void classify_path(wf_scope *s, classifier *self, const char *path, const char *suffix)
{
    static const char *const with_torch[] = {"torch", "nvidia", "triton", NULL};
    static const char *const compilers[] = {"/lib/gcc/", "/include/c++/", "/lib/clang/",
                                            "/sysroot/usr/", NULL};
    static const char *const system[] = {"/usr/include", "/usr/include/*", "/usr/lib*", "/lib*",
                                         "/usr/share/*", "/usr/bin/*",     "/etc/*",    NULL};
    const char *tool = relative_to_any(path, &self->hooks->tools.folders),
               *installed = relative_to_any(path, &self->sites), *real = wf_path_real(s, path);
    const char *in_site = tool ? tool : installed,
               *module = in_site ? wf_copy_until(s, in_site, "/.") : "";
    bool is_in_editable =
        self->hooks->request->is_editable && is_within(path, self->hooks->project);
    real = real ? real : path;
    if (wf_matches_any(module, with_torch) || (is_in_editable && *suffix))
        return;
    if (tool || (installed && *suffix && strstr(path, "-packages/"))) {
        WF_PUSH(s, &self->modules, module);
        return;
    }
    if (WF_ANY(folder, self->keyed, is_within(real, *folder)) || is_made_by_kernel(real) ||
        wf_contains_any(real, compilers))
        return;
    wf_read_group *group = &self->reads.files;
    const char *name = real;
    if (installed && !is_in_editable)
        name = wf_format(s, WF_IN_SITE "%s", installed);
    else if (wf_matches_any(real, system))
        group = &self->reads.system_files;
    else if (WF_ANY(folder, self->toolchain, is_within(real, *folder)))
        return;
    else if (wf_path_is_inside(path, self->prefix))
        name = wf_format(s, WF_IN_PREFIX "%s", wf_path_relative(s, path, self->prefix));
    if (*suffix && group == &self->reads.system_files)
        return;
    /* An editable's build writes into its own folder. */
    wf_file_info file = wf_stat(real);
    self->has_changed |=
        !is_in_editable && file.kind == WF_REGULAR_FILE && file.changed > self->began;
    WF_PUSHF(s, &group->names, "%s%s", name, suffix);
}

static classifier new_classifier(wf_scope *s, const wf_hooks *hooks)
{
    const wf_build_request *request = hooks->request;
    const wf_host *host = request->pip->environment->host;
    classifier self = {hooks, .prefix = request->destination->prefix};
    /* The hook is written once, before the first attempt, so its time is the build's start. */
    self.began =
        wf_stat(wf_path_join(s, wf_trace_python_folder(s, hooks), "sitecustomize.py")).changed;
    WF_EACH (site, host->python.path)
        add_folder(s, &self.sites, *site);
    /* An environment's own site may be a link, and be known to us only by where that leads. */
    WF_EACH (name, wf_folder_list(s, wf_path_join(s, host->python.prefix, "lib"))) {
        const char *site = wf_format(s, "%s/lib/%s/site-packages", host->python.prefix, *name);
        if (wf_starts_with(*name, "python") && wf_strings_have(&self.sites, wf_path_real(s, site)))
            WF_PUSH(s, &self.sites, site);
    }
    add_folder(s, &self.keyed, hooks->folder);
    add_folder(s, &self.keyed, request->store->root);
    add_folder(s, &self.keyed, host->torch.folder);
    add_folder(s, &self.keyed, host->python.include);
    if (request->toolchain && request->toolchain->toolkit) {
        const char *toolkit = request->toolchain->toolkit->path;
        add_folder(s, &self.toolchain, toolkit);
        /* A toolkit is often put together from links. */
        WF_EACH (part, wf_split(s, "include lib lib64 nvvm targets", " "))
            add_folder(s, &self.toolchain, wf_path_join(s, toolkit, *part));
    }
    return self;
}

/* A variable that the recipe sets is in the key already, and the user's value has no effect. */
static wf_strings fixed_variables(wf_scope *s, const wf_hooks *hooks)
{
    wf_strings patterns = wf_implied_variables(s);
    WF_EACH (setting, hooks->settings)
        WF_PUSH(s, &patterns, wf_copy_until(s, *setting, "="));
    return patterns;
}

wf_reads *wf_trace_finish(wf_scope *s, const wf_hooks *hooks)
{
    WF_SCOPE(scratch, s);
    classifier self = new_classifier(scratch, hooks);
    wf_strings lines = wf_strings_distinct(scratch,
                                           wf_split(scratch, read_trace(scratch, hooks), "\n")),
               fixed = fixed_variables(scratch, hooks);
    bool was_watched = false;
    WF_EACH (line, lines) {
        const char *kind = wf_copy_until(scratch, *line, " "), *name = wf_after(*line, " ");
        const char *written = wf_format(scratch, "written %s", name ? name : "");
        was_watched |= wf_equal(kind, "started");
        if (!name)
            continue;
        if (wf_equal(kind, "variable") && !wf_strings_match(&fixed, name))
            WF_PUSH(s, &self.reads.variables.names, wf_copy(s, name));
        else if (wf_equal(kind, "module"))
            WF_PUSH(s, &self.modules, wf_copy(s, name));
        else if (wf_equal(kind, "folder"))
            classify_path(s, &self, name, "/");
        else if (wf_equal(kind, "file") && !WF_FIND(lines, &written, wf_by_string))
            classify_path(s, &self, name, "");
    }
    if (!was_watched || self.has_changed)
        return NULL;
    wf_reads *reads = WF_CLONE(s, wf_reads, &self.reads);
    reads->files.names = wf_strings_distinct(s, reads->files.names);
    reads->system_files.names = wf_strings_distinct(s, reads->system_files.names);
    WF_EACH (name, wf_strings_distinct(s, self.modules))
        WF_PUSH(s, &reads->modules, (wf_read_module){.name = *name});
    reads->cpu = hooks->is_native ? wf_cpu_key(s) : NULL;
    wf_build_context context = wf_build_context_of(hooks->request);
    wf_reads_measure(s, reads, &context, &hooks->tools.folders);
    return reads;
}
