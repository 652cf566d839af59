/* After `wheelfit run`, finds what an installer that went round the hooks has done. */
#include "base/file.h"
#include "host/dist.h"
#include "installer/run_hooks.h"
#include "os/system.h"

static bool is_recorded(const char *installs, uint64_t time)
{
    uint64_t start, end;
    while (installs && wf_skip_number(&installs, &start) && wf_skip(&installs, " ") &&
           wf_skip_number(&installs, &end) && wf_skip(&installs, "\n"))
        if (start <= time && time <= end)
            return true;
    return false;
}

static wf_dists watched_dists(wf_scope *s, const wf_python *python, const char *hooks)
{
    wf_strings others = wf_split(s, wf_file_peek_in(s, hooks, "pythons"), "\n");
    wf_strings_extend(s, &others, wf_glob(s, "*/bin/python").items);
    wf_strings_extend(s, &others, wf_glob(s, ".[!.]*/bin/python").items);
    wf_python sites = *python;
    WF_EACH (other, others) {
        const char *lib = wf_path_absolute(s, wf_path_join(s, *other, "../../lib"));
        WF_EACH (name, wf_folder_list(s, lib))
            WF_PUSHF(s, &sites.path, "%s/%s/site-packages", lib, *name);
    }
    return wf_dists_list(s, &sites);
}

void wf_run_audit(wf_scope *s, const wf_python *python, const char *hooks, uint64_t started)
{
    const char *installs = wf_file_peek_in(s, hooks, WF_HOOKS_INSTALLS);
    uint64_t ended = wf_os_time();
    WF_EACH (dist, watched_dists(s, python, hooks)) {
        uint64_t installed = wf_stat(dist->info).modified;
        if (installed < started || installed > ended || is_recorded(installs, installed))
            continue;
        if (wf_equal(dist->name, "torch") || wf_dist_links_torch(s, dist))
            wf_warn(s,
                    "%s %s was installed into %s by an installer that bypassed wheelfit, such as "
                    "uv run by its full path; run `wheelfit check` in that environment",
                    dist->name, dist->version->text, dist->site);
    }
}
