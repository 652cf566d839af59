#include "host/dist.h"

#include "base/file.h"
#include "base/path.h"
#include "pep/metadata.h"

static bool read_dist(wf_scope *s, wf_dist *dist, const char *site, const char *entry)
{
    /* `setup.py install` puts NAME-VERSION-....egg itself on the path. */
    bool is_whole_egg = wf_equal(entry, "EGG-INFO");
    bool is_egg = is_whole_egg || wf_ends_with(entry, ".egg-info");
    if (!is_egg && !wf_ends_with(entry, ".dist-info"))
        return false;
    const char *stem = is_whole_egg
                           ? wf_path_name(site)
                           : wf_copy_bytes(s, entry, (size_t)(strrchr(entry, '.') - entry));
    const char *name = wf_copy_until(s, stem, "-"), *version = wf_after(stem, "-");
    *dist = (wf_dist){
        .name = wf_name_normalize(s, name),
        .version = wf_version_parse(s, version ? wf_copy_until(s, version, "-") : NULL),
        .site = site,
        .info = wf_path_join(s, site, entry),
    };
    if (!dist->version) {
        const char *metadata = wf_dist_info(s, dist, is_egg ? "PKG-INFO" : "METADATA");
        const char *full_name = wf_metadata_get(s, metadata, "Name");
        dist->name = full_name ? wf_name_normalize(s, full_name) : dist->name;
        dist->version = wf_version_parse(s, wf_metadata_get(s, metadata, "Version"));
    }
    return dist->version && wf_name_is_valid(name) &&
           (is_egg || wf_is_file(wf_path_join(s, dist->info, "METADATA")));
}

wf_dists wf_dists_list(wf_scope *s, const wf_python *python)
{
    wf_dists dists = {0};
    /* A scheme folder joins sys.path only once it exists, which may be since Python was asked. */
    wf_strings sites = {0};
    WF_EACH (site, python->path)
        wf_strings_add_once(s, &sites, *site);
    if (python->scheme.purelib) {
        wf_strings_add_once(s, &sites, python->scheme.purelib);
        wf_strings_add_once(s, &sites, python->scheme.platlib);
    }
    WF_EACH (site, sites) {
        wf_strings entries = wf_folder_list(s, *site);
        WF_EACH (entry, entries) {
            wf_dist dist;
            if (read_dist(s, &dist, *site, *entry))
                WF_PUSH(s, &dists, dist);
        }
    }
    return dists;
}

const wf_dist *wf_dists_find(const wf_dists *dists, const char *name)
{
    return WF_FIRST(dist, *dists, wf_equal(dist->name, name));
}

const char *wf_dist_info(wf_scope *s, const wf_dist *dist, const char *name)
{
    return wf_file_peek_in(s, dist->info, name);
}

int wf_dist_files(wf_scope *s, wf_record *files, const wf_dist *dist)
{
    const char *text = wf_dist_info(s, dist, "RECORD");
    if (!text)
        return wf_fail(s, WHEELFIT_FAILED, "%s has no RECORD of its files", dist->info);
    if (wf_record_parse(s, files, text) != WHEELFIT_OK)
        return wf_about(s, dist->info, WHEELFIT_FAILED);
    WF_EACH (row, *files) {
        const char *path = wf_path_join(s, dist->site, row->path);
        row->path = wf_path_is_confined(row->path) ? path : wf_path_absolute(s, path);
    }
    WF_SORT(*files, wf_by_string);
    return WHEELFIT_OK;
}
