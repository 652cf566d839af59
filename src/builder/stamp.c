/* Telling whether a folder has changed, without reading its files. */
#include "base/file.h"
#include "base/hash.h"
#include "base/table.h"
#include "builder/project.h"
#include "net/git.h"

#define BUILT_FILES                                                                                \
    "*.c *.cc *.cpp *.cxx *.cu *.cuh *.h *.hh *.hpp *.hip *.inc *.inl *.in *.pyx *.pxd *.rs "      \
    "*.cmake CMakeLists.txt meson.build setup.py setup.cfg pyproject.toml requirements*.txt"
/* What version control, editors and Python's tools keep for themselves. */
#define TOOLS_FILES                                                                                \
    ".git .hg .svn .idea .vscode .tox .nox .eggs .cache .*_cache .coverage .*.sw? __pycache__ "    \
    "*.egg-info node_modules"

enum { MOST_FILES = 200000, MOST_LEVELS_UP = 3 };

typedef struct {
    wf_scope *scope;
    wf_hash *hash;
    wf_strings wanted, skipped;
    wf_table entered; /* the folders, by device and inode, since links can lead in a circle */
    size_t seen;
} stamper;

static bool enters(stamper *self, wf_file_info folder)
{
    const uint64_t identity[] = {folder.device, folder.inode};
    bool is_new;
    wf_table_at(self->scope, &is_new, &self->entered, WF_BYTES_OF(identity), 1);
    return is_new;
}

static void stamp_tree(wf_scope *s, stamper *self, const char *folder)
{
    WF_SCOPE(scratch, s);
    WF_EACH (name, wf_folder_list(scratch, folder)) {
        const char *path = wf_path_join(scratch, folder, *name);
        if (++self->seen > MOST_FILES || wf_strings_match(&self->skipped, *name))
            continue;
        wf_file_info file = wf_stat(path);
        if (file.kind == WF_NO_FILE)
            continue;
        if (file.kind != WF_DIRECTORY && wf_strings_match(&self->wanted, *name)) {
            wf_hash_add_field(self->hash, wf_file_strict_stamp(scratch, path));
        } else if (file.kind == WF_DIRECTORY && !wf_is_leftover(scratch, path)) {
            if (enters(self, file))
                stamp_tree(scratch, self, path);
            else
                wf_hash_add_field(self->hash, wf_path_real(scratch, path));
        }
    }
}

static void add_tree(wf_scope *s, stamper *self, const char *folder, const char *wanted,
                     const char *skipped, const wf_store *store)
{
    *self = (stamper){s, self->hash, wf_split(s, wanted, " "), wf_split(s, skipped, " "),
                      .seen = self->seen};
    /* The cache may lie in the folder, and changes with every build. */
    enters(self, wf_stat(store->root));
    if (enters(self, wf_stat(folder)))
        stamp_tree(s, self, folder);
}

const char *wf_headers_stamp(wf_scope *s, const char *folder, const wf_store *store)
{
    stamper self = {.hash = wf_sha256_start(s)};
    add_tree(s, &self, folder, BUILT_FILES, TOOLS_FILES, store);
    return self.seen > MOST_FILES ? NULL : wf_hash_hex(s, self.hash);
}

const char *wf_project_stamp(wf_scope *s, const char *folder, bool is_editable,
                             const wf_store *store)
{
    stamper self = {.hash = wf_sha256_start(s)};
    /* A build may use files outside its own folder, such as "../csrc". */
    add_tree(s, &self, wf_repository_around(s, folder, MOST_LEVELS_UP), BUILT_FILES,
             ".* " TOOLS_FILES, store);
    if (!is_editable) {
        add_tree(s, &self, folder, "*", TOOLS_FILES, store);
        /* A new tag may be a new version of the same files. */
        wf_hash_add_field(self.hash, wf_git_describe(s, folder));
    }
    return self.seen > MOST_FILES ? NULL : wf_hash_hex(s, self.hash);
}
