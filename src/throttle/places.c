#include "throttle/places.h"

#include "base/path.h"
#include "base/process.h"

/* A word of a command. Only one that is a path may be rewritten in terms of a root. */
typedef struct {
    const char *text;
    const char *folder; /* the folder that it makes a candidate root; NULL unless it is a path */
} word;

typedef WF_LIST(word) words;

static void add_folders(wf_scope *s, words *all, const char *flag, wf_strings folders)
{
    WF_PUSH(s, all, (word){.text = flag});
    WF_EACH (folder, folders)
        WF_PUSH(s, all, (word){*folder, *folder});
}

/* A compiler finds its own headers beside its bin folder. The system's are in no root. */
static void add_program(wf_scope *s, words *all, const char *program)
{
    const char *paths[] = {program, wf_path_real(s, program)};
    for (size_t i = 0; i < WF_COUNT(paths) && paths[i]; i++) {
        const char *bin = wf_path_parent(s, paths[i]), *prefix = wf_path_parent(s, bin);
        bool is_own = wf_ends_with(bin, "/bin") && !wf_equal(prefix, "/usr");
        WF_PUSH(s, all, (word){paths[i], is_own ? prefix : NULL});
    }
}

static words words_of(wf_scope *s, const char *compiler, const wf_invocation *call)
{
    words all = {0};
    add_program(s, &all, compiler);
    for (const char *const *at = call->arguments.items; *at;) {
        const char *value = *at;
        if (wf_equal(value, call->source))
            WF_PUSH(s, &all, (word){*at++, wf_path_parent(s, value)});
        else if (wf_starts_with(value, "-idirafter/") ||
                 wf_starts_with(value, "-Xcompiler=-idirafter/"))
            add_folders(s, &all, "-idirafter", wf_split(s, strchr(*at++, '/'), ","));
        else if ((value = wf_take_flag(&at, "-I --include-path")))
            add_folders(s, &all, "-I", wf_split(s, value, ","));
        else if ((value = wf_take_flag(&at, "-isystem --system-include")))
            add_folders(s, &all, "-isystem", wf_split(s, value, ","));
        else if ((value = wf_take_flag(&at, "-ccbin")))
            add_program(s, &all, value);
        else
            WF_PUSH(s, &all, (word){.text = *at++});
    }
    for (const char *const *variable = wf_search_variables; *variable; variable++) {
        const char *value = wf_getenv(*variable);
        /* An empty element is the working folder. */
        value = value ? wf_replace(s, wf_format(s, ":%s:", value), "::", ":.:") : value;
        add_folders(s, &all, *variable, wf_split(s, value, ":"));
    }
    return all;
}

/* Returns the rest of a path that starts with the folder, or NULL if it does not. */
static const char *rest_of(const char *path, const char *folder)
{
    return wf_skip(&path, folder) && (!*path || *path == '/') ? path : NULL;
}

/* A folder that another flag names is no root, since -DDATA=/here/data means that very place. */
static bool may_be_root(const char *folder, const words *all)
{
    return folder && *folder == '/' && folder[1] &&
           !WF_ANY(other, *all, !other->folder && strstr(other->text, folder));
}

static const char *name_by(wf_scope *s, const wf_strings *roots, const char *path)
{
    /* Later roots are tried first, since one that was added may lie in an earlier one. */
    for (size_t i = roots->count; i-- > 0;)
        if (rest_of(path, roots->items[i]))
            return wf_format(s, "{%zu}%s", i, rest_of(path, roots->items[i]));
    return NULL;
}

wf_places wf_places_of(wf_scope *s, const char *compiler, const wf_invocation *call)
{
    wf_places places = {0};
    wf_strings folders = {0};
    words all = words_of(s, compiler, call);
    WF_EACH (each, all)
        if (may_be_root(each->folder, &all))
            wf_strings_add_once(s, &folders, each->folder);
    WF_EACH (folder, folders)
        if (!WF_ANY(other, folders, other != folder && rest_of(*folder, *other)))
            WF_PUSH(s, &places.roots, *folder);
    WF_EACH (each, all) {
        const char *name = each->folder ? name_by(s, &places.roots, each->text) : NULL;
        WF_PUSH(s, &places.command, name ? name : each->text);
    }
    return places;
}

const char *wf_place_name(wf_scope *s, const wf_places *places, const char *path)
{
    const char *name = name_by(s, &places->roots, path);
    if (name)
        return name;
    return *path == '{' ? wf_format(s, "./%s", path) : path;
}

const char *wf_place_path(wf_scope *s, const wf_places *places, const char *name)
{
    const char *rest = name;
    uint64_t number;
    if (wf_skip(&rest, "{") && wf_skip_number(&rest, &number) && wf_skip(&rest, "}") &&
        number < places->roots.count)
        return wf_format(s, "%s%s", places->roots.items[number], rest);
    return name;
}
