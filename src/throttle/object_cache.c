#include "throttle/object_cache.h"

#include "base/file.h"
#include "base/hash.h"
#include "binary/elf.h"
#include "store/store.h"

static const char *read_word(wf_scope *s, const char **cursor)
{
    wf_buffer word = {0};
    const char *at = *cursor;
    while (*at && !wf_is_one_of(*at, WF_SPACES) && !wf_starts_with(at, "\\\n")) {
        at += (*at == '\\' && wf_is_one_of(at[1], " #")) || wf_starts_with(at, "$$");
        size_t plain = 1 + strcspn(at + 1, WF_SPACES "\\$");
        wf_append_bytes(s, &word, at, plain);
        at += plain;
    }
    *cursor = at;
    return wf_buffer_text(&word);
}

wf_strings wf_depfile_parse(wf_scope *s, const char *text)
{
    wf_strings all = {0};
    bool in_targets = true;
    while (text && *text) {
        if (wf_skip(&text, "\\\n"))
            continue;
        if (wf_is_one_of(*text, WF_SPACES)) {
            in_targets |= *text++ == '\n';
            continue;
        }
        const char *word = read_word(s, &text);
        if (in_targets)
            in_targets = !wf_ends_with(word, ":");
        else
            WF_PUSH(s, &all, word);
    }
    return wf_strings_distinct(s, all);
}

static const char *escaped(wf_scope *s, const char *path)
{
    return wf_replace(s, wf_replace(s, wf_replace(s, path, " ", "\\ "), "#", "\\#"), "$", "$$");
}

int wf_depfile_write(wf_scope *s, const wf_invocation *call, const wf_strings *inputs)
{
    if (!call->depfile)
        return WHEELFIT_OK;
    const char *targets = call->depfile_targets.count ? wf_join(s, &call->depfile_targets, " ")
                                                      : escaped(s, call->output);
    wf_buffer text = {0};
    /* The source comes first, where make's $< looks for it. */
    wf_appendf(s, &text, "%s: %s", targets, escaped(s, call->source));
    WF_EACH (path, *inputs)
        if (!wf_equal(*path, call->source))
            wf_appendf(s, &text, " \\\n %s", escaped(s, *path));
    wf_append(s, &text, "\n");
    WF_EACH (path, *inputs)
        if (call->phony_headers && !wf_equal(*path, call->source))
            wf_appendf(s, &text, "%s:\n", escaped(s, *path));
    return wf_file_write_text(s, call->depfile, wf_buffer_text(&text));
}

enum { FEW_INPUTS = 64 };

static const char *const other_variables[] = {
    "GCC_EXEC_PREFIX", "COMPILER_PATH", "SOURCE_DATE_EPOCH", "INCLUDES",
    "CUDAFE_FLAGS",    "PTXAS_FLAGS",   "OPENCC_FLAGS",      "HIPCC_COMPILE_FLAGS_APPEND",
    "HIP_CLANG_PATH",  "HIP_PLATFORM",  "ROCM_PATH",         "CCC_OVERRIDE_OPTIONS"};

wf_object_entry wf_object_entry_open(wf_scope *s, const char *folder, const char *toolchain,
                                     const char *compiler, const wf_invocation *call)
{
    wf_strings fields = {0};
    WF_ADD(s, &fields, toolchain, compiler, wf_file_stamp(s, compiler), wf_path_absolute(s, "."));
    for (const char *const *variable = wf_search_variables; *variable; variable++)
        WF_PUSH(s, &fields, getenv(*variable));
    for (size_t i = 0; i < WF_COUNT(other_variables); i++)
        WF_PUSH(s, &fields, getenv(other_variables[i]));
    wf_strings_extend(s, &fields, call->arguments.items);
    wf_object_entry entry = {folder, wf_key(s, &fields), wf_invocation_search_path(s, call), {0}};
    /* The clock that file times come from. */
    clock_gettime(CLOCK_REALTIME_COARSE, &entry.opened);
    return entry;
}

/* A new header earlier on the search path changes the object, though no file that was read has. */
static void hash_namesakes(wf_scope *s, wf_hash *hash, const char *folder, const wf_strings *inputs)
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
            const char *namesake = wf_path_join(scratch, folder, *input + (part - path));
            if (!wf_equal(namesake, *input) && wf_exists(namesake))
                wf_hash_add_field(hash, namesake);
        }
    }
}

/* `#include "name"` looks beside the including file first. The system's folders are left out. */
static wf_strings with_folders_of(wf_scope *s, wf_strings folders, const wf_strings *inputs)
{
    WF_EACH (input, *inputs)
        if (!wf_starts_with(*input, "/usr/"))
            wf_strings_add_once(s, &folders, wf_path_parent(s, *input));
    return folders;
}

/* A header that was asked after and not found is in no depfile. */
static void hash_sought(wf_scope *s, wf_hash *hash, const char *text, const wf_strings *folders)
{
    while ((text = wf_after(text, "__has_include"))) {
        text += strspn(text, "_next( \t");
        if (!wf_is_one_of(*text, "<\""))
            continue;
        const char *name = wf_copy_until(s, text + 1, ">\"\n");
        WF_EACH (folder, *folders)
            if (wf_exists(wf_path_join(s, *folder, name)))
                wf_hash_add_field(hash, wf_path_join(s, *folder, name));
    }
}

/* NULL if an input is gone, or pulls in a file that the compiler does not list. */
static const char *object_path(wf_scope *s, const wf_object_entry *entry, const wf_strings *inputs)
{
    wf_hash *hash = wf_sha256_start(s);
    wf_strings folders = with_folders_of(s, entry->search_path, inputs), all = folders;
    WF_ADD(s, &all, "/usr/local/include", "/usr/include");
    wf_hash_add_field(hash, entry->command_key);
    WF_EACH (path, *inputs) {
        WF_SCOPE(scratch, s);
        wf_bytes content;
        if (wf_file_read(scratch, &content, *path, SIZE_MAX / 2) != WHEELFIT_OK ||
            strstr(content.data, ".incbin"))
            return NULL;
        wf_hash_add_field(hash, wf_format(scratch, "%s %zu", *path, content.size));
        wf_hash_add(hash, content.data, content.size);
        hash_sought(scratch, hash, content.data, &all);
    }
    WF_EACH (folder, folders)
        hash_namesakes(s, hash, *folder, inputs);
    return wf_format(s, "%s/%s.o", entry->folder, wf_hash_hex(s, hash));
}

static const char *inputs_path(wf_scope *s, const wf_object_entry *entry)
{
    return wf_format(s, "%s/%s.inputs", entry->folder, entry->command_key);
}

const char *wf_object_find(wf_scope *s, wf_strings *inputs, const wf_object_entry *entry)
{
    *inputs = wf_split(s, wf_file_peek(s, inputs_path(s, entry)), "\n");
    const char *path = inputs->count ? object_path(s, entry, inputs) : NULL;
    if (!path || !wf_object_is_complete(s, path))
        return NULL;
    wf_store_touch(path);
    wf_store_touch(inputs_path(s, entry));
    return path;
}

static bool has_changed_since(const char *path, struct timespec moment)
{
    struct stat status;
    return stat(path, &status) != 0 || status.st_ctim.tv_sec > moment.tv_sec ||
           (status.st_ctim.tv_sec == moment.tv_sec && status.st_ctim.tv_nsec > moment.tv_nsec);
}

void wf_object_keep(wf_scope *s, const wf_object_entry *entry, const char *object,
                    const wf_strings *inputs)
{
    const char *path = inputs->count ? object_path(s, entry, inputs) : NULL;
    WF_EACH (input, *inputs)
        if (has_changed_since(*input, entry->opened))
            return;
    if (path && wf_file_copy(s, path, object) == WHEELFIT_OK)
        wf_file_write_text(s, inputs_path(s, entry), wf_join(s, inputs, "\n"));
}

bool wf_object_is_complete(wf_scope *s, const char *path)
{
    WF_SCOPE(scratch, s);
    wf_bytes content;
    wf_elf elf;
    if (wf_file_map(scratch, &content, path) != WHEELFIT_OK)
        return false;
    /* LLVM bitcode and offload bundles do not say how long they should be. */
    if (wf_bytes_start_with(content, "BC\xc0\xde") ||
        wf_bytes_start_with(content, "__CLANG_OFFLOAD"))
        return true;
    return wf_elf_parse(scratch, &elf, content) == WHEELFIT_OK;
}
