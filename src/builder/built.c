/*
 * The cache of compiled wheels. What a build reads is known only afterwards, so one key has an
 * entry for each set of reads, and a lookup takes those whose reads still hold.
 */
#include "base/file.h"
#include "base/hash.h"
#include "builder/reads.h"

#define RECORD "entry.json"

/* Returns NULL unless the wheel has its recorded hash, since a power cut can cut it short. */
static const char *whole_wheel(wf_scope *s, const char *entry, const cJSON *record)
{
    const char *name = wf_json_text(record, "wheel"), *sha256;
    const char *path = name ? wf_path_join(s, entry, name) : NULL;
    bool is_whole = path && wf_sha256_file(s, &sha256, path) == WHEELFIT_OK &&
                    wf_equal(sha256, wf_json_text(record, "sha256"));
    return is_whole ? path : NULL;
}

wf_builts wf_built_find(wf_scope *s, const char *key, const char *stamp,
                        const wf_build_context *context)
{
    wf_builts found = {0};
    WF_EACH (name, wf_folder_list(s, wf_path_join(s, context->store->root, "built"))) {
        if (!wf_starts_with(*name, key))
            continue;
        const char *entry = wf_store_path(s, context->store, "built", *name);
        const cJSON *record = wf_json_peek(s, wf_path_join(s, entry, RECORD));
        wf_built built = {NULL, wf_reads_read(s, wf_json_get(record, "reads")), stamp};
        if (!wf_equal(stamp, wf_json_text(record, "stamp")) ||
            !wf_reads_hold(s, built.reads, context) ||
            !(built.wheel = whole_wheel(s, entry, record)))
            continue;
        wf_store_touch(entry);
        WF_PUSH(s, &found, built);
    }
    return found;
}

/*
 * Users switch back and forth between variables and packages, so each set gets an entry. An edited
 * file seldom changes back, so files are not in the name and the newer build wins.
 */
static const char *entry_name(wf_scope *s, const char *key, const wf_reads *reads)
{
    wf_strings fields = WF_TEXTS(s, module, reads->modules, module->used);
    WF_ADD(s, &fields, reads->variables.digest, reads->site);
    return wf_format(s, "%s-%.16s", key, wf_key(s, &fields));
}

int wf_built_keep(wf_scope *s, const wf_built *built, const char *key, const wf_store *store)
{
    const char *entry = wf_store_path(s, store, "built", entry_name(s, key, built->reads)),
               *name = wf_path_name(built->wheel), *prepared, *sha256;
    wf_json record = wf_json_new_document(s);
    WF_TRY(wf_sha256_file(s, &sha256, built->wheel));
    wf_json_add_path(record, "wheel", name);
    wf_json_add_text(record, "sha256", sha256);
    wf_json_add_known(record, "stamp", built->stamp);
    wf_reads_write(wf_json_add_object(record, "reads"), built->reads);

    WF_TRY(wf_store_workspace(s, &prepared, store));
    WF_TRY(wf_file_share(s, &(wf_sharing){0}, wf_path_join(s, prepared, name), built->wheel));
    WF_TRY(wf_json_save(record, wf_path_join(s, prepared, RECORD)));
    wf_remove(entry);
    return wf_store_publish(s, entry, prepared);
}
