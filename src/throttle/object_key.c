#include "throttle/object_key.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/process.h"

enum { FEW_INPUTS = 64 };

static void add_variables(wf_scope *s, wf_strings *fields)
{
    static const char *const variables[] = {
        "GCC_EXEC_PREFIX", "COMPILER_PATH", "SOURCE_DATE_EPOCH", "INCLUDES",
        "CUDAFE_FLAGS",    "PTXAS_FLAGS",   "OPENCC_FLAGS",      "HIPCC_COMPILE_FLAGS_APPEND",
        "HIP_CLANG_PATH",  "HIP_PLATFORM",  "ROCM_PATH",         "CCC_OVERRIDE_OPTIONS"};
    for (size_t i = 0; i < WF_COUNT(variables); i++)
        WF_PUSH(s, fields, getenv(variables[i]));
}

wf_command_key wf_command_key_of(wf_scope *s, const wf_shim_config *config, const char *compiler,
                                 const wf_invocation *call)
{
    wf_command_key command = {.places = wf_places_of(s, compiler, call),
                              .search_path = wf_invocation_search_path(s, call)};
    const char *content = "";
    wf_store store = {.root = wf_path_parent(s, config->objects)};
    wf_strings fields = {0};
    wf_sha256_file(s, &content, call->source);
    WF_ADD(s, &fields, config->digest, wf_store_digest(s, &store, compiler), content);
    /* Whoever turns the shortcuts off does not want an object that was made with them. */
    WF_ADD(s, &fields, wf_getenv(WF_NO_SHORTCUTS_VARIABLE));
    add_variables(s, &fields);
    wf_strings_extend(s, &fields, command.places.command.items);
    command.key = wf_key(s, &fields);
    /* The stand-ins become a root only now, so a repaired unit keeps its first attempt's key. */
    WF_ADD(s, &command.places.roots, config->repairs);
    command.is_in_place = !wf_getenv(WF_COPY_VARIABLE);
    return command;
}

typedef struct {
    wf_hash *hash;
    const wf_places *places;
} hasher;

static void hash_if_there(wf_scope *s, const hasher *self, const char *path)
{
    if (wf_exists(path))
        wf_hash_add_field(self->hash, wf_place_name(s, self->places, path));
}

/* A new header earlier on the search path changes the object, though no file that was read has. */
static void hash_shadowing(wf_scope *s, const hasher *self, const char *folder,
                           const wf_strings *inputs)
{
    WF_SCOPE(scratch, s);
    /* Listing a folder of thousands costs more than asking after a few names. */
    bool lists = inputs->count > FEW_INPUTS;
    wf_strings names = lists ? wf_folder_list(scratch, folder) : (wf_strings){0};
    WF_EACH (input, *inputs) {
        char *path = wf_copy(scratch, *input);
        for (char *part = path, *end; part; part = end ? end + 1 : NULL) {
            if ((end = strchr(part, '/')))
                *end = '\0';
            if (!*part || *part == '.' || (lists && !WF_FIND(names, &part, wf_by_string)))
                continue;
            const char *shadowing = wf_path_join(scratch, folder, *input + (part - path));
            if (!wf_equal(shadowing, *input))
                hash_if_there(scratch, self, shadowing);
        }
    }
}

/* The same holds for a name such as "../a.h", which leads elsewhere from each folder. */
static void hash_relative_shadowing(wf_scope *s, const hasher *self, const char *input,
                                    const wf_strings *folders)
{
    WF_EACH (folder, *folders) {
        const char *name = input;
        if (!wf_skip(&name, *folder) || !wf_skip(&name, "/") || *name != '.')
            continue;
        WF_EACH (other, *folders)
            if (other != folder)
                hash_if_there(s, self, wf_path_join(s, *other, name));
    }
}

/* A header that __has_include looked for and did not find is in no depfile. */
static void hash_has_include(wf_scope *s, const hasher *self, const char *text,
                             const wf_strings *folders)
{
    while ((text = wf_after(text, "__has_include"))) {
        text += strspn(text, "_next( \t");
        if (!wf_is_one_of(*text, "<\""))
            continue;
        const char *name = wf_copy_until(s, text + 1, ">\"\n");
        WF_EACH (folder, *folders)
            hash_if_there(s, self, wf_path_join(s, *folder, name));
    }
}

/* A file that is reached or includes by absolute path ties the object to these very roots. */
static bool uses_absolute_paths(const char *name, const char *text)
{
    return (*name == '/' && !wf_starts_with(name, "/usr/")) || strstr(text, "include \"/") ||
           strstr(text, "include </");
}

const char *wf_object_key(wf_scope *s, const wf_command_key *command, const wf_strings *names)
{
    hasher self = {wf_sha256_start(s), &command->places};
    wf_strings paths = WF_TEXTS(s, name, *names, wf_place_path(s, self.places, *name));
    wf_strings folders = command->search_path;
    /* `#include "name"` looks beside the including file first. System folders are left out. */
    for (size_t i = 0; i < paths.count; i++)
        if (!wf_starts_with(names->items[i], "/usr/"))
            wf_strings_add_once(s, &folders, wf_path_parent(s, paths.items[i]));
    wf_strings all = folders;
    WF_ADD(s, &all, "/usr/local/include", "/usr/include");
    wf_hash_add_field(self.hash, command->key);
    for (size_t i = 0; i < paths.count; i++) {
        WF_SCOPE(scratch, s);
        const char *name = names->items[i], *path = paths.items[i];
        wf_bytes content;
        if (!wf_is_file(path) ||
            wf_file_read(scratch, &content, path, SIZE_MAX / 2) != WHEELFIT_OK ||
            strstr(content.data, ".incbin"))
            return NULL;
        /* A program may look for its data beside its source. Torch's headers only name errors. */
        bool knows_its_place =
            command->is_in_place && !strstr(path, "-packages/") && strstr(content.data, "__FILE__");
        wf_hash_add_field(
            self.hash, wf_format(scratch, "%s %zu", knows_its_place ? path : name, content.size));
        wf_hash_add(self.hash, content.data, content.size);
        hash_has_include(scratch, &self, content.data, &all);
        hash_relative_shadowing(scratch, &self, path, &command->search_path);
        if (self.places->roots.count && uses_absolute_paths(name, content.data))
            wf_hash_add_field(self.hash, wf_join(scratch, &self.places->roots, "\n"));
    }
    WF_EACH (folder, folders)
        hash_shadowing(s, &self, *folder, &paths);
    return wf_hash_hex(s, self.hash);
}
